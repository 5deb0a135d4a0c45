package outbox

import (
	"context"
	"time"

	"correo/agents/base/wake"
)

// databasePause is the wait after the database itself has failed, which the
// engine reports from its own writes.
const databasePause = 5 * time.Second

// repeat calls work at the time that it last returned and whenever signal is
// raised. The zero time means that nothing is due, and no timer runs.
func repeat(ctx context.Context, signal wake.Signal, work func() (next time.Time, err error)) {
	for ctx.Err() == nil {
		var due <-chan time.Time
		if next, err := work(); err != nil {
			due = time.After(databasePause)
		} else if !next.IsZero() {
			due = time.After(time.Until(next))
		}
		select {
		case <-ctx.Done():
		case <-signal:
		case <-due:
		}
	}
}

// nextAttempt is when to repeat something that has been going on since start: waiting
// as long again doubles the waits without a count being kept.
func nextAttempt(start time.Time, least, most time.Duration) time.Time {
	return time.Now().Add(max(least, min(time.Since(start), most)))
}

// earliest finds the entry whose time in column comes first. If that is still
// ahead, or there is none, e is nil and next is for [repeat].
func (o *Outbox) earliest(ctx context.Context, column string, at func(Entry) time.Time) (e *Entry, next time.Time, err error) {
	first, err := o.list(ctx, `WHERE `+column+` > 0 ORDER BY `+column+` LIMIT 1`)
	switch {
	case len(first) == 0:
		return nil, time.Time{}, err
	case at(first[0]).After(time.Now()):
		return nil, at(first[0]), nil
	}
	return &first[0], time.Time{}, nil
}
