package turns_test

import (
	"testing"
	"time"

	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/store"
	"correo/agents/work"
)

func (c *call) usesUpPlan(resets time.Time) {
	c.end <- ending{failure: &runner.Error{Cause: "has used up its plan", Kind: runner.UsedUp, Resets: resets}}
}

func TestAUsedUpPlanHoldsRequestsUntilItResets(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"), run("clerk"))
	r.mail("scout", "a", "first")
	first := r.turn("scout", "first")
	r.admit(work.Incoming{Agent: "scout", From: person("bo@example.com"), Entry: "bo@example.com", Thread: "b", Text: "second"})
	resets := r.now().Add(3 * time.Hour)
	first.usesUpPlan(resets)
	r.await(work.TurnHeld)
	r.await(work.TurnHeld)
	r.mail("clerk", "c", "third")
	r.turn("clerk", "third").answer("Three.")
	r.await(work.TurnAnswered)

	r.restart()
	r.pass(3 * time.Hour)
	r.turn("scout", "first", "cut short").usesUpPlan(resets.Add(48 * time.Hour))
	r.await(work.TurnHeld)
	r.await(work.TurnHeld)
	r.pass(48 * time.Hour)
	for range 2 {
		r.turn("scout").answer("Done.")
		r.await(work.TurnAnswered)
	}
	held := func(until time.Time) string { return "notice: resets, on " + until.Local().Format("Mon 2 Jan 15:04") }
	r.wantMail(held(resets), held(resets), "Three.", held(resets.Add(48*time.Hour)), held(resets.Add(48*time.Hour)), "Done.", "Done.")
	equal(t, r.status("scout").Today.Failures, 0)
}

func TestAPlanWithNoKnownResetIsTriedEachHourForAWeek(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	r.mail("scout", "a", "first")
	for _, wait := range []time.Duration{time.Hour, time.Hour, holdLife} {
		r.turn("scout", "first").usesUpPlan(time.Time{})
		r.await(work.TurnHeld)
		r.pass(wait)
	}
	r.turn("scout", "first").usesUpPlan(time.Time{})
	r.await(work.TurnFailed)
	r.wantMail("notice: tries each hour", "notice: has used up its plan. Its operator")
}

func TestWhatAPlanHoldsCanBeStopped(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	r.mail("scout", "a", "first")
	r.turn("scout").usesUpPlan(r.now().Add(time.Hour))
	r.await(work.TurnHeld)
	r.must(r.write(func(tx *store.Tx) error {
		_, err := r.Work.Stop(tx, "scout", []string{"a"}, ana)
		return err
	}))
	r.pass(time.Hour)
	r.mail("scout", "b", "second")
	r.turn("scout", "second").answer("Two.")
	r.await(work.TurnAnswered)
	r.wantMail("notice: used up its plan", "Two.")
}

func TestAResetThatBringsNothingIsNotToldAgain(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	r.mail("scout", "a", "first")
	for _, wait := range []time.Duration{time.Minute, 5 * time.Minute, 5 * time.Minute} {
		r.turn("scout").usesUpPlan(r.now().Add(time.Minute))
		r.await(work.TurnHeld)
		r.pass(wait)
	}
	r.turn("scout").usesUpPlan(r.now().Add(20 * 24 * time.Hour))
	r.await(work.TurnHeld)
	r.pass(8 * 24 * time.Hour)
	r.restart()
	r.pass(12 * 24 * time.Hour)
	r.turn("scout").answer("One.")
	r.await(work.TurnAnswered)
	r.wantMail("notice: resets, on", "notice: resets, on", "One.")
}

func TestARequestOutlastsItsWeekUntilThePromisedReset(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"), run("clerk"))
	r.mail("scout", "a", "first")
	r.turn("scout").usesUpPlan(r.now().Add(holdLife + 10*time.Minute))
	r.await(work.TurnHeld)
	r.pass(holdLife)
	r.mail("clerk", "b", "second") // held requests are looked at before this starts
	r.turn("clerk").answer("Two.")
	r.await(work.TurnAnswered)
	equal(t, r.states("scout", "a"), "held")
	r.pass(10 * time.Minute)
	r.turn("scout").answer("One.")
	r.await(work.TurnAnswered)
	r.wantMail("notice: resets, on", "Two.", "One.")
}
