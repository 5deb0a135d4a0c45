// Package watch keeps one lasting IMAP connection and hands each new message to
// a judge, once.
//
// Folders are opened read-only and fetched with PEEK; the only write is
// [Watcher.SaveSent]. A folder's cursor passes a message only in the transaction
// that holds its outcome or durably defers it, so a crash loses nothing, and a
// message that cannot be judged yet never holds up those behind it.
package watch

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"correo/agents/store"
	"correo/mail/signin"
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
	// Convene returns the judge of one batch, so that it can look things up once.
	Convene func(context.Context) Judge
	Changed func(Health)
	// Deferred hears of a message that will be tried again or, with 0 attempts, will not.
	Deferred func(err error, attempts int)
	// History hears how many new arrivals were older than the connection.
	History func(count int)
	Pace    Pace
}

// Judge decides on one message. An error defers it.
type Judge func(*Message) (Outcome, error)

// Pace is the watcher's intervals. Zero values are the defaults.
type Pace struct {
	Sweep    time.Duration // between looks at every folder, which also prove the connection
	Poll     time.Duration // the same, where IDLE is missing or mail is filed by tag
	Patience time.Duration // of silence during a command, before the connection is given up
	Retry    time.Duration // the first wait after a failure; it doubles from there
}

func (p Pace) inForce() Pace {
	return Pace{
		Sweep:    cmp.Or(p.Sweep, 15*time.Second),
		Poll:     cmp.Or(p.Poll, 5*time.Second),
		Patience: cmp.Or(p.Patience, 20*time.Second),
		Retry:    cmp.Or(p.Retry, time.Second),
	}
}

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
	wake   chan struct{}
	jobs   chan job
	done   chan struct{}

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
	o.Pace = o.Pace.inForce()
	return &Watcher{
		Options: o, ledger: ledger{o.DB, o.Mailbox},
		wake: make(chan struct{}, 1), jobs: make(chan job), done: make(chan struct{}),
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
func (w *Watcher) Wake() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Sweep returns once a pass over every folder, begun after the call, has
// finished, or with the reason why the mailbox cannot be read.
func (w *Watcher) Sweep(ctx context.Context) error { return w.do(ctx, w.sweep) }

var errStopped = errors.New("the mailbox is no longer being read")

func (w *Watcher) do(ctx context.Context, run func(context.Context, *session) error) error {
	j := job{run, make(chan error, 1)}
	select {
	case w.jobs <- j:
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
	for failures := 0; ; failures++ {
		began := time.Now()
		err := w.connected(ctx)
		if ctx.Err() != nil {
			return
		}
		if w.Health().Connected && time.Since(began) > 30*w.Pace.Retry {
			failures = 0
		}
		wait := w.backoff(err, failures)
		w.report(func(h *Health) { h.Connected, h.Err, h.RetryAt = false, err, time.Now().Add(wait) })
		for retry := time.After(wait); retry != nil; {
			select {
			case j := <-w.jobs:
				j.result <- err
			case <-retry:
				retry = nil
			case <-ctx.Done():
				return
			}
		}
	}
}

// backoff is gentle in proportion to what an attempt costs the provider, since
// providers count sign-ins and lock accounts over wrong passwords.
func (w *Watcher) backoff(err error, failures int) time.Duration {
	first, most := w.Pace.Retry, 300*w.Pace.Retry
	if no, refused := errors.AsType[*signin.RefusedError](err); refused && !no.Token {
		return 15 * time.Minute
	} else if _, early := errors.AsType[unreachable](err); early {
		most = 20 * w.Pace.Retry
	}
	wait := doubled(first, most, failures)
	return wait - rand.N(wait/5+1)
}

func doubled(first, most time.Duration, times int) time.Duration {
	return min(first<<min(times, 20), most)
}

// connected is the life of one connection.
func (w *Watcher) connected(ctx context.Context) error {
	account, err := w.Account()
	if err != nil {
		return unreachable{err}
	}
	s, err := open(ctx, account, w.Pace.Patience, w.Wake)
	if err != nil {
		return err
	}
	defer s.close()
	if s.since, err = w.ledger.since(ctx); err == nil && s.since.IsZero() {
		err = w.begin(ctx, s)
	}
	for due := time.Now(); err == nil; {
		if time.Now().Before(due) {
			err = w.catchUp(ctx, s)
		} else {
			err = w.sweep(ctx, s)
			due = time.Now().Add(w.interval(s))
		}
		if err == nil {
			err = w.rest(ctx, s, due)
		}
	}
	return err
}

func (w *Watcher) interval(s *session) time.Duration {
	if !s.canIdle || s.filesByTag {
		return w.Pace.Poll
	}
	return w.Pace.Sweep
}

// rest idles until there is something to do, and does it if it is a job.
func (w *Watcher) rest(ctx context.Context, s *session, until time.Time) error {
	next, err := w.ledger.nextDeferred(ctx)
	if err != nil {
		return err
	}
	if !next.IsZero() && next.Before(until) {
		until = next
	}
	stop, err := s.idle()
	if err != nil {
		return err
	}
	select {
	case j := <-w.jobs:
		if err = stop(); err != nil {
			j.result <- err
			return err
		}
		j.result <- j.run(ctx, s)
		return nil
	case <-w.wake:
	case <-time.After(time.Until(until)):
	case <-s.client.Closed():
	}
	return stop()
}
