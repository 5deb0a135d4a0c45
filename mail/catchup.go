package mail

import (
	"context"
	"slices"
	"sync"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/base/timing"
	"correo/agents/base/wake"
	"correo/mail/watch"
)

// catchUp keeps people's turns and bookings back until the mailbox has been read, at the
// start and after a sleep, since a /stop may be waiting there. That wait has a limit.
type catchUp struct {
	intervals timing.Intervals
	// read passes over the mailbox, and reports whether that left nothing unread.
	read func(context.Context) bool
	// ended is called when work may go on.
	ended func()
	begun wake.Signal

	mu    sync.Mutex
	limit *time.Timer // nil unless work is being kept back
	awake time.Time   // when the engine last looked for a sleep
}

func (c *catchUp) noteAwake() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.awake = time.Now()
}

// begin keeps work back from now on.
func (c *catchUp) begin() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.limit == nil {
		c.limit = time.AfterFunc(c.intervals.CatchUp, c.end)
	}
	c.begun.Raise()
}

func (c *catchUp) end() {
	c.mu.Lock()
	if c.limit != nil {
		c.limit.Stop()
		c.limit = nil
	}
	c.mu.Unlock()
	c.ended()
}

func (c *catchUp) underWay() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Work can fall due on waking, before the engine has noticed the sleep. Only the wall clock runs through one.
	slept := time.Now().Round(0).Sub(c.awake.Round(0)) - time.Since(c.awake)
	return c.limit != nil || slept > time.Minute
}

// run reads the mailbox after each begin, until ctx ends.
func (c *catchUp) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.begun:
		}
		for !c.read(ctx) {
			if err := backoff.Sleep(ctx, c.intervals.Retry); err != nil {
				return
			}
		}
		c.end()
	}
}

func (e *Engine) newCatchUp() *catchUp {
	return &catchUp{intervals: e.options.Intervals.OrDefaults(), read: e.readMailbox, ended: e.caughtUp, begun: wake.NewSignal(), awake: time.Now()}
}

func (e *Engine) caughtUp() {
	e.ledger.HoldsMayLift()
	e.schedules.Wake()
}

func (e *Engine) readMailbox(ctx context.Context) (done bool) {
	if w, err := e.mailbox.watcher(); err == nil {
		if err := w.Sweep(ctx); err != nil {
			return false
		}
	}
	if err := e.restore.MailboxRead(ctx); err != nil {
		return false
	}
	if !e.catchUp.underWay() {
		return true
	}
	// A /stop is deferred if its signature cannot be checked, as when the network is only just up.
	deferred, err := watch.Deferrals(ctx, e.db, e.settings.Get().CursorName())
	return err == nil && !slices.ContainsFunc(deferred, func(d watch.Deferral) bool { return d.Stuck == "" })
}
