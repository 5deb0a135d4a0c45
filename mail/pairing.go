package mail

import (
	"context"

	"correo/agents/store"
	"correo/mail/address"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/gate"
)

// A spent phrase is kept, since it comes back in the subject and the quoted
// history of every later mail in its thread.
const pairingSchema = `CREATE TABLE phrases (id INTEGER PRIMARY KEY, phrase TEXT NOT NULL, spent INTEGER NOT NULL)`

// phrases opens or closes pairing to match the list. It returns the open phrase,
// if there is one, and the latest that were spent.
func (e *Engine) phrases(ctx context.Context, listEmpty bool) (open gate.Phrase, spent []gate.Phrase, err error) {
	latest := func(spent bool) ([]gate.Phrase, error) {
		return store.All(ctx, e.db, store.Column[gate.Phrase], `SELECT phrase FROM phrases WHERE spent = ? ORDER BY id DESC LIMIT 10`, spent)
	}
	current, err := latest(false)
	if err == nil && listEmpty != (len(current) > 0) {
		err = e.db.Write(ctx, func(tx *store.Tx) (err error) {
			if listEmpty {
				current = []gate.Phrase{gate.NewPhrase()}
				_, err = tx.Exec(`INSERT INTO phrases VALUES (NULL, ?, false)`, current[0])
			} else {
				_, err = tx.Exec(`UPDATE phrases SET spent = true`)
			}
			return err
		})
	}
	if err != nil {
		return "", nil, err
	}
	if listEmpty {
		open = current[0]
	}
	spent, err = latest(true)
	return open, spent, err
}

// pair puts the sender of the phrase on the list, which spends it. After a crash
// between this and the message's own commit, it is simply a listed sender's mail.
func (e *Engine) pair(ctx context.Context, sender address.Address) (*setup, error) {
	entry := address.Entry(sender)
	s, err := e.change(ctx, func(c *config.Config) error {
		c.Allow = append(c.Allow, entry.String())
		return nil
	})
	if err == nil {
		e.feed.Add(control.Event{Source: "email", Kind: control.Note, Level: control.Good, Text: "paired: " + entry.String() + " may now write"})
	}
	return s, err
}

// conceal takes the pairing phrases out of text that an agent will see.
func (s *setup) conceal(text string) string {
	for _, phrase := range s.spent {
		text = phrase.Remove(text)
	}
	return text
}
