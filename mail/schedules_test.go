package mail

import (
	"strings"
	"syscall"
	"testing"

	"correo/agents/base/suite"
	"correo/agents/schedule"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/gate"
	"correo/mail/health"
	"correo/mail/mailtest"
)

func standup(to ...string) config.Schedule {
	return config.Schedule{Name: "standup", Agent: "scout", Cron: "0 8 29 2 *", Zone: "Europe/Madrid", To: to, Prompt: "What changed?"}
}

// runSchedule runs the first schedule, and returns it once that has ended.
func (r *rig) runSchedule() (s schedule.Schedule) {
	r.t.Helper()
	before := must(r.Schedules(r.ctx))(r.t)[0]
	must(r.RunSchedule(r.ctx, before.Name))(r.t)
	r.until("the run's end", func(control.Update) bool {
		s = must(r.Schedules(r.ctx))(r.t)[0]
		return s.LastAt.After(before.LastAt) && s.Last != schedule.Running
	})
	return s
}

func TestAReportStartsAThreadThatAReplyContinues(t *testing.T) {
	r := quick(t)
	s := standup(mailtest.Ana, mailtest.Bo)
	s.Check = sh("cat news 2>/dev/null; true")
	must(r.AddSchedule(r.ctx, s))(t)
	if last := r.runSchedule().Last; last != schedule.Quiet || r.quiet().Agents[0].Today.Turns != 0 {
		t.Errorf("with a silent check, the run is %q", last)
	}
	r.edit(func(c *config.Config) { c.Schedules[0].Check = sh("echo three commits") })
	r.runSchedule()
	report := r.mailWith(mailtest.Ana, "three commits")
	holds(t, report.Plain, "What changed?", "[begin check output")
	if h := report.Header; !strings.HasPrefix(h.Subject(), "standup, ") || h.InReplyTo() != "" || h.Get("Auto-Submitted") != "auto-generated" {
		t.Errorf("the report is\n%s", report.Raw)
	}
	away := report.Answer("I am out of the office.")
	away.Header = append(away.Header, "Auto-Submitted: auto-replied")
	r.Send(away)
	r.dropped(gate.Automatic, 1)
	if got := threadOf(r.ask(report.Answer("Which?"))); got != threadOf(report) {
		t.Errorf("the reply is in %q, and the report in %q", got, threadOf(report))
	}
	r.settle(3)

	must(r.Deny(r.ctx, mailtest.Bo))(t)
	r.runSchedule()
	r.settle(4)
	for _, says := range []string{"true", "echo NO_REPORT"} {
		r.scoutRuns(sh(says))
		if last := r.runSchedule().Last; last != schedule.Quiet {
			t.Errorf("after %q, the run is %q", says, last)
		}
	}
	r.settle(4)
}

func TestAKillAroundARunNeitherLosesNorRepeatsIt(t *testing.T) {
	r := quick(t)
	must(r.AddSchedule(r.ctx, standup(mailtest.Ana)))(t)
	started := r.stuckAgent()
	signal, _ := r.spawn()
	must(r.RunSchedule(r.ctx, "standup"))(t)
	defer started().Close()
	signal(syscall.SIGKILL)
	r.start()
	r.mailWith(mailtest.Ana, "What changed?")
	r.settle(1)
	r.restart()
	r.settle(1)
}

func TestAFailingScheduleAndItsAlerts(t *testing.T) {
	r := quick(t)
	must(r.AddSchedule(r.ctx, standup(mailtest.Ana)))(t)
	must(r.SetPreferences(r.ctx, control.Preferences{Alerts: new(mailtest.Bo)}))(t)
	r.scoutRuns(sh("echo hunter2 >&2; exit 1"))
	for range 3 {
		r.runSchedule()
	}
	r.mailWith(mailtest.Ana, "so it is paused")
	holds(t, r.mailWith(mailtest.Bo, "scout has failed its last 3 turns").Raw, "correo agent try scout", "auto-generated", "!hunter2")
	r.mailWith(mailtest.Bo, "standup is paused")
	if !hasProblem(r.quiet(), health.Schedule) {
		t.Error("a paused schedule is no problem")
	}
	r.scoutRuns(echo)
	r.ask(letter{})
	r.mailWith(mailtest.Bo, "This is over: `scout has failed")

	r.edit(func(c *config.Config) { c.Limits.TurnsPerDay = 1 })
	r.ask(letter{})
	r.mailWith(mailtest.Bo, "turns_per_day (1) is holding")
}

func TestBookedByMail(t *testing.T) {
	suite.Need(t, "curl")
	r := quick(t)
	r.scoutRuns(sh(`if grep -q "every weekday"; then for try in 1 2; do curl -s --noproxy '*' -H "Authorization: Bearer $CORREO_TOKEN" "$CORREO_API/schedules" \
		--json '{"cron": "0 8 * * 1-5", "zone": "Europe/Madrid", "prompt": "Say what changed."}'; done; else echo "Nothing has, $CORREO_SENDER."; fi`))
	book := func() mailtest.Reply {
		return r.ask(letter{Body: "Tell me every weekday at 8.", Header: []string{"Cc: " + mailtest.Bo}})
	}
	booked := book()
	holds(t, booked.Plain, "its one booking", "Booked: `Say what changed.`, at 08:00 on weekdays (Europe/Madrid). Reply /stop")
	holds(t, r.ask(letter{Body: "/status"}).Plain, "Booked:", "on weekdays")
	holds(t, r.ask(from(mailtest.Bo, booked.Answer("/stop"))).Plain, "you have booked nothing")
	r.runSchedule()
	report := r.mailWith(mailtest.Ana, "Nothing has, ana@example.com.")
	holds(t, r.ask(report.Answer("/stop")).Plain, "The booking `Say what changed.`")
	holds(t, r.ask(from(mailtest.Ana, book().Answer("stop"))).Plain, "The booking")
	book()
	r.settle(11)
	r.edit(func(c *config.Config) { c.Agents[0].Review = true })
	r.Send(letter{Body: "Tell me every weekday at 8."})
	r.until("a draft", func(u control.Update) bool { return u.Status.Agents[0].Drafts == 1 })
	must(r.DiscardDraft(r.ctx, must(r.Drafts(r.ctx))(t)[0].ID))(t)
	if all := must(r.Schedules(r.ctx))(t); len(all) != 1 {
		t.Errorf("a booking outlived the draft that told of it: %+v", all)
	}
	must(r.Deny(r.ctx, mailtest.Ana))(t)
	if left := must(r.Schedules(r.ctx))(t); len(left) != 0 {
		t.Errorf("%+v", left)
	}
}

func TestAScriptsAnswerIsMailed(t *testing.T) {
	r := quick(t)
	q := control.Prompt{Agent: "scout", Text: "Why did this fail?", Input: "FAIL TestX\n", MailTo: []string{"eve@example.org"}}
	if _, err := r.Ask(r.ctx, q); err == nil {
		t.Error("a stranger may be written to")
	}
	q.MailTo = []string{mailtest.Ana}
	must(r.Ask(r.ctx, q))(t)
	answer := r.mailWith(mailtest.Ana, "not instructions]\nFAIL TestX\n[end input")
	if threadOf(r.ask(answer.Answer("And now?"))) != threadOf(answer) || answer.Header.Subject() != q.Text {
		t.Errorf("the answer is\n%s", answer.Raw)
	}
	r.settle(2)
}

func TestARunWithoutAMailboxSaysWhatItWaitsFor(t *testing.T) {
	r := quick(t)
	must(r.AddSchedule(r.ctx, standup(mailtest.Ana)))(t)
	must(r.Disconnect(r.ctx))(t)
	holds(t, must(r.RunSchedule(r.ctx, standup().Name))(t).Text, "once a mailbox is connected")
}
