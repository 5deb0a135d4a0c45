package outbox

import (
	"time"

	"correo/agents/base/backoff"
	"correo/mail/carrier"
)

const (
	maxOutagePause = 2 * time.Minute
	maxBrokenPause = 30 * time.Minute
	// quietFailures is how many times in a row a carrier may be unavailable before that is reported.
	quietFailures = 2
)

// Health is how sending is doing. The zero value is healthy.
type Health struct {
	Failing bool
	Error   string
	RetryAt time.Time // until when the whole queue waits
}

// hold is the state of a queue that waits for its carrier.
type hold struct {
	Health
	streak   int   // failures in a row
	suspect  int64 // a reply that may itself cause the failures, so that later ones go first
	retryNow bool  // queued replies are to be tried at once
}

// Health reports on the latest attempts. It does no I/O.
func (o *Outbox) Health() Health {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.hold.Health
}

// RetryNow says that the settings or a key have changed, so that what is queued is tried now.
func (o *Outbox) RetryNow() { o.release(true) }

func (o *Outbox) release(fixed bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.hold.RetryAt = time.Time{}
	if fixed {
		o.hold = hold{retryNow: true}
		o.generation++
		o.resumeCopies()
	}
	o.toSend.Raise()
}

// observe updates the hold with the outcome of sending reply id, which began when
// o.generation was generation. The hold is not stored: a restart tries the carrier at once.
func (o *Outbox) observe(id int64, failure *carrier.Error, generation int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if generation != o.generation {
		return
	}
	if failure == nil || failure.Kind == carrier.Later || failure.Kind == carrier.Rejected {
		o.hold.Health, o.hold.streak = Health{}, 0
		if id <= o.hold.suspect {
			o.hold.suspect = 0
		}
		return
	}
	pause := backoff.Delay(o.every.Retry, maxOutagePause, o.hold.streak)
	if failure.Kind == carrier.Broken {
		pause = backoff.Delay(o.every.Broken, maxBrokenPause, o.hold.streak)
	}
	pause = max(pause, failure.Wait)
	o.hold.streak++
	o.hold.Health = Health{RetryAt: time.Now().Add(pause)}
	if failure.Kind == carrier.Broken || o.hold.streak > quietFailures || pause > maxOutagePause {
		o.hold.Failing, o.hold.Error = true, failure.Error()
	}
	if o.hold.streak > quietFailures {
		o.hold.suspect = id
	}
}
