package turns_test

import (
	"fmt"
	"testing"
	"time"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/runner/tool"
	"correo/agents/work"
)

const day = 24 * time.Hour

func TestEachLimitHoldsUntilItLifts(t *testing.T) {
	for name, c := range map[string]struct {
		common, own roster.Limits
		lifts       time.Duration
	}{
		"turns_per_day (1)":          {common: roster.Limits{TurnsPerDay: 1}, lifts: 15 * time.Hour},
		"thread_turns_per_hour (1)":  {common: roster.Limits{ThreadTurnsPerHour: 9}, own: roster.Limits{ThreadTurnsPerHour: 1}, lifts: time.Hour},
		"scout's turns_per_day (1)":  {own: roster.Limits{TurnsPerDay: 1}, lifts: day},
		"scout's cost_per_day ($1)":  {own: roster.Limits{CostPerDay: 1}, lifts: -day},
		"scout's tokens_per_day (9)": {own: roster.Limits{TokensPerDay: 9}, lifts: 30 * day},
	} {
		t.Run(name, func(t *testing.T) {
			scout := run("scout")
			scout.Limits = c.own
			r := newRig(t, c.common, scout)
			for _, text := range []string{"one", "two", "three"} {
				r.mail("scout", "t", text)
			}
			r.turn("scout", "one").end <- ending{result: runner.Result{Answer: "1", Usage: tool.Usage{Cost: 1, InputTokens: 5, OutputTokens: 4}}}
			equal(t, r.await(work.TurnHeld).Text, name)
			r.await(work.TurnHeld)
			r.restart()
			equal(t, r.status("scout").Held, 2)
			r.wantMail("1", "notice: is held")

			r.pass(c.lifts)
			r.await(work.TurnReleased)
			r.turn("scout", "two")
		})
	}
}

func TestAHeldThreadHoldsNoOther(t *testing.T) {
	r := newRig(t, roster.Limits{ThreadTurnsPerHour: 1}, run("scout"))
	r.mail("scout", "loop", "one")
	r.mail("scout", "loop", "two")
	r.mail("scout", "other", "three")
	r.turn("scout", "one").answer("1")
	r.turn("scout", "three").answer("3")
	r.must(r.Configure(t.Context(), []roster.Agent{run("scout")}, roster.Limits{ThreadTurnsPerHour: 2}))
	r.turn("scout", "two")
}

func TestReleaseWorksWithoutAnEngine(t *testing.T) {
	r := newRig(t, roster.Limits{TurnsPerDay: 1}, run("scout"))
	r.mail("scout", "t", "one")
	r.turn("scout").answer("1")
	r.mail("scout", "t", "two")
	third := r.mail("scout", "t", "three")
	r.await(work.TurnHeld)
	r.await(work.TurnHeld)
	r.stop()
	n, err := r.Work.Release(t.Context(), work.Selection{Turn: third.ID})
	r.must(err)
	equal(t, n, 1)
	_, err = r.Work.Release(t.Context(), work.Selection{Turn: third.ID})
	equal(t, refusal.KindOf(err), refusal.NotFound)
	r.restart()
	r.turn("scout", "three")
	equal(t, r.states("scout", "t"), "answered held running")
}

func TestAResponderWithEverNewAddressesIsBoundedAndDenied(t *testing.T) {
	r := newRig(t, roster.Limits{TurnsPerDay: 1}, pull("desk"))
	flood := make([]work.Incoming, 1+maxHeld+2)
	for i := range flood {
		flood[i] = work.Incoming{Agent: "desk", From: person(fmt.Sprintf("bot%d@loop.test", i)), Entry: "*@loop.test"}
	}
	r.admit(flood...)
	contains(t, r.await(work.TurnExpired).Text, "*@loop.test")
	r.await(work.TurnExpired)
	r.mail("desk", "t", "from another entry")
	equal(t, r.await(work.TurnHeld).From.ID, ana)
	r.stop()
	equal(t, r.status("desk").Held, maxHeld+1)

	r.mailed = nil
	for _, m := range flood {
		r.deny(m.From.ID)
	}
	equal(t, r.status("desk").Held, 1)
	equal(t, r.unread("desk"), 0)
	r.wantMail()
}

func TestHeldRequestsExpireAfterAWeek(t *testing.T) {
	r := newRig(t, roster.Limits{TurnsPerDay: 1}, pull("desk"))
	r.must(r.reply(r.mail("desk", "t", "one"), "", "1"))
	r.mail("desk", "t", "two")
	r.mail("desk", "t", "three")
	r.await(work.TurnHeld)
	r.await(work.TurnHeld)
	r.pass(8 * day)
	contains(t, r.await(work.TurnExpired).Text, "held for a week")
	r.wantMail("1", "notice: is held", "notice: expired")
	equal(t, r.states("desk", "t"), "answered offered expired")
}

func TestAPullAgentSeesNothingHeldUntilItIsReleased(t *testing.T) {
	r := newRig(t, roster.Limits{TurnsPerDay: 1}, pull("desk"))
	desk := directory.AgentID("desk")
	chat, err := r.Directory.Join(t.Context(), directory.Applicant{Name: "chat"})
	r.must(err)
	r.mail("desk", "t", "one")
	held, err := r.Inbox.Send(t.Context(), inbox.Letter{From: chat.Instance.ID, To: desk, Text: "two"})
	r.must(err)
	r.await(work.TurnHeld)
	note, err := r.Inbox.Send(t.Context(), inbox.Letter{From: chat.Instance.ID, To: desk, Type: inbox.Note, Text: "later"})
	r.must(err)
	equal(t, r.unread("desk"), 2)
	_, err = r.Inbox.Get(t.Context(), desk, held.ID)
	equal(t, refusal.KindOf(err), refusal.NotFound)
	equal(t, refusal.KindOf(r.reply(held, "", "early")), refusal.NotFound)
	told, err := r.Inbox.Wait(t.Context(), chat.Instance.ID, 0)
	r.must(err)
	contains(t, told.Text, "is held")

	_, err = r.Work.Release(t.Context(), work.Selection{Agent: "desk"})
	r.must(err)
	got, err := r.Inbox.Wait(t.Context(), desk, note.ID)
	r.must(err)
	equal(t, got.ID, held.ID)
}

func TestMailNotPickedUpGivesOneNotice(t *testing.T) {
	r := newRig(t, roster.Limits{}, pull("desk"))
	ignored, taken := r.mail("desk", "a", "one"), r.mail("desk", "b", "two")
	r.must(r.Inbox.Ack(t.Context(), taken.To.ID, taken.ID))
	r.pass(-365 * day)
	r.pass(remindAfter - time.Second)
	r.wantMail()
	r.pass(time.Second)
	r.pass(day)
	equal(t, r.status("desk").Queue, 2)
	r.must(r.reply(ignored, "", "late"))
	r.wantMail("notice: has not picked this up", "late")
	equal(t, r.status("desk").Queue, 1)
}

func TestRunLooksAtTheClockByItself(t *testing.T) {
	r := newRig(t, roster.Limits{}, pull("desk"))
	r.stop()
	r.SetPace(time.Millisecond, time.Millisecond)
	r.start()
	r.mail("desk", "t", "one")
	r.moveClock(remindAfter)
	r.await(work.TurnUnclaimed)
}

func TestAChatHearsThatItsHeldRequestIsPruned(t *testing.T) {
	r := newRig(t, roster.Limits{TurnsPerDay: 1}, pull("desk"))
	chat, err := r.Directory.Join(t.Context(), directory.Applicant{Name: "chat"})
	r.must(err)
	r.mail("desk", "t", "one")
	held, err := r.Inbox.Send(t.Context(), inbox.Letter{From: chat.Instance.ID, To: directory.AgentID("desk"), Text: "two"})
	r.must(err)
	r.await(work.TurnHeld)
	r.stop()
	r.moveClock(48 * time.Hour)
	_, err = r.Directory.Authenticate(chat.Token) // it is still about
	r.must(err)
	r.prune(r.now().Add(-24 * time.Hour))
	equal(t, r.states("desk", held.Thread), "expired")
}

func TestSendersTakeTurnsAndNoneIsStarved(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	write := func(name, text string) {
		r.admit(work.Incoming{Agent: "scout", From: person(name + "@example.com"), Thread: text, Text: text})
	}
	write("bo", "bo-0")
	r.turn("scout", "bo-0").answer("Done.")
	r.await(work.TurnAnswered)
	for _, text := range []string{"ana-1", "ana-2", "ana-3"} {
		write("ana", text)
	}
	// Bo and Cy each write during the other's turn, and so are never behind their own mail.
	for _, step := range []struct{ runs, next string }{{"ana-1", "bo-1"}, {"bo-1", "cy-1"}, {"cy-1", "bo-2"}, {"ana-2", "cy-2"}, {"bo-2", ""}} {
		turn := r.turn("scout", step.runs)
		if step.next != "" {
			write(step.next[:2], step.next)
		}
		turn.answer("Done.")
	}
}
