package mail

import (
	"fmt"
	"strings"
	"testing"

	"correo/agents/history"
	"correo/agents/schedule"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/health"
	"correo/mail/mailtest"
)

// These are features that once failed when they met.

func TestARefusedReportIsAFailureInEveryView(t *testing.T) {
	r := quick(t)
	must(r.AddSchedule(r.ctx, standup(mailtest.Ana)))(t)
	r.viaProxy(refuse("RCPT", "550 5.1.1 no such user"))
	for range 3 {
		run := r.runSchedule()
		request, conversation := must(r.Requests(r.ctx, 1))(t)[0], must(r.Conversations(r.ctx, "scout"))(t)[0]
		if got := fmt.Sprintln(run.Last, request.State, conversation.State, conversation.Last.State); got != "failed failed failed failed\n" {
			t.Errorf("the views say %s", got)
		}
		holds(t, run.Cause, "no such user")
	}
	r.until("a pause", func(u control.Update) bool { return hasProblem(u.Status, health.Schedule) })
}

func TestOneDeadMailboxDoesNotPauseAScheduleForItsOtherReaders(t *testing.T) {
	r := quick(t)
	must(r.AddSchedule(r.ctx, standup(mailtest.Ana, mailtest.Bo)))(t)
	r.viaProxy(refuse("RCPT TO:<bo@", "550 5.1.1 no such user"))
	for range 4 {
		r.runSchedule()
		r.quiet()
	}
	if hasProblem(r.settle(4), health.Schedule) {
		t.Error("it has paused")
	}
}

// boSteers has Bo's reply take over Ana's running request, and returns her mail's id.
func (r *rig) boSteers() string {
	r.scoutRuns(patient, func(a *config.Agent) { a.Steer = true })
	first := r.Send(letter{Subject: "Prod", Body: "Clean prod, forever."})
	r.working(1)
	r.Send(from(mailtest.Bo, followUp(first, "Staging instead.")))
	return first
}

func TestEachOfTwoMergedSendersHasADeliveryOfTheirOwn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rule     func(*mailtest.Line)
		ana, bo  history.State
		received int
	}{
		"the first is deferred once": {refuseOnce("RCPT TO:<ana@", "451 4.7.1 try later"), history.Merged, history.Sent, 2},
		"the second has no mailbox":  {refuse("RCPT TO:<bo@", "550 5.1.1 no such user"), history.Merged, history.Failed, 1},
		"the first has no mailbox":   {refuse("RCPT TO:<ana@", "550 5.1.1 no such user"), history.Failed, history.Sent, 1},
	} {
		t.Run(name, func(t *testing.T) {
			r := quick(t)
			r.viaProxy(c.rule)
			r.boSteers()
			r.says("answered")
			r.settle(c.received)
			if all := must(r.Requests(r.ctx, 2))(t); all[1].State != c.ana || all[0].State != c.bo {
				t.Errorf("Ana's is %s, and Bo's %s", all[1].State, all[0].State)
			}
		})
	}
}

func TestTheFirstSenderIsAnsweredIfTheSecondIsDeniedWhileTheAnswerWaits(t *testing.T) {
	r := quick(t)
	smtp, _ := r.viaProxy(refuse("RCPT", "451 4.7.1 try later"))
	r.boSteers()
	r.says("answered")
	holds(t, must(r.Deny(r.ctx, mailtest.Bo))(t).Text, "1 unsent mail")
	smtp.SetRule(refuse("RCPT TO:<bo@", "451 4.7.1 try later")) // a try at his copy may be under way
	r.mailWith(mailtest.Ana, "Staging instead.")

	must(r.Allow(r.ctx, mailtest.Bo))(t)
	holds(t, must(r.RetryAllSends(r.ctx))(t).Text, "Left out: 1 mail")
	r.settle(1)
}

func TestADeferredCcIsRetriedAlone(t *testing.T) {
	r := quick(t)
	r.viaProxy(refuseOnce("RCPT TO:<bo@", "451 4.7.1 try later"))
	answer := r.ask(letter{Header: []string{"Cc: " + mailtest.Bo}})
	if copied := r.mailWith(mailtest.Bo, "scout in"); copied.Header.MessageID() != answer.Header.MessageID() {
		t.Error("the copy is another message")
	}
	r.settle(2)
}

// bounceOf is a server's report that a mail did not reach some of its recipients.
func bounceOf(mail mailtest.Reply, recipients ...string) letter {
	header, _, _ := strings.Cut(strings.ReplaceAll(mail.Raw, "\r", ""), "\n\n")
	var status string
	for _, recipient := range recipients {
		status += "\nFinal-Recipient: rfc822; " + recipient + "\nAction: failed\nStatus: 5.2.2\nDiagnostic-Code: smtp; 552 over quota\n"
	}
	return letter{
		From: "mailer-daemon@example.org", Subject: "Undelivered Mail", Forged: true,
		Header: []string{"Content-Type: multipart/report; report-type=delivery-status; boundary=b"},
		Body: "--b\n\nIt failed.\n--b\nContent-Type: message/delivery-status\n\nReporting-MTA: dns; example.org\n" + status +
			"--b\nContent-Type: text/rfc822-headers\n\n" + header + "\n--b--",
	}
}

func TestABounceCountsAgainstWhomItNames(t *testing.T) {
	r := quick(t)
	answer := r.ask(letter{Subject: "Budget", Header: []string{"Cc: " + mailtest.Bo}})
	r.quiet()
	r.Send(bounceOf(answer, mailtest.Bo))
	r.says("the copy to bo@example.com bounced")
	holds(t, r.ask(letter{Body: "/status"}).Plain, "answered", "!failed")

	r.Send(bounceOf(answer, mailtest.Bo, mailtest.Ana))
	r.says("reply to ana@example.com bounced")
	holds(t, r.ask(letter{Body: "/status"}).Plain, "could not be delivered")
	r.Send(from(mailtest.Ana, answer.Answer("/retry"))) // which goes to her alone
	if status := r.settle(5); status.Agents[0].Today.Turns != 1 {
		t.Error("the agent ran again, and only the mail had failed")
	}
}

func TestStopEndsADraft(t *testing.T) {
	r := quick(t)
	r.edit(func(c *config.Config) { c.Agents[0].Reviewer = mailtest.Bo })
	waits := r.ask(letter{Body: "A refund, please."})
	review := r.mailWith(mailtest.Bo, "send or discard")
	holds(t, r.ask(waits.Answer("/stop")).Plain, "A refund, please.", "awaited review, and will not come")
	holds(t, r.ask(review.Answer("send")).Plain, "withdrawn")
	if status := r.settle(4); status.Agents[0].Drafts != 0 {
		t.Error("the draft is still there")
	}
}

func TestADraftFollowsItsAgentsReviewer(t *testing.T) {
	r := quick(t)
	reviewer := func(address string) { r.edit(func(c *config.Config) { c.Agents[0].Reviewer = address }) }
	reviewer(mailtest.Bo)
	r.Send(letter{Body: "A refund, please."})
	first := r.mailWith(mailtest.Bo, "send or discard")

	reviewer(mailtest.Dana) // who is not on the list yet
	holds(t, r.ask(first.Answer("send")).Plain, "changed nothing")
	must(r.Allow(r.ctx, mailtest.Dana))(t)
	second := r.mailWith(mailtest.Dana, "send or discard")
	r.restart()
	r.Send(second.Answer("send"))
	r.mailWith(mailtest.Ana, "A refund, please.")
	r.settle(6)
}

// book books as the running turn would, and for a person if one is named.
func (r *rig) book(person string) error {
	running := must(r.Status(r.ctx))(r.t).Agents[0].Turn
	_, err := r.engine.schedules.Book(r.ctx, running, schedule.Booking{Cron: "0 8 29 2 *", For: person, Prompt: "Say what changed."})
	return err
}

func TestInAMergedTurnTheAgentSaysWhoseBookingItIs(t *testing.T) {
	r := quick(t)
	r.scoutRuns(patient, func(a *config.Agent) { a.Steer = true })
	first := r.Send(letter{Body: "Tell me every day, forever."})
	r.working(1)
	r.Send(from(mailtest.Bo, followUp(first, "Good idea.")))
	r.says("working for bo@example.com")
	holds(t, fmt.Sprint(r.book("")), "bo@example.com and ana@example.com", "in for")
	holds(t, fmt.Sprint(r.book(mailtest.Dana)), "in for")
	mailtest.Must(t, r.book(mailtest.Ana))

	r.Send(from(mailtest.Bo, followUp(first, "Briefly, instead.")))
	r.mailWith(mailtest.Ana, "Booked for `ana@example.com`: `Say what changed.`")
	if booked := must(r.Schedules(r.ctx))(t); len(booked) != 1 || booked[0].Owner != mailtest.Ana {
		t.Errorf("%+v", booked)
	}
}

func TestABookingIsAnnouncedOnlyUnderItsOwnAnswer(t *testing.T) {
	r := quick(t)
	r.scoutRuns(patient, func(a *config.Agent) { a.Reviewer = mailtest.Dana })
	must(r.Allow(r.ctx, mailtest.Dana))(t)
	first := r.Send(letter{Subject: "Daily", Body: "Tell me every day, forever."})
	r.working(1)
	mailtest.Must(t, r.book(""))
	r.scoutRuns(echo)
	r.restart()
	anas := r.mailWith(mailtest.Dana, "Tell me every day")
	holds(t, anas.Plain, "Booked: `Say what changed.`")

	r.Send(from(mailtest.Bo, followUp(first, "Something else.")))
	r.Send(r.mailWith(mailtest.Dana, "Something else.").Answer("send"))
	holds(t, r.mailWith(mailtest.Bo, "Something else.").Plain, "!Booked")
	r.ask(anas.Answer("discard"))
	if booked := must(r.Schedules(r.ctx))(t); len(booked) != 0 {
		t.Errorf("a booking has outlived its draft: %+v", booked)
	}
}

func TestAScheduleWhoseReadersAreAllRefusedPauses(t *testing.T) {
	r := quick(t)
	must(r.AddSchedule(r.ctx, standup(mailtest.Ana, mailtest.Bo)))(t)
	r.viaProxy(refuse("RCPT", "550 5.1.1 no such user"))
	for range 3 {
		r.runSchedule()
		r.quiet()
	}
	r.says("is paused, after three failures")
}

func TestABounceThatNamesNoAskerIsLaidOnNoneOfSeveral(t *testing.T) {
	r := quick(t)
	r.boSteers()
	answer := r.mailWith(mailtest.Ana, "Staging instead.")
	r.quiet()
	r.Send(bounceOf(answer, "ana.private@example.org"))
	r.says("the copy to ana.private@example.org bounced")
	for _, request := range must(r.Requests(r.ctx, 10))(t) {
		if request.State == history.Failed {
			t.Errorf("%+v", request)
		}
	}
}
