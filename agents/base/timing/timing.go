// Package timing holds the intervals of reading and sending, which tests shorten.
package timing

import (
	"cmp"
	"time"
)

// Intervals pace the watcher and the outbox. Zero means the default.
type Intervals struct {
	Retry time.Duration // the first wait after a failure; it doubles from there

	Sweep   time.Duration // between looks at every folder, which also test the connection
	Poll    time.Duration // the same, where IDLE is missing or mail is filed by tag
	Silence time.Duration // during an IMAP command, before the connection is given up
	CatchUp time.Duration // that people's turns wait for the mailbox to be read, at the start

	Broken   time.Duration // before a broken account is tried again unasked; it doubles
	Track    time.Duration // before a carrier is asked about a delivery; it doubles
	TrackGap time.Duration // between any two such questions
	Copy     time.Duration // before the copy to Sent, which gives the provider time to make its own
	SlowSend time.Duration // before a slow send is overtaken by the next
	Drain    time.Duration // that a send in flight is given at shutdown
}

// OrDefaults fills in what is zero.
func (i Intervals) OrDefaults() Intervals {
	return Intervals{
		Retry:    cmp.Or(i.Retry, time.Second),
		Sweep:    cmp.Or(i.Sweep, 15*time.Second),
		Poll:     cmp.Or(i.Poll, 5*time.Second),
		Silence:  cmp.Or(i.Silence, 20*time.Second),
		CatchUp:  cmp.Or(i.CatchUp, 30*time.Second),
		Broken:   cmp.Or(i.Broken, 2*time.Minute),
		Track:    cmp.Or(i.Track, 2*time.Second),
		TrackGap: cmp.Or(i.TrackGap, time.Second),
		Copy:     cmp.Or(i.Copy, 2*time.Second),
		SlowSend: cmp.Or(i.SlowSend, 5*time.Second),
		Drain:    cmp.Or(i.Drain, 3*time.Second),
	}
}
