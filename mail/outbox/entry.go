package outbox

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"correo/agents/store"
	"correo/mail/reply"
)

// Schema creates the outbox's tables. send_at, track_at and copy_at are when
// each kind of work is next due, or 0.
const Schema = `
CREATE TABLE outbox (
	id           INTEGER PRIMARY KEY AUTOINCREMENT,
	message_id   TEXT NOT NULL,
	delivered_id TEXT NOT NULL DEFAULT '',
	agent        TEXT NOT NULL,
	thread       TEXT NOT NULL,
	reply        INTEGER NOT NULL,
	notice       INTEGER NOT NULL,
	recipients   TEXT NOT NULL,
	subject      TEXT NOT NULL,
	state        TEXT NOT NULL,
	detail       TEXT NOT NULL DEFAULT '',
	carrier      TEXT NOT NULL DEFAULT '',
	sent         TEXT,
	attempts     INTEGER NOT NULL DEFAULT 0,
	queued_at    INTEGER NOT NULL,
	updated_at   INTEGER NOT NULL,
	accepted_at  INTEGER NOT NULL DEFAULT 0,
	send_at      INTEGER NOT NULL,
	track_at     INTEGER NOT NULL DEFAULT 0,
	copy_at      INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE TABLE outbox_mail (
	id   INTEGER PRIMARY KEY REFERENCES outbox ON DELETE CASCADE,
	mail TEXT NOT NULL
) STRICT;
CREATE INDEX outbox_message_id ON outbox (message_id);
CREATE INDEX outbox_thread ON outbox (thread);
CREATE INDEX outbox_state ON outbox (state);
CREATE INDEX outbox_accepted ON outbox (accepted_at);
CREATE INDEX outbox_to_send ON outbox (id, send_at) WHERE send_at > 0;
CREATE INDEX outbox_to_track ON outbox (track_at) WHERE track_at > 0;
CREATE INDEX outbox_to_copy ON outbox (copy_at) WHERE copy_at > 0;
`

// State is how far a reply has come.
type State string

// The states of a reply.
const (
	Queued    State = "queued"
	Accepted  State = "accepted" // by the carrier; with SMTP, no news is good news
	Delivered State = "delivered"
	Delayed   State = "delayed"
	Bounced   State = "bounced"
	Failed    State = "failed"  // the carrier would not take it
	Unknown   State = "unknown" // accepted, and the carrier will not say more
)

// Label is the state in words.
func (s State) Label() string {
	if s == Unknown {
		return "accepted, delivery unknown"
	}
	return string(s)
}

// Entry is one reply. Its subject and detail come from outside, so clean them
// before they reach a terminal.
type Entry struct {
	ID          int64     `json:"id"`
	MessageID   string    `json:"message_id"`
	DeliveredID string    `json:"delivered_message_id,omitempty"` // if the carrier replaced ours
	Agent       string    `json:"agent"`
	Thread      string    `json:"thread"`
	Reply       int64     `json:"reply"`
	Notice      bool      `json:"notice"`
	To          []string  `json:"to"`
	Subject     string    `json:"subject"`
	State       State     `json:"state"`
	Detail      string    `json:"detail,omitempty"` // why, in the carrier's or the server's words
	Carrier     string    `json:"carrier,omitempty"`
	Attempts    int       `json:"attempts"` // at sending, counted as each one ends
	QueuedAt    time.Time `json:"queued_at"`
	UpdatedAt   time.Time `json:"updated_at"`
	AcceptedAt  time.Time `json:"accepted_at,omitzero"`
	RetryAt     time.Time `json:"retry_at,omitzero"` // while queued

	sent            sending
	trackAt, copyAt time.Time
}

const (
	changing     = `delivered_id, state, detail, carrier, sent, attempts, updated_at, accepted_at, send_at, track_at, copy_at`
	entryColumns = `id, message_id, agent, thread, reply, notice, recipients, subject, queued_at, ` + changing
)

// changing are the fields of the columns of that name, to scan or to store.
func (e *Entry) changing() []any {
	return []any{
		&e.DeliveredID, &e.State, &e.Detail, &e.Carrier, store.JSON(&e.sent), &e.Attempts,
		store.Time(&e.UpdatedAt), store.Time(&e.AcceptedAt), store.Time(&e.RetryAt), store.Time(&e.trackAt), store.Time(&e.copyAt),
	}
}

func scanEntry(row store.Row) (e Entry, err error) {
	fixed := []any{&e.ID, &e.MessageID, &e.Agent, &e.Thread, &e.Reply, &e.Notice, store.JSON(&e.To), &e.Subject, store.Time(&e.QueuedAt)}
	err = row.Scan(append(fixed, e.changing()...)...)
	return e, err
}

// ErrNotFound is returned for an id that is no reply's.
var ErrNotFound = errors.New("no such reply in the outbox")

// update changes one entry, and announces it if its state or detail is new.
func (o *Outbox) update(tx *store.Tx, id int64, change func(*Entry) error) error {
	e, err := scanEntry(tx.QueryRow(`SELECT `+entryColumns+` FROM outbox WHERE id = ?`, id))
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("%w: %d; `correo outbox` lists them", ErrNotFound, id)
	} else if err != nil {
		return err
	}
	before := e
	if err := change(&e); err != nil {
		return err
	}
	if e.State != before.State || e.Detail != before.Detail {
		e.UpdatedAt = time.Now()
		o.announce(tx, e)
		if o.opts.Record != nil {
			if err := o.opts.Record(tx, e); err != nil {
				return err
			}
		}
	}
	_, err = tx.Exec(`UPDATE outbox SET (`+changing+`) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?`, append(e.changing(), id)...)
	return err
}

// updateAll changes each entry that matches.
func (o *Outbox) updateAll(tx *store.Tx, change func(*Entry), where string, args ...any) error {
	ids, err := store.All(store.InTx, tx, store.Column[int64], `SELECT id FROM outbox WHERE `+where+` ORDER BY id`, args...)
	if err != nil {
		return err
	}
	for _, id := range ids {
		err := o.update(tx, id, func(e *Entry) error {
			change(e)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// fail gives an entry up, until the operator retries it.
func (e *Entry) fail(why string) { e.State, e.Detail, e.RetryAt = Failed, why, time.Time{} }

func (o *Outbox) announce(tx *store.Tx, e Entry) {
	if o.opts.Changed != nil {
		tx.AfterCommit(func() { o.opts.Changed(e) })
	}
}

// mail returns an entry's mail, as it is to be sent.
func (o *Outbox) mail(ctx context.Context, id int64) (m reply.Mail, err error) {
	var sent sending
	err = o.db.QueryRowContext(ctx, `SELECT mail, sent FROM outbox_mail JOIN outbox USING (id) WHERE id = ?`, id).Scan(store.JSON(&m), store.JSON(&sent))
	if sent.FilesRefused != "" {
		m = m.WithoutFiles()
	}
	return m, err
}

func (o *Outbox) list(ctx context.Context, clauses string, args ...any) ([]Entry, error) {
	return store.All(ctx, o.db, scanEntry, `SELECT `+entryColumns+` FROM outbox `+clauses, args...)
}

// Recent lists the latest replies, newest first.
func (o *Outbox) Recent(ctx context.Context, limit int) ([]Entry, error) {
	return o.list(ctx, `ORDER BY id DESC LIMIT ?`, limit)
}

// Failed lists the latest replies that failed or bounced, newest first.
func (o *Outbox) Failed(ctx context.Context, limit int) ([]Entry, error) {
	return o.list(ctx, `WHERE state IN (?, ?) ORDER BY id DESC LIMIT ?`, Failed, Bounced, limit)
}

// Thread lists every agent's replies in a thread, oldest first.
func (o *Outbox) Thread(ctx context.Context, thread string) ([]Entry, error) {
	return o.list(ctx, `WHERE thread = ? ORDER BY id`, thread)
}

// ByReply picks the entry that stands for each reply's delivery. Of several copies, one that failed counts.
func ByReply(entries []Entry) map[int64]*Entry {
	mailed := map[int64]*Entry{}
	for i, entry := range entries {
		if other := mailed[entry.Reply]; other == nil || other.State != Failed && other.State != Bounced {
			mailed[entry.Reply] = &entries[i]
		}
	}
	return mailed
}

// Counts gives the number of replies in each state that has any.
func (o *Outbox) Counts(ctx context.Context) (map[State]int, error) {
	counts := map[State]int{}
	err := o.db.QueryRowContext(ctx, `
		SELECT json_group_object(state, n) FROM (SELECT state, count(*) AS n FROM outbox GROUP BY state)`).Scan(store.JSON(&counts))
	return counts, err
}
