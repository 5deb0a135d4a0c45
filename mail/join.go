package mail

import (
	"cmp"
	"context"
	"net/http"

	"correo/agents/api"
	"correo/agents/inbox"
	"correo/agents/runner"
	"correo/agents/turns"
	"correo/mail/carrier"
	"correo/mail/carrier/sending"
	"correo/mail/config"
	"correo/mail/config/absent"
	"correo/mail/control"
	"correo/mail/exchange"
	"correo/mail/feed"
	"correo/mail/health"
	"correo/mail/listen"
	"correo/mail/operator"
	"correo/mail/outbox"
	"correo/mail/receipt"
	"correo/mail/request"
)

// join makes the parts, and hands each the others that it uses.
func (e *Engine) join() {
	o := e.options
	e.problems = health.NewList(e.findProblems, func(p health.Problem) { e.feed.Say(feed.Bad, "%v", p) })
	e.settings = e.newSettings()
	e.outbox = outbox.New(outbox.Options{
		DB: e.db, Listed: e.settings.Lists, Carrier: func() (carrier.Carrier, error) { return e.sending.Carrier() }, Changed: e.deliveryChanged, Renamed: exchange.Renamed,
		SaveSent: func(ctx context.Context, id string, raw []byte) error { return e.reader.saveSent(ctx, id, raw) }, Intervals: o.Intervals,
	})
	e.sending = sending.New(e.settings, e.credentials, e.outbox, o.Intervals, e.feed.Touch)
	e.mailer = exchange.NewMailer(e.settings, e.outbox, e.feed)
	e.inbox = inbox.New(e.db, e.directory, e.mailer.Reply, nil)
	e.starter = exchange.NewStarter(e.inbox, e.mailer)
	run := e.newRunner()
	e.catchUp = e.newCatchUp()
	e.turns = turns.New(turns.Options{
		DB: e.db, Inbox: e.inbox, Directory: e.directory, Runner: run, Post: e.mailer, Listed: e.settings.Lists, Event: e.turnEvent,
		CatchingUp: e.catchUp.underWay, API: func() string { return e.listeners.Addresses().Local },
	})
	e.requests = request.NewTracker(e.db, e.turns, e.outbox)
	e.schedules, e.alerts, e.receipts = e.newSchedules(run), e.newAlerts(), e.newReceipts()
	e.exchange = exchange.New(e.db, e.settings, e.inbox, e.turns, e.requests, e.schedules, e.mailer, e.outbox, e.receipts, e.feed, e.restore)
	e.absent = &absent.Keeper{DB: e.db, Listed: e.settings.Lists, Turns: e.turns, Schedules: e.schedules, Outbox: e.outbox, Directory: e.directory}
	e.reader = &reader{db: e.db, settings: e.settings, credentials: e.credentials, exchange: e.exchange, feed: e.feed, intervals: o.Intervals}
	e.listeners = e.newListeners()
	e.Operator = e.newOperator()
}

func (e *Engine) newOperator() operator.Operator {
	senders := operator.NewSenders(e.settings, e.options.Finder, e.absent)
	dir := operator.NewDirectory(e.settings, e.directory, e.turns, e.listeners, e.feed, e.running)
	return operator.Operator{
		Monitor:      operator.NewMonitor(e.settings, e.credentials, e.turns, e.outbox, e.sending, e.feed, e.problems, e.reader.watcher, e.session),
		Diagnostics:  operator.NewDiagnostics(e.settings, e.credentials, e.db, e.sending, e.listeners, e.problems, e.running),
		Mailbox:      operator.NewMailbox(e.settings, e.credentials, e.db, e.options.Finder, e.sending, e.feed, e.reader.restart),
		Senders:      senders,
		Drops:        operator.NewDrops(e.settings, e.db, e.feed, senders, e.requests, e.exchange, e.reader.watcher, e.reader.find),
		Agents:       operator.NewAgents(e.settings, e.credentials, e.turns, dir, e.absent),
		Carriers:     operator.NewCarriers(e.settings, e.credentials, e.secrets, e.sending, e.outbox, e.feed),
		Work:         operator.NewWork(e.settings, e.db, e.starter, e.turns, e.outbox, e.feed, e.running),
		Review:       operator.NewReview(e.mailer, e.db, e.turns, e.feed, e.running),
		Scheduling:   operator.NewTimetable(e.settings, e.schedules, e.absent, e.feed, e.running),
		History:      operator.NewHistory(e.requests, e.turns, e.feed),
		Directory:    dir,
		Verification: operator.NewVerification(e.settings, e.receipts, e.running),
		Upkeep:       operator.NewUpkeep(e.settings, e.db, e.secrets, e.feed),
	}
}

func (e *Engine) session() operator.Session {
	session := operator.Session{Addresses: e.listeners.Addresses(), SignIn: e.Operator.SignIn(), PairingFailure: e.exchange.PairingFailure()}
	if run := e.run.Load(); run != nil {
		session.Started = run.started
	}
	if mailbox := e.options.Embedded; mailbox != nil {
		session.Intake = mailbox.Intake
	}
	return session
}

func (e *Engine) newRunner() *runner.Runner {
	return &runner.Runner{
		Work: e.options.Home.Work(), Hide: hidden(e.options.Home),
		Dirs: func() []string { return e.settings.Get().AgentDirs() },
		Lookup: func(name string) (string, bool) {
			value, err := e.credentials.Key(name)
			return value, err == nil
		},
	}
}

// hidden is what no turn may see: this home, and the one that `correo` would
// fall back to without CORREO_HOME.
func hidden(home config.Home) []string {
	paths := []string{home.Config, home.State, home.ConfigFile(), home.Socket()}
	if usual, err := config.PlatformHome(); err == nil && usual != home {
		paths = append(paths, usual.Config, usual.State)
	}
	return paths
}

func (e *Engine) newListeners() *listen.Listeners {
	o := e.options
	return listen.New(listen.Options{
		Problems: e.problems,
		Wanted: func() (listen.Spec, string) {
			s := e.settings.Get()
			return listen.Spec{
				Addr: cmp.Or(o.Listen, s.Listen, config.DefaultListen), Insecure: s.ListenInsecure || o.ListenInsecure,
				Keys: config.KeyPair{Cert: o.Home.Path(s.ListenTLS.Cert), Key: o.Home.Path(s.ListenTLS.Key)},
			}, cmp.Or(o.Metrics, s.Metrics)
		},
		API: func(anyHost bool) http.Handler {
			return api.New(api.Options{
				Directory: e.directory, Inbox: e.inbox, Extra: append(e.receipts.Operations(), e.schedules.Operations()...),
				Revoke: e.turns.Revoke, AnyHost: anyHost, Version: o.Version, Fault: e.apiFault,
			})
		},
		Metrics: listen.Metrics{
			Status: func(ctx context.Context) (control.Status, error) { return e.Operator.Status(ctx) },
			Totals: e.turns.Totals,
			Runs:   func(ctx context.Context) (receipt.Stats, error) { return e.receipts.Stats(ctx, receipt.Operator) },
		}.Handler(),
	})
}
