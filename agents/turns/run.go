package turns

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"correo/agents/roster"
	"correo/agents/store"
	"correo/agents/work"
)

// run is the state of one call of [Dispatcher.Run].
type run struct {
	*Dispatcher
	stopping  context.Context // ends when no more turns may start
	halted    context.Context // ends when running turns must stop
	attempts  sync.WaitGroup
	recovered bool
	// recheck names the agents whose held requests are due another look. The others' cost nothing.
	recheck map[string]bool
}

// Run starts turns until ctx ends. It then gives those that are running a few
// seconds, and puts the rest back in the queue without counting a try. A fault
// is reported as a [work.Trouble] event, and the step is tried again.
func (d *Dispatcher) Run(ctx context.Context) {
	halted, halt := context.WithCancel(context.WithoutCancel(ctx))
	defer halt()
	r := &run{Dispatcher: d, stopping: ctx, halted: halted, recheck: map[string]bool{}}
	r.loop()

	overdue := time.AfterFunc(d.grace, halt)
	defer overdue.Stop()
	r.attempts.Wait()
	d.report(d.directory.SavePresence(context.WithoutCancel(ctx)))
}

func (r *run) loop() {
	every := r.sweepEvery
	clock := time.NewTicker(every)
	defer clock.Stop()
	sweep := true
	for r.stopping.Err() == nil {
		if wanted := r.sweepInterval(); wanted != every {
			every = wanted
			clock.Reset(every)
		}
		err := r.step(sweep)
		r.report(err)
		var retry <-chan time.Time
		if err != nil {
			retry = time.After(r.retryAfter)
		}
		sweep = false
		select {
		case <-r.stopping.Done():
		case <-r.work.Queued():
		case <-retry:
		case <-clock.C:
			sweep = true
		}
	}
}

// sweepInterval is short enough that a note is not much later than it was set to be.
func (d *Dispatcher) sweepInterval() time.Duration {
	if after := d.roster.Limits().NoteAfter; after > 0 {
		return min(d.sweepEvery, max(after/4, 100*time.Millisecond))
	}
	return d.sweepEvery
}

// report keeps a fault for [Dispatcher.Fault], and announces it once, however often it recurs.
func (d *Dispatcher) report(err error) {
	if err != nil {
		err = fmt.Errorf("schedule turns: %w", err)
	}
	d.mu.Lock()
	last := d.fault
	d.fault = err
	d.mu.Unlock()
	if err != nil && (last == nil || last.Error() != err.Error()) {
		d.event(work.Event{Kind: work.Trouble, Text: err.Error()})
	}
}

func (r *run) step(sweep bool) error {
	if !r.recovered {
		if err := r.db.Write(r.halted, r.recoverTurns); err != nil {
			return err
		}
		r.recovered = true
	}
	agents, fault := r.agentsToAdvance(sweep)
	// One agent's fault keeps neither the others from their turns, nor time from passing.
	for _, name := range agents {
		if err := r.advance(name); err != nil {
			fault = err
		}
	}
	if !sweep {
		return fault
	}
	if err := r.db.Write(r.halted, r.work.Sweep); err != nil {
		return err
	}
	if err := r.directory.SavePresence(r.halted); err != nil {
		return err
	}
	return fault
}

// agentsToAdvance are those whose holds may have lifted, as time may do at any sweep, and then those that have something queued.
// Holds are also looked at before newer mail starts, which would otherwise take the allowance that they wait for.
func (r *run) agentsToAdvance(sweep bool) ([]string, error) {
	holding, err := work.AgentsWith(r.halted, r.db, work.Held)
	if err != nil {
		return nil, err
	}
	queued, err := work.AgentsWith(r.halted, r.db, work.Queued)
	if err != nil {
		return nil, err
	}
	lifted := r.work.HoldsMayHaveLifted() || sweep
	agents := slices.DeleteFunc(holding, func(name string) bool { return !lifted && !r.recheck[name] && !slices.Contains(queued, name) })
	clear(r.recheck)
	for _, name := range agents {
		r.recheck[name] = true
	}
	return append(agents, slices.DeleteFunc(queued, func(name string) bool { return r.recheck[name] })...), nil
}

func (d *Dispatcher) recoverTurns(tx *store.Tx) error {
	crashes, err := d.work.Recover(tx)
	if err != nil {
		return err
	}
	for _, crash := range crashes {
		if err := d.countFailure(tx, crash.Request, crash.Failure); err != nil {
			return err
		}
	}
	return nil
}

// advance starts an agent's next turn, unless it is taking as many as it may.
func (r *run) advance(name string) error {
	a, configured := r.roster.Named(name)
	if !configured {
		delete(r.recheck, name)
		return r.db.Write(r.halted, func(tx *store.Tx) error { return r.work.HoldForMissing(tx, name) })
	}
	paused, err := work.IsPaused(r.halted, r.db, name)
	if err != nil {
		return err
	}
	if paused {
		delete(r.recheck, name)
		return r.db.Write(r.halted, func(tx *store.Tx) error { return r.work.HoldForPause(tx, name) })
	}
	if len(r.attemptsOf(name)) >= max(a.Parallel, 1) || r.stopping.Err() != nil {
		return nil
	}
	var next *attempt
	err = r.db.Write(r.halted, func(tx *store.Tx) error {
		request, found, err := r.claim(tx, a)
		if err != nil || !found {
			return err
		}
		next, err = r.prepare(tx, a, request)
		return err
	})
	switch {
	case next == nil:
	case err != nil:
		r.release(next)
	default:
		r.attempts.Go(func() { r.runAttempt(next) })
	}
	return err
}

// claim goes through an agent's queue in order, holding what may not start, and
// returns the first request to run. A pull agent is offered all that may pass.
func (r *run) claim(tx *store.Tx, a roster.Agent) (first work.Request, found bool, err error) {
	limits := r.meter.Limits(tx, a.Name)
	catchingUp := r.work.CatchingUp()
	queued := 0
	for request, err := range r.candidates(tx, a.Name, r.recheck[a.Name]) {
		if err != nil {
			return first, false, err
		}
		if request.State == work.Queued {
			queued++
		}
		if queued > batch { // whatever has moved in the line has asked for another step
			return first, false, nil
		}
		may, err := r.work.MayStart(tx, request, limits, catchingUp)
		if err != nil {
			return first, false, err
		}
		if !may {
			continue
		}
		if !a.Pull {
			return request, true, nil
		}
		if err := r.work.Offer(tx, request); err != nil {
			return first, false, err
		}
		limits = r.meter.Limits(tx, a.Name)
	}
	delete(r.recheck, a.Name)
	return first, false, nil
}
