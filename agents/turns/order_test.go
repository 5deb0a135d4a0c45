package turns_test

import (
	"strings"
	"testing"
	"time"

	"correo/agents/inbox"
	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/work"
)

// queue has mails sent to scout, each in a thread of its own. The mail "a2" is the second from the sender "a".
func (r *rig) queue(mails string) (last inbox.Message) {
	for name := range strings.FieldsSeq(mails) {
		sender := name[:1] + "@example.com"
		last = r.admit(work.Incoming{Agent: "scout", From: person(sender), Entry: sender, Thread: name, Text: "<" + name + ">"})
	}
	return last
}

// answersInOrder answers scout's turns, which must be for these mails.
func (r *rig) answersInOrder(mails string) {
	r.t.Helper()
	for name := range strings.FieldsSeq(mails) {
		turn := r.turn("scout")
		if !strings.Contains(turn.Prompt, "<"+name+">") {
			r.t.Fatalf("%s should be next, and the turn is for:\n%s", name, turn.Prompt)
		}
		turn.answer("Done.")
	}
}

func TestAfterACancelASendersMailKeepsItsOrder(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	r.queue("a1")
	first := r.turn("scout")
	r.must(r.Work.Cancel(t.Context(), r.queue("a2 a3 a4 a5").ID))
	r.queue("a6 a7")
	first.answer("Done.")
	r.answersInOrder("a2 a3 a4 a6 a7")
}

func TestSendersTakeTurnsBesideAnOldRequestThatIsRetried(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	old := r.queue("o1")
	r.turn("scout").end <- ending{failure: &runner.Error{Cause: "broken"}}
	r.queue("a1 a2 a3 a4 a5")
	r.answersInOrder("a1 a2 a3 a4")
	last := r.turn("scout")
	r.queue("b1")
	r.must(r.Work.Retry(t.Context(), old.ID))
	last.answer("Done.")
	retried := r.turn("scout")
	r.queue("c1 c2 c3")
	retried.answer("Done.")
	r.answersInOrder("b1 c1 c2 c3")
}

func TestSendersTakeTurnsBesideALongTurn(t *testing.T) {
	scout := run("scout")
	scout.Parallel = 2
	r := newRig(t, roster.Limits{}, scout)
	r.queue("l1")
	long := r.turn("scout")
	r.queue("a1 a2 a3 a4 a5 a6")
	r.answersInOrder("a1 a2 a3")
	fourth := r.turn("scout")
	r.queue("b1 b2 b3")
	fourth.answer("Done.")
	r.answersInOrder("b1 a5 b2 a6 b3")
	long.answer("Done.")
}

func TestHeldMailGetsANewAllowanceBeforeNewerMail(t *testing.T) {
	r := newRig(t, roster.Limits{TurnsPerDay: 1}, run("scout"))
	r.queue("a1")
	r.answersInOrder("a1")
	r.queue("a2")
	r.await(work.TurnHeld)
	r.moveClock(25 * time.Hour) // and no sweep has come yet
	r.queue("a3")
	r.answersInOrder("a2")
}

func TestTheLineKeepsItsOrderWhenTheMailboxIsCaughtUpWith(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	r.queue("a1")
	first := r.turn("scout")
	r.queue("a2 a3")
	r.behind.Store(1)
	first.answer("Done.")
	r.answersInOrder("a2 a3")
}
