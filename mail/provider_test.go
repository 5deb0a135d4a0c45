package mail

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"correo/mail/account"
	"correo/mail/account/oauth/oauthtest"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/embedded/loopback"
	"correo/mail/gate"
	"correo/mail/mailtest"
)

func TestStartTLSAPrivateCAAndASeparateLogin(t *testing.T) {
	t.Parallel()
	r := bare(t, mailtest.Loopback(t, func(o *loopback.Options) { o.StartTLS, o.Accounts[0].Login = true, "acct17" }))
	must(r.Allow(r.ctx, mailtest.Ana))(t)
	m := r.mailbox()
	m.CAFile = ""
	refusal := func() string {
		_, err := r.Connect(r.ctx, control.Connection{Mailbox: m, Password: mailtest.Password})
		if status := must(r.Status(r.ctx))(t); err == nil || status.Mailbox.Address != "" || status.Secrets != "" {
			t.Fatalf("Connect = %v, leaving %+v", err, status.Mailbox)
		}
		return err.Error()
	}
	holds(t, refusal(), "certificate", "--ca-file")
	m.CAFile = r.CAFile
	holds(t, refusal(), "Authentication failed", "separate login", "!"+mailtest.Password)
	m.Login = "acct17"
	r.connect(m)
	r.ask(letter{})
}

func TestPastedPasswords(t *testing.T) {
	t.Parallel()
	for real, pasted := range map[string]string{
		"abcdefghijklmnop":    "abcd efgh\u00a0ijkl mnop\n",
		"four word long pass": "four word long pass\r\n",
		" edges ":             " edges \n",
		"plain":               " plain ",
	} {
		r := bare(t, mailtest.Loopback(t, func(o *loopback.Options) { o.Accounts[0].Password = real }))
		must(r.Connect(r.ctx, control.Connection{Mailbox: r.mailbox(), Password: pasted}))(t)
		if saved := must(r.engine.secrets.Get(account.PasswordSecret))(t); saved != real {
			t.Errorf("%q was saved as %q", pasted, saved)
		}
	}
}

// viaProxy connects the rig's sending through a proxy with a rule.
func (r *rig) viaProxy(rule func(*mailtest.Line)) (*mailtest.Proxy, control.Connected) {
	proxy, m := r.Proxy(r.SMTP), r.mailbox()
	proxy.SetRule(rule)
	m.SMTP = proxy.URL
	return proxy, r.connect(m)
}

// refuse answers an SMTP command in the server's place. A VRFY stands in for it, so that pipelined answers keep their order.
func refuse(prefix, answer string) func(*mailtest.Line) {
	return func(l *mailtest.Line) {
		if l.FromClient && strings.HasPrefix(l.Text, prefix) {
			l.Text = "VRFY nobody\r\n"
		} else if !l.FromClient && strings.HasPrefix(l.Text, "252 ") {
			l.Text = answer + "\r\n"
		}
	}
}

// refuseOnce is refuse for the first such command alone.
func refuseOnce(prefix, answer string) func(*mailtest.Line) {
	rule := refuse(prefix, answer)
	var done bool
	return func(l *mailtest.Line) {
		if l.FromClient && done {
			return
		}
		before := l.Text
		rule(l)
		done = done || l.Text != before
	}
}

func TestReadingGoesOnWhenSendingRefusesThePassword(t *testing.T) {
	r := quick(t)
	proxy, connected := r.viaProxy(refuse("AUTH", "535 5.7.139 SMTP is off for this tenant"))
	holds(t, connected.Text, "for reading, but not for sending", "SMTP is off for this tenant")
	id := r.Send(letter{})
	r.says("answered")
	status := r.until("a red dot", func(u control.Update) bool { return u.Status.Sending.State == control.SendingFailing })
	if holds(t, status.Sending.Error, "SMTP is off"); status.Mailbox.State != control.Watching {
		t.Errorf("reading is %s", status.Mailbox.State)
	}
	proxy.SetRule(nil)
	must(r.Connect(r.ctx, control.Connection{Mailbox: config.Mailbox{Address: mailtest.Mailbox}}))(t)
	r.ReplyTo(id)
}

func TestARefusedTaggedFromIsRetriedUntagged(t *testing.T) {
	r := quick(t)
	r.viaProxy(refuse("MAIL FROM:<agents+", "553 5.7.1 Sender address rejected: not owned by user"))
	reply := r.ask(letter{})
	holds(t, reply.Header.Get("From"), mailtest.Mailbox)
	holds(t, reply.Header.Get("Reply-To"), mailtest.Scout)
}

func TestSentGetsItsCopy(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		r, proxy := newRig(t, s), s.Proxy(s.IMAP)
		var saved mailtest.Log[bool]
		proxy.SetRule(func(l *mailtest.Line) { saved.Add(strings.Contains(l.Text, "APPENDUID")) })
		m := r.mailbox()
		m.IMAP = proxy.URL
		r.connect(m)
		reply := r.ask(letter{})
		saved.Await(t, "the copy", func(done bool) bool { return done })
		r.restart()
		if r.settle(1); len(r.Folder("Sent")) != 1 || !strings.Contains(string(r.Folder("Sent")[0].BodySection[0].Bytes), reply.Header.MessageID()) {
			t.Errorf("Sent holds %d", len(r.Folder("Sent")))
		}
	})
}

func TestAgentFoldersAreReadAndJunkIsOnlyReported(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		r := newRig(t, s)
		r.Put("clerk", time.Now(), letter{ID: "filed@example.com", To: "agents+clerk@plane.test"})
		holds(t, r.ReplyTo("filed@example.com").Plain, "clerk in")
		r.Put("Junk", time.Now(), letter{From: "eve@example.org"}, letter{ID: "junk@example.com", Subject: "Lost"})
		r.says(`mail from ana@example.com is in Junk, unread: "Lost"`)
		if status := r.settle(1); status.Dropped != 0 {
			t.Errorf("drops = %v", status.Drops)
		}
		r.Move("Junk", "INBOX")
		r.ReplyTo("junk@example.com")
	})
}

func TestAMalformedStructureStallsNothing(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		r := newRig(t, s)
		holds(t, r.ask(letter{Header: []string{`Content-Type: text/plain; charset=utf-8; note="a "quoted" word"`}, Body: "Still here."}).Plain, "Still here.")
		r.ask(letter{})
	})
}

func TestADNSFailureHoldsUpNoOtherMail(t *testing.T) {
	var fixed atomic.Bool
	r := quick(t, func(o *Options) {
		working := o.LookupTXT
		o.LookupTXT = func(ctx context.Context, name string) ([]string, error) {
			if strings.HasSuffix(name, "example.org") && !fixed.Load() {
				return nil, errors.New("server misbehaving")
			}
			return working(ctx, name)
		}
	})
	r.edit(func(c *config.Config) { c.Mailbox.Authserv, c.Allow = "", append(c.Allow, "cy@example.org") })
	r.Send(letter{From: "cy@example.org", Subject: "Slow"})
	r.ask(letter{})
	r.says("could not be looked up")
	r.restart()
	fixed.Store(true)
	r.says("cy@example.org → scout: Slow")
}

func TestADropIsFixedWithOneAction(t *testing.T) {
	r := quick(t)
	id := r.Send(letter{To: "clerk@squad.example"})
	drop := r.dropped(gate.NotAddressed, 1)
	holds(t, must(r.Cure(r.ctx, drop.ID))(t).Text, "clerk@squad.example")
	holds(t, r.ReplyTo(id).Plain, "clerk in")

	must(r.Rejudge(r.ctx, drop.ID))(t)
	r.dropped(gate.Duplicate, 1)
	r.settle(1)
}

func TestOAuthOnBothServers(t *testing.T) {
	t.Parallel()
	for _, device := range []bool{false, true} {
		auth := oauthtest.Start(t)
		auth.SetLifetime(30)
		r := bare(t, mailtest.Loopback(t, func(o *loopback.Options) { o.Token = auth.Valid }))
		must(r.Allow(r.ctx, mailtest.Ana))(t)
		client, proxy, m := auth.Client("microsoft"), r.Proxy(r.IMAP), r.mailbox()
		m.IMAP = proxy.URL
		m.OAuth = config.OAuth{Provider: client.Provider, ClientID: client.ID, AuthURL: client.AuthURL, TokenURL: client.TokenURL, DeviceURL: client.DeviceURL}

		prompt := must(r.BeginOAuth(r.ctx, control.OAuthStart{Address: m.Address, Client: m.OAuth, Device: device}))(t)
		elsewhere := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		page, err := elsewhere.Get(prompt.URL)
		mailtest.Must(t, err)
		page.Body.Close()
		if !device {
			must(r.PasteOAuth(r.ctx, page.Header.Get("Location")))(t)
		}
		if connected := must(r.Connect(r.ctx, control.Connection{Mailbox: m}))(t); connected.SendError != "" {
			t.Fatal(connected.SendError)
		}
		r.ask(letter{})
		first := must(r.engine.secrets.Get(account.RefreshSecret))(t)
		auth.Expire()
		proxy.SetDown(false) // as a server ends a session whose token has expired
		r.ask(letter{})
		r.restart()
		r.ask(letter{})
		if must(r.engine.secrets.Get(account.RefreshSecret))(t) == first {
			t.Error("the rotated refresh token was not stored")
		}
		holds(t, string(must(os.ReadFile(r.options.Home.ConfigFile()))(t)), "client_id", "!"+first)
	}
}

func TestTheDoctorHasARemedyForEachFailure(t *testing.T) {
	r := quick(t)
	results := func() map[string]control.Check {
		all := map[string]control.Check{}
		for _, check := range must(r.Doctor(r.ctx))(t) {
			all[check.Name] = check
			if (check.Result == control.Pass) != (check.Remedy == "") {
				t.Errorf("%+v", check)
			}
		}
		return all
	}
	well := results()
	for _, name := range []string{"secrets", "reading", "sending", "idle", "folders", "proof", "list", "agent scout", "database"} {
		if well[name].Result != control.Pass {
			t.Errorf("%s: %+v", name, well[name])
		}
	}
	r.edit(func(c *config.Config) {
		c.Agents[0].Command, c.Agents[1].Env = config.Words{"no-such-agent"}, config.Words{"NO_SUCH_KEY"}
	})
	must(r.engine.secrets.Set(account.PasswordSecret, "revoked"))(t)
	unwell := results()
	for name, remedy := range map[string]string{"reading": "correo connect", "sending": "password", "agent scout": "install it", "agent clerk": "correo secret set NO_SUCH_KEY"} {
		holds(t, string(unwell[name].Result)+" "+unwell[name].Remedy, "failed", remedy)
	}
}
