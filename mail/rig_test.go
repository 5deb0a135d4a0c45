package mail

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"correo/agents/base/suite"
	"correo/agents/base/timing"
	"correo/agents/store/storetest"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/embedded/loopback"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/mailtest"
	"correo/mail/outbox"
	"correo/secrets"
)

func TestMain(m *testing.M) {
	// The test binary also plays an agent, and an engine that can be killed.
	if role, ok := map[string]func(){"consult": consult, "engine": runEngine}[os.Args[len(os.Args)-1]]; ok {
		role()
		return
	}
	_ = flag.Set("test.parallel", "8") // these tests mostly wait, on servers and on processes
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"), goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}

// runEngine runs on CORREO_HOME until SIGTERM, and says when it has started.
func runEngine() {
	ctx, release := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer release()
	options := brisk(os.Getenv("CORREO_HOME"))
	options.Intervals.Silence = 2 * time.Second
	engine, err := Open(ctx, options)
	if err != nil {
		panic(err)
	}
	defer engine.Close()
	wait, err := engine.Start(ctx)
	if err != nil {
		panic(err)
	}
	fmt.Println("started")
	wait()
}

type letter = mailtest.Letter

// echo answers with who it is, its thread, and all that it was given.
var echo = sh(`echo "$CORREO_AGENT in $CORREO_THREAD"; echo; cat`)

func sh(script string) config.Words { return config.Words{"sh", "-c", script} }

func threadOf(r mailtest.Reply) string {
	first, _, _ := strings.Cut(r.Plain, "\n")
	return first
}

// rig is an engine on a mail server. Tests act through its socket, as subcommands do.
type rig struct {
	*mailtest.Server
	control.Client
	t       testing.TB
	ctx     context.Context
	options Options
	engine  *Engine
	stop    func()
}

// brisk are the options of an engine that waits for nothing long, and asks no DNS.
func brisk(dir string) Options {
	const soon = 10 * time.Millisecond
	return Options{
		Home: config.HomeIn(dir), Secrets: secrets.File, Listen: "127.0.0.1:0",
		LookupTXT: func(context.Context, string) ([]string, error) { return nil, &net.DNSError{IsNotFound: true} },
		Intervals: timing.Intervals{Sweep: 200 * time.Millisecond, Retry: soon, Track: soon, Copy: soon, TrackGap: soon},
	}
}

// idle is a rig whose engine has not started, on an empty home.
func idle(t testing.TB, s *mailtest.Server) *rig {
	r := &rig{Server: s, t: t, options: brisk(t.TempDir()), stop: func() {}}
	r.options.LookupTXT = func(_ context.Context, name string) ([]string, error) { return s.LookupTXT(name) }
	var cancel context.CancelFunc
	r.ctx, cancel = context.WithTimeout(t.Context(), mailtest.GiveUp)
	t.Cleanup(func() {
		cancel()
		r.stop()
	})
	return r
}

// bare is a running engine with scout and clerk, and no mailbox or list yet.
func bare(t testing.TB, s *mailtest.Server, changes ...func(*Options)) *rig {
	r := idle(t, s)
	for _, change := range changes {
		change(&r.options)
	}
	storetest.Create(t, r.options.Home.Database(), migrations...)
	r.start()
	for _, name := range []string{"scout", "clerk"} {
		must(r.AddAgent(r.ctx, config.Agent{Name: name, Command: echo}))(t)
	}
	return r
}

// newRig is an engine that is connected, with Ana and Bo on the list.
func newRig(t testing.TB, s *mailtest.Server, changes ...func(*Options)) *rig {
	r := bare(t, s, changes...)
	must(r.Allow(r.ctx, mailtest.Ana+" "+mailtest.Bo))(t)
	r.connect(r.mailbox())
	return r
}

// quick is newRig on one server, for what no server does differently. The whole suite uses Dovecot all the same.
func quick(t *testing.T, changes ...func(*Options)) *rig {
	t.Parallel()
	if suite.Whole() {
		return newRig(t, mailtest.Dovecot(t), changes...)
	}
	return newRig(t, mailtest.Loopback(t), changes...)
}

// must ends the test on an error, and otherwise gives the value.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		mailtest.Must(t, err)
		return value
	}
}

func (r *rig) start() {
	r.Socket = r.options.Home.Socket()
	r.engine = must(Open(r.ctx, r.options))(r.t)
	running, cancel := context.WithCancel(context.Background())
	wait := must(r.engine.Start(running))(r.t)
	r.stop = func() {
		r.stop = func() {}
		cancel()
		wait()
		r.engine.Close()
	}
}

func (r *rig) restart() {
	r.stop()
	r.start()
}

func (r *rig) mailbox() config.Mailbox {
	return config.Mailbox{Address: mailtest.Mailbox, IMAP: r.IMAP, SMTP: r.SMTP, CAFile: r.CAFile, Authserv: loopback.Authserv}
}

func (r *rig) connect(m config.Mailbox) control.Connected {
	r.t.Helper()
	return must(r.Connect(r.ctx, control.Connection{Mailbox: m, Password: mailtest.Password}))(r.t)
}

func (r *rig) edit(change func(*config.Config)) {
	r.t.Helper()
	must(r.engine.settings.Change(r.ctx, func(c *config.Config) error { change(c); return nil }))(r.t)
}

func (r *rig) ask(l letter) mailtest.Reply {
	r.t.Helper()
	return r.ReplyTo(r.Send(l))
}

// until follows the engine until its status and feed satisfy done.
func (r *rig) until(what string, done func(control.Update) bool) control.Status {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.ctx, mailtest.GiveUp)
	defer cancel()
	var lines []string
	for update := (control.Update{}); ; {
		var err error
		if update, err = r.Next(ctx, update.Cursor); err != nil {
			r.t.Fatalf("waiting for %s: %v, after:\n%s", what, err, strings.Join(lines, "\n"))
		}
		for _, event := range update.Events {
			lines = append(lines, event.Text)
		}
		if done(update) {
			return update.Status
		}
	}
}

func (r *rig) says(text string) (line feed.Event) {
	r.t.Helper()
	r.until(text, func(u control.Update) bool {
		for _, line = range u.Events {
			if strings.Contains(line.Text, text) {
				return true
			}
		}
		return false
	})
	return line
}

// dropped waits for a drop, and returns the latest message behind it.
func (r *rig) dropped(reason gate.Reason, count int) feed.Dropped {
	r.t.Helper()
	var key feed.DropKey
	r.until(string(reason), func(u control.Update) bool {
		for _, drop := range u.Status.Drops {
			key = drop.DropKey
			if drop.Reason == reason && drop.Count == count {
				return true
			}
		}
		return false
	})
	return must(r.Dropped(r.ctx, key))(r.t)[0]
}

// settle checks, once all is quiet, how many mails people have had in all.
func (r *rig) settle(replies int) control.Status {
	r.t.Helper()
	status := r.quiet()
	if got := r.Server.Replies.All(); len(got) != replies {
		r.t.Errorf("people got %d mails; want %d", len(got), replies)
	}
	return status
}

// quiet waits until all mail is read and all work done.
func (r *rig) quiet() control.Status {
	r.t.Helper()
	mailtest.Must(r.t, must(r.engine.mailbox.watcher())(r.t).Sweep(r.ctx))
	return r.until("quiet", func(u control.Update) bool {
		for _, agent := range u.Status.Agents {
			if agent.Turn != 0 || agent.Queue > 0 && !agent.Pull {
				return false
			}
		}
		return u.Status.Sending.Counts[outbox.Queued] == 0
	})
}

// holds checks that text has each part, or for one that begins with ! lacks it.
func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if unwanted, negated := strings.CutPrefix(part, "!"); strings.Contains(text, unwanted) == negated {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// viaProxies puts a proxy in front of each server.
func (r *rig) viaProxies() (imap, smtp *mailtest.Proxy) {
	imap = r.Proxy(r.IMAP)
	smtp = r.Proxy(r.SMTP)
	mailbox := r.mailbox()
	mailbox.IMAP = imap.URL
	mailbox.SMTP = smtp.URL
	r.connect(mailbox)
	return imap, smtp
}
