// Package watch keeps one lasting IMAP connection and hands each new message to
// a judge, once.
//
// It keeps to the account's own folders, and reads them read-only and with PEEK;
// the only write is [Watcher.SaveSent]. A folder's cursor passes a message only in the transaction
// that holds its outcome or durably defers it, so a crash loses nothing, and a
// message that cannot be judged yet never holds up those behind it.
package watch

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/base/timing"
	"correo/agents/base/wake"
	"correo/agents/store"
	"correo/mail/account/signin"
)

// Options are a watcher's mailbox and its listeners. No listener may block.
type Options struct {
	DB *store.DB
	// Mailbox is the name under which the cursors are stored.
	Mailbox string
	// Account is asked afresh for each connection.
	Account func() (signin.Account, error)
	// Fields returns the header fields that settle most of a large batch, or nil
	// for whole headers. Servers work for each field, present or not.
	Fields func(context.Context) []string
	// Wanted reports whether a folder named after a tag is read too.
	Wanted func(tag string) bool
	// Tags, if set, returns how the names of wanted folders begin, so that a new one is
	// found without listing them all.
	Tags func() []string
	// NewJudge returns the judge of one batch, so that it can look things up once.
	NewJudge func(context.Context) Judge
	Changed  func(Health)
	// Deferred hears of a message that will be tried again or, with 0 attempts, will not.
	Deferred func(err error, attempts int)
	// History hears how many new arrivals were older than the connection.
	History   func(count int)
	Intervals timing.Intervals
}

// Judge decides on one message. An error defers it.
type Judge func(*Message) (Outcome, error)

// Health is how reading is doing.
type Health struct {
	Connected   bool
	Err         error // of the last attempt, until one succeeds
	RetryAt     time.Time
	LastSuccess time.Time
	Polling     bool
	Folders     []string
}

// Watcher watches one mailbox.
type Watcher struct {
	Options
	ledger ledger
	wake   wake.Signal
	resume wake.Signal
	jobs   chan job
	copies chan job
	done   chan struct{}
	quirks idleQuirks // only Run's goroutine uses them

	mu     sync.Mutex
	health Health
}

// job is work for the connection from another goroutine.
type job struct {
	run    func(context.Context, *session) error
	result chan error
}

// New returns a watcher that is not running yet.
func New(o Options) *Watcher {
	o.Intervals = o.Intervals.OrDefaults()
	return &Watcher{
		Options: o, ledger: ledger{o.DB, o.Mailbox},
		wake: wake.NewSignal(), resume: wake.NewSignal(),
		jobs: make(chan job), copies: make(chan job), done: make(chan struct{}),
	}
}

// Health returns how reading is doing now.
func (w *Watcher) Health() Health {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.health
}

func (w *Watcher) report(change func(*Health)) {
	w.mu.Lock()
	change(&w.health)
	health := w.health
	w.mu.Unlock()
	w.Changed(health)
}

// Wake makes the watcher look for new and deferred mail now.
func (w *Watcher) Wake() { w.wake.Raise() }

// Resume is Wake after a sleep: it also ends the wait before a reconnection.
func (w *Watcher) Resume() {
	w.resume.Raise()
	w.Wake()
}

// Sweep returns once a pass over every folder, begun after the call, has
// finished, or with the reason why the mailbox cannot be read.
func (w *Watcher) Sweep(ctx context.Context) error {
	return w.do(ctx, w.jobs, func(ctx context.Context, s *session) error {
		s.listedAt = time.Time{}
		return w.sweep(ctx, s)
	})
}

var errStopped = errors.New("the mailbox is no longer being read")

func (w *Watcher) do(ctx context.Context, queue chan<- job, run func(context.Context, *session) error) error {
	j := job{run, make(chan error, 1)}
	select {
	case queue <- j:
	case <-w.done:
		return errStopped
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-j.result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Run watches until ctx ends, reconnecting as often as it must.
func (w *Watcher) Run(ctx context.Context) {
	defer close(w.done)
	var copier sync.WaitGroup
	defer copier.Wait()
	copier.Go(func() { w.copyToSent(ctx) })
	var dismissedAt time.Time
	for failures := 0; ; failures++ {
		began, steady := time.Now(), 30*w.Intervals.Retry
		dismissed, err := w.connected(ctx)
		if ctx.Err() != nil {
			return
		}
		// Microsoft ends a session with its token, every hour. That is an error only if it keeps happening.
		if dismissed && time.Since(dismissedAt) > steady {
			dismissedAt, failures = time.Now(), -1
			continue
		}
		if w.Health().Connected && time.Since(began) > steady {
			failures = 0
		}
		select {
		case <-w.resume: // from a sleep that this connection outlived, or that ended it
			failures = 0
		default:
		}
		wait := w.reconnectDelay(err, failures)
		w.report(func(h *Health) { h.Connected, h.Err, h.RetryAt = false, err, time.Now().Add(wait) })
		for retry := time.After(wait); retry != nil; {
			select {
			case j := <-w.jobs:
				j.result <- err
			case <-retry:
				retry = nil
			case <-w.resume:
				retry, failures = nil, -1
			case <-ctx.Done():
				return
			}
		}
	}
}

// reconnectDelay is longer the more an attempt costs, since providers
// count sign-ins and lock accounts over wrong passwords.
func (w *Watcher) reconnectDelay(err error, failures int) time.Duration {
	first, most := w.Intervals.Retry, 300*w.Intervals.Retry
	if no, refused := errors.AsType[*signin.AuthError](err); refused && !no.Token {
		return 15 * time.Minute
	} else if _, early := errors.AsType[unreachable](err); early {
		most = 20 * w.Intervals.Retry
	}
	wait := backoff.Delay(first, most, failures)
	return wait - rand.N(wait/5+1)
}

func (w *Watcher) signIn(ctx context.Context, arrived func()) (*session, error) {
	account, err := w.Account()
	if err != nil {
		return nil, unreachable{err}
	}
	return open(ctx, account, w.Intervals.Silence, arrived)
}

// connected reads the mailbox over one connection, until that fails. dismissed
// means that it had worked, and the server ended it with BYE.
func (w *Watcher) connected(ctx context.Context) (dismissed bool, err error) {
	s, err := w.signIn(ctx, w.Wake)
	if err != nil {
		return false, err
	}
	defer s.close()
	err = w.readUntilFailure(ctx, s)
	w.learnFromStall(s, err)
	return s.swept && s.responses.saidBye.Load(), err
}

// readUntilFailure reads new mail as it comes, and sweeps every folder at intervals.
func (w *Watcher) readUntilFailure(ctx context.Context, s *session) (err error) {
	if s.since, err = w.ledger.since(ctx); err != nil {
		return err
	}
	if s.since.IsZero() {
		if err := w.begin(ctx, s); err != nil {
			return err
		}
	}
	nextSweep := time.Now()
	for {
		if time.Now().Before(nextSweep) {
			err = w.catchUp(ctx, s)
		} else {
			err = w.sweep(ctx, s)
			nextSweep = time.Now().Add(w.interval(s))
		}
		if err != nil {
			return err
		}
		if err := w.wait(ctx, s, nextSweep); err != nil {
			return err
		}
	}
}
