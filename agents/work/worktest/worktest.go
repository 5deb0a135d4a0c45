// Package worktest joins the agents' side of the engine on a real database, for tests that need no mail server.
package worktest

import (
	"context"
	"testing"
	"time"

	"correo/agents/directory"
	"correo/agents/history"
	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/roster"
	"correo/agents/store"
	"correo/agents/turns"
	"correo/agents/work"
)

// Migrations are the schemas of that side, in their order.
var Migrations = []string{
	directory.Schema, inbox.Schema, turns.Schema, inbox.SearchSchema, turns.UsageSchema, work.DismissedSchema,
	turns.FailureSchema, turns.SteeringSchema, question.Schema, work.Schema, work.ReportSchema, question.DetailSchema,
	work.PauseSchema, work.StepsSchema, work.HostsSchema, work.PlanSchema, work.ExpectsSchema, work.LineSchema,
}

// Options are what a test plays itself. All may be left out.
type Options struct {
	Now        func() time.Time
	Listed     func(address string) bool
	Event      func(work.Event)
	CatchingUp func() bool
	// Mail gets each answer, notice and note in the transaction that would queue it.
	Mail func(*store.Tx, inbox.Message) error
	// Markers is the folder for [work.Options].
	Markers string
}

// Parts are the joined parts.
type Parts struct {
	DB        *store.DB
	Directory *directory.Directory
	Roster    *roster.Roster
	Messages  *inbox.Messages
	Meter     *turns.Meter
	Work      *work.Service
	Inbox     *inbox.Inbox
	History   *history.Reader

	event func(work.Event)
}

// Join makes the parts over a database that has [Migrations].
func Join(t testing.TB, db *store.DB, o Options) *Parts {
	t.Helper()
	if o.Listed == nil {
		o.Listed = func(string) bool { return true }
	}
	if o.CatchingUp == nil {
		o.CatchingUp = func() bool { return false }
	}
	if o.Event == nil {
		o.Event = func(work.Event) {}
	}
	if o.Mail == nil {
		o.Mail = func(*store.Tx, inbox.Message) error { return nil }
	}
	if o.Markers == "" {
		o.Markers = t.TempDir()
	}
	dir, err := directory.Open(t.Context(), db, o.Now)
	if err != nil {
		t.Fatal(err)
	}
	p := &Parts{DB: db, Directory: dir, Roster: roster.New(dir), Messages: inbox.NewMessages(o.Now), History: history.New(db, dir, o.Now), event: o.Event}
	p.Meter = turns.NewMeter(p.Roster, o.Now)
	p.Work = work.New(work.Options{
		DB: db, Ledger: work.NewLedger(o.Now), Messages: p.Messages, Directory: dir, Roster: p.Roster, Meter: p.Meter, Post: post{o.Mail},
		Markers: o.Markers, Listed: o.Listed, CatchingUp: o.CatchingUp, Event: o.Event,
	})
	p.Inbox = inbox.New(db, dir, p.Messages, p.Work)
	return p
}

// Configure applies agents and limits, as a change of the settings does.
func (p *Parts) Configure(ctx context.Context, agents []roster.Agent, limits roster.Limits) error {
	if err := p.Roster.Configure(ctx, agents, limits); err != nil {
		return err
	}
	return p.Work.SettingsChanged(ctx)
}

// Dispatcher returns one that takes its turns with run.
func (p *Parts) Dispatcher(run turns.Runner, api string) *turns.Dispatcher {
	return turns.New(turns.Options{
		DB: p.DB, Work: p.Work, Messages: p.Messages, Directory: p.Directory, Roster: p.Roster, Meter: p.Meter,
		Runner: run, API: func() string { return api }, Event: p.event,
	})
}

// post hands all mail but questions to one function. An answer's mail has the answer's id.
type post struct {
	mail func(*store.Tx, inbox.Message) error
}

func (p post) Answer(tx *store.Tx, r work.Request, answer inbox.Message) ([]work.Delivery, error) {
	return []work.Delivery{{Request: r.ID, Recipient: r.From.ID, Mail: answer.ID}}, p.mail(tx, answer)
}

func (p post) Notice(tx *store.Tx, _ work.Request, notice inbox.Message) error {
	return p.mail(tx, notice)
}

func (p post) Note(tx *store.Tx, r work.Request, text string) error {
	return p.mail(tx, inbox.Message{To: r.From, InReplyTo: r.ID, Notice: true, Text: text})
}

func (post) Ask(*store.Tx, question.Question) error { return nil }
func (post) Resend(*store.Tx, int64) error          { return nil }
func (post) Withdraw(*store.Tx, int64) error        { return nil }
func (post) GiveUp(*store.Tx, int64) error          { return nil }
