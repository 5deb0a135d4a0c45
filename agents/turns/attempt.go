package turns

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"correo/agents/base/bug"
	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/runner"
	"correo/agents/store"
)

const (
	progressLines = 20
	// mailTries is how often an answer is offered to the mailer before it is kept as a draft.
	mailTries = 3
)

// attempt is one try at a turn.
type attempt struct {
	job
	agent Agent
	turn  runner.Turn
	hops  int
	ctx   context.Context
}

// prepare marks a turn as running and gathers what it needs. It is registered
// before the commit, so that no cancellation can slip between the two.
func (d *dispatcher) prepare(tx *store.Tx, a Agent, j job) (*attempt, error) {
	m, err := inbox.Load(inTx, tx, j.ID)
	if err != nil {
		return nil, err
	}
	if err := d.unmerge(tx, &j, d.fromUnlisted); err != nil {
		return nil, err
	}
	if j.header, err = d.header(tx, j, m); err != nil {
		return nil, err
	}
	turn, err := d.turnInput(tx, j, m)
	if err != nil {
		return nil, err
	}
	if h := j.handover; h.Decided {
		turn.Decision = &runner.Decision{Permission: *h.Asked, Allowed: h.Allowed}
	}
	j.handover = handover{Earlier: j.handover.Earlier} // a decision is spent, so that no later try runs its call again
	if j.ID == j.request {
		err = d.inbox.Mark(tx, j.ID, inbox.InProgress, "")
	}
	if err := cmp.Or(err, d.begin(tx, &j, Running), d.inbox.Deliver(tx, j.ID), d.inbox.Acknowledge(tx, j.ID)); err != nil {
		return nil, err
	}
	d.announce(tx, d.about(j, TurnStarted, ""))
	ctx, stop := context.WithCancel(d.work)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running[j.ID] = &active{job: j, stop: stop}
	d.last[j.agent] = d.running[j.ID]
	d.noteServed(j)
	return &attempt{job: j, agent: a, turn: turn, hops: m.Hops, ctx: ctx}, nil
}

// release frees the agent for its next turn.
func (s *Scheduler) release(at *attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[at.ID].stop()
	delete(s.running, at.ID)
}

// runAttempt runs the turn and stores how it went. The agent's work is never repeated
// because of the disk: only the storing is.
func (d *dispatcher) runAttempt(at *attempt) {
	defer d.wakeUp.Raise()
	defer d.release(at)
	token, expire := d.directory.MintTurn(directory.AgentID(at.agent.Name), directory.Turn{Request: at.request, Hops: at.hops})
	if at.turn.API = d.api(); at.turn.API != "" {
		at.turn.Token = token
	}
	at.turn.Progress = func(line string) { d.note(at.job, line) }
	var result runner.Result
	failure := bug.Catch(func() (err error) {
		result, err = d.runner.Run(at.ctx, at.agent.Spec, at.turn)
		return err
	})
	expire()
	if len(result.Denied) > 0 {
		d.event(d.about(at.job, ToolsDenied, strings.Join(result.Denied, ", ")))
	}
	// On shutdown systemd signals the agent too, so a failure then is not the agent's fault.
	end := ending{result: result, failure: failure, shutDown: failure != nil && d.stopping.Err() != nil, draft: at.agent.Review}
	for try := 1; ; try++ {
		err := d.db.Write(context.Background(), func(tx *store.Tx) error { return d.finish(tx, at, end) })
		if err == nil {
			return
		}
		err = fmt.Errorf("store the turn's result, which is kept and tried again: %w", err)
		d.mu.Lock()
		d.running[at.ID].unstored = err
		d.mu.Unlock()
		if try == 1 {
			d.event(d.about(at.job, Trouble, err.Error()))
		}
		end.draft = end.draft || try >= mailTries && !store.IsFault(err)
		select {
		case <-time.After(d.retryAfter):
		case <-d.work.Done():
			return
		}
	}
}

func (s *Scheduler) note(j job, line string) {
	s.mu.Lock()
	if turn := s.running[j.ID]; turn != nil {
		turn.progress = append(slices.Clone(turn.progress[max(0, len(turn.progress)-progressLines+1):]), line)
	}
	s.mu.Unlock()
	s.event(s.about(j, TurnProgress, line))
}

// ending is how a try ended.
type ending struct {
	result   runner.Result
	failure  error
	shutDown bool // it was ended because the engine stopped
	draft    bool
}

// noReport is what an agent writes when a timed request needs no mail.
const noReport = "NO_REPORT"

func (e ending) saysNoReport() bool {
	return e.failure == nil && len(e.result.Files) == 0 && strings.Trim(e.result.Answer, " \t\r\n.*`") == noReport
}

func (s *Scheduler) finish(tx *store.Tx, at *attempt, end ending) error {
	used := end.result.Usage
	if err := s.charge(tx, at.job, Spending{Usage: used}); err != nil {
		return err
	}
	j, err := loadJob(tx, at.ID)
	if refusal.KindOf(err) == refusal.NotFound { // cancelled and pruned
		return nil
	} else if err != nil {
		return err
	}
	j.Denied = end.result.Denied
	j.Usage.Add(used)
	if _, err := tx.Exec(`REPLACE INTO conversations VALUES (?, ?, ?)`, j.agent, j.thread, cmp.Or(end.result.Session, at.turn.Session)); err != nil {
		return err
	}
	cancelled := s.unstoredCancellation(j.ID)
	switch {
	case j.State != Running: // it was stopped or merged meanwhile
		return save(tx, j)
	case cancelled != nil:
		return s.end(tx, j, Cancelled, cancelled.cause, cancelled.notice)
	case end.shutDown:
		return s.requeue(tx, j)
	case end.failure == nil && end.result.Permission != nil:
		return s.askPermission(tx, j, *end.result.Permission)
	}
	return s.conclude(tx, j, at.hops, end)
}

// conclude turns the agent's output into a reply, or its failure into a notice.
func (s *Scheduler) conclude(tx *store.Tx, j job, hops int, end ending) error {
	request, err := inbox.Load(inTx, tx, j.request)
	if err != nil {
		return err
	}
	awaited, err := awaited(tx, j)
	if err != nil {
		return err
	}
	state, status := Answered, inbox.Completed
	if awaited > 0 && !request.Status.Closed() {
		state, status = Waiting, inbox.InProgress
	}
	silent := end.failure != nil && failureOf(end.failure).Kind == runner.NoAnswer
	quiet := j.from.Kind.Timed() && (silent || end.saysNoReport())
	switch {
	case quiet && state != Waiting:
		s.announce(tx, s.about(j, TurnQuiet, ""))
		return cmp.Or(s.inbox.Mark(tx, j.request, inbox.Completed, "nothing to report"), s.completeTurn(tx, j, Answered))
	case quiet, silent && (state == Waiting || request.Status.Closed()):
		s.announce(tx, s.about(j, TurnWaiting, ""))
		return s.completeTurn(tx, j, state)
	case end.failure != nil:
		return s.fail(tx, j, failureOf(end.failure))
	}
	answer := inbox.Answer{Text: end.result.Answer, Attachments: end.result.Files, Status: status, Hops: hops}
	reply, err := s.inbox.Answer(tx, request, answer)
	if refusal.KindOf(err) == refusal.Busy {
		return s.fail(tx, j, &runner.Error{Cause: "replied too often", Detail: err.Error()})
	} else if err != nil {
		return err
	}
	mailed := reply.To.Kind.Mailed()
	if mailed && end.draft {
		err = s.askReviewer(tx, j.agent, reply)
	} else if mailed {
		err = s.inbox.Deliver(tx, reply.ID)
	}
	if err != nil {
		return err
	}
	j.reply, j.told = reply.ID, true
	s.announce(tx, s.answered(j, reply, mailed && end.draft))
	return s.completeTurn(tx, j, state)
}

// completeTurn ends a turn that went well. It takes over from the earlier turn that was
// waiting on the same request.
func (s *Scheduler) completeTurn(tx *store.Tx, j job, state State) error {
	earlier, err := store.All(inTx, tx, store.Column[bool],
		`UPDATE turns SET state = 'answered' WHERE request_id = ? AND state = 'waiting' RETURNING told`, j.request)
	if err != nil {
		return err
	}
	j.told = j.told || slices.Contains(earlier, true)
	return cmp.Or(clearFailures(tx, j.agent), s.move(tx, j, state))
}

// awaited counts the colleagues' answers for j's request that no turn has seen yet.
func awaited(tx *store.Tx, j job) (int, error) {
	unanswered, err := inbox.Unanswered(inTx, tx, j.request)
	if err != nil {
		return 0, err
	}
	queued, err := store.Column[int](tx.QueryRow(`SELECT count(*) FROM turns WHERE request_id = ? AND id != ? AND +state IN ('queued', 'held')`, j.request, j.ID))
	return unanswered + queued, err
}

// fail ends a turn. The sender learns the cause, and only the operator the detail.
func (s *Scheduler) fail(tx *store.Tx, j job, failure *runner.Error) error {
	if err := cmp.Or(s.charge(tx, j, Spending{Failures: 1}), s.countFailure(tx, j.agent, failure)); err != nil {
		return err
	}
	notice := fmt.Sprintf("%s %s. Its operator can see why.", j.agent, failure.Cause)
	if j.from.Kind == inbox.Email {
		notice += " Reply /retry to try again."
	}
	return s.end(tx, j, Failed, strings.TrimSuffix(failure.Cause+": "+failure.Detail, ": "), notice)
}
