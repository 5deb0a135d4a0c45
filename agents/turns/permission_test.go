package turns_test

import (
	"testing"
	"time"

	"correo/agents/question"
	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/runner/tool"
	"correo/agents/work"
)

// asksToRun ends a turn at a call, and returns the question that it has become.
func (r *rig) asksToRun(c *call) question.Question {
	c.end <- ending{result: runner.Result{Permission: &tool.Permission{Tool: "Bash", Action: "rm x"}}}
	r.await(work.TurnAsked)
	open, err := question.Open(r.t.Context(), r.DB, question.Permission)
	r.must(err)
	return open[len(open)-1]
}

func TestAQuestionExpiresAfterADay(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	r.mail("scout", "t", "delete")
	q := r.asksToRun(r.turn("scout"))
	r.pass(24 * time.Hour)
	if err := r.decide(q.ID, true, ""); err == nil {
		t.Error("a late yes was taken")
	}
	r.wantMail("notice: not answered within a day")
}

func TestAnAllowedCallIsNotGivenToASecondTry(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	r.mail("scout", "t", "delete")
	r.must(r.decide(r.asksToRun(r.turn("scout")).ID, true, ""))
	if d := r.turn("scout").Decision; d == nil || !d.Allowed || d.Action != "rm x" {
		t.Fatalf("the decision is %+v", d)
	}
	r.restart()
	if d := r.turn("scout").Decision; d != nil {
		t.Errorf("after a restart, the decision is %+v", d)
	}
}

func TestAColleaguesQuestionGoesToTheOperator(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"), run("clerk"))
	r.mail("scout", "t", "ask clerk")
	r.asks(r.turn("scout"), "clerk", "delete")
	if q := r.asksToRun(r.turn("clerk")); q.Addressee != "" {
		t.Errorf("it was put to %s", q.Addressee)
	}
}
