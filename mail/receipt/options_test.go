package receipt_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"correo/agents/refusal"
	"correo/mail/receipt"
)

// send passes a mail through the embedded provider's routing.
func (w *world) send(to, code string) {
	w.t.Helper()
	routed, err := w.Route(w.t.Context(), []string{to})
	if err != nil {
		w.t.Fatal(err)
	}
	if strings.HasPrefix(routed[0], "agents+") {
		w.deliver(codeMail(receipt.Run{Address: routed[0]}, code))
	}
}

func TestARefusalListsItsCandidatesMasked(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		run := w.start(receipt.Spec{Expect: receipt.Link, FailFast: true})
		w.deliver(letter(run, "Confirm",
			plain("Your code is QZ7-K2M.\n\nConfirm: https://app.example.com/confirm/secretword?token=undefined&sig=Zk3x9&email="+run.Address)))
		r := w.wait(run).Receipt
		want := "[{link https://app.example.com/confirm/***?token=undefined&sig=***&email=*** false its token is empty, undefined or still a placeholder 0} " +
			"{code ***-*** false it is the best code, but the run needs a link 0}]"
		if got := fmt.Sprint(r.Observations[0].Candidates); r.Decision != receipt.InvalidLink || got != want {
			t.Errorf("%s, %s", r.Decision, got)
		}
		if kept, _ := json.Marshal(r); strings.Contains(string(kept), tagOf(run)) {
			t.Errorf("the tag is in %s", kept)
		}
	})
}

func TestFailFastDecidesOnTheFirstMail(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		for want, spec := range map[string]receipt.Spec{"invalid_link missing": {FailFast: true}, "wrong_message wrong_subject": {FailFast: true, Subject: "Sign in"}} {
			run := w.start(spec)
			w.deliver(letter(run, "Welcome", plain("Hello")), codeMail(run, "482913"))
			if r := w.wait(run).Receipt; fmt.Sprint(r.Decision, " ", r.Cause) != want || !r.DecidedAt.Before(run.DeadlineAt) {
				t.Errorf("%+v, want %s", r, want)
			}
		}
	})
}

func TestExpectingBothGivesBothAndErasesBoth(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		run := w.start(wantBoth)
		w.deliver(letter(run, "Sign in", plain("Your code is 482913, or open "+verifyURL)))
		if result := w.wait(run); result.Link != verifyURL || result.Code != "482913" {
			t.Errorf("%+v", result)
		}
		w.pass(70 * time.Second)
		if result := w.wait(run); !result.Erased || result.Link+result.Code != "" {
			t.Errorf("%+v", result)
		}
	})
}

func TestExpectingNonePassesOnlyIfNothingComes(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		none := receipt.Spec{Expect: receipt.None}
		quiet, mailed := w.start(none), w.start(none)
		w.deliver(letter(mailed, "Welcome", plain("Hello")))
		if r := w.wait(mailed).Receipt; r.Decision != receipt.WrongMessage || r.Cause != receipt.Unexpected || !r.DecidedAt.Before(mailed.DeadlineAt) {
			t.Errorf("%+v", r)
		}
		if result := w.wait(quiet); result.Receipt.Decision != receipt.Accepted || result.Erased || result.Receipt.DecidedAt.Before(quiet.DeadlineAt) {
			t.Errorf("%+v", result)
		}
		blind := w.start(none)
		w.breakMailbox(refused)
		if r := w.wait(blind).Receipt; r.Decision != receipt.ProviderError {
			t.Errorf("%+v", r)
		}
	})
}

func TestAnAddressOfOnesOwnHasOneOpenRun(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		seeded := receipt.Spec{Address: " Ana@Example.com "}
		w.send("ana@example.com", "000000")
		w.pass(time.Second)
		first := w.start(seeded)
		for _, who := range []string{owner, "other"} {
			if _, err := w.Start(t.Context(), who, seeded); refusal.KindOf(err) != refusal.Conflict || strings.Contains(err.Error(), first.RunID) != (who == owner) {
				t.Errorf("a second run by %s: %v", who, err)
			}
		}
		w.send("ANA@example.com", "111111")
		if result := w.wait(first); first.Address != "ana@example.com" || result.Code != "111111" {
			t.Errorf("%+v, %+v", first, result)
		}

		w.send("ana@example.com", "222222") // before the next trigger
		second := w.start(receipt.Spec{After: first.RunID})
		w.send("ana@example.com", "333333")
		if result := w.wait(second); second.Address != first.Address || result.Code != "333333" {
			t.Errorf("%+v, %+v", second, result)
		}

		for _, taken := range []string{"agents@example.org", w.start(receipt.Spec{}).Address, "nobody"} {
			if _, err := w.Start(t.Context(), owner, receipt.Spec{Address: taken}); refusal.KindOf(err) != refusal.Invalid {
				t.Errorf("%s: %v", taken, err)
			}
		}
	})
}

func TestMailToAnotherRecipientIsInTheReason(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		run, neighbour := w.start(receipt.Spec{}), w.start(receipt.Spec{})
		w.send(neighbour.Address, "111111")
		w.send("bob@example.net", "222222")
		w.send("agents@example.org", "333333")
		const want = "nothing reached the run's address within 1m0s, but 2 mails went to another recipient, at example.net, example.org; " +
			"the application seems to drop the +tag from addresses"
		if r := w.wait(run).Receipt; r.Decision != receipt.Timeout || r.Reason != want {
			t.Errorf("%+v", r)
		}
		if r := w.wait(w.start(receipt.Spec{})).Receipt; !strings.HasPrefix(r.Reason, "no mail came") {
			t.Errorf("a later run: %+v", r)
		}
	})
}
