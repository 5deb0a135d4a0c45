// Package turns decides when an agent works: it keeps the queue's order and the limits, and runs
// each try at a turn. What becomes of a request is for package work.
//
// A conversation has one turn at a time, an agent as many as it may, and its queue serves senders in
// rotation. A turn's result, its answer and the mailing of that answer are one transaction, so after a
// crash nothing finished runs again. A turn that was cut short runs again, twice at most.
package turns

import (
	"context"
	"sync"
	"time"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/store"
	"correo/agents/work"
)

// Runner takes one turn, as [runner.Runner] does.
type Runner interface {
	Run(context.Context, runner.Spec, runner.Turn) (runner.Result, error)
}

// Options are a dispatcher's parts.
type Options struct {
	DB        *store.DB
	Work      *work.Service
	Messages  *inbox.Messages
	Directory *directory.Directory
	Roster    *roster.Roster
	Meter     *Meter
	Runner    Runner
	// API returns the base URL of HTTP and MCP, or "" while there is none.
	API func() string
	// Event is called from any goroutine. It must not block.
	Event func(work.Event)
}

// Dispatcher starts turns. It is safe for concurrent use.
type Dispatcher struct {
	db        *store.DB
	work      *work.Service
	directory *directory.Directory
	roster    *roster.Roster
	meter     *Meter
	prompts   prompter
	runner    Runner
	api       func() string
	event     func(work.Event)

	sweepEvery time.Duration // between looks at the wall clock, which may jump
	retryAfter time.Duration // when the database refuses a write
	grace      time.Duration // for running turns, once Run is told to stop

	mu      sync.Mutex
	running map[int64]*attempt  // by request
	fault   error               // of the last step
	last    map[string]*attempt // each agent's latest, running or not
}

// New returns a dispatcher that is not running yet.
func New(o Options) *Dispatcher {
	return &Dispatcher{
		db: o.DB, work: o.Work, directory: o.Directory, roster: o.Roster, meter: o.Meter, prompts: prompter{o.Directory, o.Messages},
		runner: o.Runner, api: o.API, event: o.Event,
		sweepEvery: 30 * time.Second, retryAfter: time.Second, grace: 3 * time.Second,
		running: map[int64]*attempt{}, last: map[string]*attempt{},
	}
}

// Prune forgets what senders used before a time, the starts that no limit counts any more,
// and the tools' sessions for conversations that are gone.
func (d *Dispatcher) Prune(ctx context.Context, before time.Time) error {
	if err := d.db.DeleteInSteps(ctx, "sender_spending", "day", `day < ?`, before.Format(time.DateOnly)); err != nil {
		return err
	}
	if err := d.db.DeleteInSteps(ctx, "starts", "rowid", `at < ?`, store.At(d.meter.now().Add(-time.Hour))); err != nil {
		return err
	}
	return d.db.DeleteInSteps(ctx, "conversations", "rowid",
		`NOT EXISTS (SELECT 1 FROM requests WHERE agent = conversations.agent AND thread = conversations.thread)`)
}
