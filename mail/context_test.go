package mail

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"correo/agents/base/suite"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/mailtest"
)

// curious calls the route that its mail ends with.
var curious = sh(`curl -s -H "Authorization: Bearer $CORREO_TOKEN" "$CORREO_API$(tail -n 1)"`)

func TestATurnFindsOnlyTheConversationsOfItsSenderAndAgent(t *testing.T) {
	suite.Need(t, "curl")
	r := quick(t)
	r.scoutRuns(sh(`echo "$CORREO_THREAD"; echo; echo We decided on tea.`))
	anas := threadOf(r.ask(letter{Subject: "Drinks", Body: "Which?"}))
	bos := threadOf(r.ask(letter{From: mailtest.Bo, Subject: "Salaries", Body: "Which?"}))
	r.ask(letter{To: "agents+clerk@plane.test", Subject: "Invoices", Body: "We decided to pay."})
	r.scoutRuns(sh(`echo We decided on a secret.`), func(a *config.Agent) { a.Review = true })
	r.Send(letter{Subject: "Unreviewed", Body: "Which?"})
	r.until("a draft", func(u control.Update) bool { return u.Status.Agents[0].Drafts == 1 })

	r.scoutRuns(curious, func(a *config.Agent) { a.Review = false })
	found := r.ask(letter{Subject: "Recall", Body: "/conversations/search?q=decided"}).Plain
	holds(t, found, anas, `"subject":"Drinks"`, "We decided on tea", `"at":`)
	if strings.Count(found, `"thread"`) != 1 {
		t.Errorf("Ana's turn finds %s", found)
	}
	holds(t, r.ask(letter{Body: "/conversations/" + anas}).Plain, "Which?", "We decided on tea.")
	holds(t, r.ask(letter{Body: "/conversations/" + bos}).Plain, "no earlier conversation")
	latest := r.ask(letter{Body: "/conversations/search"}).Plain
	if !strings.Contains(latest, "Drinks") || strings.Contains(latest, "Salaries") || strings.Contains(latest, "secret") {
		t.Errorf("her latest are %s", latest)
	}
}

func TestARunGetsItsLastReport(t *testing.T) {
	r := quick(t)
	must(r.AddSchedule(r.ctx, standup(mailtest.Ana)))(t)
	r.scoutRuns(sh(`printf 'Two new tickets: 4101 and 4107.\n\nNO_REPORT'`))
	r.runSchedule()
	if first := r.mailWith(mailtest.Ana, "4107"); strings.Contains(first.Plain, "NO_REPORT") {
		t.Errorf("the report is %q", first.Plain)
	}
	r.scoutRuns(sh("echo NO_REPORT"))
	r.runSchedule()
	r.scoutRuns(echo)
	r.runSchedule()
	holds(t, r.mailWith(mailtest.Ana, "Your last report was written on").Plain, "4107")
}

func TestAReminderComesWholeWhateverItsTurnDoes(t *testing.T) {
	suite.Need(t, "curl")
	r := quick(t)
	at := time.Now().Add(time.Hour).Format(time.RFC3339)
	for i, turn := range []string{"exit 1", "true", "echo NO_REPORT"} {
		reminder := fmt.Sprintf("Write to Ana to remind her of the thing that she asked about: the notary expects her at 1%d:30.", i)
		booking := `{"at": "` + at + `", "prompt": "` + reminder + `"}`
		r.scoutRuns(sh(`curl -s -H "Authorization: Bearer $CORREO_TOKEN" "$CORREO_API/schedules" -d '` + booking + `' >&2; echo Booked.`))
		r.ask(letter{Body: "Remind me."})
		r.scoutRuns(sh(turn))
		for _, s := range must(r.Schedules(r.ctx))(t) {
			if !s.Next.IsZero() {
				must(r.RunSchedule(r.ctx, s.Name))(t)
			}
		}
		r.mailWith(mailtest.Ana, "booked for you:\n\n> "+reminder)
	}
}

// copying is Bo's reply to Ana, with the agent only in Cc.
func copying(id, body string) letter {
	l := from(mailtest.Bo, followUp(id, body))
	l.To, l.Envelope = mailtest.Ana, mailtest.Scout
	l.Header = append(l.Header, "Cc: "+mailtest.Scout)
	return l
}

func TestMailThatOnlyCopiesAnAgentInterruptsNothing(t *testing.T) {
	r := quick(t)
	r.scoutRuns(patient, func(a *config.Agent) { a.Steer, a.Description = true, "Knows the shop's code" })
	task := r.Send(letter{Body: "Work forever."})
	r.working(1)
	r.Send(copying(task, "Thanks, enjoy your holiday instead."))
	r.until("the copied mail to wait", func(u control.Update) bool { return u.Status.Agents[0].Queue == 1 })
	holds(t, r.ask(followUp(task, "/status")).Plain, "working", "1 step so far")
	holds(t, r.ask(followUp(task, "/help")).Plain, "Knows the shop's code")
	r.ask(followUp(task, "/stop"))

	r.scoutRuns(sh(`grep -q "only copied" && echo NO_REPORT || echo Hello.`))
	r.settle(4)
	r.Send(copying(task, "And thanks again."))
	holds(t, r.ask(letter{Body: "Hello."}).Plain, "Hello.")
	r.settle(5)
}

func TestWhoeverWaitsBehindAQuestionIsToldOnce(t *testing.T) {
	r := quick(t)
	r.scoutRuns(careful)
	task := r.Send(letter{Body: "Please delete it."})
	question := r.ReplyTo(task)
	holds(t, r.ask(from(mailtest.Bo, followUp(task, "And the logs?"))).Plain, "has asked "+mailtest.Ana+" a question")
	r.Send(from(mailtest.Bo, followUp(task, "And the backups?")))
	holds(t, r.ask(from(mailtest.Bo, followUp(task, "/status"))).Plain, "behind a question")
	r.Send(question.Answer("yes"))
	r.settle(6)
}

func TestAReportsReaderFindsItAndNotAnothersReply(t *testing.T) {
	suite.Need(t, "curl")
	r := quick(t)
	must(r.AddSchedule(r.ctx, standup(mailtest.Ana, mailtest.Bo)))(t)
	r.runSchedule()
	report := r.mailWith(mailtest.Ana, "What changed?")
	r.ask(report.Answer("Between us: a secret."))
	r.edit(func(c *config.Config) { c.Schedules[0].To = append(c.Schedules[0].To, mailtest.Dana) })
	must(r.Allow(r.ctx, mailtest.Dana))(t)
	r.runSchedule()
	if second := r.mailWith(mailtest.Dana, "What changed?").Plain; strings.Contains(second, "last report") {
		t.Errorf("a new reader gets %s", second)
	}

	r.scoutRuns(curious)
	thread := strings.TrimPrefix(threadOf(report), "scout in ")
	read := r.ask(letter{From: mailtest.Bo, Body: "/conversations/" + thread}).Plain
	if !strings.Contains(read, "What changed?") || strings.Contains(read, "secret") {
		t.Errorf("Bo's turn reads %s", read)
	}
}
