package outbox

import (
	"cmp"
	"context"
	"sync"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/store"
)

const (
	copyTimeout = 5 * time.Minute
	maxCopyWait = time.Hour
	copyFor     = 7 * 24 * time.Hour
)

// copyPause holds back every copy after one has failed, since the others would fail the same way.
type copyPause struct {
	mu       sync.Mutex
	failures int // in a row
	ends     time.Time
}

func (p *copyPause) until() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ends
}

func (p *copyPause) observe(failure error, first time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if failure == nil {
		p.failures, p.ends = 0, time.Time{}
		return
	}
	p.ends = time.Now().Add(backoff.Delay(first, maxCopyWait, p.failures))
	p.failures++
}

// resumeCopies ends the pause, since its cause may have been mended.
func (o *Outbox) resumeCopies() {
	o.copyPause.observe(nil, 0)
	o.toCopy.Raise()
}

// copyDue files one reply in Sent.
func (o *Outbox) copyDue(ctx context.Context) (time.Time, error) {
	due, next, err := o.earliest(ctx, "copy_at", func(e Entry) time.Time { return e.copyAt })
	if due == nil || o.opts.SaveSent == nil {
		return next, err
	}
	if notBefore := o.copyPause.until(); notBefore.After(time.Now()) {
		return notBefore, nil
	}
	failure := o.saveCopy(ctx, *due)
	o.copyPause.observe(failure, o.every.Copy)
	err = o.db.Write(ctx, func(tx *store.Tx) error {
		return o.update(tx, due.ID, func(e *Entry) error {
			e.copyAt = time.Time{}
			if failure != nil && time.Since(e.AcceptedAt) < copyFor {
				e.copyAt = nextAttempt(e.AcceptedAt, o.every.Copy, maxCopyWait)
			}
			return nil
		})
	})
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
