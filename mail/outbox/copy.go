package outbox

import (
	"cmp"
	"context"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/store"
)

const (
	copyTimeout = 5 * time.Minute
	maxCopyWait = time.Hour
	copyFor     = 7 * 24 * time.Hour
)

// copyDue files one reply in Sent.
func (o *Outbox) copyDue(ctx context.Context) (time.Time, error) {
	due, next, err := o.earliest(ctx, "copy_at", func(e Entry) time.Time { return e.copyAt })
	if due == nil || o.opts.SaveSent == nil {
		return next, err
	}
	failure := o.saveCopy(ctx, *due)
	err = o.db.Write(ctx, func(tx *store.Tx) error {
		return o.update(tx, due.ID, func(e *Entry) error {
			e.copyAt = time.Time{}
			if failure != nil && time.Since(e.AcceptedAt) < copyFor {
				e.copyAt = nextAttempt(e.AcceptedAt, o.every.Copy, maxCopyWait)
			}
			return nil
		})
	})
	if failure != nil {
		_ = backoff.Sleep(ctx, o.every.Copy) // the rest of a backlog would fail the same way
	}
	return time.Now(), err
}

func (o *Outbox) saveCopy(ctx context.Context, e Entry) error {
	ctx, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()
	m, err := o.mail(ctx, e.ID)
	if err != nil {
		return err
	}
	m.ReplyTo, m.From = cmp.Or(m.ReplyTo, m.From), cmp.Or(e.sent.From, m.From)
	raw, err := m.MIME()
	if err != nil {
		return err
	}
	return o.opts.SaveSent(ctx, m.MessageID, raw)
}
