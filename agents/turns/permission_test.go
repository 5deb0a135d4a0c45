package turns

import (
	"testing"
	"time"

	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/runner"
	"correo/agents/store"
)

// silence is a post that mails nothing.
type silence struct{}

func (silence) Ask(*store.Tx, question.Question) error      { return nil }
func (silence) Note(*store.Tx, inbox.Message, string) error { return nil }
func (silence) Discarded(*store.Tx, int64) error            { return nil }

// asksToRun ends a turn at a call, and returns the question that it has become.
func (r *rig) asksToRun(c *call) question.Question {
	c.end <- ending{result: runner.Result{Permission: &runner.Permission{Tool: "Bash", Action: "rm x"}}}
	r.await(TurnAsked)
	open, err := r.Permissions(r.t.Context())
	r.must(err)
	return open[len(open)-1]
}

func TestAQuestionExpiresAfterADay(t *testing.T) {
	r := newRig(t, Limits{}, run("scout"))
	r.mail("scout", "t", "delete")
	q := r.asksToRun(r.turn("scout"))
	r.pass(24 * time.Hour)
	if err := r.Decide(t.Context(), q.ID, true, ""); err == nil {
		t.Error("a late yes was taken")
	}
	r.wantMail("notice: not answered within a day")
}

func TestAnAllowedCallIsNotGivenToASecondTry(t *testing.T) {
	r := newRig(t, Limits{}, run("scout"))
	r.mail("scout", "t", "delete")
	r.must(r.Decide(t.Context(), r.asksToRun(r.turn("scout")).ID, true, ""))
	if d := r.turn("scout").Decision; d == nil || !d.Allowed || d.Action != "rm x" {
		t.Fatalf("the decision is %+v", d)
	}
	r.restart()
	if d := r.turn("scout").Decision; d != nil {
		t.Errorf("after a restart, the decision is %+v", d)
	}
}

func TestAColleaguesQuestionGoesToTheOperator(t *testing.T) {
	r := newRig(t, Limits{}, run("scout"), run("clerk"))
	r.mail("scout", "t", "ask clerk")
	r.asks(r.turn("scout"), "clerk", "delete")
	if q := r.asksToRun(r.turn("clerk")); q.Addressee != "" {
		t.Errorf("it was put to %s", q.Addressee)
	}
}
