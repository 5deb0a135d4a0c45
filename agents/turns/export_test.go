package turns

import "time"

const MailTries = mailTries

// SetPace sets the time between sweeps and the grace at a stop, and makes retries prompt.
func (d *Dispatcher) SetPace(sweepEvery, grace time.Duration) {
	d.sweepEvery, d.grace, d.retryAfter = sweepEvery, grace, time.Millisecond
}
