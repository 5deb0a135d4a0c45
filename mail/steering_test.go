package mail

import (
	"crypto/rand"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"correo/agents/history"
	"correo/agents/inbox"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/gate"
	"correo/mail/mailtest"
	"correo/mail/thread"
)

// patient works for ever on a mail that says so, unless a later one says "instead".
var patient = sh(`text=$(cat); case "$text" in *instead*) ;; *forever*) echo stuck >&2; exec sleep 600;; esac; echo "$CORREO_AGENT in $CORREO_THREAD"; echo; echo "$text"`)

// careful asks before it deletes, and counts what it has really run.
var careful = sh(`text=$(cat); case "$CORREO_DECISION:$text" in
	allowed:*) echo >>ran;; :*delete*) echo "rm -r <b>old</b> $(wc -l <ran)" >"$CORREO_ASK"; exit;; esac
	echo "$CORREO_DECISION, and ran $(wc -l <ran)"; echo "$text"`)

func (r *rig) scoutRuns(command config.Words, changes ...func(*config.Agent)) {
	r.edit(func(c *config.Config) {
		c.Agents[0].Command = append(sh(`touch ran; exec "$0" "$@"`), command...)
		for _, change := range changes {
			change(&c.Agents[0])
		}
	})
}

// working waits until scout is stuck in so many turns.
func (r *rig) working(turns int) {
	r.t.Helper()
	r.until("scout at work", func(u control.Update) bool { a := u.Status.Agents[0]; return a.Running == turns && len(a.Progress) > 0 })
}

// followUp is a reply to one's own mail.
func followUp(id, body string) letter {
	return letter{Body: body, Header: []string{"In-Reply-To: <" + id + ">", "References: <" + id + ">"}}
}

func from(sender string, l letter) letter {
	l.From = sender
	return l
}

// mailWith waits for a mail to someone that holds a text.
func (r *rig) mailWith(recipient, text string) mailtest.Reply {
	r.t.Helper()
	return r.Server.Replies.Await(r.t, text, func(m mailtest.Reply) bool { return m.Recipient == recipient && strings.Contains(m.Plain, text) })
}

func TestStop(t *testing.T) {
	r := quick(t)
	r.scoutRuns(patient)
	first := r.Send(letter{Subject: "Branches", Body: "Delete the old ones, forever."})
	r.working(1)
	r.Send(followUp(first, "And the tags.\n\n> /stop\n\n-- \n/stop"))
	bo := r.Send(from(mailtest.Bo, followUp(first, "Mine too.")))
	other := r.Send(letter{From: mailtest.Bo, Subject: "Secret plans"})

	holds(t, r.ask(letter{Body: "/STATUS"}).Plain, "working, for", "`Branches`", "in line", "!Secret", "!stuck")
	stop := r.Send(followUp(first, "CAUTION: This email originated from outside the organization.\n\n/Stop list them instead\n\nAna"))
	holds(t, r.mailWith(mailtest.Ana, "Stopped:").Plain, "old ones, forever.`, which scout was working on", "And the tags.", "Mine too.")
	holds(t, r.ReplyTo(bo).Plain, "ana@example.com stopped this")
	if next := r.mailWith(mailtest.Ana, "scout in"); next.Header.InReplyTo() != stop {
		t.Errorf("the next request was answered under %s", next.Header.InReplyTo())
	} else {
		holds(t, next.Plain, "list them instead", "!/Stop")
	}
	r.ReplyTo(other)
	r.settle(5)
}

func TestABareStopIsCorreosOnlyIfThereIsSomethingToStop(t *testing.T) {
	r := quick(t)
	r.scoutRuns(patient)
	id := r.Send(letter{Body: "forever"})
	r.working(1)
	stopped := r.ask(followUp(id, "Stop!\nSent from my iPhone"))
	holds(t, stopped.Plain, "Stopped:", "!next request")
	holds(t, r.ask(stopped.Answer("cancel")).Plain, "scout in")
	holds(t, r.ask(stopped.Answer("/stop")).Plain, "Nothing was running")
	holds(t, r.ask(letter{Body: "/stopwatch"}).Plain, "scout in", "/stopwatch")
	holds(t, r.ask(letter{Body: "/help"}).Plain, "/retry", "agents+clerk@plane.test")
	r.settle(5)
}

func TestNewAndRetry(t *testing.T) {
	r := quick(t)
	first := r.ask(letter{})
	fresh := r.ask(r.ask(first.Answer("/new")).Answer("Hello again."))
	if again := r.ask(first.Answer("And this.")); threadOf(fresh) == threadOf(first) || threadOf(again) != threadOf(fresh) {
		t.Errorf("after /new, %q became %q and %q", threadOf(first), threadOf(fresh), threadOf(again))
	}
	holds(t, r.ask(first.Answer("/new\n\nSummarise the log.")).Plain, "Summarise the log.", "!"+threadOf(fresh))
	holds(t, r.ask(first.Answer("/new\n\nSent from my iPhone")).Plain, "Your next reply")
	holds(t, r.ask(first.Answer("/retry")).Plain, "No request of yours has failed")

	r.scoutRuns(sh(`[ -e tried ] || { touch tried; exit 1; }; echo "at last: $(cat)"`))
	failed := r.ask(letter{Body: "Count the stock."})
	holds(t, r.ask(from(mailtest.Bo, failed.Answer("/retry"))).Plain, "No request of yours")
	r.Send(failed.Answer("/retry"))
	holds(t, r.mailWith(mailtest.Ana, "at last").Plain, "Count the stock.")
	r.settle(10)
}

func TestOneNoteWhileARequestWaits(t *testing.T) {
	r := quick(t)
	r.scoutRuns(patient)
	running := r.Send(letter{Body: "forever"})
	r.working(1)
	queued := r.Send(letter{From: mailtest.Bo})
	r.edit(func(c *config.Config) { c.Limits.NoteAfter = config.Duration(time.Second) })
	holds(t, r.ReplyTo(running).Plain, "still working", "/stop")
	holds(t, r.ReplyTo(queued).Plain, "queued", "/stop")
	r.restart()
	r.ask(followUp(running, "/stop"))
	r.settle(4)
}

func TestParallelAndFair(t *testing.T) {
	r := quick(t)
	r.scoutRuns(patient, func(a *config.Agent) { a.Parallel = 2 })
	first := r.Send(letter{Body: "forever"})
	r.Send(followUp(first, "This waits for its own conversation."))
	r.ask(letter{Subject: "This does not."})
	second := r.Send(letter{Body: "forever"})
	for range 7 {
		r.Send(letter{Body: "forever"})
	}
	r.working(2)
	bo := r.Send(letter{From: mailtest.Bo})
	holds(t, r.ask(letter{From: mailtest.Bo, Body: "/status"}).Plain, "1st in line")
	r.Send(followUp(second, "/stop"))
	r.ReplyTo(bo)
}

func TestAReplySteersTheRunningTurn(t *testing.T) {
	r := quick(t)
	r.scoutRuns(patient, func(a *config.Agent) { a.Steer = true })
	first := r.Send(letter{Body: "Clean prod, forever."})
	r.working(1)
	r.Send(from(mailtest.Bo, followUp(first, "Careful!")))
	answer := r.ReplyTo(r.Send(followUp(first, "Staging instead.")))
	holds(t, answer.Plain, "interrupted")
	if a, b, c := strings.Index(answer.Plain, "Clean prod"), strings.Index(answer.Plain, "Careful!"), strings.Index(answer.Plain, "Staging"); a < 0 || a > b || b > c {
		t.Errorf("not all, or not in order:\n%s", answer.Plain)
	}
	holds(t, answer.Header.Get("Cc"), mailtest.Bo)
	r.settle(2) // one answer, to each of them
	if all := must(r.Requests(r.ctx, 3))(t); all[1].State != history.Merged || all[2].State != history.Merged {
		t.Errorf("%+v", all)
	}
}

func TestOnlyTheAskersYesAllowsACallAndOnlyOnce(t *testing.T) {
	r := quick(t)
	r.scoutRuns(careful)
	signal, _ := r.spawn()
	kill := func() { signal(syscall.SIGKILL); signal, _ = r.spawn() }
	asked := r.ask(letter{Body: "Please delete the old files.", Header: []string{"Cc: " + mailtest.Bo}})
	holds(t, asked.Plain, "scout wants to run", "rm -r <b>old</b> 0", "Reply yes or no.", "!http")
	holds(t, asked.HTML, "&lt;b&gt;old")
	holds(t, asked.Header.Get("Cc"), "!bo")
	kill()
	holds(t, r.ask(letter{From: mailtest.Bo, Subject: "Meanwhile"}).Plain, "ran 0")

	forged, automatic := asked.Answer("yes"), asked.Answer("yes")
	forged.Forged, automatic.Header = true, append(automatic.Header, "Auto-Submitted: auto-replied")
	r.Send(forged)
	r.Send(automatic)
	r.dropped(gate.Unsigned, 1)
	r.dropped(gate.Automatic, 1)
	holds(t, r.ask(from(mailtest.Bo, asked.Answer("yes"))).Plain, "someone else")
	holds(t, r.ask(followUp(asked.Header.InReplyTo(), "yes")).Plain, "Nothing was allowed")
	kill()

	r.Send(asked.Answer("Yes."))
	done := r.mailWith(mailtest.Ana, "allowed, and ran 1")
	kill()
	next := r.ask(done.Answer("Now delete the rest."))
	holds(t, next.Plain, "rm -r <b>old</b> 1")
	holds(t, r.ask(asked.Answer("yes")).Plain, "answered already")
	holds(t, r.ask(next.Answer("Yes, but only on staging.")).Plain, "refused, and ran 1", "only on staging", "Now delete the rest.")
}

func TestARefusalCountsWhenItAlsoGoesToAnotherAgent(t *testing.T) {
	r := quick(t)
	r.scoutRuns(careful)
	no := r.ask(letter{Body: "delete"}).Answer("No, let clerk do it.")
	no.To = "agents+clerk@plane.test, " + no.To
	r.Send(no)
	r.mailWith(mailtest.Ana, "refused, and ran 0")
}

func TestAnAnswerFindsItsQuestionUnderAReplacedID(t *testing.T) {
	r := quick(t)
	r.scoutRuns(careful)
	asked := r.ask(letter{Body: "delete"})
	quoted := "> " + strings.ReplaceAll(strings.TrimSpace(asked.Plain), "\n", "\n> ")
	r.Send(letter{Body: "yes\n\nOn Monday, scout wrote:\n" + quoted, Header: []string{
		"In-Reply-To: <replaced@carrier.example>", fmt.Sprintf("References: <%s> <replaced@carrier.example>", asked.Header.InReplyTo()),
	}})
	r.mailWith(mailtest.Ana, "allowed, and ran 1")
}

func TestTheOperatorAnswersAQuestionThatHasNoPerson(t *testing.T) {
	r := quick(t)
	r.scoutRuns(careful)
	must(r.Ask(r.ctx, control.Prompt{Agent: "scout", Text: "delete"}))(t)
	r.says("asks for permission")
	q := must(r.Questions(r.ctx))(t)[0]
	if pending := must(r.Requests(r.ctx, 0))(t); q.Addressee != "" || len(pending) != 1 || pending[0].Question != q.ID {
		t.Errorf("%+v is not among %+v", q, pending)
	}
	must(r.AnswerQuestion(r.ctx, control.Decision{Question: q.ID, Allow: true}))(t)
	r.says("allowed, and ran 1")
	if _, err := r.AnswerQuestion(r.ctx, control.Decision{Question: q.ID, Allow: true}); err == nil {
		t.Error("it was answered twice")
	}
	r.settle(0)
}

func TestReviewByReply(t *testing.T) {
	r := quick(t)
	r.scoutRuns(sh(`echo >>ran; echo plan >"$CORREO_OUTBOX/plan.txt"; echo "Draft $(wc -l <ran)."; grep -c shorter || true`),
		func(a *config.Agent) { a.Reviewer = mailtest.Bo })
	id := r.Send(letter{Subject: "Refund", Body: "Offer 40 euros."})
	holds(t, r.ReplyTo(id).Plain, "awaits review", "!bo@")
	first := r.mailWith(mailtest.Bo, "Draft 1.")
	holds(t, first.Plain, "To: `ana@example.com`", "`plan.txt`", "send or discard", "The request, from `ana@example.com`", "Offer 40 euros.")
	if len(first.Attachments) != 1 || first.Header.InReplyTo() != "" {
		t.Errorf("the review is\n%s", first.Raw)
	}
	holds(t, r.ask(from(mailtest.Ana, first.Answer("send"))).Plain, "someone else")
	r.ask(from(mailtest.Bo, first.Answer("Make it shorter.")))
	second := r.mailWith(mailtest.Bo, "Draft 2.\n1")
	r.restart()
	holds(t, r.ask(from(mailtest.Bo, first.Answer("send"))).Plain, "changed nothing")
	r.ask(from(mailtest.Bo, second.Answer("Send")))
	holds(t, r.mailWith(mailtest.Ana, "Draft 2.").Raw, id, "!Review", "!bo@")

	r.Send(letter{})
	holds(t, r.ask(from(mailtest.Bo, r.mailWith(mailtest.Bo, "Draft 3.").Answer("discard"))).Plain, "discarded")
	r.settle(11)
}

// BenchmarkStop times a /stop from its arrival to the mail that says what was stopped, behind a queue of 5,000.
func BenchmarkStop(b *testing.B) {
	r := newRig(b, mailtest.Loopback(b))
	r.ctx = b.Context()
	r.scoutRuns(patient)
	r.edit(func(c *config.Config) { c.Limits.TurnsPerDay = 1e6 })
	r.Send(letter{From: mailtest.Bo, Body: "forever"})
	r.working(1)
	mailtest.Must(b, r.engine.db.Write(r.ctx, func(tx *store.Tx) error {
		for range 5000 {
			m := must(r.engine.work.Admit(tx, work.Incoming{From: inbox.Party{Kind: inbox.Email, ID: mailtest.Bo}, Agent: "scout", Text: "forever"}))(b)
			mailtest.Must(b, thread.Original{Sender: mailtest.Bo}.Save(tx, m.ID))
		}
		return nil
	}))
	var turn int64
	nextTurn := func() int64 {
		turn = r.until("another turn", func(u control.Update) bool {
			a := u.Status.Agents[0]
			return a.Turn != 0 && a.Turn != turn && len(a.Progress) > 0
		}).Agents[0].Turn
		return turn
	}
	for b.Loop() {
		b.StopTimer()
		subject := rand.Text()
		id := r.Send(letter{Subject: subject, Body: "forever"})
		r.says(subject)
		must(r.CancelTurn(r.ctx, nextTurn()))(b) // so that it is this one's turn
		nextTurn()
		b.StartTimer()
		holds(b, r.ask(followUp(id, "/stop")).Plain, "Stopped:")
	}
}
