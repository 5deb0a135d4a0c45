package mail

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"correo/agents/history"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/embedded/loopback"
	"correo/mail/health"
	"correo/mail/mailtest"
	"correo/mail/outbox"
)

func hasProblem(s control.Status, kind health.Kind) bool {
	return slices.ContainsFunc(s.Health, func(p health.Problem) bool { return p.Kind == kind })
}

func TestAFailingAgentIsAProblemUntilOneGoodTurn(t *testing.T) {
	r := quick(t)
	r.edit(func(c *config.Config) { c.Agents[0].Command = sh(`grep -q please && echo done`) })
	for i := range 3 {
		if hasProblem(r.quiet(), health.Failing) {
			t.Errorf("a problem after %d failures", i)
		}
		r.ask(letter{})
	}
	r.restart()
	holds(t, strings.Join(r.quiet().Problems, "\n"), "scout has failed its last 3 turns")
	if checks := must(r.Doctor(r.ctx))(t); !slices.ContainsFunc(checks, func(c control.Check) bool { return c.Result == control.Fail && strings.Contains(c.Detail, "scout") }) {
		t.Errorf("the doctor passes: %+v", checks)
	}
	r.ask(letter{Body: "please"})
	if s := r.quiet(); len(s.Health) > 0 {
		t.Errorf("after a good turn: %v", s.Health)
	}
}

func TestADeniedSenderGetsNothingByAnyRoad(t *testing.T) {
	r := quick(t)
	r.edit(func(c *config.Config) { c.Agents[0].Command = sh("exit 1") })
	r.ask(letter{From: mailtest.Bo})
	r.settle(1)
	must(r.Deny(r.ctx, mailtest.Bo))(t)
	failed := must(r.Requests(r.ctx, 1))(t)[0]
	if _, err := r.RetryTurn(r.ctx, failed.Turn); failed.State != history.Failed || err == nil || !strings.Contains(err.Error(), "no longer on the list") {
		t.Errorf("retrying a request that is %s: %v", failed.State, err)
	}
	r.settle(1)
}

// freezeConfig makes config.yaml impossible to replace, also for root: the name of its temporary copy would be too long.
func (r *rig) freezeConfig() {
	path, long := r.options.Home.ConfigFile(), filepath.Join(r.t.TempDir(), strings.Repeat("c", 250))
	mailtest.Must(r.t, os.Rename(path, long))
	mailtest.Must(r.t, os.Symlink(long, path))
}

func TestAFailedActionChangesNothing(t *testing.T) {
	r := quick(t)
	other := mailtest.Loopback(t, func(o *loopback.Options) { o.Accounts[0].Password = "another password" })
	r.freezeConfig()
	stored := func() string { return string(must(os.ReadFile(r.options.Home.Secrets()))(t)) }
	before := stored()
	elsewhere := r.mailbox()
	elsewhere.IMAP, elsewhere.SMTP, elsewhere.CAFile = other.IMAP, other.SMTP, other.CAFile
	_, connect := r.Connect(r.ctx, control.Connection{Mailbox: elsewhere, Password: "another password"})
	_, disconnect := r.Disconnect(r.ctx)
	_, carrier := r.SetCarrier(r.ctx, control.CarrierChoice{
		Carrier: config.Carrier{Name: "postmark", Domain: "squad.example", URL: "http://127.0.0.1:1"}, Key: "k3y",
	})
	for _, err := range []error{connect, disconnect, carrier} {
		if err == nil || !strings.Contains(err.Error(), "too long") {
			t.Errorf("got %v; want the failure to write config.yaml", err)
		}
	}
	if stored() != before {
		t.Error("the secrets have changed")
	}
	r.restart()
	r.ask(letter{})
}

func TestEveryFailedReplyIsListed(t *testing.T) {
	r := quick(t)
	_, smtp := r.viaProxies()
	smtp.SetRule(refuse("RCPT", "550 5.1.1 no such user"))
	for range 8 {
		r.Send(letter{})
	}
	status := r.until("eight failures", func(u control.Update) bool { return u.Status.Sending.Counts[outbox.Failed] == 8 })
	if got := len(must(r.Client.Replies(r.ctx))(t)); got != 8 || len(status.Sending.Replies) < 7 {
		t.Errorf("the outbox lists %d, and the status %d", got, len(status.Sending.Replies))
	}
}

func TestADamagedOrMissingDatabaseIsNamed(t *testing.T) {
	r := quick(t)
	r.ask(letter{})
	var page, size int64
	mailtest.Must(t, r.engine.db.QueryRow(`SELECT rootpage, (SELECT page_size FROM pragma_page_size) FROM sqlite_schema WHERE name = 'attachments'`).Scan(&page, &size))
	r.stop()
	path := r.options.Home.Database()
	start := func() (warning string, err error) {
		engine, err := Open(r.ctx, r.options)
		if err != nil {
			return "", err
		}
		defer engine.Close()
		ctx, stop := context.WithCancel(r.ctx)
		wait, err := engine.Start(ctx)
		if stop(); err == nil {
			wait()
		}
		return engine.Warning, err
	}

	data := must(os.ReadFile(path))(t)
	copy(data[(page-1)*size:], strings.Repeat("\xff", 64))
	for want, content := range map[string][]byte{"damaged": data, "empty": nil} {
		mailtest.Must(t, os.WriteFile(path, content, 0o600))
		if _, err := start(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want it called %s", err, want)
		}
	}
	mailtest.Must(t, os.Remove(path))
	holds(t, must(start())(t), "starts afresh")
}

func TestSendingIsJudgedByWhatBecomesOfReplies(t *testing.T) {
	t.Parallel()
	for _, answer := range []string{"450 4.7.1 Quota Exceeded", "554 5.7.0 something new"} {
		t.Run(answer, func(t *testing.T) {
			r := quick(t)
			smtp, _ := r.viaProxy(refuse("RCPT", answer))
			var asked []string
			for range 3 {
				asked = append(asked, r.Send(letter{}))
			}
			r.until("a problem", func(u control.Update) bool {
				return u.Status.Answered == 3 && hasProblem(u.Status, health.Sending)
			})
			holds(t, r.problems(), answer)
			failed := func(c control.Check) bool { return c.Name == "sending" && c.Result == control.Fail }
			if checks := must(r.Doctor(r.ctx))(t); !slices.ContainsFunc(checks, failed) {
				t.Errorf("the doctor passes: %+v", checks)
			}

			smtp.SetRule(nil)
			must(r.RetryAllSends(r.ctx))(t)
			for _, id := range asked {
				r.ReplyTo(id)
			}
			if status := r.settle(3); len(status.Health) > 0 {
				t.Errorf("afterwards: %v", status.Health)
			}
		})
	}
}

func TestABlockedAccountHoldsTheQueue(t *testing.T) {
	r := quick(t)
	smtp, _ := r.viaProxy(refuse("RCPT", "550 5.2.252 Sender throttled due to continuous invalid recipient errors"))
	first, second := r.Send(letter{}), r.Send(letter{})
	status := r.until("two that wait", func(u control.Update) bool {
		return u.Status.Sending.Counts[outbox.Queued] == 2 && hasProblem(u.Status, health.Sending)
	})
	holds(t, fmt.Sprint(status.Health), "5.2.252", "outbox retry --all")
	smtp.SetRule(nil)
	holds(t, must(r.RetryAllSends(r.ctx))(t).Text, "will be sent again")
	r.ReplyTo(first)
	r.ReplyTo(second)
}

func TestTheCommonDailyLimitIsAProblem(t *testing.T) {
	r := quick(t)
	r.edit(func(c *config.Config) { c.Agents[0].Limits.TurnsPerDay, c.Limits.TurnsPerDay = 1, 2 })
	r.ask(letter{})
	holds(t, r.problems(), "!limit") // clerk can still work
	r.ask(letter{To: "agents+clerk@plane.test"})
	holds(t, r.problems(), "turns_per_day (2) is holding every new request, and lifts at midnight")
	r.edit(func(c *config.Config) { c.Limits.TurnsPerDay = 3 })
	holds(t, r.problems(), "!limit")
}
