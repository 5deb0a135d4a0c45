package turns_test

import (
	"strings"
	"testing"

	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/store"
	"correo/agents/work"
)

const bo = "bo@example.com"

func steered(name string) roster.Agent {
	return roster.Agent{Spec: runner.Spec{Name: name}, Steer: true}
}

// steer admits a mail to scout that takes over what is unanswered in its thread.
func (r *rig) steer(sender, text string) {
	r.t.Helper()
	r.must(r.DB.Write(r.t.Context(), func(tx *store.Tx) error {
		m, err := r.Work.Admit(tx, work.Incoming{Agent: "scout", From: person(sender), Entry: sender, Thread: "t", Text: text})
		if err != nil {
			return err
		}
		return r.Work.Steer(tx, m.ID, 0)
	}))
}

func TestEveryoneWhoseMailWasMergedHearsOfAFailure(t *testing.T) {
	r := newRig(t, roster.Limits{}, steered("scout"))
	r.mail("scout", "t", "Clean prod.")
	r.turn("scout")
	r.steer(ana, "Hurry.")
	r.turn("scout")
	r.steer(bo, "Staging instead.")
	r.turn("scout", "Clean prod.", "Staging instead.").end <- ending{failure: &runner.Error{Cause: "crashed"}}
	r.await(work.TurnFailed)
	r.wantMail("notice: scout crashed", "notice: scout crashed")
	equal(t, r.mailed[0].To.ID+" "+r.mailed[1].To.ID, bo+" "+ana)
	r.must(r.DB.Write(t.Context(), func(tx *store.Tx) error {
		_, err := r.Work.RetryLatest(tx, "scout", []string{"t"}, ana)
		return err
	}))
	r.turn("scout", "Clean prod.", "Hurry.", "last word. Write one answer to them all:\n\nStaging instead.")
}

func TestWhoeverStopsAMergedTurnIsNotToldOfIt(t *testing.T) {
	r := newRig(t, roster.Limits{}, steered("scout"))
	r.mail("scout", "t", "Clean prod.")
	r.turn("scout")
	r.steer(bo, "And staging.")
	r.must(r.DB.Write(t.Context(), func(tx *store.Tx) error {
		_, err := r.Work.Stop(tx, "scout", []string{"t"}, ana)
		return err
	}))
	r.wantMail("notice: " + ana + " stopped this")
	equal(t, r.mailed[0].To.ID, bo)
}

func TestAMergedSenderIsAnsweredAloneWhenTheDraftGoesWithADeniedOne(t *testing.T) {
	scout := steered("scout")
	scout.Review = true
	r := newRig(t, roster.Limits{}, scout)
	r.mail("scout", "t", "Clean prod.")
	r.turn("scout")
	r.steer(bo, "And staging.")
	r.turn("scout").answer("Done.")
	r.await(work.TurnDrafted)
	r.deny(bo)
	if prompt := r.turn("scout", "Clean prod.").Prompt; strings.Contains(prompt, "staging") {
		t.Errorf("a denied sender's words reached the agent:\n%s", prompt)
	}
	r.wantMail()
}

func TestAMistypedAddressHoldsOnlyItsOwnPartOfAMergedTurn(t *testing.T) {
	said := map[string]string{ana: "Clean prod.", bo: "And staging."}
	for mistyped, other := range map[string]string{ana: bo, bo: ana} {
		r := newRig(t, roster.Limits{}, steered("scout"))
		r.stop()
		r.mail("scout", "t", said[ana])
		r.steer(bo, said[bo])
		r.denied.Store(mistyped, true)
		r.start()

		first := r.turn("scout", said[other])
		if strings.Contains(first.Prompt, said[mistyped]) {
			t.Errorf("an unlisted sender's words reached the agent:\n%s", first.Prompt)
		}
		first.answer("one")
		r.await(work.TurnAnswered)
		r.denied.Delete(mistyped)
		r.Work.HoldsMayLift()
		r.turn("scout", said[mistyped]).answer("two")
		r.await(work.TurnAnswered)
		r.wantMail("one", "two")
	}
}

func TestDenyingOneOfTwoMergedSenders(t *testing.T) {
	merged := func(denied string) *rig {
		r := newRig(t, roster.Limits{}, steered("scout"))
		r.stop()
		r.mail("scout", "t", "Clean prod.")
		r.steer(bo, "And staging.")
		r.deny(denied)
		r.start()
		return r
	}
	r := merged(ana)
	if prompt := r.turn("scout", "And staging.").Prompt; strings.Contains(prompt, "prod") {
		t.Errorf("a denied sender's words reached the agent:\n%s", prompt)
	}
	equal(t, r.states("scout", "t"), "cancelled running")

	r = merged(bo)
	r.turn("scout", "Clean prod.")
	equal(t, r.states("scout", "t"), "running cancelled")
}

func TestSteeringKeepsAColleaguesAnswer(t *testing.T) {
	r := newRig(t, roster.Limits{}, steered("scout"), run("clerk"))
	r.mail("scout", "t", "What do we owe?")
	first := r.turn("scout")
	r.asks(first, "clerk", "Sum the invoices")
	clerk := r.turn("clerk")
	first.saysNothing()
	r.await(work.TurnWaiting)
	clerk.answer("Forty-two.")
	r.turn("scout", "Forty-two.")
	r.steer(ana, "In euros, please.")
	r.turn("scout", "What do we owe?", `colleague "clerk"`, "Forty-two.", "In euros, please.")
}

func TestAtALimitAReplyLetsTheRunningTurnFinishAndHeldRepliesMerge(t *testing.T) {
	r := newRig(t, roster.Limits{TurnsPerDay: 1}, steered("scout"))
	r.mail("scout", "t", "Clean prod.")
	running := r.turn("scout")
	r.steer(ana, "Staging instead.")
	r.steer(ana, "And be quick.")
	equal(t, r.states("scout", "t"), "running merged held")
	equal(t, running.ctx.Err(), nil)
	running.answer("Prod is clean.")
	r.await(work.TurnAnswered)
	r.wantMail("notice: has not seen this one", "Prod is clean.")

	r.pass(day)
	r.turn("scout", "Staging instead.", "And be quick.")
}
