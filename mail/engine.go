// Package mail is the engine. It opens a home, joins the parts below it, starts
// and stops them, and tells them when the settings change.
//
// The way in is package exchange, the way out is package post, and the operator's actions are in
// package operator. One engine owns a home at a time. Opened without [Engine.Start]
// it does nothing by itself, which is how subcommands work when no engine is running.
package mail

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"correo/agents/base/timing"
	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/sandbox"
	"correo/agents/schedule"
	"correo/agents/store"
	"correo/agents/turns"
	"correo/agents/work"
	"correo/mail/account"
	"correo/mail/account/discover"
	"correo/mail/carrier/sending"
	"correo/mail/config"
	"correo/mail/config/absent"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/embedded"
	"correo/mail/exchange"
	"correo/mail/feed"
	"correo/mail/health"
	"correo/mail/listen"
	"correo/mail/operator"
	"correo/mail/outbox"
	"correo/mail/post"
	"correo/mail/post/alert"
	"correo/mail/post/patch"
	"correo/mail/receipt"
	"correo/mail/restore"
	"correo/mail/watch/catchup"
	"correo/secrets"
)

// Options say where an engine lives. All but Home may be left zero.
type Options struct {
	Home    config.Home
	Secrets secrets.Place
	// LookOnly is for a command that only reads: nothing that it does is stored. Such an engine must not be started.
	LookOnly bool
	// These override the keys of config.yaml that they are named after.
	Listen, Metrics string
	ListenInsecure  bool
	// Embedded stands in for the mailbox of config.yaml.
	Embedded *embedded.Mailbox
	// VerifyToken is one more verification token, for as long as the engine runs.
	VerifyToken string
	Version     string

	LookupTXT func(ctx context.Context, name string) ([]string, error)
	Finder    discover.Finder
	Intervals timing.Intervals
}

// Engine is one home's parts.
type Engine struct {
	// Operator is the operator's actions, in this process.
	Operator operator.Operator
	// Warning is what whoever opened the home must be told, or "".
	Warning string

	options     Options
	lock        *flock.Flock
	secrets     *secrets.Store
	credentials *account.Credentials
	keys        *exchange.KeyCache
	db          *store.DB
	feed        *feed.Feed
	restore     *restore.Guard
	directory   *directory.Directory

	// These are made by join, in this order.
	problems  *health.List
	settings  *settings.Live
	roster    *roster.Roster
	ledger    *work.Ledger
	messages  *inbox.Messages
	mailbox   *mailbox
	catchUp   *catchup.Hold
	outbox    *outbox.Outbox
	sending   *sending.Monitor
	post      *post.Mailer
	meter     *turns.Meter
	work      *work.Service
	runner    *runner.Runner
	schedules *schedule.Service
	patches   *patch.Service
	absent    *absent.Keeper
	alerts    *alert.Alerter
	receipts  *receipt.Service
	listeners *listen.Listeners
	turns     *turns.Dispatcher
	exchange  *exchange.Exchange
	reader    *reader

	run atomic.Pointer[runState]
}

// runState exists once the engine has been started.
type runState struct {
	ctx     context.Context
	started time.Time
}

// Start sets the engine going, and returns once it answers on its socket. It
// stops when ctx ends; wait returns when the work in hand is finished or parked.
func (e *Engine) Start(ctx context.Context) (wait func(), err error) {
	if err := e.db.Check(ctx); err != nil {
		return nil, err
	}
	_ = e.db.AllowShrinking(ctx) // it needs room for a copy, and is tried again at the next start
	if token := e.options.VerifyToken; token != "" {
		if err := e.directory.PresetVerifyToken(token); err != nil {
			return nil, fmt.Errorf("CORREO_VERIFY_TOKEN: %w", err)
		}
	}
	if mailbox := e.options.Embedded; mailbox != nil {
		if err := mailbox.Begin(ctx, e.options.Home, e.db, e.receipts); err != nil {
			return nil, err
		}
	}
	_ = e.restore.Advance(ctx) // a full disk must not keep the engine from starting
	socket, err := control.Listen(e.options.Home.Socket())
	if err != nil {
		return nil, err
	}
	run := &runState{ctx: ctx, started: time.Now()}
	e.run.Store(run)
	e.catchUp.Begin()
	e.reader.start(ctx)
	e.listeners.Start(e.metrics())

	// Turns that are finishing still need their tools, and their answers the outbox.
	var tasks sync.WaitGroup
	last, finish := context.WithCancel(context.WithoutCancel(ctx))
	tasks.Go(func() {
		e.turns.Run(ctx)
		finish()
		e.listeners.Close()
		e.reader.wait()
	})
	if e.options.Embedded == nil { // an embedded mailbox never sends, so nothing that writes runs
		tasks.Go(func() { e.outbox.Run(last) })
		tasks.Go(func() { e.sending.Run(ctx) })
		tasks.Go(func() { e.schedules.Run(ctx) })
		tasks.Go(func() { e.alerts.Run(ctx) })
		tasks.Go(func() { e.patches.Run(ctx) })
	}
	tasks.Go(func() { e.catchUp.Run(ctx) })
	tasks.Go(func() { e.receipts.Run(ctx) })
	tasks.Go(func() { e.feed.Keep(ctx, e.db) })
	tasks.Go(func() { e.maintain(ctx, run.started) })
	tasks.Go(func() { socket.Serve(ctx, e.options.Version, e.Operator, sandbox.FromTurn) })
	return tasks.Wait, nil
}

// running reports whether the engine has been started and is not stopping.
func (e *Engine) running() bool {
	run := e.run.Load()
	return run != nil && run.ctx.Err() == nil
}
