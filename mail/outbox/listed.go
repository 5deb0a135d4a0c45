package outbox

import (
	"context"
	"slices"
	"time"

	"correo/agents/store"
	"correo/mail/reply"
)

// The details of a reply whose recipient is off the list.
const (
	heldUnlisted   = "held, since its recipient is not on the list"
	failedUnlisted = "its recipient is no longer on the list"
)

// A held reply is queued, and has no time to be sent at.
const isHeld = `state = 'queued' AND send_at = 0`

func (o *Outbox) unlisted(address string) bool {
	return o.opts.Listed != nil && !o.opts.Listed(address)
}

// keepListed is the last look at the list before a mail leaves, however it came to be queued.
// It holds a mail to someone who is off the list, and takes such people out of Cc.
func (o *Outbox) keepListed(ctx context.Context, id int64, m *reply.Mail) (held bool, err error) {
	if !slices.ContainsFunc(slices.Concat(m.Recipients(), m.Cc), o.unlisted) {
		return false, nil
	}
	// The list is read again inside the transaction, so that [Outbox.ReleaseHeld] cannot miss this one.
	err = o.db.Write(ctx, func(tx *store.Tx) error {
		held = o.unlisted(m.Recipients()[0])
		if held {
			return o.update(tx, id, func(e *Entry) error {
				if e.State == Queued {
					e.Detail, e.RetryAt = heldUnlisted, time.Time{}
				}
				return nil
			})
		}
		*m = m.Without(o.unlisted) // also in the stored mail, so that the copy in Sent is true
		_, err := tx.Exec(`UPDATE outbox_mail SET mail = json_set(mail, '$.cc', json(?), '$.only', json(?)) WHERE id = ?`,
			store.JSON(&m.Cc), store.JSON(&m.Only), id)
		return err
	})
	return held && err == nil, err
}

// AnyHeld reports whether any reply is held.
func (o *Outbox) AnyHeld(ctx context.Context) (bool, error) {
	return store.Column[bool](o.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM outbox WHERE `+isHeld+`)`))
}

// ReleaseHeld sends the held replies whose recipients are back on the list.
func (o *Outbox) ReleaseHeld(tx *store.Tx) error {
	return o.updateAll(tx, func(e *Entry) {
		if !slices.ContainsFunc(e.To, o.unlisted) {
			e.Detail, e.RetryAt = "", time.Now()
			tx.AfterCommit(o.toSend.Raise)
		}
	}, isHeld)
}

// Recipients returns the recipient of each reply that has yet to leave.
func (o *Outbox) Recipients(ctx context.Context, q store.Querier) ([]string, error) {
	return store.All(ctx, q, store.Column[string], `SELECT recipients ->> 0 FROM outbox WHERE state = 'queued'`)
}

// GiveUpOn fails the replies that have yet to leave for someone who is off the list.
func (o *Outbox) GiveUpOn(tx *store.Tx, recipient string) error {
	return o.updateAll(tx, func(e *Entry) { e.fail(failedUnlisted) }, `state = 'queued' AND recipients ->> 0 = ?`, recipient)
}
