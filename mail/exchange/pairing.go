package exchange

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"correo/agents/store"
	"correo/mail/address"
	"correo/mail/config"
	"correo/mail/config/settings"
	"correo/mail/feed"
	"correo/mail/gate"
)

// PairingSchema keeps the phrases. A spent one stays, since it comes back in the
// subject and the quoted history of every later mail in its thread.
const PairingSchema = `CREATE TABLE phrases (id INTEGER PRIMARY KEY, phrase TEXT NOT NULL, spent INTEGER NOT NULL)`

// Phrases opens or closes pairing to match the list. It returns the open phrase,
// if there is one, and the latest that were spent.
func Phrases(ctx context.Context, db *store.DB, listEmpty bool) (open gate.Phrase, spent []gate.Phrase, err error) {
	err = db.Write(ctx, func(tx *store.Tx) (err error) {
		if listEmpty {
			open, err = openPairing(ctx, db, tx)
		} else {
			_, err = tx.Exec(`UPDATE phrases SET spent = true WHERE NOT spent`)
		}
		return err
	})
	if err != nil {
		return "", nil, err
	}
	spent, err = store.All(ctx, db, store.Column[gate.Phrase], `SELECT phrase FROM phrases WHERE spent ORDER BY id DESC LIMIT 10`)
	return open, spent, err
}

// openPairing returns the open phrase, and makes one if there is none. A command that only
// reads makes none, since it could not keep it.
func openPairing(ctx context.Context, db *store.DB, tx *store.Tx) (gate.Phrase, error) {
	open, err := store.Column[gate.Phrase](tx.QueryRowContext(ctx, `SELECT phrase FROM phrases WHERE NOT spent ORDER BY id DESC LIMIT 1`))
	if !errors.Is(err, sql.ErrNoRows) {
		return open, err
	}
	if db.IsPreview() {
		return "", nil
	}
	open = gate.NewPhrase()
	_, err = tx.Exec(`INSERT INTO phrases VALUES (NULL, ?, false)`, open)
	return open, err
}

// pair puts the sender of the phrase on the list, which spends it. After a crash
// between this and the message's own commit, it is simply a listed sender's mail.
func (e *Exchange) pair(ctx context.Context, v gate.Verdict) (*settings.Snapshot, error) {
	entry := address.Entry(v.From)
	s, err := e.settings.Change(ctx, func(c *config.Config) error {
		c.Allow = append(c.Allow, entry.String())
		if v.Signer != "" {
			c.Mailbox.Signers = c.Mailbox.Signers.With(v.From.Domain, v.Signer)
		}
		return nil
	})
	if err == nil {
		e.feed.Add(feed.Event{Source: "email", Kind: feed.Note, Level: feed.Good, Text: "paired: " + entry.String() + " may now write"})
		e.showSigner(v)
	}
	return s, err
}

// PairingFailure is why the last mail with the phrase was dropped, and what would let it in.
type PairingFailure struct {
	Why  string
	Drop int64
	Fix  gate.Fix
	nth  int
}

// notePairingFailure counts and times them, so that a second try visibly differs from the first.
func (e *Exchange) notePairingFailure(v gate.Verdict, drop int64) {
	failure := PairingFailure{Drop: drop, Fix: v.Fix, nth: e.PairingFailure().nth + 1}
	failure.Why = fmt.Sprintf("A mail from %s was dropped. %s", v.From, v.Why)
	if failure.nth > 1 {
		failure.Why = fmt.Sprintf("A %s mail, from %s, was dropped at %s. %s", humanize.Ordinal(failure.nth), v.From, time.Now().Format("15:04"), v.Why)
	}
	e.pairingFailure.Store(&failure)
	e.feed.Touch()
}

// PairingFailure is zero if there has been none.
func (e *Exchange) PairingFailure() PairingFailure {
	return *cmp.Or(e.pairingFailure.Load(), &PairingFailure{})
}

// ForgetPairingFailure is for when the settings have changed, so that it may no longer hold.
func (e *Exchange) ForgetPairingFailure() { e.pairingFailure.Store(nil) }
