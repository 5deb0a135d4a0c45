// Package catchup keeps people's turns and bookings back until the mailbox has been read,
// at the start and after a sleep, since a /stop may be waiting there. That wait has a limit.
package catchup

import (
	"context"
	"sync"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/base/timing"
	"correo/agents/base/wake"
)

// Hold keeps work back while the mailbox is being read.
type Hold struct {
	intervals timing.Intervals
	read      func(context.Context) bool
	ended     func()
	begun     wake.Signal

	mu    sync.Mutex
	limit *time.Timer // nil unless work is being kept back
	awake time.Time   // when the engine last looked for a sleep
}

// New returns a hold that has not begun. The function read passes over the mailbox, and reports
// whether that left nothing unread. The function ended is called when work may go on.
func New(intervals timing.Intervals, read func(context.Context) bool, ended func()) *Hold {
	return &Hold{intervals: intervals.OrDefaults(), read: read, ended: ended, begun: wake.NewSignal(), awake: time.Now()}
}

// NoteAwake records that the engine has just looked for a sleep.
func (h *Hold) NoteAwake() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.awake = time.Now()
}

// Begin keeps work back from now on.
func (h *Hold) Begin() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.limit == nil {
		h.limit = time.AfterFunc(h.intervals.CatchUp, h.end)
	}
	h.begun.Raise()
}

func (h *Hold) end() {
	h.mu.Lock()
	if h.limit != nil {
		h.limit.Stop()
		h.limit = nil
	}
	h.mu.Unlock()
	h.ended()
}

// UnderWay reports whether work is being kept back.
func (h *Hold) UnderWay() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	// Work can fall due on waking, before the engine has noticed the sleep. Only the wall clock runs through one.
	slept := time.Now().Round(0).Sub(h.awake.Round(0)) - time.Since(h.awake)
	return h.limit != nil || slept > time.Minute
}

// Run reads the mailbox after each Begin, until ctx ends.
func (h *Hold) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-h.begun:
		}
		for !h.read(ctx) {
			if err := backoff.Sleep(ctx, h.intervals.Retry); err != nil {
				return
			}
		}
		h.end()
	}
}
