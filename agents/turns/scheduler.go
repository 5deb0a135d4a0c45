// Package turns decides when an agent works, and sees that every request ends in
// an answer or in one short notice that says why not.
//
// A conversation has one turn at a time, an agent as many as it may, and senders take
// turns in its queue. A request and its place in the queue are one transaction, and
// so are a turn's result, its reply and the mailing of that reply: after a crash
// nothing is lost, and nothing finished runs again. A turn that was cut short runs
// again, twice at most.
//
// A request stays withheld from its agent until its turn starts or, for a pull
// agent, until the limits let it through. All state is in the database, so the
// operator's actions work whether or not [Scheduler.Run] is running.
package turns

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"correo/agents/base/wake"
	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/runner"
	"correo/agents/store"
)

// Agent is an agent of config.yaml. A pull agent needs only the Name of its Spec.
type Agent struct {
	runner.Spec
	Pull     bool
	Review   bool   // its answers to mail wait as drafts
	Reviewer string // the address that is asked about each draft, if any
	Parallel int    // conversations at once; 0 is one
	Steer    bool   // a mail interrupts the running turn of its conversation
	Verify   bool
	Address  string
	Card     directory.Card
	Limits   Limits
}

// Runner takes one turn, as [runner.Runner] does.
type Runner interface {
	Run(context.Context, runner.Spec, runner.Turn) (runner.Result, error)
}

// Post writes to people in Correo's words, inside the caller's transaction.
type Post interface {
	// Ask mails a question to its addressee.
	Ask(*store.Tx, question.Question) error
	// Note tells the sender of a mail how it is getting on.
	Note(tx *store.Tx, request inbox.Message, text string) error
	// Discarded hears that the answer to a request will not be mailed, nor anything that was to go with it.
	Discarded(tx *store.Tx, request int64) error
}

// Options are a scheduler's parts. Listed, CatchingUp, API, Event and Now may be nil.
type Options struct {
	DB        *store.DB
	Inbox     *inbox.Inbox
	Directory *directory.Directory
	Runner    Runner
	Post      Post
	// Listed reports whether an address is on the list. It is called inside transactions.
	Listed func(address string) bool
	// CatchingUp reports whether mail may lie unread. People's turns wait for that; call [Scheduler.Wake] when it ends.
	CatchingUp func() bool
	// API returns the base URL of HTTP and MCP, or "" while there is none.
	API func() string
	// Event is called after the commit, from any goroutine. It must not block.
	Event func(Event)
	// Now's time zone decides when a day ends.
	Now func() time.Time
}

// Scheduler is safe for concurrent use.
type Scheduler struct {
	db         *store.DB
	inbox      *inbox.Inbox
	directory  *directory.Directory
	runner     Runner
	post       Post
	listed     func(string) bool
	catchingUp func() bool
	api        func() string
	event      func(Event)
	now        func() time.Time

	sweepEvery time.Duration // between looks at the wall clock, which may jump
	retryAfter time.Duration // when the database refuses a write
	grace      time.Duration // for running turns, once Run is told to stop

	wakeUp      wake.Signal // makes Run look at the queues
	configuring sync.Mutex

	mu      sync.Mutex
	roster  *roster // nil until configured
	running map[int64]*active
	fault   error              // of the dispatcher's last step
	last    map[string]*active // each agent's latest turn, running or not
	served  map[served]uint64  // when each sender last got a turn, counted in starts
	starts  uint64
}

// active is a turn that this process is running.
type active struct {
	job
	stop      context.CancelFunc
	progress  []string
	unstored  error         // why its result is not stored yet
	cancelled *cancellation // one that the database has refused
}

// roster is one configuration, and never changes.
type roster struct {
	agents []Agent
	byID   map[string]Agent
	limits Limits
	names  map[string]string // by id, also of the agents that an edit has removed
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
		db: o.DB, inbox: o.Inbox, directory: o.Directory, runner: o.Runner, post: o.Post,
		listed: o.Listed, catchingUp: o.CatchingUp, api: o.API, event: o.Event, now: o.Now,
		sweepEvery: 30 * time.Second, retryAfter: time.Second, grace: 3 * time.Second,
		wakeUp: wake.NewSignal(), running: map[int64]*active{}, last: map[string]*active{}, served: map[served]uint64{},
	}
	if s.listed == nil {
		s.listed = func(string) bool { return true }
	}
	if s.catchingUp == nil {
		s.catchingUp = func() bool { return false }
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
// directory. A running turn ends under the settings that it began with.
func (s *Scheduler) Configure(ctx context.Context, agents []Agent, limits Limits) error {
	s.configuring.Lock()
	defer s.configuring.Unlock()
	next := &roster{agents: agents, byID: map[string]Agent{}, limits: limits, names: map[string]string{}}
	if old := s.current(); old != nil {
		maps.Copy(next.names, old.names)
	} else {
		waiting, err := s.Removed(ctx, s.db)
		if err != nil {
			return fmt.Errorf("apply the agents: %w", err)
		}
		for name := range waiting {
			next.names[directory.AgentID(name)] = name
		}
	}
	var listed []directory.Agent
	for _, a := range agents {
		id := directory.AgentID(a.Name)
		next.byID[id], next.names[id] = a, a.Name
		listed = append(listed, directory.Agent{Name: a.Name, Address: a.Address, Pull: a.Pull, Verify: a.Verify, Card: a.Card})
	}
	// The roster comes first, so that no request to a new agent misses the queue.
	s.mu.Lock()
	s.roster = next
	s.mu.Unlock()
	defer s.wakeUp.Raise()
	synced := s.directory.Sync(ctx, listed)
	if err := cmp.Or(synced, s.db.Write(ctx, func(tx *store.Tx) error { return s.reassign(tx, next) })); err != nil {
		return fmt.Errorf("apply the agents: %w", err)
	}
	return nil
}

// reassign queues the work of agents that no longer pull.
func (s *Scheduler) reassign(tx *store.Tx, r *roster) error {
	if err := closeAnswered(tx); err != nil {
		return err
	}
	return eachJob(tx, func(j job) error {
		if a, _ := r.named(j.agent); a.Pull {
			return nil
		}
		j.exempt, j.again = true, true
		if err := s.inbox.Reopen(tx, j.request); err != nil {
			return err
		}
		return s.move(tx, j, Queued)
	}, `state = 'offered'`)
}

func (s *Scheduler) current() *roster {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.roster
}
