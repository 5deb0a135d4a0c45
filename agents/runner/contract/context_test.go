//go:build contract

package contract

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"correo/agents/runner/tool"
	"correo/agents/schedule"
	"correo/mail/config"
	"correo/mail/mailtest"
)

func TestLastWeeksThreadIsFoundAndRead(t *testing.T) {
	eachTool(t, presets, func(t *testing.T, s subject) {
		j := newJourney(t, s, tool.Read)
		j.write(mailtest.Letter{Subject: "Database", Body: "Which one?"},
			step{text: "We decided on SQLite. It needs no server, and nobody has to look after it, which suits a shop of this size very well. It is one file."})

		// Each tool's model sends a field of its own, as Gemini's does.
		search := s.correos("conversation_search", input{"q": "decided", "wait_for_previous": "true"})
		asked := j.write(mailtest.Letter{Subject: "Remind me", Body: "What did we decide last week?"}, search...)
		j.check("it finds the thread", j.hears("We decided on SQLite") && !j.hears("It is one file."), true)

		threads, err := j.engine.Operator.Conversations(t.Context(), "scout")
		j.must(err)
		j.write(asked.Answer("And why?"), s.correos("conversation_read", input{"thread": threads[1].Thread})...)
		j.check("it reads all of it", j.hears("It is one file."), true)
	})
}

func TestMailInCcInterruptsNothingAndMayGoUnanswered(t *testing.T) {
	j := newJourney(t, claude, tool.Full)
	const bob = mailtest.Bo
	_, err := j.engine.Operator.Allow(t.Context(), bob)
	j.must(err)
	release, releaseSecond := make(chan struct{}), make(chan struct{})
	j.model.play(step{text: "The work is done.", release: release}, step{text: tool.NoReport, release: releaseSecond})
	task := j.Send(mailtest.Letter{Subject: "Prices", Body: "Raise them. I am off.", Header: []string{"Cc: " + bob}})
	<-j.model.hung
	inThread := []string{"In-Reply-To: <" + task + ">", "References: <" + task + ">"}
	j.Send(mailtest.Letter{
		From: bob, To: mailtest.Ana, Envelope: mailtest.Scout, Subject: "Re: Prices", Body: "Thanks, enjoy your holiday.",
		Header: append(inThread, "Cc: "+mailtest.Scout),
	})
	status := j.ReplyTo(j.Send(mailtest.Letter{Subject: "Re: Prices", Body: "/status", Header: inThread}))
	j.holds(status, "working", "so far")
	close(release)
	j.holds(j.ReplyTo(task), "The work is done.")

	<-j.model.hung // the copied mail has its own turn
	j.check("it is told that it is only copied", j.hears("only copied"), true)
	j.model.play(done)
	close(releaseSecond)
	j.holds(j.ReplyTo(j.Send(mailtest.Letter{Subject: "Other", Body: "Hello."})), done.text)
	j.check("the marker is mailed", j.Replies.Count(func(r mailtest.Reply) bool { return strings.Contains(r.Plain, tool.NoReport) }) > 0, false)
}

func TestARunHasItsLastReportAndAFailedReminderStillComes(t *testing.T) {
	j := newJourney(t, claude, tool.Read)
	runNow := func(name string, script ...step) mailtest.Reply {
		j.model.play(script...)
		return j.next(func() {
			_, err := j.engine.Operator.RunSchedule(t.Context(), name)
			j.must(err)
		})
	}
	_, err := j.engine.Operator.AddSchedule(t.Context(), config.Schedule{
		Name: "tickets", Agent: "scout", Cron: "0 8 29 2 *", To: []string{mailtest.Ana}, Prompt: "What is new?",
	})
	j.must(err)
	j.lacks(runNow("tickets", step{text: "Ticket 4107 is new.\n\n" + tool.NoReport}), tool.NoReport)
	runNow("tickets", done)
	j.check("the second run has the first report", j.hears("4107"), true)

	const reminder = "Write to Ana to remind her of the thing that she asked about: the notary expects her at 15:30."
	booking := input{"at": time.Now().Add(time.Hour).Format(time.RFC3339), "prompt": reminder}
	j.write(mailtest.Letter{Subject: "Notary", Body: "Remind me."}, claude.correos("schedule_add", booking)...)
	all, err := j.engine.Operator.Schedules(t.Context())
	j.must(err)
	booked := all[slices.IndexFunc(all, func(s schedule.Schedule) bool { return s.Booked })]
	j.holds(runNow(booked.Name, step{status: http.StatusBadRequest, text: "No."}), reminder)
}
