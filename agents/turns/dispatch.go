package turns

import (
	"context"
	"fmt"
	"sync"
	"time"

	"correo/agents/runner"
	"correo/agents/store"
)

const (
	maxCrashes = 2
	// batch bounds how much of a queue one transaction holds or offers.
	batch = 64
	// remindAfter is how long a person hears nothing before being told why.
	remindAfter = 10 * time.Minute
)

// Run starts turns until ctx ends. It then gives those that are running a few
// seconds, and puts the rest back in the queue without counting a try. A fault
// is reported as a [Trouble] event, and the step is tried again.
func (s *Scheduler) Run(ctx context.Context) {
	work, halt := context.WithCancel(context.WithoutCancel(ctx))
	d := &dispatcher{Scheduler: s, stopping: ctx, work: work}
	defer func() {
		overdue := time.AfterFunc(s.grace, halt)
		d.turns.Wait()
		overdue.Stop()
		halt()
		d.report(s.directory.SavePresence(context.WithoutCancel(ctx)))
	}()
	every := s.sweepEvery
	clock := time.NewTicker(every)
	defer clock.Stop()
	for sweep := true; ctx.Err() == nil; {
		if wanted := s.sweepInterval(); wanted != every {
			every = wanted
			clock.Reset(every)
		}
		var retry <-chan time.Time
		if d.report(d.step(sweep)) {
			retry = time.After(s.retryAfter)
		}
		sweep = false
		select {
		case <-ctx.Done():
		case <-s.wakeUp:
		case <-retry:
		case <-clock.C:
			sweep = true
		}
	}
}

// sweepInterval is short enough that a note is not much later than it was set to be.
func (s *Scheduler) sweepInterval() time.Duration {
	if r := s.current(); r != nil && r.limits.NoteAfter > 0 {
		return min(s.sweepEvery, max(r.limits.NoteAfter/4, 100*time.Millisecond))
	}
	return s.sweepEvery
}

// dispatcher is the state of one Run.
type dispatcher struct {
	*Scheduler
	stopping  context.Context // ends when no more turns may start
	work      context.Context // ends when running turns must stop
	turns     sync.WaitGroup
	recovered bool
}

// report keeps a fault for [Scheduler.Fault], and announces it once, however often it recurs.
func (d *dispatcher) report(err error) (failed bool) {
	if err != nil {
		err = fmt.Errorf("schedule turns: %w", err)
	}
	d.mu.Lock()
	last := d.fault
	d.fault = err
	d.mu.Unlock()
	if err != nil && (last == nil || last.Error() != err.Error()) {
		d.event(Event{Kind: Trouble, Text: err.Error()})
	}
	return err != nil
}

func (d *dispatcher) step(sweep bool) error {
	r := d.current()
	if r == nil {
		return nil
	}
	if !d.recovered {
		if err := d.db.Write(d.work, d.recoverTurns); err != nil {
			return err
		}
		d.recovered = true
	}
	names, err := store.All(d.work, d.db, store.Column[string], `SELECT agent FROM turns WHERE state IN ('queued', 'held') GROUP BY agent ORDER BY min(id)`)
	// One agent's fault does not keep the others from their turns.
	for _, name := range names {
		if fault := d.advance(name); fault != nil {
			err = fault
		}
	}
	if err != nil || !sweep {
		return err
	}
	if err := d.db.Write(d.work, d.sweep); err != nil {
		return err
	}
	return d.directory.SavePresence(d.work)
}

// recoverTurns deals with the turns that an earlier process left running.
func (s *Scheduler) recoverTurns(tx *store.Tx) error {
	return eachJob(tx, func(j job) error {
		if j.crashes++; j.crashes > maxCrashes {
			return s.fail(tx, j, &runner.Error{Cause: fmt.Sprintf("was cut short %d times", j.crashes), Detail: "Correo ended during each try"})
		}
		return s.requeue(tx, j)
	}, `state = 'running'`)
}

func (s *Scheduler) requeue(tx *store.Tx, j job) error {
	j.again, j.exempt = true, true
	s.announce(tx, s.about(j, TurnCutShort, ""))
	return s.move(tx, j, Queued)
}

// advance starts an agent's next turn, unless it is taking as many as it may.
func (d *dispatcher) advance(name string) error {
	a, _ := d.current().named(name)
	d.mu.Lock()
	busy := len(d.turnsOf(name)) >= max(a.Parallel, 1)
	d.mu.Unlock()
	if busy || d.stopping.Err() != nil {
		return nil
	}
	var next *attempt
	err := d.db.Write(d.work, func(tx *store.Tx) error {
		a, j, err := d.claim(tx, name)
		if err != nil || j == nil {
			return err
		}
		next, err = d.prepare(tx, a, *j)
		return err
	})
	if next != nil {
		if err != nil {
			d.release(next)
			return err
		}
		d.turns.Go(func() { d.runAttempt(next) })
	}
	return err
}

// claim goes through an agent's queue in order, holding what may not start, and
// returns the first turn to run. A pull agent is offered all that may pass.
func (s *Scheduler) claim(tx *store.Tx, name string) (Agent, *job, error) {
	r := s.current()
	a, ok := r.named(name)
	if !ok {
		return a, nil, s.holdForRemoved(tx, name)
	}
	queue, err := s.candidates(tx, a)
	if err != nil {
		return a, nil, err
	}
	limits := s.meter(tx, r, a)
	for _, j := range queue {
		ready, err := s.clearToStart(tx, j, limits)
		if err != nil {
			return a, nil, err
		}
		if !ready {
			continue
		}
		tx.AfterCommit(s.wakeUp.Raise) // more may lie beyond this batch
		if !a.Pull {
			return a, &j, nil
		}
		if err := s.begin(tx, &j, Offered); err != nil {
			return a, nil, err
		}
		if err := s.inbox.Deliver(tx, j.ID); err != nil {
			return a, nil, err
		}
		limits = s.meter(tx, r, a)
	}
	return a, nil, nil
}

// clearToStart reports whether j may start now. If the list or a limit stands in its way, it holds it.
func (s *Scheduler) clearToStart(tx *store.Tx, j job, limits meter) (bool, error) {
	person, err := personBehind(tx, j)
	if err != nil || s.awaitsMailbox(person) {
		return false, err
	}
	limit, err := limits.limitOn(j)
	if err != nil {
		return false, err
	}
	stillLimited := limit != "" && j.State == Held && !j.isHeldUnlisted() && s.now().Sub(j.Since) < holdLife
	if stillLimited && !s.unlisted(person) {
		return false, nil
	}
	if unchanged, err := stateUnchanged(tx, j); err != nil || !unchanged {
		return false, err
	}
	if s.unlisted(person) {
		return false, s.holdUnlisted(tx, j)
	}
	if limit != "" {
		tx.AfterCommit(s.wakeUp.Raise) // more may lie beyond this batch
		return false, s.hold(tx, j, limit)
	}
	return true, nil
}

// awaitsMailbox reports whether work for a person must wait, because their /stop may lie unread.
func (s *Scheduler) awaitsMailbox(person string) bool { return person != "" && s.catchingUp() }

// Wake makes the scheduler look at its queues.
func (s *Scheduler) Wake() { s.wakeUp.Raise() }

// begin counts j against the limits, unless an earlier try was counted, and saves it.
func (s *Scheduler) begin(tx *store.Tx, j *job, state State) error {
	if j.State == Held {
		s.announce(tx, s.about(*j, TurnReleased, ""))
	}
	if !j.again {
		if _, err := tx.Exec(`INSERT INTO starts VALUES (?, ?, ?)`, j.agent, j.thread, store.At(s.now())); err != nil {
			return err
		}
		if err := s.charge(tx, *j, Spending{Turns: 1}); err != nil {
			return err
		}
	}
	j.State, j.Since, j.Cause = state, s.now(), ""
	if state == Offered {
		s.announce(tx, s.about(*j, TurnOffered, ""))
	}
	return save(tx, *j)
}
