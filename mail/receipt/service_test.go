package receipt_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"correo/agents/refusal"
	"correo/mail/receipt"
)

func TestEachDecisionAndCause(t *testing.T) {
	sends := func(body string) func(*world, receipt.Run) {
		return func(w *world, run receipt.Run) {
			w.deliver(letter(run, "Your  Account", "X-Test: case-12\n"+plain(body)))
		}
	}
	code := sends("Your code is 482913")
	for _, c := range []struct {
		want string
		spec receipt.Spec
		act  func(*world, receipt.Run)
	}{
		{"accepted found", receipt.Spec{From: "Example.com", Subject: "your account", Correlation: "case-12"}, code},
		{"invalid_link missing", receipt.Spec{Expect: receipt.Link}, code},
		{"invalid_link ambiguous", receipt.Spec{}, sends("Your code is 111111.\nYour code is 222222.")},
		{"invalid_link wrong_host", receipt.Spec{LinkHost: "https://example.net/"}, sends(verifyURL)},
		{"invalid_link unreadable", receipt.Spec{}, func(w *world, run receipt.Run) {
			tooLarge := codeMail(run, "482913")
			tooLarge.Raw = nil
			w.deliver(tooLarge)
		}},
		{"wrong_message wrong_sender", receipt.Spec{From: "ample.com"}, code},
		{"wrong_message unproven", receipt.Spec{Proven: true}, code},
		{"wrong_message wrong_subject", receipt.Spec{Subject: "reset"}, code},
		{"wrong_message wrong_correlation", receipt.Spec{Correlation: "case-1"}, code},
		{"timeout not_sent", receipt.Spec{}, func(*world, receipt.Run) {}},
		{"timeout not_visible", receipt.Spec{}, func(w *world, run receipt.Run) { _, _ = w.Sent(w.t.Context(), owner, run.RunID) }},
		{"provider_error mailbox_unreadable", receipt.Spec{}, func(w *world, _ receipt.Run) { w.breakMailbox(refused) }},
		{"provider_error mailbox_unreadable", receipt.Spec{}, func(w *world, _ receipt.Run) {
			w.breakMailbox(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
		}},
	} {
		inBubble(t, func(t *testing.T, w *world) {
			run := w.start(c.spec)
			c.act(w, run)
			r := w.wait(run).Receipt
			if got := fmt.Sprint(r.Decision, " ", r.Cause); got != c.want || r.Reason == "" || strings.Contains(r.Reason, "@") {
				t.Errorf("%s (%s), want %s", got, r.Reason, c.want)
			}
			if early := r.DecidedAt.Before(run.DeadlineAt); early != (r.Decision == receipt.Accepted) {
				t.Errorf("%s was decided at %v, with the deadline at %v", c.want, r.DecidedAt, run.DeadlineAt)
			}
		})
	}
}

func TestARunWaitsOnPastOtherMail(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		run := w.start(receipt.Spec{})
		welcome := letter(run, "Welcome", plain("Hello"))
		w.deliver(welcome, welcome)
		if result, _ := w.Wait(t.Context(), owner, run.RunID, 25*time.Second); result.Receipt.Decision != receipt.Pending {
			t.Fatalf("%+v", result)
		}
		junk := codeMail(run, "482913")
		junk.Folder, junk.Junk = "Spam", true
		w.deliver(junk)
		result := w.wait(run)
		var rejected []receipt.Cause
		for _, o := range result.Receipt.Observations {
			rejected = append(rejected, o.Rejected)
		}
		if result.Code != "482913" || !strings.Contains(result.Receipt.Reason, "Junk") ||
			!slices.Equal(rejected, []receipt.Cause{receipt.Missing, receipt.Duplicate, ""}) {
			t.Errorf("%+v", result)
		}
	})
}

func TestAReceiptIsFinal(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		accepted, timedOut := w.start(receipt.Spec{}), w.start(receipt.Spec{TimeoutSeconds: 5})
		w.deliver(codeMail(accepted, "482913"))
		before := []receipt.Receipt{w.wait(accepted).Receipt, w.wait(timedOut).Receipt}
		w.deliver(codeMail(accepted, "482913"), codeMail(accepted, "111111"), codeMail(timedOut, "222222"))
		_, _ = w.Sent(t.Context(), owner, timedOut.RunID)
		_ = w.sweep(t.Context())
		again := w.wait(accepted)
		if !reflect.DeepEqual(before, []receipt.Receipt{again.Receipt, w.wait(timedOut).Receipt}) || again.Code != "482913" || again.Copies != 1 {
			t.Errorf("%+v", again)
		}
		if !w.told(timedOut.RunID+" got late mail") || !w.told(accepted.RunID+" got a second copy") || !slices.Contains(w.deleted, tagOf(accepted)) {
			t.Errorf("feed %q, deleted %q", w.feed, w.deleted)
		}
	})
}

func TestADeadlineSurvivesARestart(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		inTime, late := w.start(receipt.Spec{}), w.start(receipt.Spec{})
		w.stop()
		w.deliver(codeMail(inTime, "111111"))
		w.pass(2 * time.Minute)
		w.deliver(codeMail(late, "222222"))
		w.boot()
		if a, b := w.wait(inTime), w.wait(late); a.Code != "111111" || b.Receipt.Decision != receipt.Timeout || !b.Receipt.DeadlineAt.Equal(late.DeadlineAt) {
			t.Errorf("%+v\n%+v", a, b)
		}
	})
}

func TestOnlyASweepBegunAfterTheDeadlineProvesAbsence(t *testing.T) {
	for name, fault := range map[string]func(context.Context) error{
		"begun before": func(context.Context) error { time.Sleep(5 * time.Second); return nil },
		"failed once":  refused,
	} {
		inBubble(t, func(t *testing.T, w *world) {
			run := w.start(receipt.Spec{TimeoutSeconds: map[string]float64{"begun before": 3, "failed once": 2}[name]})
			w.pass(time.Second)
			w.breakMailbox(func(ctx context.Context) error { w.breakMailbox(nil); return fault(ctx) })
			w.deliver(codeMail(run, "482913"))
			if result := w.wait(run); result.Code != "482913" {
				t.Errorf("%s: %+v", name, result)
			}
		})
	}
}

func TestAfterReusesTheAddressButNoMail(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		first := w.start(receipt.Spec{})
		after := receipt.Spec{After: first.RunID}
		if _, err := w.Start(t.Context(), owner, after); refusal.KindOf(err) != refusal.Conflict {
			t.Errorf("after an open run: %v", err)
		}
		w.deliver(codeMail(first, "111111"))
		w.wait(first)

		w.deliver(codeMail(first, "222222")) // there before the trigger, and not yet seen
		second := w.start(after)
		w.deliver(codeMail(first, "111111"), codeMail(first, "222222"))
		if r := w.wait(second).Receipt; second.Address != first.Address || r.Decision != receipt.WrongMessage || r.Cause != receipt.Stale {
			t.Errorf("%+v", r)
		}
		third := w.start(after)
		w.deliver(codeMail(first, "333333"))
		if result := w.wait(third); result.Code != "333333" {
			t.Errorf("%+v", result)
		}

		w.breakMailbox(refused)
		if _, err := w.Start(t.Context(), owner, after); err == nil || !strings.Contains(err.Error(), "password refused") {
			t.Errorf("with the mailbox unreadable: %v", err)
		}
	})
}

func TestOnlyTheOwnerAndTheOperatorSeeARun(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		ctx, id := t.Context(), w.start(receipt.Spec{}).RunID
		_, get := w.Get(ctx, "other", id)
		_, sent := w.Sent(ctx, "other", id)
		_, wait := w.Wait(ctx, "other", id, 0)
		_, after := w.Start(ctx, "other", receipt.Spec{After: id})
		for _, err := range []error{get, sent, wait, after} {
			if refusal.KindOf(err) != refusal.NotFound {
				t.Errorf("another owner got %v", err)
			}
		}
		for who, want := range map[string]int{owner: 1, receipt.Operator: 1, "other": 0} {
			all, _ := w.List(ctx, who, 0)
			open, _ := w.Open(ctx, who)
			if stats, _ := w.Stats(ctx, who); len(all) != want || len(open) != want || stats.Open != want {
				t.Errorf("%s sees %d, %d and %+v", who, len(all), len(open), stats)
			}
		}
	})
}

func TestStart(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		for seconds, want := range map[float64]time.Duration{0: time.Minute, 1.5: 1500 * time.Millisecond, 1e300: 10 * time.Minute} {
			if run := w.start(receipt.Spec{RunID: want.String(), TimeoutSeconds: seconds}); run.DeadlineAt.Sub(run.TriggeredAt) != want {
				t.Errorf("%v seconds: %+v", seconds, run)
			}
		}
		for want, spec := range map[string]receipt.Spec{
			"is taken": {RunID: "1m0s"}, "run_id may have": {RunID: "../x"}, "must be positive": {TimeoutSeconds: -1},
			"write link, code, both, any or none": {Expect: "pin"}, "has no host": {Expect: receipt.Code, LinkHost: "example.com"},
			"regular expression": {Pattern: "("}, "write a domain": {From: "not a domain"}, "write a host": {LinkHost: "a b"},
			"shorten it": {Subject: strings.Repeat("x", 501)},
		} {
			if _, err := w.Start(t.Context(), owner, spec); refusal.KindOf(err) == 0 || !strings.Contains(err.Error(), want) {
				t.Errorf("%v, want %q", err, want)
			}
		}
	})
}

func TestNothingSecretIsKept(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		run := w.start(receipt.Spec{Subject: "open"})
		m := letter(run, "Open "+verifyURL+" for "+strings.ToUpper(run.Address), plain("Confidential words. "+verifyURL))
		m.Folder = tagOf(run)
		w.deliver(letter(run, "482 913 is for "+tagOf(run), plain("")), m)
		result := w.wait(run)
		if result.Link != verifyURL || result.Receipt.Fingerprint == "" || w.wait(run).Link != verifyURL {
			t.Fatalf("%+v", result)
		}
		w.pass(70 * time.Second)
		if again := w.wait(run); again.Link != "" || !again.Erased {
			t.Errorf("%+v", again)
		}

		var path string
		_ = w.db.QueryRow(`SELECT file FROM pragma_database_list`).Scan(&path)
		file, _ := os.ReadFile(path)
		log, _ := os.ReadFile(path + "-wal")
		exported, _ := json.Marshal([]any{result.Receipt, w.feed})
		if len(file) == 0 || strings.Contains(strings.ToLower(string(exported)), tagOf(run)) {
			t.Errorf("database of %d bytes; exported %s", len(file), exported)
		}
		for _, secret := range []string{"Zk3x9Qw7Lp2v", "482 913", "Confidential", run.Address} {
			if strings.Contains(string(slices.Concat(file, log, exported)), secret) {
				t.Errorf("%q is kept", secret)
			}
		}
	})
}

func TestStatsAndExpiry(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		for _, delay := range []time.Duration{time.Second, 3 * time.Second, 9 * time.Second} {
			run := w.start(receipt.Spec{})
			w.pass(delay)
			w.deliver(codeMail(run, "482913"))
			w.wait(run)
		}
		w.wait(w.start(receipt.Spec{}))
		want := receipt.Stats{
			Decided: 4, Accepted: 3, AcceptedShare: 0.75,
			FirstMessage: receipt.Latency{Runs: 3, MedianSeconds: 4, P95Seconds: 10},
			Failures:     []receipt.Failure{{Decision: receipt.Timeout, Cause: receipt.NotSent, Count: 1}},
		}
		if got, err := w.Stats(t.Context(), owner); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v, %v", got, err)
		}
		w.pass(0)
		sweeps := w.sweeps
		w.pass(26 * time.Hour)
		if left, _ := w.List(t.Context(), owner, 0); len(left) > 0 || w.sweeps != sweeps {
			t.Errorf("a day later, %d receipts are left and the mailbox was swept %d more times", len(left), w.sweeps-sweeps)
		}
	})
}

func TestFiveHundredRunsDoNotCross(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		const n = 500
		code := func(i int) string { return fmt.Sprint(100_000 + i) }
		isLate := func(i int) bool { return i%10 == 0 }
		runs, results := make([]receipt.Run, n), make([]receipt.Result, n)
		var mail, late []receipt.Mail
		var waiting sync.WaitGroup
		for i := range runs {
			spec := receipt.Spec{From: "example.com"}
			if i%10 == 1 { // an address with a past
				old := w.start(receipt.Spec{})
				w.deliver(codeMail(old, code(i+n)))
				mail, spec.After = append(mail, codeMail(old, code(i+n))), old.RunID
			}
			runs[i] = w.start(spec)
			waiting.Go(func() { results[i], _ = w.Wait(t.Context(), owner, runs[i].RunID, time.Hour) })
			own := codeMail(runs[i], code(i))
			if isLate(i) {
				late = append(late, own)
				continue
			}
			foreign, stray := codeMail(runs[i], code(i+2*n)), codeMail(receipt.Run{Address: "run-gone"}, code(i+3*n))
			foreign.From = "hello@example.net"
			mail = append(mail, own, own, foreign, stray)
		}
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(mail), func(i, j int) { mail[i], mail[j] = mail[j], mail[i] })
		w.pass(0)
		sweeps := w.sweeps
		for batch := range slices.Chunk(mail, 100) {
			w.deliver(batch...)
			w.pass(time.Second)
		}
		waiting.Wait()
		w.deliver(late...)
		if err := w.sweep(t.Context()); err != nil || w.sweeps-sweeps > 32 {
			t.Errorf("%d sweeps in a minute, %v", w.sweeps-sweeps, err)
		}
		for i, result := range results {
			want, decision := code(i), receipt.Accepted
			if isLate(i) {
				want, decision = "", receipt.Timeout
			}
			if now, _ := w.Get(t.Context(), owner, runs[i].RunID); result.Code != want || now.Decision != decision {
				t.Errorf("run %d got %q and is %s", i, result.Code, now.Decision)
			}
		}
	})
}
