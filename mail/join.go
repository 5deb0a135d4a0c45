package mail

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"correo/agents/api"
	"correo/agents/history"
	"correo/agents/inbox"
	"correo/agents/recall"
	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/turns"
	"correo/agents/work"
	"correo/mail/carrier/sending"
	"correo/mail/config"
	"correo/mail/config/absent"
	"correo/mail/control"
	"correo/mail/exchange"
	"correo/mail/feed"
	"correo/mail/health"
	"correo/mail/health/survey"
	"correo/mail/listen"
	"correo/mail/operator"
	"correo/mail/outbox"
	"correo/mail/post"
	"correo/mail/post/patch"
	"correo/mail/receipt"
)

// join makes each part after those that it uses. A part looks no further ahead than
// to the engine's own methods, through which it reports what has happened.
func (e *Engine) join() {
	e.problems = health.NewList(e.findProblems, func(p health.Problem) { e.feed.Say(feed.Bad, "%v", p) })
	e.settings = e.newSettings()
	e.roster = roster.New(e.directory)
	e.ledger = work.NewLedger(nil)
	e.messages = inbox.NewMessages(nil)
	e.mailbox = &mailbox{settings: e.settings, problems: e.problems}
	e.catchUp = e.newCatchUp()

	e.joinWayOut()
	e.joinWork()

	e.receipts = e.newReceipts()
	e.listeners = e.newListeners()
	e.turns = turns.New(turns.Options{
		DB: e.db, Work: e.work, Messages: e.messages, Directory: e.directory, Roster: e.roster, Meter: e.meter, Runner: e.runner,
		API: func() string { return e.listeners.Addresses().Local }, Event: e.turnEvent,
	})

	e.joinWayIn()
	e.Operator = e.newOperator()
}

func (e *Engine) joinWayOut() {
	source := sending.NewSource(e.settings, e.credentials)
	e.outbox = outbox.New(outbox.Options{
		DB: e.db, Listed: e.settings.Lists, Carrier: source.Carrier, SaveSent: e.mailbox.saveSent, Intervals: e.options.Intervals,
		Record: post.Recorder(e.ledger), Renamed: post.Renamed, Changed: e.deliveryChanged,
	})
	e.sending = sending.New(source, e.outbox, e.options.Intervals, e.feed.Touch)
	e.post = post.New(e.settings, e.outbox, e.feed)
}

func (e *Engine) joinWork() {
	e.meter = turns.NewMeter(e.roster, nil)
	e.work = work.New(work.Options{
		DB: e.db, Ledger: e.ledger, Messages: e.messages, Directory: e.directory, Roster: e.roster, Meter: e.meter, Post: e.post,
		Markers: e.options.Home.State, Listed: e.settings.Lists, CatchingUp: e.catchUp.UnderWay, Event: e.turnEvent,
	})
	e.runner = e.newRunner()
	e.patches = patch.New(patch.Options{DB: e.db, Roster: e.roster, Workspaces: e.runner.Workspaces(), Post: e.post, Feed: e.feed, Listed: e.settings.Lists})
	e.schedules = e.newSchedules()
	e.absent = &absent.Keeper{DB: e.db, Listed: e.settings.Lists, Work: e.work, Schedules: e.schedules, Outbox: e.outbox, Directory: e.directory}
	e.alerts = e.newAlerts()
}

func (e *Engine) joinWayIn() {
	e.exchange = exchange.New(exchange.Options{
		DB: e.db, Settings: e.settings, Work: e.work, Turns: e.turns, Schedules: e.schedules,
		Post: e.post, Patches: e.patches, Outbox: e.outbox, Receipts: e.receipts, Feed: e.feed, Restore: e.restore,
	})
	e.reader = &reader{
		db: e.db, settings: e.settings, credentials: e.credentials, mailbox: e.mailbox, exchange: e.exchange, feed: e.feed, intervals: e.options.Intervals,
	}
}

func (e *Engine) newOperator() operator.Operator {
	past := history.New(e.db, e.directory, nil)
	senders := operator.NewSenders(e.settings, e.options.Finder, e.absent)
	dir := operator.NewDirectory(e.settings, e.directory, e.work, e.listeners, e.feed, e.running)
	agents := operator.NewAgents(e.settings, e.credentials, e.turns, dir, e.absent)
	return operator.Operator{
		Monitor: operator.NewMonitor(e.settings, e.credentials, e.turns, e.outbox, e.sending, e.feed, e.problems, e.mailbox.watcher, e.session),
		Diagnostics: operator.NewDiagnostics(operator.Examined{
			Settings: e.settings, Credentials: e.credentials, DB: e.db, Sending: e.sending, Listeners: e.listeners,
			Problems: e.problems, Runner: e.runner, Running: e.running, Polls: e.mailbox.polls,
		}),
		Mailbox:       operator.NewMailbox(e.settings, e.credentials, e.db, e.options.Finder, e.sending, e.feed, e.reader.restart),
		Senders:       senders,
		Drops:         operator.NewDrops(e.settings, e.db, e.feed, senders, past, e.exchange, e.mailbox.watcher, e.reader.find),
		Agents:        agents,
		Configuration: operator.NewConfiguration(e.settings, agents),
		Carriers:      operator.NewCarriers(e.settings, e.credentials, e.secrets, e.sending, e.outbox, e.feed),
		Work:          operator.NewWork(e.settings, e.db, e.work, e.outbox, e.feed, e.running),
		Review:        operator.NewReview(e.db, e.work, e.post, e.feed, e.running),
		Clones:        operator.NewClones(e.settings, e.runner.Workspaces(), e.patches, e.feed),
		Scheduling:    operator.NewScheduling(e.settings, e.schedules, e.absent, e.feed, e.running),
		History:       operator.NewHistory(e.settings, past, e.turns, e.outbox, e.db, e.feed),
		Directory:     dir,
		Verification:  operator.NewVerification(e.settings, e.receipts, e.running),
		Upkeep:        operator.NewUpkeep(e.settings, e.db, e.secrets, e.feed),
	}
}

func (e *Engine) findProblems(ctx context.Context) []health.Problem {
	parts := survey.Parts{
		DB: e.db, Settings: e.settings, Credentials: e.credentials, Watcher: e.mailbox.watcher,
		Sending: e.sending, Meter: e.meter, Turns: e.turns, Schedules: e.schedules, Absent: e.absent,
	}
	if e.run.Load() == nil {
		parts.NoEngine = control.ErrNoEngine
	}
	return parts.Problems(ctx)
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
				Directory: e.directory, Inbox: inbox.New(e.db, e.directory, e.messages, e.work),
				Extra:  slices.Concat(e.receipts.Operations(), e.schedules.Operations(), recall.Archive{DB: e.db, Directory: e.directory}.Operations()),
				Revoke: e.work.Revoke, AnyHost: anyHost, Version: o.Version, Fault: e.apiFault,
				WouldHold: func(ctx context.Context, agent string) (bool, error) { return e.meter.WouldHold(ctx, e.db, agent) },
			})
		},
	})
}

func (e *Engine) metrics() http.Handler {
	return listen.Metrics{
		Status: e.Operator.Status,
		Totals: func(ctx context.Context) (map[string]turns.Spending, error) { return turns.Totals(ctx, e.db) },
		Runs:   func(ctx context.Context) (receipt.Stats, error) { return e.receipts.Stats(ctx, receipt.Operator) },
	}.Handler()
}
