package turns

import (
	"fmt"
	"testing"
	"time"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/runner"
	"correo/agents/store"
)

const day = 24 * time.Hour

func TestEachLimitHoldsUntilItLifts(t *testing.T) {
	for name, c := range map[string]struct {
		common, own Limits
		lifts       time.Duration
	}{
		"turns_per_day (1)":          {common: Limits{TurnsPerDay: 1}, lifts: 15 * time.Hour},
		"thread_turns_per_hour (1)":  {common: Limits{ThreadTurnsPerHour: 9}, own: Limits{ThreadTurnsPerHour: 1}, lifts: time.Hour},
		"scout's turns_per_day (1)":  {own: Limits{TurnsPerDay: 1}, lifts: day},
		"scout's cost_per_day ($1)":  {own: Limits{CostPerDay: 1}, lifts: -day},
		"scout's tokens_per_day (9)": {own: Limits{TokensPerDay: 9}, lifts: 30 * day},
	} {
		t.Run(name, func(t *testing.T) {
			scout := run("scout")
			scout.Limits = c.own
			r := newRig(t, c.common, scout)
			for _, text := range []string{"one", "two", "three"} {
				r.mail("scout", "t", text)
			}
			r.turn("scout", "one").end <- ending{result: runner.Result{Answer: "1", Usage: runner.Usage{Cost: 1, InputTokens: 5, OutputTokens: 4}}}
			equal(t, r.await(TurnHeld).Text, name)
			r.await(TurnHeld)
			r.restart()
			equal(t, r.status("scout").Held, 2)
			r.wantMail("1", "notice: is held")

			r.pass(c.lifts)
			r.await(TurnReleased)
			r.turn("scout", "two")
		})
	}
}

func TestAHeldThreadHoldsNoOther(t *testing.T) {
	r := newRig(t, Limits{ThreadTurnsPerHour: 1}, run("scout"))
	r.mail("scout", "loop", "one")
	r.mail("scout", "loop", "two")
	r.mail("scout", "other", "three")
	r.turn("scout", "one").answer("1")
	r.turn("scout", "three").answer("3")
	r.must(r.Configure(t.Context(), []Agent{run("scout")}, Limits{ThreadTurnsPerHour: 2}))
	r.turn("scout", "two")
}

func TestReleaseWorksWithoutAnEngine(t *testing.T) {
	r := newRig(t, Limits{TurnsPerDay: 1}, run("scout"))
	r.mail("scout", "t", "one")
	r.turn("scout").answer("1")
	r.mail("scout", "t", "two")
	third := r.mail("scout", "t", "three")
	r.await(TurnHeld)
	r.await(TurnHeld)
	r.stop()
	n, err := r.Release(t.Context(), Selection{Turn: third.ID})
	r.must(err)
	equal(t, n, 1)
	_, err = r.Release(t.Context(), Selection{Turn: third.ID})
	equal(t, refusal.KindOf(err), refusal.NotFound)
	r.restart()
	r.turn("scout", "three")
	equal(t, r.states("scout", "t"), "answered held running")
}

func TestAResponderWithEverNewAddressesIsBoundedAndDenied(t *testing.T) {
	r := newRig(t, Limits{TurnsPerDay: 1}, pull("desk"))
	flood := make([]inbox.Mail, 1+maxHeld+2)
	for i := range flood {
		flood[i] = inbox.Mail{Agent: "desk", Sender: fmt.Sprintf("bot%d@loop.test", i), Entry: "*@loop.test"}
	}
	r.admit(flood...)
	contains(t, r.await(TurnExpired).Text, "*@loop.test")
	r.await(TurnExpired)
	r.mail("desk", "t", "from another entry")
	equal(t, r.await(TurnHeld).From.ID, ana)
	r.stop()
	equal(t, r.status("desk").Held, maxHeld+1)

	r.mailed = nil
	for _, m := range flood {
		r.deny(m.Sender)
	}
	equal(t, r.status("desk").Held, 1)
	equal(t, r.unread("desk"), 0)
	r.wantMail()
}

func TestHeldRequestsExpireAfterAWeek(t *testing.T) {
	r := newRig(t, Limits{TurnsPerDay: 1}, pull("desk"))
	r.must(r.reply(r.mail("desk", "t", "one"), "", "1"))
	r.mail("desk", "t", "two")
	r.mail("desk", "t", "three")
	r.await(TurnHeld)
	r.await(TurnHeld)
	r.pass(8 * day)
	contains(t, r.await(TurnExpired).Text, "held for a week")
	r.wantMail("1", "notice: is held", "notice: expired")
	equal(t, r.states("desk", "t"), "answered offered expired")
}

func TestAPullAgentSeesNothingHeldUntilItIsReleased(t *testing.T) {
	r := newRig(t, Limits{TurnsPerDay: 1}, pull("desk"))
	desk := directory.AgentID("desk")
	chat, err := r.directory.Join(t.Context(), directory.Applicant{Name: "chat"})
	r.must(err)
	r.mail("desk", "t", "one")
	held, err := r.inbox.Send(t.Context(), inbox.Letter{From: chat.Instance.ID, To: desk, Text: "two"})
	r.must(err)
	r.await(TurnHeld)
	note, err := r.inbox.Send(t.Context(), inbox.Letter{From: chat.Instance.ID, To: desk, Type: inbox.Note, Text: "later"})
	r.must(err)
	equal(t, r.unread("desk"), 2)
	_, err = r.inbox.Get(t.Context(), desk, held.ID)
	equal(t, refusal.KindOf(err), refusal.NotFound)
	equal(t, refusal.KindOf(r.reply(held, "", "early")), refusal.NotFound)
	told, err := r.inbox.Wait(t.Context(), chat.Instance.ID, 0)
	r.must(err)
	contains(t, told.Text, "is held")

	_, err = r.Release(t.Context(), Selection{Agent: "desk"})
	r.must(err)
	got, err := r.inbox.Wait(t.Context(), desk, note.ID)
	r.must(err)
	equal(t, got.ID, held.ID)
}

func TestMailNotPickedUpGivesOneNotice(t *testing.T) {
	r := newRig(t, Limits{}, pull("desk"))
	ignored, taken := r.mail("desk", "a", "one"), r.mail("desk", "b", "two")
	r.must(r.inbox.Ack(t.Context(), taken.To.ID, taken.ID))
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
	r := newRig(t, Limits{}, pull("desk"))
	r.stop()
	r.sweepEvery = time.Millisecond
	r.start()
	r.mail("desk", "t", "one")
	r.clock.Add(int64(remindAfter))
	r.await(TurnUnclaimed)
}

func TestAChatHearsThatItsHeldRequestIsPruned(t *testing.T) {
	r := newRig(t, Limits{TurnsPerDay: 1}, pull("desk"))
	chat, err := r.directory.Join(t.Context(), directory.Applicant{Name: "chat"})
	r.must(err)
	r.mail("desk", "t", "one")
	held, err := r.inbox.Send(t.Context(), inbox.Letter{From: chat.Instance.ID, To: directory.AgentID("desk"), Text: "two"})
	r.must(err)
	r.await(TurnHeld)
	r.stop()
	r.clock.Add(int64(48 * time.Hour))
	r.must(r.db.Write(t.Context(), func(tx *store.Tx) error { return r.expire(tx, r.now().Add(-24*time.Hour)) }))
	equal(t, r.states("desk", held.Thread), "expired")
}
