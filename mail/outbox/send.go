package outbox

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/store"
	"correo/mail/carrier"
	"correo/mail/reply"
)

const (
	maxInFlight  = 4
	maxRetryWait = 15 * time.Minute
	// maxAttempts is about three days of tries at the longest wait.
	maxAttempts = 300
)

// sendDue sends what is due, in order and over one carrier.
// Sends run under sendCtx, which outlives ctx a little.
func (o *Outbox) sendDue(ctx, sendCtx context.Context) (time.Time, error) {
	var (
		via        carrier.Carrier
		generation int
	)
	for ctx.Err() == nil {
		id, latest, next, err := o.nextToSend(ctx)
		if id == 0 {
			return next, err
		}
		if via == nil {
			fresh, err := o.opts.Carrier()
			if err != nil {
				o.observe(id, &carrier.Error{Kind: carrier.Broken, Err: err}, latest)
				continue
			}
			via, generation = fresh, latest
		} else if generation != latest {
			return time.Now(), nil
		}
		o.launch(sendCtx, via, id, generation)
	}
	return time.Time{}, nil
}

// nextToSend picks the oldest reply that is due. Without one, next is for [repeat].
func (o *Outbox) nextToSend(ctx context.Context) (id int64, generation int, next time.Time, err error) {
	o.mu.Lock()
	held, generation, inFlight := o.hold, o.generation, slices.AppendSeq([]int64{0}, maps.Keys(o.inFlight))
	o.hold.retryNow = false
	o.mu.Unlock()

	if held.retryNow {
		err := o.db.Write(ctx, func(tx *store.Tx) error {
			_, err := tx.Exec(`UPDATE outbox SET send_at = ?1 WHERE send_at > 0 AND send_at > ?1`, store.At(time.Now()))
			return err
		})
		if err != nil {
			return 0, 0, next, err
		}
	}
	now := time.Now()
	if held.RetryAt.After(now) {
		return 0, 0, held.RetryAt, nil
	}
	if len(inFlight) > maxInFlight {
		return 0, 0, next, nil // one that finishes raises toSend
	}
	const waiting = `FROM outbox WHERE send_at > 0 AND id NOT IN (SELECT value FROM json_each(?1))`
	err = o.db.QueryRowContext(ctx, `SELECT coalesce((SELECT id `+waiting+` AND send_at <= ?2 ORDER BY id <= ?3, id LIMIT 1), 0)`,
		store.JSON(&inFlight), store.At(now), held.suspect).Scan(&id)
	if err == nil && id == 0 {
		err = o.db.QueryRowContext(ctx, `SELECT min(send_at) `+waiting, store.JSON(&inFlight)).Scan(store.Time(&next))
	}
	return id, generation, next, err
}

// launch sends one reply and waits for it, unless it is slow: then it carries on alone.
func (o *Outbox) launch(ctx context.Context, via carrier.Carrier, id int64, generation int) {
	o.mu.Lock()
	o.inFlight[id] = true
	o.mu.Unlock()
	finished := make(chan struct{})
	o.sends.Go(func() {
		defer close(finished)
		o.send(ctx, via, id, generation)
		o.mu.Lock()
		delete(o.inFlight, id)
		o.mu.Unlock()
	})
	select {
	case <-finished:
	case <-time.After(o.every.SlowSend):
		o.sends.Go(func() {
			<-finished
			o.toSend.Raise()
		})
	}
}

func (o *Outbox) send(ctx context.Context, via carrier.Carrier, id int64, generation int) {
	a, held := o.try(ctx, via, id)
	if held {
		return
	}
	if a.failure != nil && ctx.Err() != nil {
		return // cut off by shutdown, and still queued
	}
	o.observe(id, a.failure, generation)
	// The reply stays in flight until its outcome is stored: on a full disk it
	// would otherwise be sent over and over.
	for {
		err := o.db.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error {
			return o.update(tx, id, func(e *Entry) error { return o.recordAttempt(tx, e, a) })
		})
		if err == nil || errors.Is(err, ErrNotFound) || backoff.Sleep(ctx, o.every.Retry) != nil {
			break
		}
	}
	o.toTrack.Raise()
	o.toCopy.Raise()
}

// attempt is one try at sending a mail, and how it went.
type attempt struct {
	via     carrier.Carrier
	mail    reply.Mail
	sent    carrier.Sent
	failure *carrier.Error
}

func (o *Outbox) try(ctx context.Context, via carrier.Carrier, id int64) (a attempt, held bool) {
	m, err := o.mail(ctx, id)
	if err != nil {
		return attempt{via: via, failure: failureOf(err)}, false
	}
	held, err = o.keepListed(ctx, id, &m)
	if err != nil {
		return attempt{via: via, mail: m, failure: failureOf(err)}, false
	}
	if held {
		return attempt{}, true
	}
	sent, err := via.Send(ctx, m)
	if err != nil {
		return attempt{via: via, mail: m, failure: failureOf(err)}, false
	}
	return attempt{via: via, mail: m, sent: sent}, false
}

func (o *Outbox) recordAttempt(tx *store.Tx, e *Entry, a attempt) error {
	sentAllTheSame := e.Detail == failedUnlisted && a.failure == nil // it was given up while in flight
	if e.State != Queued && !sentAllTheSame || e.sent.FilesRefused != "" && len(a.mail.Files) > 0 {
		return nil // its bounce came first
	}
	e.Attempts++
	e.Carrier = a.via.Name()
	if a.failure == nil {
		o.accept(e, a.via, a.sent)
		return o.queueDeferred(tx, *e, a)
	}
	o.postpone(e, a.failure)
	if a.failure.Kind == carrier.Rejected && !a.failure.Recipient {
		return o.retryWithoutFiles(tx, e)
	}
	return nil
}

// queueDeferred gives each Cc that the server has put off an entry of its own, to be retried alone.
func (o *Outbox) queueDeferred(tx *store.Tx, e Entry, a attempt) error {
	for _, recipient := range a.sent.Deferred {
		item := Item{Mail: a.mail, Agent: e.Agent, Thread: e.Thread, Notice: e.Notice}
		item.Mail.Only = []string{recipient}
		if _, err := o.Enqueue(tx, item); err != nil {
			return err
		}
	}
	return nil
}

func (o *Outbox) accept(e *Entry, via carrier.Carrier, sent carrier.Sent) {
	now := time.Now()
	e.sent.Sent = sent
	e.State, e.Detail = Accepted, e.sent.note()
	e.AcceptedAt, e.RetryAt = now, time.Time{}
	if _, ok := via.(carrier.Tracker); ok {
		e.trackAt = now.Add(o.every.Track)
	}
	if o.opts.SaveSent != nil {
		e.copyAt = now.Add(o.every.Copy)
	}
}

func (o *Outbox) postpone(e *Entry, failure *carrier.Error) {
	e.Detail, e.RetryAt = failure.Error(), time.Now().Add(failure.Wait)
	switch {
	case failure.Kind == carrier.Rejected, failure.Kind == carrier.Later && e.Attempts >= maxAttempts:
		e.State, e.RetryAt = Failed, time.Time{}
	case failure.Kind == carrier.Later:
		e.RetryAt = time.Now().Add(max(failure.Wait, backoff.Delay(o.every.Retry, maxRetryWait, e.Attempts-1)))
	}
}
