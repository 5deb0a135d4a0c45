package receipt

import (
	"context"
	"sync"
	"time"

	"correo/agents/base/wake"
	"correo/agents/store"
)

// Options joins the service to the engine. Event, Keep, Decided and Now may be nil.
type Options struct {
	DB *store.DB
	// Address returns the mailbox's address under a tag, or says why there is none.
	Address func(tag string) (string, error)
	// Sweep returns nil once a pass over every folder, begun after the call, has
	// handed all new mail to [Service.Observe] in the order of its UIDs.
	Sweep  func(context.Context) error
	Limits func() Limits
	// Event reports a change, once it is stored. It must not block.
	Event func(Event)
	// Keep is offered the mail that a run accepts, and returns where it has saved that, or "".
	Keep func(tag, run string, raw []byte) (path string)
	// Decided says that the mail at a tag is no longer needed, and which run it was for.
	Decided func(tag string, r Receipt)
	// Embedded says that all mail passes through [Service.Route], so that a run may choose its address.
	Embedded bool
	Now      func() time.Time
}

// Limits are the operator's settings, read each time that they are needed.
type Limits struct {
	MaxTimeout time.Duration // a longer timeout is cut to this
	Keep       time.Duration // how long after its deadline a receipt is kept
}

// Event is one line for the feed. It holds no address, link or code.
type Event struct {
	RunID    string   // empty for a fault, and for mail to an address that no run has
	Decision Decision // set when the line announces the run's end
	Text     string
	Warning  bool
}

// Service keeps the runs. Its methods are safe for concurrent use.
type Service struct {
	opt  Options
	wake wake.Signal // tells Run that its schedule has changed

	mu      sync.Mutex
	waiting map[string]chan struct{} // by run id; closed at the decision
	strays  []stray                  // the latest, oldest first
}

// New returns a service. No deadline is acted on until [Service.Run] runs.
func New(opt Options) *Service {
	if opt.Event == nil {
		opt.Event = func(Event) {}
	}
	if opt.Keep == nil {
		opt.Keep = func(string, string, []byte) string { return "" }
	}
	if opt.Decided == nil {
		opt.Decided = func(string, Receipt) {}
	}
	if opt.Now == nil {
		opt.Now = time.Now
	}
	return &Service{opt: opt, wake: wake.NewSignal(), waiting: map[string]chan struct{}{}}
}

func (s *Service) now() time.Time { return s.opt.Now().UTC().Truncate(time.Millisecond) }

func (s *Service) reschedule() { s.wake.Raise() }

// announce reports an event once the transaction is durable.
func (s *Service) announce(tx *store.Tx, e Event) {
	if e.RunID != "" {
		e.Text = e.RunID + " " + e.Text
	}
	tx.AfterCommit(func() { s.opt.Event(e) })
}

// decision returns a channel that is closed when the run is decided.
func (s *Service) decision(id string) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting[id] == nil {
		s.waiting[id] = make(chan struct{})
	}
	return s.waiting[id]
}

func (s *Service) release(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if decided := s.waiting[id]; decided != nil {
		close(decided)
		delete(s.waiting, id)
	}
}
