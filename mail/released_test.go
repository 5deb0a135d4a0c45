package mail

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"correo/agents/directory"
	"correo/agents/history"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/gate"
	"correo/mail/mailtest"
	"correo/mail/outbox"
	"correo/mail/receipt"
)

var writeHome = flag.String("homes.write", "", "add a home of this name to testdata/homes")

// liveIn leaves one of everything in a home, some of it unfinished.
func liveIn(r *rig) {
	t := r.t
	r.edit(func(c *config.Config) { c.Agents[1].Review, c.Limits.KeepDays = true, 36500 })
	token := must(r.AddAgent(r.ctx, config.Agent{Name: "chat", Pull: true, Description: "An open chat"}))(t).Token
	must(r.SetSecret(r.ctx, control.Secret{Name: "CHAT_TOKEN", Value: token}))(t)
	must(r.MintKey(r.ctx, directory.JoinKey))(t)
	run := must(r.StartRun(r.ctx, receipt.Spec{RunID: "signup"}))(t)
	r.Send(letter{From: "app@example.org", To: run.Address, Body: "Your code is 482913."})
	r.Send(letter{From: "news@example.org"})
	r.Send(letter{ID: "draft@example.com", To: "agents+clerk@plane.test"})
	r.Send(letter{To: "agents+chat@plane.test", Body: "Still waiting."})
	r.ask(letter{ID: "budget@example.com", Subject: "Budget"})
	r.settle(1)
	r.viaProxy(refuse("RCPT", "550 5.1.1 mailbox is closed"))
	r.Send(letter{ID: "unsent@example.com"})
	r.latestReply(outbox.Failed)
}

// Whatever a release has stored must open whole in every later one.
func TestReleasedHomesOpenAndCarryOn(t *testing.T) {
	t.Parallel()
	if *writeHome != "" {
		r := newRig(t, mailtest.Loopback(t))
		liveIn(r)
		home := config.HomeIn(filepath.Join("testdata", "homes", *writeHome))
		must(r.Backup(r.ctx, control.Backup{Dir: home.State, Secrets: true}))(t)
		must(config.Update(home.ConfigFile(), func(c *config.Config) error { c.Mailbox.CAFile = "ca.pem"; return nil }))(t)
	}
	for _, release := range must(os.ReadDir(filepath.Join("testdata", "homes")))(t) {
		t.Run(release.Name(), func(t *testing.T) {
			r := idle(t, mailtest.Loopback(t))
			mailtest.Must(t, os.CopyFS(r.options.Home.State, os.DirFS(filepath.Join("testdata", "homes", release.Name()))))
			// Its servers are long gone. The same account lives on at new ones, under new UIDs.
			r.Renumber()
			must(config.Update(r.options.Home.ConfigFile(), func(c *config.Config) error { c.Mailbox = r.mailbox(); return nil }))(t)
			r.start()

			r.says("dropped not on the list")
			budget := must(r.Conversations(r.ctx, "scout"))(t)[1]
			holds(t, r.ask(letter{To: mailtest.Mailbox, Header: []string{"References: <budget@example.com>"}}).Plain, budget.Thread)
			r.Send(letter{ID: "budget@example.com"})
			r.dropped(gate.Duplicate, 1)

			must(r.SendDraft(r.ctx, must(r.Drafts(r.ctx))(t)[0].ID))(t)
			r.ReplyTo("draft@example.com")
			for _, reply := range must(r.Client.Replies(r.ctx))(t) {
				if reply.State == outbox.Failed {
					must(r.RetrySend(r.ctx, reply.ID))(t)
				}
			}
			r.ReplyTo("unsent@example.com")

			caller := must(r.engine.directory.Authenticate(must(r.engine.secrets.Get("CHAT_TOKEN"))(t)))(t)
			if waiting := must(r.Conversations(r.ctx, "chat"))(t); caller.ID != directory.AgentID("chat") || waiting[0].Last.State != history.TurnOffered {
				t.Errorf("%+v has %+v", caller, waiting)
			}
			if got, keys := must(r.Receipt(r.ctx, "signup"))(t), must(r.Keys(r.ctx))(t); got.Decision != receipt.Accepted || len(keys) != 1 {
				t.Errorf("receipt %+v, keys %+v", got, keys)
			}
		})
	}
}
