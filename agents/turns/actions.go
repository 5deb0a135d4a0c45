package turns

import (
	"context"
	"errors"
	"fmt"
	"time"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/runner"
	"correo/agents/store"
)

// Ask queues the operator's own words, which no limit holds. An empty thread
// begins a conversation. The answer comes as a [TurnAnswered] event.
func (s *Scheduler) Ask(ctx context.Context, agent, thread, text string) (m inbox.Message, err error) {
	if !s.Has(agent) {
		return m, refusal.NotFound.Errorf("there is no agent %q; `correo agent ls` lists them", agent)
	}
	if err := refusal.Blank("something to ask", text); err != nil {
		return m, err
	}
	err = s.db.Write(ctx, func(tx *store.Tx) (err error) {
		m, err = s.inbox.Ask(tx, agent, thread, text)
		return err
	})
	return m, err
}

// Trial runs one small turn of an agent, configured or not, outside any queue
// and conversation, and returns its answer. One that works ends the agent's failing.
func (s *Scheduler) Trial(ctx context.Context, spec runner.Spec) (string, error) {
	const longest = 2 * time.Minute
	if spec.Timeout == 0 || spec.Timeout > longest {
		spec.Timeout = longest
	}
	result, err := s.runner.Run(ctx, spec, runner.Turn{
		Thread: "trial", Sender: string(inbox.Operator),
		Prompt: "[Correo] Your operator is checking that you can be reached.\n\nSay in one short sentence that you are ready. Use no tools.",
	})
	if err != nil {
		return "", fmt.Errorf("%s %w", spec.Name, err)
	}
	return result.Answer, s.db.Write(ctx, func(tx *store.Tx) error { return clearFailures(tx, spec.Name) })
}

func (s *Scheduler) withJob(ctx context.Context, id int64, f func(*store.Tx, job) error) error {
	return s.db.Write(ctx, func(tx *store.Tx) error {
		if err := closeAnswered(tx); err != nil {
			return err
		}
		j, err := loadJob(tx, id)
		if err != nil {
			return err
		}
		return f(tx, j)
	})
}

// ErrCancelNotStored means that a running turn was stopped, but the database cannot record that yet.
var ErrCancelNotStored = errors.New("the turn is stopped, but that is not stored yet")

// Cancel stops a turn, or takes it out of the queue, and tells its sender.
func (s *Scheduler) Cancel(ctx context.Context, turn int64) error {
	byOperator := func(agent string) cancellation {
		return cancellation{cause: "by the operator", notice: "The operator cancelled this, so " + agent + " will not answer it."}
	}
	err := s.withJob(ctx, turn, func(tx *store.Tx, j job) error {
		if j.State.Over() {
			return refusal.Conflict.Errorf("turn %d is over already: %s", turn, j.State)
		}
		c := byOperator(j.agent)
		return s.end(tx, j, Cancelled, c.cause, c.notice)
	})
	if !store.IsFault(err) {
		return err
	}
	// The fault may have come before the turn was even read.
	s.mu.Lock()
	running := s.running[turn]
	s.mu.Unlock()
	if running == nil {
		return err
	}
	s.cancelUnstored(turn, byOperator(running.agent))
	return ErrCancelNotStored
}

// Retry queues a turn again that ended without an answer. No limit holds it.
func (s *Scheduler) Retry(ctx context.Context, turn int64) error {
	return s.withJob(ctx, turn, func(tx *store.Tx, j job) error {
		if !j.State.Retryable() {
			return refusal.Conflict.Errorf("turn %d is %s; only one that failed, expired or was cancelled can be retried", turn, j.State)
		}
		j.exempt, j.told = true, false
		return s.runAgain(tx, j)
	})
}

// runAgain gives a turn that has ended a new start.
func (s *Scheduler) runAgain(tx *store.Tx, j job) error {
	if !s.Has(j.agent) {
		return refusal.Conflict.Errorf("turn %d was for %q, which has been removed; add that agent again first", j.ID, j.agent)
	}
	person, err := personBehind(tx, j)
	if err != nil {
		return err
	}
	if s.unlisted(person) {
		return refusal.Conflict.Errorf("turn %d was for %s, who is no longer on the list; allow them again first", j.ID, person)
	}
	if _, err := dropMerged(tx, &j, s.fromUnlisted); err != nil {
		return err
	}
	j.handover = handover{Earlier: j.handover.Earlier}
	return s.reopen(tx, j)
}

// reopen reopens j's request and queues j.
func (s *Scheduler) reopen(tx *store.Tx, j job) (err error) {
	if j.ID == j.request {
		err = s.inbox.Reopen(tx, j.request)
	} else {
		err = s.inbox.Mark(tx, j.request, inbox.InProgress, "")
	}
	if err != nil {
		return err
	}
	j.crashes, j.again, j.silentSince = 0, false, s.now()
	return s.move(tx, j, Queued)
}

// Selection picks held turns. The zero Selection picks all of them.
type Selection struct {
	Agent string `json:"agent,omitempty"`
	Turn  int64  `json:"turn,omitempty"`
}

// Release lets held turns run whatever the limits say, and counts them.
func (s *Scheduler) Release(ctx context.Context, which Selection) (n int, err error) {
	err = s.db.Write(ctx, func(tx *store.Tx) error {
		return eachJob(tx, func(j job) error {
			if !s.Has(j.agent) || j.isHeldUnlisted() {
				return nil // no limit holds it
			}
			n++
			j.exempt = true
			s.announce(tx, s.about(j, TurnReleased, ""))
			return s.move(tx, j, Queued)
		}, `state = 'held' AND ?1 IN ('', agent) AND ?2 IN (0, id)`, which.Agent, which.Turn)
	})
	if err == nil && n == 0 && which.Turn != 0 {
		err = refusal.NotFound.Errorf("turn %d is not held by a limit", which.Turn)
	}
	return n, err
}

// Revoke is [directory.Directory.Revoke], and also tells those who were waiting
// on an instance that is now gone, and cancels what it had asked for.
func (s *Scheduler) Revoke(ctx context.Context, id string) error {
	members, _, _ := s.directory.Discover(directory.Query{})
	if err := s.directory.Revoke(ctx, id); err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *store.Tx) error {
		for _, m := range members {
			if m.Agent != "" || m.ID != id && m.ProfileID != id {
				continue
			}
			if err := s.abandonAll(tx, "", inbox.SentBy(m.ID)); err != nil {
				return err
			}
			if err := s.abandonAll(tx, "The instance has left the directory.", inbox.SentTo(m.ID)); err != nil {
				return err
			}
		}
		return nil
	})
}
