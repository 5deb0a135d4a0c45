package outbox

import (
	"time"

	"correo/mail/carrier"
)

const (
	maxOutagePause = 2 * time.Minute
	maxBrokenPause = 30 * time.Minute
	// hiccups is how many times in a row a carrier may be unavailable before that is news.
	hiccups = 2
)

// Health is how sending is doing. The zero value is well.
type Health struct {
	Failing bool      `json:"failing"`
	Error   string    `json:"error,omitempty"`
	RetryAt time.Time `json:"retry_at,omitzero"` // until when the whole queue waits
}

// hold is the state of a queue that waits for its carrier.
type hold struct {
	Health
	streak int  // failures in a row
	hurry  bool // queued replies are to forget their waits
}

// Health reports on the latest attempts. It does no I/O.
func (o *Outbox) Health() Health {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.hold.Health
}

// Mended says that the settings or a key have changed, so that what is queued is tried now.
func (o *Outbox) Mended() { o.release(true) }

func (o *Outbox) release(mended bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.hold.RetryAt = time.Time{}
	if mended {
		o.hold = hold{hurry: true}
		o.mends++
	}
	o.toSend.raise()
}

// observe updates the hold with the outcome of a send that began when o.mends
// was mends, and returns the earliest time for that reply's next try.
func (o *Outbox) observe(failure *carrier.Error, mends int) time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	if mends != o.mends {
		return time.Now()
	}
	if failure == nil || failure.Kind == carrier.Later || failure.Kind == carrier.Refused {
		o.hold = hold{hurry: o.hold.hurry}
		return time.Now()
	}
	pause := backoff(o.every.Retry, o.hold.streak, maxOutagePause)
	if failure.Kind == carrier.Broken {
		pause = backoff(o.every.Broken, o.hold.streak, maxBrokenPause)
	}
	pause = max(pause, failure.Wait)
	o.hold.streak++
	o.hold.Health = Health{RetryAt: time.Now().Add(pause)}
	if failure.Kind == carrier.Broken || o.hold.streak > hiccups || pause > maxOutagePause {
		o.hold.Failing, o.hold.Error = true, failure.Error()
	}
	if o.hold.streak > hiccups {
		return o.hold.RetryAt.Add(pause / 2) // the fault may be this reply's after all, so let another go first
	}
	return o.hold.RetryAt
}
