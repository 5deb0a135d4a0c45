package watch

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"time"

	"github.com/emersion/go-imap/v2"

	"correo/agents/store"
)

// Schema creates this package's tables.
const Schema = `
CREATE TABLE mailboxes (name TEXT PRIMARY KEY, since INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE cursors (
	mailbox  TEXT NOT NULL REFERENCES mailboxes ON DELETE CASCADE,
	folder   TEXT NOT NULL,
	validity INTEGER NOT NULL,
	last     INTEGER NOT NULL,
	rescan   INTEGER NOT NULL,
	PRIMARY KEY (mailbox, folder)
) WITHOUT ROWID;
CREATE TABLE deferred_mail (
	mailbox  TEXT NOT NULL REFERENCES mailboxes ON DELETE CASCADE,
	folder   TEXT NOT NULL,
	validity INTEGER NOT NULL,
	uid      INTEGER NOT NULL,
	attempts INTEGER NOT NULL,
	forced   INTEGER NOT NULL,
	next_at  INTEGER NOT NULL,
	PRIMARY KEY (mailbox, folder, validity, uid)
) WITHOUT ROWID;
-- About 15 bytes a message, and never pruned: it is what makes a rescan safe.
CREATE TABLE seen_mail (fingerprint INTEGER PRIMARY KEY, memo INTEGER NOT NULL);
`

// StuckSchema adds why a deferred message needs the operator, if it does.
const StuckSchema = `ALTER TABLE deferred_mail ADD COLUMN stuck TEXT NOT NULL DEFAULT ''`

// ledger is what is stored about one mailbox.
type ledger struct {
	db      *store.DB
	mailbox string
}

// cursor is how far a folder has been read.
type cursor struct {
	validity uint32
	last     imap.UID
	rescan   imap.UID // up to here, messages may be old ones under new UIDs
}

type deferral struct {
	Place
	Attempts int
	Forced   bool
	Stuck    string // why, once that is a problem
}

type seenMail struct {
	fingerprint int64
	state       SeenState
}

func absent(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

// since returns when the mailbox was connected, or the zero time.
func (l ledger) since(ctx context.Context) (since time.Time, err error) {
	err = l.db.QueryRowContext(ctx, `SELECT since FROM mailboxes WHERE name = ?`, l.mailbox).Scan(store.Time(&since))
	return since, absent(err)
}

func (l ledger) cursor(ctx context.Context, folder string) (c cursor, err error) {
	err = l.db.QueryRowContext(ctx, `SELECT validity, last, rescan FROM cursors WHERE mailbox = ? AND folder = ?`,
		l.mailbox, folder).Scan(&c.validity, &c.last, &c.rescan)
	return c, absent(err)
}

func (l ledger) advance(tx *store.Tx, folder string, c cursor) error {
	_, err := tx.Exec(`INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?, ?)`, l.mailbox, folder, c.validity, c.last, c.rescan)
	return err
}

// recall returns what is remembered of the messages, by fingerprint.
func (l ledger) recall(ctx context.Context, messages map[imap.UID]*Message) (map[int64]SeenState, error) {
	prints := make([]int64, 0, len(messages))
	for _, m := range messages {
		prints = append(prints, m.fingerprint)
	}
	known := map[int64]SeenState{}
	_, err := store.All(ctx, l.db, func(row store.Row) (m seenMail, err error) {
		err = row.Scan(&m.fingerprint, &m.state)
		known[m.fingerprint] = m.state
		return m, err
	}, `SELECT fingerprint, memo FROM seen_mail WHERE fingerprint IN (SELECT value FROM json_each(?))`, store.JSON(&prints))
	return known, err
}

// remember stores a whole batch in one statement, as {"fingerprint": state}.
func remember(tx *store.Tx, seen []seenMail) error {
	if len(seen) == 0 {
		return nil
	}
	object := make(map[string]SeenState, len(seen))
	for _, m := range seen {
		object[strconv.FormatInt(m.fingerprint, 10)] = m.state
	}
	_, err := tx.Exec(`INSERT OR REPLACE INTO seen_mail SELECT CAST(key AS INTEGER), value FROM json_each(?)`, store.JSON(&object))
	return err
}

func (l ledger) postpone(tx *store.Tx, d deferral, until time.Time) error {
	_, err := tx.Exec(`INSERT OR REPLACE INTO deferred_mail VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		l.mailbox, d.Folder, d.Validity, d.UID, d.Attempts, d.Forced, store.At(until), d.Stuck)
	return err
}

func (l ledger) settle(tx *store.Tx, p Place) error {
	_, err := tx.Exec(`DELETE FROM deferred_mail WHERE mailbox = ? AND folder = ? AND validity = ? AND uid = ?`,
		l.mailbox, p.Folder, p.Validity, p.UID)
	return err
}

// due returns a few deferred messages whose time has come, or is further off
// than any wait, as it is after the clock was set back.
func (l ledger) due(ctx context.Context) ([]deferral, error) {
	return store.All(ctx, l.db, func(row store.Row) (d deferral, err error) {
		err = row.Scan(&d.Folder, &d.Validity, &d.UID, &d.Attempts, &d.Forced)
		return d, err
	}, `SELECT folder, validity, uid, attempts, forced FROM deferred_mail
		WHERE mailbox = ? AND next_at NOT BETWEEN ? AND ? ORDER BY next_at LIMIT 20`,
		l.mailbox, store.At(time.Now()), store.At(time.Now().Add(time.Hour)))
}

func (l ledger) nextDeferred(ctx context.Context) (next time.Time, err error) {
	err = l.db.QueryRowContext(ctx, `SELECT min(next_at) FROM deferred_mail WHERE mailbox = ?`, l.mailbox).Scan(store.Time(&next))
	return next, err
}

// Deferral is a message that will be tried again.
type Deferral struct {
	Place
	// Stuck is why, if Correo itself is at fault or the fault has lasted. Otherwise it is empty.
	Stuck string
}

// Deferrals lists a mailbox's deferred messages, those that are stuck first.
func Deferrals(ctx context.Context, db store.Querier, mailbox string) ([]Deferral, error) {
	return store.All(ctx, db, func(row store.Row) (d Deferral, err error) {
		err = row.Scan(&d.Folder, &d.Validity, &d.UID, &d.Stuck)
		return d, err
	}, `SELECT folder, validity, uid, stuck FROM deferred_mail WHERE mailbox = ? ORDER BY stuck = '', uid`, mailbox)
}

// Mailboxes lists the mailboxes that have been connected, and not disconnected since.
func Mailboxes(ctx context.Context, db store.Querier) ([]string, error) {
	return store.All(ctx, db, store.Column[string], `SELECT name FROM mailboxes`)
}

// Rejudge has a message judged again, as Forced, when its mailbox is next read.
func Rejudge(tx *store.Tx, mailbox string, p Place) error {
	return ledger{mailbox: mailbox}.postpone(tx, deferral{Place: p, Forced: true}, time.Now())
}

// LastRead returns the UID in the inbox up to which mail has been judged.
func LastRead(ctx context.Context, db *store.DB, mailbox string) (uint32, error) {
	at, err := ledger{db, mailbox}.cursor(ctx, inbox)
	return uint32(at.last), err
}

// Forget drops a mailbox's cursors, so that its next connection starts from that moment.
func Forget(tx *store.Tx, mailbox string) error {
	_, err := tx.Exec(`DELETE FROM mailboxes WHERE name = ?`, mailbox)
	return err
}
