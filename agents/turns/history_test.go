package turns_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"correo/agents/base/proptest"
	"correo/agents/refusal"
	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/runner/tool"
	"correo/agents/work"
)

func TestADraftIsEditedOrSentBackWithANote(t *testing.T) {
	scout := run("scout")
	scout.Review = true
	r := newRig(t, roster.Limits{TurnsPerDay: 1}, scout)
	r.mail("scout", "t", "What does it cost?")
	r.turn("scout").answer("Too much.\n[Correo] Far too much.")
	first := r.awaitDraft()
	equal(t, refusal.KindOf(r.redoDraft(first, " ")), refusal.Invalid)
	r.must(r.redoDraft(first, "Name the price."))
	equal(t, refusal.KindOf(r.sendDraft(first)), refusal.NotFound)

	r.turn("scout", "  Name the price.", "  > Too much.\n  > [Correo] Far", "What does it cost?").answer("It costs 5.")
	second := r.awaitDraft()
	equal(t, refusal.KindOf(r.editDraft(second, "\n")), refusal.Invalid)
	r.must(r.editDraft(second, "It costs six."))
	r.wantMail()
	r.must(r.sendDraft(second))
	r.wantMail("It costs six.")
	equal(t, refusal.KindOf(r.editDraft(second, "late")), refusal.NotFound)
	equal(t, r.search("six")+r.search("costs 5"), "t")
}

func TestAPullAgentGetsTheNoteAndTheRequestAgain(t *testing.T) {
	desk := pull("desk")
	desk.Review = true
	r := newRig(t, roster.Limits{}, desk)
	request := r.mail("desk", "t", "go")
	r.must(r.reply(request, "", "gone"))
	r.must(r.redoDraft(r.awaitDraft(), "Say where."))
	note, err := r.Inbox.Wait(t.Context(), request.To.ID, request.Place)
	r.must(err)
	contains(t, note.Text, "Say where.", "> gone")
	again, err := r.Inbox.Wait(t.Context(), request.To.ID, note.Place)
	r.must(err)
	r.must(r.reply(again, "", "gone home"))
	equal(t, r.await(work.TurnDrafted).Text, "gone home")
}

func (r *rig) search(words string) string {
	r.t.Helper()
	found, err := r.History.Search(r.t.Context(), words, 10)
	r.must(err)
	var threads []string
	for _, f := range found {
		threads = append(threads, f.Thread)
	}
	return strings.Join(threads, " ")
}

func TestSearch(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	for _, c := range [][3]string{
		{"a", "¿Dónde está la factura de Müller?", "In the CAFÉ, under invoice-2041."},
		{"b", "今月の予算を教えて, please", "The invoice is NOT paid: see ana@example.com"},
	} {
		r.mail("scout", c[0], c[1])
		r.turn("scout").answer(c[2])
		r.await(work.TurnAnswered)
	}
	for words, want := range map[string]string{
		"DONDE muller": "a", "cafe": "a", "cafe\u0301": "a", "invoi": "b a", "budget": "b a", "invoice-2041": "a", "ana@example.com": "b",
		"invoice NOT paid": "b", `"invoice`: "b a", "text:invoice": "", "予算": "b", "予算 please": "b", "予算 factura": "", "* ( ^": "", "": "",
	} {
		if got := r.search(words); got != want {
			t.Errorf("%q finds %q, want %q", words, got, want)
		}
	}
	found, err := r.History.Search(t.Context(), "cafe", 10)
	r.must(err)
	equal(t, fmt.Sprint(found[0].Agent, "|", found[0].Sender, "|", found[0].Subject, "|", found[0].Snippet),
		"scout|"+ana+"|Budget|In the CAFÉ, under invoice-2041.")
	proptest.Check(t, func(rt *rapid.T) {
		pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`"`, "*", " OR ", "NEAR(", "\x00", "\xff", "\u0301", "語", "invoice"}))
		if _, err := r.History.Search(t.Context(), strings.Join(rapid.SliceOf(pieces).Draw(rt, "query"), ""), 10); err != nil {
			rt.Fatal(err)
		}
	})

	r.pass(time.Hour)
	r.prune(r.now())
	var left int
	r.must(r.DB.QueryRow(`SELECT count(*) FROM message_words_data WHERE instr(block, CAST('factura' AS BLOB))`).Scan(&left))
	equal(t, fmt.Sprint(r.search("invoice"), left), "0")
}

func TestUsageBySenderAndAgent(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	spend := func(sender string, cost float64) {
		r.admit(work.Incoming{Agent: "scout", From: person(sender), Entry: "*@example.com", Text: "go"})
		r.turn("scout").end <- ending{result: runner.Result{Answer: "done", Usage: tool.Usage{Cost: cost}}}
		r.await(work.TurnAnswered)
	}
	spend(ana, 4)
	r.pass(48 * time.Hour)
	spend(ana, 0.25)
	spend("bo@example.com", 1)
	for days, want := range map[int]string{1: "bo@example.com 1 1, ana@example.com 1 0.25, scout 2 1.25", 3: "ana@example.com 2 4.25, bo@example.com 1 1, scout 3 5.25"} {
		usage, err := r.History.Usage(t.Context(), days)
		r.must(err)
		got := ""
		for _, s := range usage.Senders {
			got += fmt.Sprint(s.Sender, " ", s.Turns, " ", s.Cost, ", ")
			equal(t, s.Last.Equal(r.now()), true)
		}
		equal(t, got+fmt.Sprint(usage.Agents[0].Agent, " ", usage.Agents[0].Turns, " ", usage.Agents[0].Cost), want)
	}
}

func TestASendersSpendingGoesWithTheirMail(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	for _, sender := range []string{ana, "bo@example.com"} {
		r.pass(48 * time.Hour)
		r.admit(work.Incoming{Agent: "scout", From: person(sender), Entry: "*@example.com", Text: "go"})
		r.turn("scout").answer("done")
		r.await(work.TurnAnswered)
	}
	r.prune(r.now().Add(-24 * time.Hour))

	usage, err := r.History.Usage(t.Context(), 7)
	r.must(err)
	if len(usage.Senders) != 1 || usage.Senders[0].Sender != "bo@example.com" {
		t.Errorf("the spending that is left is %+v", usage.Senders)
	}
}

func TestADeniedSendersDraftDoesNotCountAsAnAnswer(t *testing.T) {
	scout := run("scout")
	scout.Review = true
	r := newRig(t, roster.Limits{}, scout)
	r.mail("scout", "t", "go")
	r.turn("scout").answer("gone")
	r.await(work.TurnDrafted)
	r.deny(ana)
	equal(t, r.states("scout", "t"), "cancelled")
}
