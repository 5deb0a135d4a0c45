package work

import (
	"fmt"
	"slices"
	"strings"

	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/runner"
	"correo/agents/runner/tool"
	"correo/agents/store"
)

// Ending is how a try at a turn ended.
type Ending struct {
	Result   runner.Result
	Failure  *runner.Error
	Steps    Steps
	Hops     int  // of the message that it worked on
	CutShort bool // it was ended because the engine stopped
	Review   bool // keep an answer to mail as a draft
}

func (e Ending) silent() bool { return e.Failure != nil && e.Failure.Kind == runner.NoAnswer }

// Verdict is what an ending says of its agent. The zero Verdict says nothing.
type Verdict struct {
	Worked  bool
	Failure *runner.Error
}

// Finish stores how the turn that [Service.Start] returned has ended.
func (s *Service) Finish(tx *store.Tx, started Request, end Ending) (Verdict, error) {
	r, found, err := find(tx, `id = ?`, started.ID)
	if err != nil || !found { // it was cancelled and pruned
		return Verdict{}, err
	}
	if r.spent, err = s.recordUse(tx, started.Turn, end.Result); err != nil {
		return Verdict{}, err
	}
	if err := recordActivity(tx, started.Turn, end.Result.Activity); err != nil {
		return Verdict{}, err
	}
	if err := recordSteps(tx, started.Turn, end.Steps); err != nil {
		return Verdict{}, err
	}
	cancelled := s.processes.unstoredCancellation(tx, r.ID)
	switch {
	case r.State != Running: // it was stopped or merged meanwhile
		return Verdict{}, s.tellWhatIsLeft(tx, r, end.Result)
	case cancelled != nil:
		return Verdict{}, s.end(tx, r, Cancelled, *cancelled)
	case end.CutShort:
		return Verdict{}, s.requeue(tx, r)
	case s.awaitsPlan(r, end.Failure):
		return Verdict{}, s.awaitPlan(tx, r, end.Failure)
	case end.Failure == nil && end.Result.Permission != nil:
		return Verdict{Worked: true}, s.askPermission(tx, r, *end.Result.Permission, false)
	}
	failure, err := s.conclude(tx, r, end)
	if err != nil || failure == nil {
		return Verdict{Worked: true}, err
	}
	r.Left = end.Result.Change
	r.RefusedHosts = end.Result.Activity.RefusedHosts
	return Verdict{Failure: failure}, s.fail(tx, r, failure)
}

// recordUse adds a try to its turn's record, and returns what the turn has used in all.
func (s *Service) recordUse(tx *store.Tx, turn int64, result runner.Result) (used tool.Usage, err error) {
	if err := tx.QueryRow(`SELECT usage FROM turns WHERE id = ?`, turn).Scan(store.JSON(&used)); err != nil {
		return used, err
	}
	used.Add(result.Usage)
	_, err = tx.Exec(`UPDATE turns SET usage = ?, denied = ?, since = ? WHERE id = ?`, store.JSON(&used), store.JSON(&result.Denied), store.At(s.now()), turn)
	return used, err
}

// conclude turns the agent's output into an answer, or else returns why there is none.
func (s *Service) conclude(tx *store.Tx, r Request, end Ending) (*runner.Error, error) {
	m, err := inbox.Load(store.InTx, tx, r.ID)
	if err != nil {
		return nil, err
	}
	awaited, err := Awaited(tx, r)
	if err != nil {
		return nil, err
	}
	waits := awaited > 0 && !m.Status.Closed()
	end.Result.Answer = r.wordsIn(end.Result.Answer)
	quiet := r.isQuiet(end)
	switch {
	case quiet && !waits:
		return nil, s.endQuietly(tx, r, end)
	case quiet, end.silent() && (waits || m.Status.Closed()):
		s.announce(tx, r, TurnWaiting, "")
		return nil, s.goOn(tx, r, waits)
	case end.Failure != nil:
		return end.Failure, nil
	}

	output := inbox.Answer{Text: end.Result.Answer, Attachments: end.Result.Files, Status: inbox.Completed, Hops: end.Hops}
	if change := end.Result.Change; change != nil {
		output.Attachments = slices.Concat(change.Attachments(), output.Attachments)
	}
	if waits {
		output.Status = inbox.InProgress
	}
	answer, err := s.messages.AddAnswer(tx, m, output)
	if refusal.KindOf(err) == refusal.Busy {
		return &runner.Error{Cause: "replied too often", Detail: err.Error()}, nil
	} else if err != nil {
		return nil, err
	}
	if _, err := tx.Exec(`UPDATE turns SET reply = ? WHERE id = ?`, answer.ID, r.Turn); err != nil {
		return nil, err
	}
	if err := s.saveReport(tx, r, answer.ID, end.Result); err != nil {
		return nil, err
	}
	if err := s.takeAnswer(tx, &r, answer, end.Review); err != nil {
		return nil, err
	}
	return nil, s.goOn(tx, r, waits)
}

// goOn moves a request whose turn has ended well: to its next turn, to wait for a colleague, or to its answer.
func (s *Service) goOn(tx *store.Tx, r Request, waits bool) error {
	later, err := laterTurns(tx, r)
	switch {
	case err != nil:
		return err
	case len(later) > 0:
		return s.queueTurn(tx, &r, later[0])
	case waits:
		return s.move(tx, &r, Waiting, "for a colleague's answer")
	}
	return s.markAnswered(tx, &r)
}

// fail ends a request. The sender learns the cause, and only the operator the detail.
func (s *Service) fail(tx *store.Tx, r Request, failure *runner.Error) error {
	notice := fmt.Sprintf("%s %s. Its operator can see why.", r.Agent, failure.Cause)
	switch {
	case r.From.Kind != inbox.Email:
	case failure.Kind == runner.TooLong:
		notice += " Reply /new with your request, to begin afresh."
	default:
		notice += " Reply /retry to try again."
	}
	return s.end(tx, r, Failed, reason{cause: strings.TrimSuffix(failure.Cause+": "+failure.Detail, ": "), notice: notice})
}
