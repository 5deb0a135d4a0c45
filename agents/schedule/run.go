package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/base/textutil"
	"correo/agents/runner"
	"correo/agents/store"
	"correo/agents/turns"
)

const (
	maxFailures = 3 // in a row, before a schedule pauses itself
	maxChecks   = 4 // at once
	batch       = 64
	// longestWait bounds how late a run is after a sleep or a change of the clock, which a timer does not see.
	longestWait = time.Minute
)

// Run starts what is due until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var checks sync.WaitGroup
	defer checks.Wait()
	_ = s.ClockSetBack(ctx) // the first step meets the same fault
	for ctx.Err() == nil {
		wait, err := s.step(ctx, &checks)
		if err != nil {
			wait = time.Second
		}
		s.mu.Lock()
		s.fault = err
		s.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-s.wakeUp:
		case <-time.After(wait):
		}
	}
}

// Fault is why schedules cannot be run just now, if they cannot.
func (s *Service) Fault() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fault != nil {
		return fmt.Errorf("run the schedules: %w", s.fault)
	}
	return nil
}

const awaitsItsTime = `paused = '' AND running = 0 AND next_at > 0`

// step reads only what is running or due, so its cost does not grow with the number of schedules.
func (s *Service) step(ctx context.Context, checks *sync.WaitGroup) (wait time.Duration, err error) {
	if err := s.recordFinishedRuns(ctx); err != nil {
		return 0, err
	}
	if !s.CanMail() {
		return longestWait, nil
	}
	now := s.Now()
	due, err := s.due(ctx, now)
	for _, r := range due {
		if len(r.Check) == 0 {
			err = cmp.Or(err, s.start(ctx, r, check{}))
		} else if s.beginCheck(r.Name) {
			checks.Go(func() { s.checkAndStart(ctx, r) })
		}
	}
	var next time.Time
	failed := s.DB.QueryRowContext(ctx, `SELECT min(next_at) FROM schedules WHERE `+awaitsItsTime+` AND next_at > ?`, store.At(now)).Scan(store.Time(&next))
	if wait = longestWait; !next.IsZero() {
		wait = min(wait, next.Sub(s.Now()))
	}
	return wait, cmp.Or(err, failed)
}

// due returns a batch of those that should start now, the ones without a check first.
func (s *Service) due(ctx context.Context, now time.Time) ([]row, error) {
	var due []row
	for offset := 0; len(due) < batch; offset += batch {
		page, err := selectRows(ctx, s.DB, `name IN (SELECT name FROM schedules WHERE `+awaitsItsTime+` AND next_at <= ?
			UNION SELECT name FROM schedules WHERE forced AND running = 0)
			ORDER BY spec -> 'check' IS NOT NULL, next_at, name LIMIT ? OFFSET ?`, store.At(now), batch, offset)
		if err != nil {
			return nil, err
		}
		last := len(page) < batch
		due = append(due, slices.DeleteFunc(page, s.mustWait)...)
		if last {
			break
		}
	}
	return due, nil
}

// mustWait reports whether one that is due is held, or is a booking whose /stop may lie unread.
func (s *Service) mustWait(r row) bool { return s.whyHeld(r) != "" || r.Owner != "" && s.CatchingUp() }

func (s *Service) beginCheck(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.checking[name] || len(s.checking) >= maxChecks {
		return false
	}
	s.checking[name] = true
	return true
}

// check is what a schedule's command found.
type check struct {
	ran bool
	runner.CheckResult
	err error
}

// checkAndStart stores nothing until the check has ended, so after a crash it is simply run again.
func (s *Service) checkAndStart(ctx context.Context, r row) {
	c := check{ran: true}
	c.CheckResult, c.err = s.Check(ctx, r.Agent, r.Check)
	for ctx.Err() == nil && s.start(ctx, r, c) != nil {
		_ = backoff.Sleep(ctx, time.Second) // the database reports its own faults
	}
	s.mu.Lock()
	delete(s.checking, r.Name)
	s.mu.Unlock()
	s.Wake()
}

// start makes the request and sets the next time, unless the schedule has changed since it was read.
func (s *Service) start(ctx context.Context, due row, c check) error {
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		found, err := selectRows(inTx, tx, `name = ? AND next_at = ? AND forced = ? AND running = 0 AND paused = ?`, due.Name, store.At(due.Next), due.forced, due.Paused)
		if err != nil || len(found) == 0 || s.mustWait(found[0]) {
			return err
		}
		r, now := found[0], s.Now()
		if r.forced, r.LastAt = false, now; !r.Next.After(now) || r.Cron == "" {
			r.Next = r.after(now)
		}
		switch {
		case c.err != nil:
			return s.finish(tx, r, Failed, "its check "+c.err.Error())
		case c.ran && c.Status == 0 && c.Output == "":
			return s.finish(tx, r, Quiet, "")
		}
		request, err := s.Post.Begin(tx, r.party(), r.Agent, r.subject(now), r.request(c), r.To)
		if err != nil {
			return err
		}
		r.running, r.Last, r.Cause = request.ID, Running, ""
		s.changed(tx, "")
		_, err = tx.Exec(`INSERT INTO schedule_runs VALUES (?, ?, ?, ?)`, request.ID, request.Thread, r.Name, r.root)
		return cmp.Or(err, r.save(tx))
	})
}

// request is what the agent is asked.
func (r row) request(c check) string {
	text := r.Prompt
	if r.Note != "" {
		text += "\n\n[Correo] This is the follow-up that you booked.\n" + textutil.Fence("your earlier note", r.Note)
	}
	if c.ran {
		text += fmt.Sprintf("\n\n[Correo] The schedule's check exited with status %d.\n%s", c.Status, textutil.Fence("check output", c.Output))
	}
	return text
}

// recordFinishedRuns stores the results of the runs that have ended.
func (s *Service) recordFinishedRuns(ctx context.Context) error {
	ids, err := store.All(ctx, s.DB, store.Column[int64], `SELECT running FROM schedules WHERE running > 0`)
	if err != nil || len(ids) == 0 {
		return err
	}
	requests, err := s.Turns.Requests(ctx, ids)
	if err != nil {
		return err
	}
	for _, id := range ids {
		result, cause := Cancelled, "" // if it has been pruned
		if i := slices.IndexFunc(requests, func(r turns.Request) bool { return r.ID == id }); i >= 0 {
			result, cause = resultOf(requests[i]), requests[i].Turn.Cause
		}
		if result == Running {
			continue
		}
		err = cmp.Or(err, s.DB.Write(ctx, func(tx *store.Tx) error {
			found, err := selectRows(inTx, tx, `running = ? AND running > 0`, id)
			if len(found) == 0 {
				return err
			}
			return s.finish(tx, found[0], result, cause)
		}))
	}
	return err
}

func resultOf(r turns.Request) Result {
	switch state := r.Turn.State; {
	case !state.Over():
		return Running
	case state == turns.Failed || state == turns.Expired:
		return Failed
	case state != turns.Answered:
		return Cancelled
	case r.Answer == 0 && r.Draft == 0:
		return Quiet
	}
	return Reported
}

// finish records a result, and pauses a schedule that keeps failing.
func (s *Service) finish(tx *store.Tx, r row, result Result, cause string) error {
	hadRequest, line := r.running != 0, ""
	r.running, r.Last, r.Cause = 0, result, cause
	switch result {
	case Failed:
		if r.failures++; !hadRequest {
			line = "the schedule " + r.Name + " failed: " + cause
		}
	case Reported, Quiet:
		r.failures = 0
	}
	if r.failures >= maxFailures && r.Paused == "" {
		r.Paused = "after three failures in a row"
		line = "the schedule " + r.Name + " is paused, " + r.Paused
		const text = "This has failed three times in a row, so it is paused. Its operator can see why, and can resume it."
		if err := s.Post.Tell(tx, r.Agent, "Paused: "+r.Title(), text, r.To); err != nil {
			return err
		}
	}
	s.changed(tx, line)
	return r.save(tx)
}

// ClockSetBack brings forward the runs that were timed by a clock which was far ahead.
func (s *Service) ClockSetBack(ctx context.Context) error {
	now := s.Now()
	ahead, err := selectRows(ctx, s.DB, `last_at > ? AND next_at > 0`, store.At(now.Add(24*time.Hour)))
	for _, r := range slices.DeleteFunc(ahead, s.isRemoved) {
		_, failed := s.change(ctx, r.Name, func(r *row) error {
			r.Next, r.LastAt = r.after(now), now
			return nil
		})
		err = cmp.Or(err, failed)
	}
	return err
}
