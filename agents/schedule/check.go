package schedule

import (
	"context"
	"sync"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/runner"
)

const (
	// freshChecks is how many checks begin at once. One that has run for slowCheck makes way for another.
	freshChecks = 4
	slowCheck   = time.Second
	// maxChecks bounds them all, slow ones included.
	maxChecks = 32
)

// runningCheck is a schedule's command, while it runs.
type runningCheck struct {
	spec Spec
	slow bool
	stop context.CancelFunc
}

// check is what a schedule's command found.
type check struct {
	ran bool
	runner.CheckResult
	err error
}

// beginCheck starts a schedule's check, if there is room for it.
func (s *Service) beginCheck(ctx context.Context, checks *sync.WaitGroup, r row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh := 0
	for _, other := range s.checks {
		if !other.slow {
			fresh++
		}
	}
	if fresh >= freshChecks || len(s.checks) >= maxChecks {
		return
	}
	ctx, stop := context.WithCancel(ctx)
	running := &runningCheck{spec: r.Spec, stop: stop}
	s.checks[r.Name] = running
	checks.Go(func() {
		defer s.endCheck(r.Name)
		defer time.AfterFunc(slowCheck, func() { s.markSlow(running) }).Stop()
		s.Changed("")
		s.checkAndStart(ctx, r)
	})
}

func (s *Service) markSlow(running *runningCheck) {
	s.mu.Lock()
	running.slow = true
	s.mu.Unlock()
	s.Wake()
}

func (s *Service) endCheck(name string) {
	s.mu.Lock()
	s.checks[name].stop()
	delete(s.checks, name)
	s.mu.Unlock()
	s.Changed("")
	s.Wake()
}

// checkAndStart stores nothing until the check has ended, so after a crash it is simply run again.
func (s *Service) checkAndStart(ctx context.Context, r row) {
	c := check{ran: true}
	c.CheckResult, c.err = s.Check(ctx, r.Agent, r.Check)
	for ctx.Err() == nil && s.start(ctx, r, c) != nil {
		_ = backoff.Sleep(ctx, time.Second) // the database reports its own faults
	}
}

// stopChecks ends the running checks that match.
func (s *Service) stopChecks(match func(Spec) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, running := range s.checks {
		if match(running.spec) {
			running.stop()
		}
	}
}

func (s *Service) isChecking(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.checks[name] != nil
}

// awaitsRoomToCheck reports whether r is due, and as many checks are running as may.
func (s *Service) awaitsRoomToCheck(r row) bool {
	due := r.forced || r.Paused == "" && !r.Next.After(s.Now())
	s.mu.Lock()
	defer s.mu.Unlock()
	return due && len(r.Check) > 0 && len(s.checks) >= maxChecks
}
