package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"correo/agents/base/textutil"
	"correo/agents/sandbox/proxy"
	"correo/agents/store"
	"correo/agents/work"
)

const (
	batch = 64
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

const awaitsItsTime = `paused = '' AND next_at > 0`

// step reads only what is due or failing, so its cost does not grow with the number of schedules.
func (s *Service) step(ctx context.Context, checks *sync.WaitGroup) (wait time.Duration, err error) {
	if err := s.pauseFailing(ctx); err != nil {
		return 0, err
	}
	if !s.CanMail() {
		return longestWait, nil
	}
	now := s.Now()
	due, err := s.due(ctx, now)
	if err != nil {
		return 0, err
	}
	var failures []error // one schedule's fault does not keep the others from running
	for _, r := range due {
		if len(r.Check) > 0 {
			s.beginCheck(ctx, checks, r)
		} else if err := s.start(ctx, r, check{}); err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) > 0 {
		return 0, failures[0]
	}
	var next time.Time
	err = s.DB.QueryRowContext(ctx, `SELECT min(next_at) FROM schedules WHERE `+awaitsItsTime+` AND next_at > ?`, store.At(now)).Scan(store.Time(&next))
	if next.IsZero() {
		return longestWait, err
	}
	return min(longestWait, next.Sub(s.Now())), err
}

// due returns a batch of those that should start now, the ones without a check first.
func (s *Service) due(ctx context.Context, now time.Time) ([]row, error) {
	var due []row
	for offset := 0; len(due) < batch; offset += batch {
		page, err := selectRows(ctx, s.DB, `name IN (SELECT name FROM schedules WHERE `+awaitsItsTime+` AND next_at <= ?
			UNION SELECT name FROM schedules WHERE forced)
			ORDER BY spec -> 'check' IS NOT NULL, next_at, name LIMIT ? OFFSET ?`, store.At(now), batch, offset)
		if err != nil {
			return nil, err
		}
		last := len(page) < batch
		due = append(due, slices.DeleteFunc(page, func(r row) bool { return s.mustWait(r) || s.isChecking(r.Name) })...)
		if last {
			break
		}
	}
	return due, nil
}

// mustWait reports whether one that is due is still running, is held, or is a booking whose /stop may lie unread.
func (s *Service) mustWait(r row) bool {
	return r.run.InHand() || s.whyHeld(r) != "" || r.Owner != "" && s.CatchingUp()
}

// start makes the request and sets the next time, unless the schedule has changed since it was read.
func (s *Service) start(ctx context.Context, due row, c check) error {
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		found, err := selectRows(store.InTx, tx, `name = ? AND next_at = ? AND forced = ? AND paused = ?`, due.Name, store.At(due.Next), due.forced, due.Paused)
		if err != nil || len(found) == 0 || s.mustWait(found[0]) {
			return err
		}
		r, now := found[0], s.Now()
		if err := r.count(tx); err != nil {
			return err
		}
		r.forced, r.LastAt = false, now
		r.request, r.run, r.Cause, r.counted = 0, "", "", false
		if !r.Next.After(now) || r.Cron == "" {
			r.Next = r.after(now)
		}
		foundNothing := c.ran && c.Status == 0 && c.Output == ""
		if refused := proxy.Describe(r.Agent, c.RefusedHosts); foundNothing && refused != "" { // it may only have been blind
			c.err = errors.New(refused)
		}
		switch {
		case c.err != nil:
			r.Last, r.Cause = Failed, "its check "+c.err.Error()
			s.changed(tx, "the schedule "+r.Name+" failed: "+r.Cause)
			return s.saveCounted(tx, r)
		case foundNothing:
			r.Last = Quiet
			return s.saveCounted(tx, r)
		}
		return s.makeRequest(tx, r, c)
	})
}

func (s *Service) makeRequest(tx *store.Tx, r row, c check) error {
	readers := slices.DeleteFunc(slices.Clone(r.To), func(to string) bool { return !s.Listed(to) })
	last, err := r.lastReport(tx, readers)
	if err != nil {
		return err
	}
	in := work.Incoming{From: r.party(), Agent: r.Agent, Subject: r.subject(r.LastAt), Text: textutil.Paragraphs(r.text(c), last)}
	if r.Booked && r.Cron == "" && r.depth == 0 {
		in.Expects = work.Reminder
	}
	request, err := s.Starter.Begin(tx, in, r.To)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(`INSERT INTO schedule_runs VALUES (?, ?, ?, ?)`, request.ID, request.Thread, r.Name, r.root); err != nil {
		return err
	}
	r.request, r.Last = request.ID, Running
	s.changed(tx, "")
	return r.save(tx)
}

// text is what the agent is asked.
func (r row) text(c check) string {
	text := r.Prompt
	if r.Note != "" {
		text += "\n\n[Correo] This is the follow-up that you booked.\n" + textutil.Fence("your earlier note", r.Note)
	}
	if c.ran {
		text += fmt.Sprintf("\n\n[Correo] The schedule's check exited with status %d.\n%s", c.Status, textutil.Fence("check output", c.Output))
	}
	if refused := proxy.Describe(r.Agent, c.RefusedHosts); refused != "" {
		text += "\n\n[Correo] Tell the operator that the check " + refused + "."
	}
	return text
}

// ClockSetBack brings forward the runs that were timed by a clock which was far ahead.
func (s *Service) ClockSetBack(ctx context.Context) error {
	now := s.Now()
	ahead, err := selectRows(ctx, s.DB, `last_at > ? AND next_at > 0`, store.At(now.Add(24*time.Hour)))
	if err != nil {
		return err
	}
	for _, r := range slices.DeleteFunc(ahead, s.isRemoved) {
		_, err := s.change(ctx, r.Name, func(r *row) error {
			r.Next, r.LastAt = r.after(now), now
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
