// Package turns decides when an agent works, and sees that every request ends in
// an answer or in one short notice that says why not.
//
// An agent takes one turn at a time, and agents work side by side. A request and
// its place in the queue are one transaction, and so are a turn's result, its
// reply and the mailing of that reply: after a crash nothing is lost, and nothing
// finished runs again. A turn that was cut short runs again, twice at most.
//
// A request stays withheld from its agent until its turn starts or, for a pull
// agent, until the limits let it through. All state is in the database, so the
// operator's actions work whether or not [Scheduler.Run] is running.
package turns

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/runner"
	"correo/agents/store"
)

// Agent is an agent of config.yaml. A pull agent needs only the Name of its Spec.
type Agent struct {
	runner.Spec
	Pull    bool
	Review  bool // its answers to mail wait as drafts
	Verify  bool
	Address string
	Card    directory.Card
	Limits  Limits
}

// Runner takes one turn, as [runner.Runner] does.
type Runner interface {
	Run(context.Context, runner.Spec, runner.Turn) (runner.Result, error)
}

// Options are a scheduler's parts. API, Event and Now may be nil.
type Options struct {
	DB        *store.DB
	Inbox     *inbox.Inbox
	Directory *directory.Directory
	Runner    Runner
	// API returns the base URL of HTTP and MCP, or "" while there is none.
	API func() string
	// Event is called after the commit, from any goroutine. It must not block.
	Event func(Event)
	// Now's time zone decides when a day ends.
	Now func() time.Time
}

// Scheduler is safe for concurrent use.
type Scheduler struct {
	db        *store.DB
	inbox     *inbox.Inbox
	directory *directory.Directory
	runner    Runner
	api       func() string
	event     func(Event)
	now       func() time.Time

	sweepEvery time.Duration // between looks at the wall clock, which may jump
	retryAfter time.Duration // when the database refuses a write
	grace      time.Duration // for running turns, once Run is told to stop

	bell        chan struct{}
	configuring sync.Mutex

	mu       sync.Mutex
	roster   *roster // nil until configured
	running  map[string]active
	progress map[string][]string
}

// active is a turn that this process is running.
type active struct {
	job
	stop context.CancelFunc
}

// roster is one configuration, and never changes.
type roster struct {
	agents []Agent
	byID   map[string]Agent
	limits Limits
}

func (r *roster) withID(id string) (Agent, bool) {
	if r == nil {
		return Agent{}, false
	}
	a, ok := r.byID[id]
	return a, ok
}

func (r *roster) named(name string) (Agent, bool) { return r.withID(directory.AgentID(name)) }

// New returns a scheduler, and makes it the inbox's router. Call
// [Scheduler.Configure] before anything is put into the inbox.
func New(o Options) *Scheduler {
	s := &Scheduler{
		db: o.DB, inbox: o.Inbox, directory: o.Directory, runner: o.Runner, api: o.API, event: o.Event, now: o.Now,
		sweepEvery: 30 * time.Second, retryAfter: time.Second, grace: 3 * time.Second,
		bell: make(chan struct{}, 1), running: map[string]active{}, progress: map[string][]string{},
	}
	if s.api == nil {
		s.api = func() string { return "" }
	}
	if s.event == nil {
		s.event = func(Event) {}
	}
	if s.now == nil {
		s.now = time.Now
	}
	s.inbox.Route(s.route)
	return s
}

// Configure applies the agents and the common limits at once, also to the
// directory. A running turn ends under the settings that it began with, unless
// its agent is gone: then everyone who was waiting on that agent is told.
func (s *Scheduler) Configure(ctx context.Context, agents []Agent, limits Limits) error {
	s.configuring.Lock()
	defer s.configuring.Unlock()
	next := &roster{agents: agents, byID: map[string]Agent{}, limits: limits}
	var listed []directory.Agent
	for _, a := range agents {
		next.byID[directory.AgentID(a.Name)] = a
		listed = append(listed, directory.Agent{Name: a.Name, Address: a.Address, Pull: a.Pull, Verify: a.Verify, Card: a.Card})
	}
	// The roster comes first, so that no request to a new agent misses the queue.
	s.mu.Lock()
	s.roster = next
	s.mu.Unlock()
	defer s.ring()
	synced := s.directory.Sync(ctx, listed)
	if err := cmp.Or(synced, s.db.Write(ctx, func(tx *store.Tx) error { return s.reassign(tx, next) })); err != nil {
		return fmt.Errorf("apply the agents: %w", err)
	}
	return nil
}

// reassign deals with the work of agents that are gone or no longer pull.
func (s *Scheduler) reassign(tx *store.Tx, r *roster) error {
	if err := settle(tx); err != nil {
		return err
	}
	return eachJob(tx, func(j job) error {
		switch a, ok := r.named(j.agent); {
		case !ok:
			return s.orphan(tx, j)
		case j.State == Offered && !a.Pull:
			j.exempt, j.again = true, true
			return s.move(tx, j, Queued)
		}
		return nil
	}, unfinished)
}

func (s *Scheduler) orphan(tx *store.Tx, j job) error {
	return s.end(tx, j, Cancelled, "was removed", cmp.Or(j.agent, "The agent")+" was removed before it could answer.")
}

func (s *Scheduler) current() *roster {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.roster
}

// ring makes Run look at the queues.
func (s *Scheduler) ring() {
	select {
	case s.bell <- struct{}{}:
	default:
	}
}
