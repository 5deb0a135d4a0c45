// Package alert mails the operator when something has gone wrong, and when that is over.
//
// What has been told is stored, so a restart repeats nothing. An alert takes no turn, and waits
// in the outbox like any mail, so one about sending leaves once sending is back.
package alert

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"correo/agents/base/textutil"
	"correo/agents/base/wake"
	"correo/agents/store"
	"correo/mail/health"
	"correo/mail/reply"
)

// Schema creates the table of what the operator has been told, and still stands.
const Schema = `CREATE TABLE alerts (key TEXT PRIMARY KEY, kind TEXT NOT NULL, cause TEXT NOT NULL) STRICT`

const (
	// patience is how long a problem that may pass by itself must stand.
	patience = 10 * time.Minute
	// lookEvery is also how long such a problem must stay away, since a restart hides some for a moment.
	lookEvery = time.Minute
)

func urgent(kind health.Kind) bool {
	return kind == health.Failing || kind == health.Schedule || kind == health.Limit
}

// Options are an alerter's parts.
type Options struct {
	DB *store.DB
	// To returns the address to tell, or "".
	To       func() string
	Problems func(context.Context) ([]health.Problem, error)
	Mail     func(tx *store.Tx, to, subject, text string) error
}

// Alerter compares the problems with what has been told.
type Alerter struct {
	Options
	wakeUp    wake.Signal
	goneSince map[string]time.Time
}

// New returns an alerter over a database that has [Schema].
func New(o Options) *Alerter {
	return &Alerter{Options: o, wakeUp: wake.NewSignal(), goneSince: map[string]time.Time{}}
}

// Wake makes it look now.
func (a *Alerter) Wake() { a.wakeUp.Raise() }

// Run looks until ctx ends.
func (a *Alerter) Run(ctx context.Context) {
	tick := time.NewTicker(lookEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.wakeUp:
		case <-tick.C:
		}
		_ = a.look(ctx, time.Now()) // only the database can fail it, and then no mail could be queued
	}
}

type told struct {
	key   string
	kind  health.Kind
	cause string
}

func (a *Alerter) look(ctx context.Context, now time.Time) error {
	to := a.To()
	if to == "" {
		return nil
	}
	problems, err := a.Problems(ctx)
	if err != nil {
		return err
	}
	known, err := store.All(ctx, a.DB, func(row store.Row) (t told, err error) {
		err = row.Scan(&t.key, &t.kind, &t.cause)
		return t, err
	}, `SELECT * FROM alerts`)
	if err != nil {
		return err
	}
	if ctx.Err() != nil { // some problems may have been missed, and would seem to be over
		return ctx.Err()
	}
	over := slices.DeleteFunc(slices.Clone(known), func(t told) bool { return !a.isOver(t, problems, now) })
	fresh := slices.DeleteFunc(problems, func(p health.Problem) bool {
		mayPass := !urgent(p.Kind) && now.Sub(p.Since) < patience
		return mayPass || slices.ContainsFunc(known, func(t told) bool { return t.key == p.Key() })
	})
	if len(fresh)+len(over) == 0 {
		return nil
	}
	return a.DB.Write(ctx, func(tx *store.Tx) error { return a.tell(tx, to, fresh, over) })
}

// tell mails what has changed, and notes it as told.
func (a *Alerter) tell(tx *store.Tx, to string, fresh []health.Problem, over []told) error {
	for _, p := range fresh {
		if _, err := tx.Exec(`REPLACE INTO alerts VALUES (?, ?, ?)`, p.Key(), p.Kind, p.Cause); err != nil {
			return err
		}
	}
	for _, t := range over {
		if _, err := tx.Exec(`DELETE FROM alerts WHERE key = ?`, t.key); err != nil {
			return err
		}
		delete(a.goneSince, t.key)
	}
	subject, text := compose(fresh, over)
	return a.Mail(tx, to, subject, text)
}

func (a *Alerter) isOver(t told, problems []health.Problem, now time.Time) bool {
	if slices.ContainsFunc(problems, func(p health.Problem) bool { return p.Key() == t.key }) {
		delete(a.goneSince, t.key)
		return false
	}
	a.goneSince[t.key] = cmp.Or(a.goneSince[t.key], now)
	return urgent(t.kind) || now.Sub(a.goneSince[t.key]) >= lookEvery/2
}

// compose leaves out each problem's Detail, which may hold stderr.
func compose(fresh []health.Problem, over []told) (subject, text string) {
	var parts []string
	for _, p := range fresh {
		subject = cmp.Or(subject, "Correo: "+p.Cause)
		parts = append(parts, "Needs you: "+reply.Literal(p.Cause)+"\n\nWhat to do: "+cmp.Or(p.Remedy, "run `correo doctor`")+".")
	}
	for _, t := range over {
		subject = cmp.Or(subject, "Correo, now over: "+t.cause)
		parts = append(parts, "This is over: "+reply.Literal(t.cause))
	}
	return textutil.Truncate(textutil.OneLine(subject), 120), strings.Join(parts, "\n\n")
}
