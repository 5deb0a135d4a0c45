// Package inbox keeps requests, replies and threads. It is the one way in and out
// of an agent: a mail, a colleague's request and the operator's own words are all
// requests, and every answer is a reply to one.
//
// Only the two parties can read a message. Mail leaves only as the reply to a
// request, a bounded number of times, and through the
// [Mailer] in the reply's own transaction. Waiters are woken after the commit.
//
// Methods that take a transaction are the engine's, and trust their caller. The
// others act for an instance, and refuse what it may not do.
package inbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"correo/agents/attachment"
	"correo/agents/directory"
	"correo/agents/store"
)

// Schema creates the package's tables.
const Schema = `
CREATE TABLE messages (
	id              INTEGER PRIMARY KEY AUTOINCREMENT,
	from_kind       TEXT NOT NULL,
	from_id         TEXT NOT NULL,
	to_kind         TEXT NOT NULL,
	to_id           TEXT NOT NULL,
	thread          TEXT NOT NULL,
	root            INTEGER NOT NULL,
	in_reply_to     INTEGER NOT NULL,
	type            TEXT NOT NULL,
	notice          INTEGER NOT NULL,
	status          TEXT NOT NULL,
	stems_from      INTEGER NOT NULL,
	hops            INTEGER NOT NULL,
	entry           TEXT NOT NULL,
	place           INTEGER NOT NULL,
	created_at      INTEGER NOT NULL,
	updated_at      INTEGER NOT NULL,
	acknowledged_at INTEGER NOT NULL,
	share_subject   INTEGER NOT NULL,
	fingerprint     TEXT NOT NULL,
	status_note     TEXT NOT NULL,
	files           TEXT NOT NULL,
	subject         TEXT NOT NULL,
	text            TEXT NOT NULL
) STRICT;
CREATE INDEX messages_to ON messages (to_id, place);
CREATE INDEX messages_from ON messages (from_id);
CREATE INDEX messages_thread ON messages (thread);
CREATE INDEX messages_parent ON messages (in_reply_to);
CREATE INDEX messages_stem ON messages (stems_from);
CREATE INDEX messages_unread ON messages (to_id, place) WHERE acknowledged_at = 0;
CREATE INDEX messages_withheld ON messages (type) WHERE place = 0;
CREATE INDEX messages_open ON messages (to_id) WHERE ` + isOpen + `;
CREATE TABLE attachments (
	message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
	position   INTEGER NOT NULL,
	data       BLOB,
	PRIMARY KEY (message_id, position)
) STRICT;
CREATE TABLE idempotency (
	sender     TEXT NOT NULL,
	key        TEXT NOT NULL,
	digest     TEXT NOT NULL,
	message_id INTEGER NOT NULL, -- outlives its message, to answer "gone"
	created_at INTEGER NOT NULL,
	PRIMARY KEY (sender, key)
) STRICT;`

// isOpen is the condition that matches requests which are still owed an answer.
const isOpen = `type = 'request' AND status NOT IN ('completed', 'cancelled')`

// Mailer queues a reply or a notice to the person who mailed request. An error
// rolls the reply back.
type Mailer func(tx *store.Tx, request, reply Message, files []attachment.File) error

// Router sees each new message in its transaction, before its recipient can, and
// may withhold it until [Inbox.Deliver].
type Router func(tx *store.Tx, m Message) (withhold bool, err error)

// Inbox is every agent's inbox. It is safe for concurrent use.
type Inbox struct {
	db        *store.DB
	directory *directory.Directory
	mail      Mailer
	route     Router
	now       func() time.Time
	waiters   waiters
}

// New returns the inbox in db. A nil now means [time.Now].
func New(db *store.DB, dir *directory.Directory, mail Mailer, now func() time.Time) *Inbox {
	if now == nil {
		now = time.Now
	}
	deliverAll := func(*store.Tx, Message) (bool, error) { return false, nil }
	return &Inbox{db: db, directory: dir, mail: mail, route: deliverAll, now: now}
}

// Route installs the router. Call it before the inbox is used.
func (in *Inbox) Route(r Router) { in.route = r }

// Mail is an email that the gate has admitted. No limit of size applies to it.
type Mail struct {
	Agent       string // its name in config.yaml
	Sender      string // the proven address
	Entry       string // the list entry that admitted it
	Thread      string // "" begins a new one
	Subject     string
	Text        string
	Attachments []attachment.File
}

// Admit puts a mail into an agent's inbox. If a limit holds it, its sender is
// told in a later transaction, so the [Mailer] is never called from here.
func (in *Inbox) Admit(tx *store.Tx, mail Mail) (Message, error) {
	return in.post(tx, Message{
		From: Party{Email, mail.Sender}, To: Party{Instance, directory.AgentID(mail.Agent)}, Type: Request,
		Thread: mail.Thread, Subject: mail.Subject, Text: mail.Text, Entry: mail.Entry,
	}, mail.Attachments)
}

// Ask puts the operator's own words into an agent's inbox. An empty thread begins a new one.
func (in *Inbox) Ask(tx *store.Tx, agent, thread, text string) (Message, error) {
	return in.post(tx, Message{
		From: Party{Operator, string(Operator)}, To: Party{Instance, directory.AgentID(agent)}, Type: Request,
		Thread: thread, Text: text,
	}, nil)
}

// Begin starts a conversation for a script, a schedule or a booking. Its answer is mailed.
func (in *Inbox) Begin(tx *store.Tx, from Party, agent, subject, text string) (Message, error) {
	return in.post(tx, Message{From: from, To: Party{Instance, directory.AgentID(agent)}, Type: Request, Subject: subject, Text: text}, nil)
}

// post stores a message, shows it to the router and, unless that withholds it, delivers it.
func (in *Inbox) post(tx *store.Tx, m Message, files []attachment.File) (Message, error) {
	if err := in.insert(tx, &m, files); err != nil {
		return Message{}, fmt.Errorf("store a message: %w", err)
	}
	withhold, err := in.route(tx, m)
	if err != nil || withhold {
		return m, err
	}
	m.Place = m.ID
	return m, in.deliverNow(tx, m)
}

func (in *Inbox) insert(tx *store.Tx, m *Message, files []attachment.File) error {
	m.CreatedAt = in.now().Truncate(time.Microsecond)
	m.UpdatedAt = m.CreatedAt
	m.Status = cmp.Or(m.Status, Queued)
	m.Thread = cmp.Or(m.Thread, strings.ToLower(rand.Text()[:16]))
	if m.Type == Request {
		sum := sha256.Sum256([]byte(rand.Text()))
		m.Fingerprint = hex.EncodeToString(sum[:])
	}
	m.Files = []File{}
	for _, f := range files {
		m.Files = append(m.Files, File{Name: f.Name, MediaType: cmp.Or(f.MediaType, "application/octet-stream"), Size: len(f.Data)})
	}
	fields := m.fields()
	err := tx.QueryRow(`INSERT INTO messages (`+columns+`) VALUES (?`+strings.Repeat(", ?", len(fields)-1)+`) RETURNING id`, fields...).Scan(&m.ID)
	if err != nil {
		return err
	}
	for i, f := range files {
		if _, err := tx.Exec(`INSERT INTO attachments VALUES (?, ?, ?)`, m.ID, i, f.Data); err != nil {
			return err
		}
	}
	return tx.QueryRow(`UPDATE messages SET root = coalesce((SELECT root FROM messages WHERE thread = ?1 AND id < ?2 LIMIT 1), id)
		WHERE id = ?2 RETURNING root`, m.Thread, m.ID).Scan(&m.Root)
}

// Deliver gives a withheld message to its recipient. Any other is left alone.
func (in *Inbox) Deliver(tx *store.Tx, id int64) error {
	m, err := Load(context.Background(), tx, id)
	if err != nil || !m.Withheld() {
		return err
	}
	// Spending an id puts it after every message so far, and before all to come.
	if err := tx.QueryRow(`UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'messages' RETURNING seq`).Scan(&m.Place); err != nil {
		return err
	}
	return in.deliverNow(tx, m)
}

func (in *Inbox) deliverNow(tx *store.Tx, m Message) error {
	if _, err := tx.Exec(`UPDATE messages SET place = ? WHERE id = ?`, m.Place, m.ID); err != nil {
		return err
	}
	if !m.To.Kind.Mailed() {
		tx.AfterCommit(func() { in.waiters.wake(m.To.ID) })
		return nil
	}
	request, err := Load(context.Background(), tx, m.InReplyTo)
	if err != nil {
		return err
	}
	files, err := Attachments(context.Background(), tx, m)
	if err != nil {
		return err
	}
	return in.mail(tx, request, m, files)
}

// Discard deletes a message that is still withheld.
func (in *Inbox) Discard(tx *store.Tx, id int64) error {
	_, err := tx.Exec(`DELETE FROM messages WHERE id = ? AND place = 0`, id)
	return err
}
