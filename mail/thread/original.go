package thread

import (
	"context"

	"correo/agents/store"
)

// OriginalsSchema renames a table whose first name made it seem to hold questions.
const OriginalsSchema = `
ALTER TABLE questions RENAME TO originals;
ALTER TABLE originals RENAME COLUMN question TO original;`

// Original is what a reply needs to know of the mail that it answers.
type Original struct {
	Agent      string   `json:"agent"`
	Mailbox    string   `json:"mailbox"`
	Sender     string   `json:"sender"`
	Entry      string   `json:"entry"`
	Others     []string `json:"others,omitempty"`
	LeftOff    []string `json:"left_off,omitempty"` // written to as well, and not to be answered
	Subject    string   `json:"subject"`
	MessageID  string   `json:"message_id"`
	References []string `json:"references,omitempty"`
	Unread     []string `json:"unread,omitempty"` // what of it could not be read
	// To is set where no mail is answered. Each then gets a new one, under Subject.
	To []string `json:"to,omitempty"`
}

// Save keeps it for as long as its request is in the inbox.
func (o Original) Save(tx *store.Tx, request int64) error {
	_, err := tx.Exec(`REPLACE INTO originals VALUES (?, ?)`, request, store.JSON(&o))
	return err
}

// OriginalOf returns the mail behind a request.
func OriginalOf(ctx context.Context, db store.Querier, request int64) (o Original, err error) {
	err = db.QueryRowContext(ctx, `SELECT original FROM originals WHERE request = ?`, request).Scan(store.JSON(&o))
	return o, err
}
