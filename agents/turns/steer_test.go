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
	r.denied.Store(bo, true)
	_, err := r.CancelUnlisted(t.Context())
	r.must(err)
	r.wantMail("notice: Send it again")
}

func TestDenyingOneOfTwoMergedSenders(t *testing.T) {
	merged := func(denied string) *rig {
		r := newRig(t, Limits{}, steered("scout"))
		r.stop()
		r.mail("scout", "t", "Clean prod.")
		r.steer(bo, "And staging.")
		r.denied.Store(denied, true)
		r.start()
		return r
	}
	if prompt := merged(ana).turn("scout", "And staging.").Prompt; strings.Contains(prompt, "prod") {
		t.Errorf("a denied sender's words reached the agent:\n%s", prompt)
	}
	r := merged(bo)
	r.await(TurnCancelled)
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
