//go:build unix

package mail

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"correo/agents/base/proptest"
	"correo/agents/base/suite"
	"correo/agents/refusal"
	"correo/agents/schedule"
	"correo/agents/work"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/mailtest"
)

var machineLong = flag.Bool("machine.long", false, "run the state machine 300 times")

// TestFeaturesHoldWhenTheyMeet does what senders, a reviewer, the operator and the mail server can do, in any
// order, through real mail. A new feature joins it with an action here, and its promise in machine_checks_test.go.
func TestFeaturesHoldWhenTheyMeet(t *testing.T) {
	t.Parallel()
	runs := 2
	switch {
	case *machineLong:
		runs = 300
	case suite.Whole():
		runs = 5
	}
	proptest.CheckTimes(t, runs, func(rt *rapid.T) {
		m := newMachine(oneRun{t, rt})
		m.edit(func(c *config.Config) { c.Agents[0].Steer = rapid.Bool().Draw(rt, "steer") })
		rt.Repeat(map[string]func(*rapid.T){
			"": func(*rapid.T) { m.checkStep() },

			"ask":             m.askAnew,
			"follow up":       m.followUp,
			"follow up again": m.followUp, // since most pairs meet in one thread
			"say a word":      m.sayWord,
			"answer":          m.answerQuestion,
			"review":          m.review,
			"book":            m.book,
			"run a booking":   m.runBooking,
			"cancel or retry": m.cancelOrRetry,
			"change the list": m.changeList,
			"change settings": m.changeSettings,
			"refuse a mail":   m.refuseMail,
			"restart":         func(*rapid.T) { m.restart() },
		})
		m.finish()
		m.checkEnd()
	})
}

// oneRun is a test that lasts for one run of a property.
type oneRun struct {
	testing.TB
	run *rapid.T
}

func (t oneRun) Cleanup(f func())                  { t.run.Cleanup(f) }
func (t oneRun) Context() context.Context          { return t.run.Context() }
func (t oneRun) Fatal(args ...any)                 { t.run.Fatal(args...) }
func (t oneRun) Fatalf(format string, args ...any) { t.run.Fatalf(format, args...) }
func (t oneRun) Errorf(format string, args ...any) { t.run.Errorf(format, args...) }

// actor does what its mail says, and answers with the names of all the mails that it was given.
var actor = sh(`text=$(cat)
	[ "$CORREO_DECISION" = allowed ] && echo "$text" | grep -o 'act-[0-9]*' | head -n 1 >>ran
	case "$CORREO_DECISION:$text" in
	*do:fail*) exit 1;;
	*do:hang*) [ -e hanging ] && { echo stuck >&2; exec sleep 600; };;
	:*do:ask*) echo >>asked; echo "act-$(wc -l <asked | tr -d ' ')" >"$CORREO_ASK"; exit;;
	esac
	echo "The answer to" $(echo "$text" | grep -o 'mail-[0-9]*x' | sort -u)`)

// sent is a request that a listed person has mailed.
type sent struct {
	name, id, sender string // its name is its subject, and is in its text
	denied           bool   // its sender has been denied since
}

// machine is an engine, and what the test knows of it from outside.
type machine struct {
	*rig
	dir      string // the agent's
	smtp     *mailtest.Proxy
	requests []*sent
	saidYes  map[string]bool // by action
	// offList is how many mails each person who is off the list had had by then.
	offList map[string]int
}

var senders = []string{mailtest.Ana, mailtest.Bo}

func newMachine(t testing.TB) *machine {
	m := &machine{rig: newRig(t, mailtest.Loopback(t)), dir: t.TempDir(), saidYes: map[string]bool{}, offList: map[string]int{}}
	m.ctx = t.Context() // a long run outlasts a rig's deadline on a slow machine, and each wait has its own
	m.smtp, _ = m.viaProxy(nil)
	mailtest.Must(t, os.WriteFile(filepath.Join(m.dir, "hanging"), nil, 0o600))
	m.edit(func(c *config.Config) {
		c.Agents = []config.Agent{{Name: "scout", Command: actor, Dir: m.dir}}
		c.Allow = append(c.Allow, mailtest.Dana)
		c.Limits.TurnsPerDay, c.Limits.ThreadTurnsPerHour = 1e6, 1e6
	})
	return m
}

func pick[T any](t *rapid.T, what string, from ...T) T {
	if len(from) == 0 {
		t.Skip("there is no " + what)
	}
	return from[rapid.IntRange(0, len(from)-1).Draw(t, what)]
}

func (m *machine) listed(person string) bool { return m.engine.settings.Lists(person) }

func (m *machine) hasAgent() bool { return m.engine.roster.Has("scout") }

func (m *machine) listedSender(t *rapid.T) string {
	if !m.hasAgent() {
		t.Skip("the agent is mistyped")
	}
	return pick(t, "sender", slices.DeleteFunc(slices.Clone(senders), func(s string) bool { return !m.listed(s) })...)
}

// recent picks one of the latest requests.
func (m *machine) recent(t *rapid.T) *sent {
	return pick(t, "earlier mail", m.requests[max(0, len(m.requests)-3):]...)
}

// received picks a mail that holds a text, whose recipient may still reply.
func (m *machine) received(t *rapid.T, text string) mailtest.Reply {
	mails := slices.DeleteFunc(m.Server.Replies.All(), func(r mailtest.Reply) bool {
		return !strings.Contains(r.Plain, text) || !m.listed(r.Recipient) || !m.hasAgent()
	})
	slices.Reverse(mails)
	return pick(t, "mail", mails...)
}

func (m *machine) request(t *rapid.T, l letter) {
	name := fmt.Sprintf("mail-%dx", len(m.requests))
	l.Subject = name
	l.Body += name + " do:" + pick(t, "task", "hang", "answer", "ask", "fail")
	m.requests = append(m.requests, &sent{name: name, sender: l.From, id: m.Send(l)})
}

func (m *machine) askAnew(t *rapid.T) { m.request(t, letter{From: m.listedSender(t)}) }

func (m *machine) followUp(t *rapid.T) {
	l := from(m.listedSender(t), followUp(m.recent(t).id, pick(t, "opening", "", "", "/new ", "/stop ")))
	m.request(t, l)
}

func (m *machine) sayWord(t *rapid.T) {
	sender := m.listedSender(t)
	word := pick(t, "word", "/stop", "/retry", "/new", "/status")
	id := m.Send(from(sender, followUp(m.recent(t).id, word)))
	if word == "/status" {
		m.checkStatusAgrees(id)
	}
}

var actionName = regexp.MustCompile(`act-\d+`)

// answerQuestion says yes to any question that was ever mailed, and so also to closed ones.
func (m *machine) answerQuestion(t *rapid.T) {
	asked := m.received(t, "Reply yes or no")
	m.saidYes[actionName.FindString(asked.Plain)] = true
	m.Send(asked.Answer("yes"))
}

func (m *machine) review(t *rapid.T) {
	verdict := pick(t, "verdict", "send", "Make it shorter.", "discard")
	if rapid.Bool().Draw(t, "by mail") {
		m.Send(m.received(t, "Reply send or discard").Answer(verdict))
		return
	}
	draft := pick(t, "draft", must(m.Drafts(m.ctx))(m.t)...).ID
	switch verdict {
	case "send":
		m.mayRefuse(m.engine.Operator.SendDraft(m.ctx, draft))
	case "discard":
		m.mayRefuse(m.engine.Operator.DiscardDraft(m.ctx, draft))
	default:
		m.mayRefuse(m.engine.Operator.RedoDraft(m.ctx, control.DraftText{Draft: draft, Text: verdict}))
	}
}

// mayRefuse lets an action be refused, but not fail.
func (m *machine) mayRefuse(_ control.Outcome, err error) {
	if refusal.KindOf(err) == 0 {
		mailtest.Must(m.t, err)
	}
}

// book does what a running turn can do, for any of those whom it answers.
func (m *machine) book(t *rapid.T) {
	running := pick(t, "running turn", slices.DeleteFunc(m.stored(), func(r work.Request) bool { return r.State != work.Running })...)
	asker := pick(t, "asker", must(work.Askers(m.ctx, m.engine.db, running.ID))(m.t)...)
	_, err := m.engine.schedules.Book(m.ctx, running.ID, schedule.Booking{Cron: "0 8 29 2 *", For: asker.From.ID, Prompt: "Report on " + asker.From.ID})
	m.mayRefuse(control.Outcome{}, err)
}

func (m *machine) runBooking(t *rapid.T) {
	booking := pick(t, "booking", must(m.Schedules(m.ctx))(m.t)...)
	outcome, err := m.engine.Operator.RunSchedule(m.ctx, booking.Name)
	m.mayRefuse(outcome, err)
	if err == nil {
		m.until("the run", func(control.Update) bool {
			all := must(m.Schedules(m.ctx))(m.t)
			return slices.ContainsFunc(all, func(s schedule.Schedule) bool { return s.Name == booking.Name && s.LastAt.After(booking.LastAt) })
		})
	}
}

func (m *machine) cancelOrRetry(t *rapid.T) {
	r := pick(t, "request", m.stored()...)
	switch {
	case r.State.Stoppable():
		m.mayRefuse(m.engine.Operator.CancelTurn(m.ctx, r.Turn))
	case m.listed(r.From.ID):
		m.mayRefuse(m.engine.Operator.RetryTurn(m.ctx, r.Turn))
	}
}

func (m *machine) mailsTo(person string) int {
	return m.Server.Replies.Count(func(r mailtest.Reply) bool { return r.Recipient == person })
}

func (m *machine) changeList(t *rapid.T) {
	person := pick(t, "person", mailtest.Ana, mailtest.Bo, mailtest.Dana)
	if !m.listed(person) {
		m.allow(person)
		return
	}
	if len(m.offList) == 2 {
		t.Skip("an empty list would open pairing")
	}
	m.offList[person] = m.mailsTo(person)
	if rapid.Bool().Draw(t, "by a typo") {
		m.edit(func(c *config.Config) { c.Allow = c.Allow.Without(config.Entries{person}) })
		return
	}
	must(m.Deny(m.ctx, person))(m.t)
	for _, s := range m.requests {
		s.denied = s.denied || s.sender == person
	}
}

func (m *machine) allow(person string) {
	delete(m.offList, person)
	must(m.Allow(m.ctx, person))(m.t)
}

func (m *machine) changeSettings(t *rapid.T) {
	setting := pick(t, "setting", "steer", "limit", "reviewer", "review", "name")
	reviewer := pick(t, "reviewer", mailtest.Dana, mailtest.Bo, "")
	m.edit(func(c *config.Config) {
		scout := &c.Agents[0]
		switch setting {
		case "steer":
			scout.Steer = !scout.Steer
		case "limit":
			c.Limits.TurnsPerDay = 1e6 + 1 - c.Limits.TurnsPerDay // 1 and no limit, in turn
		case "reviewer":
			scout.Reviewer = reviewer
		case "review":
			scout.Review = !scout.Review
		case "name":
			scout.Name = map[string]string{"scout": "scuot", "scuot": "scout"}[scout.Name]
		}
	})
}

// refuseMail has the server refuse or defer a person's next mail.
func (m *machine) refuseMail(t *rapid.T) {
	command := "RCPT TO:<" + pick(t, "recipient", senders...)
	m.smtp.SetRule(refuseOnce(command, pick(t, "answer", "550 5.1.1 no such user", "451 4.7.1 try later")))
}

// finish mends everything, and lets all work come to its end.
func (m *machine) finish() {
	m.smtp.SetRule(nil)
	mailtest.Must(m.t, os.Remove(filepath.Join(m.dir, "hanging")))
	m.edit(func(c *config.Config) {
		c.Agents = []config.Agent{{Name: "scout", Command: actor, Dir: m.dir}}
		c.Limits.TurnsPerDay = 1e6
	})
	for person := range m.offList {
		m.allow(person)
	}
	m.restart()
	for {
		m.rest()
		drafts, questions := must(m.Drafts(m.ctx))(m.t), must(m.Questions(m.ctx))(m.t)
		if len(drafts)+len(questions) == 0 {
			break
		}
		for _, d := range drafts {
			must(m.SendDraft(m.ctx, d.ID))(m.t)
		}
		for _, q := range questions {
			must(m.AnswerQuestion(m.ctx, control.Decision{Question: q.ID}))(m.t)
		}
	}
	// The notices that the caps have put off, and the mail that was refused.
	mailtest.Must(m.t, m.engine.post.SendPutOff(m.ctx, m.engine.db, time.Now().Add(48*time.Hour)))
	must(m.RetryAllSends(m.ctx))(m.t)
	m.rest()
}
