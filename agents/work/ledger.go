package work

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"correo/agents/base/wake"
	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/store"
)

// Ledger is the only writer of a request's row.
type Ledger struct {
	now    func() time.Time
	queued wake.Signal
	lifted atomic.Bool
}

// NewLedger returns a ledger for a database that has [Schema]. A nil now means [time.Now].
func NewLedger(now func() time.Time) *Ledger {
	if now == nil {
		now = time.Now
	}
	return &Ledger{now: now, queued: wake.NewSignal()}
}

// Queued is raised when a request may have become able to start.
func (l *Ledger) Queued() wake.Signal { return l.queued }

// HoldsMayLift says that something has changed by which a held request could start.
func (l *Ledger) HoldsMayLift() {
	l.lifted.Store(true)
	l.queued.Raise()
}

// HoldsMayHaveLifted reports whether that has been said since it was last asked.
func (l *Ledger) HoldsMayHaveLifted() bool { return l.lifted.Swap(false) }

// add stores a new request, and its first turn.
func (l *Ledger) add(tx *store.Tx, agent string, m inbox.Message, expects Expectation, round int64) (Request, error) {
	r := Request{
		ID: m.ID, Agent: agent, Thread: m.Thread, From: m.From, Entry: cmp.Or(m.Entry, m.From.ID), Subject: Label(m.Subject), Expects: expects,
		State: Queued, Since: l.now(), Turn: m.ID, exempt: m.From.Kind == inbox.Operator, silentSince: l.now(),
	}
	_, err := tx.Exec(`INSERT INTO requests (id, agent, thread, from_kind, from_id, entry, subject, state, since, turn, exempt, silent_since, expects, round)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?1, ?10, ?9, ?11, ?12)`,
		r.ID, r.Agent, r.Thread, r.From.Kind, r.From.ID, r.Entry, r.Subject, r.State, store.At(r.Since), r.exempt, r.Expects, round)
	if err != nil {
		return r, err
	}
	tx.AfterCommit(l.queued.Raise)
	return r, l.addTurn(tx, r.ID, m.ID)
}

// move saves r in a new state, if [transitions] allows that. A request that stays in its state keeps its time.
func (l *Ledger) move(tx *store.Tx, r *Request, to State, cause string) error {
	r.Cause = cause
	if to == r.State {
		return l.save(tx, *r)
	}
	if !slices.Contains(transitions[r.State], to) {
		return fmt.Errorf("a bug in Correo: request %d cannot go from %s to %s", r.ID, r.State, to)
	}
	if r.State == Asking { // unless it has just been answered, its question goes with it
		if err := question.Close(tx, question.Permission, r.Turn, question.Withdrawn); err != nil {
			return err
		}
		r.Question = 0
	}
	if to == Queued || r.State == Asking { // a conversation starts nothing while it is asking
		tx.AfterCommit(l.queued.Raise)
	}
	if to == Running {
		if err := enterRound(tx, *r); err != nil {
			return err
		}
	}
	if to != Held {
		r.Hold = ""
	}
	from := r.State
	r.State, r.Since, r.dismissed = to, l.now(), false
	return l.write(tx, *r, from)
}

// save stores what has changed beside the state.
func (l *Ledger) save(tx *store.Tx, r Request) error { return l.write(tx, r, r.State) }

// write refuses a copy of the row that is out of date, since storing that would change the state unchecked.
func (l *Ledger) write(tx *store.Tx, r Request, stored State) error {
	values := r.changing()
	done, err := tx.Exec(`UPDATE requests SET (`+changingColumns+`) = (?`+strings.Repeat(", ?", len(values)-1)+`) WHERE id = ? AND state = ?`,
		append(values, r.ID, stored)...)
	if err != nil {
		return err
	}
	rows, err := done.RowsAffected()
	if err == nil && rows == 0 {
		return fmt.Errorf("a bug in Correo: request %d is no longer %s", r.ID, stored)
	}
	return err
}
