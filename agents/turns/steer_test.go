package turns

import (
	"strings"
	"testing"

	"correo/agents/inbox"
	"correo/agents/runner"
	"correo/agents/store"
)

const bo = "bo@example.com"

func steered(name string) Agent { return Agent{Spec: runner.Spec{Name: name}, Steer: true} }

// steer admits a mail to scout that takes over what is unanswered in its thread.
func (r *rig) steer(sender, text string) {
	r.t.Helper()
	r.must(r.db.Write(r.t.Context(), func(tx *store.Tx) error {
		m, err := r.inbox.Admit(tx, inbox.Mail{Agent: "scout", Sender: sender, Entry: sender, Thread: "t", Text: text})
		if err == nil {
			_, err = r.Absorb(tx, m.ID, 0)
		}
		return err
	}))
}

func TestEveryoneWhoseMailWasMergedHearsOfAFailure(t *testing.T) {
	r := newRig(t, Limits{}, steered("scout"))
	r.mail("scout", "t", "Clean prod.")
	r.turn("scout")
	r.steer(ana, "Hurry.")
	r.turn("scout")
	r.steer(bo, "Staging instead.")
	r.turn("scout", "Clean prod.", "Staging instead.").end <- ending{failure: &runner.Error{Cause: "crashed"}}
	r.await(TurnFailed)
	r.wantMail("notice: scout crashed", "notice: scout crashed")
	equal(t, r.mailed[0].To.ID+" "+r.mailed[1].To.ID, ana+" "+bo)
	r.must(r.db.Write(t.Context(), func(tx *store.Tx) error {
		_, err := r.RetryLatest(tx, "scout", []string{"t"}, ana)
		return err
	}))
	r.turn("scout", "Clean prod.", "Hurry.", "last word. Write one answer to them all:\n\nStaging instead.")
}

func TestWhoeverStopsAMergedTurnIsNotToldOfIt(t *testing.T) {
	r := newRig(t, Limits{}, steered("scout"))
	r.mail("scout", "t", "Clean prod.")
	r.turn("scout")
	r.steer(bo, "And staging.")
	r.must(r.db.Write(t.Context(), func(tx *store.Tx) error {
		_, err := r.Stop(tx, "scout", []string{"t"}, ana)
		return err
	}))
	r.wantMail("notice: " + ana + " stopped this")
	equal(t, r.mailed[0].To.ID, bo)
}

func TestAMergedSenderHearsWhenTheDraftGoesWithADeniedOne(t *testing.T) {
	scout := steered("scout")
	scout.Review = true
	r := newRig(t, Limits{}, scout)
	r.mail("scout", "t", "Clean prod.")
	r.turn("scout")
	r.steer(bo, "And staging.")
	r.turn("scout").answer("Done.")
	r.await(TurnDrafted)
	r.deny(bo)
	r.wantMail("notice: Send it again")
}

func TestAMistypedAddressHoldsOnlyItsOwnPartOfAMergedTurn(t *testing.T) {
	said := map[string]string{ana: "Clean prod.", bo: "And staging."}
	for mistyped, other := range map[string]string{ana: bo, bo: ana} {
		r := newRig(t, Limits{}, steered("scout"))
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
		r.await(TurnAnswered)
		r.denied.Delete(mistyped)
		r.Wake()
		r.turn("scout", said[mistyped]).answer("two")
		r.await(TurnAnswered)
		r.wantMail("one", "two")
	}
}

func TestDenyingOneOfTwoMergedSenders(t *testing.T) {
	merged := func(denied string) *rig {
		r := newRig(t, Limits{}, steered("scout"))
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
	r.wantMail("notice: Send it again")
	equal(t, r.mailed[0].To.ID, ana)
}

func TestSteeringKeepsAColleaguesAnswer(t *testing.T) {
	r := newRig(t, Limits{}, steered("scout"), run("clerk"))
	r.mail("scout", "t", "What do we owe?")
	first := r.turn("scout")
	r.asks(first, "clerk", "Sum the invoices")
	clerk := r.turn("clerk")
	first.saysNothing()
	r.await(TurnWaiting)
	clerk.answer("Forty-two.")
	r.turn("scout", "Forty-two.")
	r.steer(ana, "In euros, please.")
	r.turn("scout", "What do we owe?", `colleague "clerk"`, "Forty-two.", "In euros, please.")
}
