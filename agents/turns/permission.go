package turns

import (
	"context"

	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/refusal"
	"correo/agents/runner"
	"correo/agents/store"
)

// askPermission ends a turn at a call that must be allowed, and asks whoever made the
// request. If that is no person, the question waits for the operator.
func (s *Scheduler) askPermission(tx *store.Tx, j job, call runner.Permission) error {
	if err := clearFailures(tx, j.agent); err != nil {
		return err
	}
	return s.ask(tx, j, call, false)
}

// AskAgain takes back each permission that was given and not yet used, and asks for it again.
// After a restore, such a call may have been made already.
func (s *Scheduler) AskAgain(tx *store.Tx) error {
	return eachJob(tx, func(j job) error {
		call := *j.handover.Asked
		j.handover = handover{Earlier: j.handover.Earlier}
		return s.ask(tx, j, call, true)
	}, `state IN ('queued', 'held') AND handover ->> 'allowed'`)
}

func (s *Scheduler) ask(tx *store.Tx, j job, call runner.Permission, afterRestore bool) error {
	q := question.Question{Kind: question.Permission, About: j.ID, Request: j.request, Agent: j.agent, Thread: j.thread, Topic: call.Tool, Text: call.Action}
	if j.from.Kind.Person() {
		q.Addressee = j.from.ID
	}
	q, err := question.Ask(tx, q, s.now())
	if err != nil {
		return err
	}
	if q.Addressee != "" {
		q.AfterRestore = afterRestore
		if err := s.post.Ask(tx, q); err != nil {
			return err
		}
	}
	j.handover.Asked, j.handover.Question, j.Cause = &call, q.ID, "wants to run "+label(call.Action)
	s.announce(tx, s.about(j, TurnAsked, label(call.Action)))
	return s.move(tx, j, Asking)
}

// Decide is the operator's answer to a permission. A note goes to the agent with a refusal.
func (s *Scheduler) Decide(ctx context.Context, id int64, allow bool, note string) error {
	return s.db.Write(ctx, func(tx *store.Tx) error { return s.DecideTx(tx, id, allow, note) })
}

// DecideTx answers a permission, for whoever the caller has found may do so, and queues its turn again.
func (s *Scheduler) DecideTx(tx *store.Tx, id int64, allow bool, note string) error {
	q, err := question.Answer(tx, id, s.now())
	if err != nil {
		return err
	} else if q.Kind != question.Permission {
		return refusal.Invalid.Errorf("question %d asks for no permission; a draft is decided with `correo draft`", id)
	}
	j, err := loadJob(tx, q.About)
	if err != nil {
		return err
	}
	// What was allowed is not left to a limit, since by the time that lifts it may no longer be wanted.
	j.handover.Decided, j.handover.Allowed, j.handover.Note, j.exempt = true, allow, note, j.exempt || allow
	j.again, j.silentSince = false, s.now()
	s.announce(tx, s.about(j, map[bool]EventKind{true: CallAllowed, false: CallRefused}[allow], label(q.Text)))
	return s.move(tx, j, Queued)
}

// Permissions lists the calls that wait to be allowed, oldest first.
func (s *Scheduler) Permissions(ctx context.Context) ([]question.Question, error) {
	return question.Open(ctx, s.db, question.Permission)
}

// OpenPermission returns the question at which a conversation has stopped, or the zero Question.
func OpenPermission(tx *store.Tx, agent, thread string) (question.Question, error) {
	open, err := question.Open(inTx, tx, question.Permission)
	for _, q := range open {
		if q.Agent == agent && q.Thread == thread {
			return q, err
		}
	}
	return question.Question{}, err
}

func (s *Scheduler) expireQuestions(tx *store.Tx) error {
	overdue, err := question.Expire(tx, s.now())
	for _, q := range overdue {
		if err != nil || q.Kind != question.Permission {
			continue
		}
		notice := q.Agent + "'s question was not answered within a day, so nothing was run."
		err = eachJob(tx, func(j job) error {
			if j.from.Kind == inbox.Email {
				notice += " Reply /retry to start again."
			}
			return s.end(tx, j, Expired, "its question was not answered within a day", notice)
		}, `id = ? AND state = 'asking'`, q.About)
	}
	return err
}
