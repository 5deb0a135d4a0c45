package work

import (
	"context"
	"time"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/runner/tool"
	"correo/agents/sandbox/proxy"
	"correo/agents/store"
	"correo/agents/workspace"
)

// Request is something that a configured agent was asked. Its ID is its message's.
type Request struct {
	ID      int64
	Agent   string
	Thread  string
	From    inbox.Party
	Entry   string // what held requests are counted by: the list entry, or else the sender
	Subject string
	Expects Expectation

	State State
	Since time.Time
	// Cause says why it is held, asking or without an answer. It may hold stderr, and so is for the operator alone.
	Cause string
	Hold  Hold // while it is held

	// Turn is the message that its agent is working on, will work on next, or worked on last:
	// the request itself, or a colleague's answer.
	Turn       int64
	MergedInto int64 // the request whose outcome it shares
	Question   int64 // while it is asking
	Draft      int64 // its oldest, which may be an interim answer
	Answer     int64 // its final answer, once that has passed any review
	Mail       int64 // the outbox's entry that its state follows

	Handover     Handover
	Again        bool // an earlier try at this turn was cut short
	crashes      int
	exempt       bool // from the limits
	told         bool // its sender knows that it is taking a while
	limitTold    bool // and that a limit has held this turn
	planTold     bool // and that its agent's plan was used up
	questionTold bool // and that it waits behind a question
	wasPaused    bool // its sender was promised an answer, so it is not turned away for a full hold
	silentSince  time.Time
	dismissed    bool // the operator has seen its failure

	// Left is the work in its clone, when a turn ends without an answer just now. It is not stored.
	Left         *workspace.Change
	RefusedHosts []proxy.Refusal // likewise
	spent        tool.Usage      // by the turn that is ending just now; not stored
}

// Handover is what the next turn is told beside its message. That turn's start spends it.
type Handover struct {
	Interrupted bool `json:"interrupted,omitempty"`
	// Asked is the call at which the conversation has stopped.
	Asked   *tool.Permission `json:"asked,omitempty"`
	Decided bool             `json:"decided,omitempty"`
	Allowed bool             `json:"allowed,omitempty"`
	Note    string           `json:"note,omitempty"`    // the operator's, with a refusal
	Proviso string           `json:"proviso,omitempty"` // what a sender wrote beside their yes
}

// attentionSpan is how long a failure needs the operator, unless they deal with it sooner.
const attentionSpan = 7 * 24 * time.Hour

// NeedsOperator reports whether the request waits for a decision, or has lately failed.
func (r Request) NeedsOperator(now time.Time) bool {
	if r.State.Failure() && !r.dismissed && now.Sub(r.Since) < attentionSpan {
		return true
	}
	return r.Draft != 0 || r.State == Held || r.State == Asking
}

const changingColumns = `state, since, cause, hold, turn, merged_into, question, answer, mail,
	handover, again, crashes, exempt, told, limit_told, plan_told, question_told, was_paused, silent_since, dismissed`

// changing are the fields of those columns, to scan or to store.
func (r *Request) changing() []any {
	return []any{
		&r.State, store.Time(&r.Since), &r.Cause, &r.Hold, &r.Turn, &r.MergedInto, &r.Question, &r.Answer, &r.Mail,
		store.JSON(&r.Handover), &r.Again, &r.crashes, &r.exempt, &r.told, &r.limitTold, &r.planTold,
		&r.questionTold, &r.wasPaused, store.Time(&r.silentSince), &r.dismissed,
	}
}

func scanRequest(row store.Row) (r Request, err error) {
	fixed := []any{&r.ID, &r.Agent, &r.Thread, &r.From.Kind, &r.From.ID, &r.Entry, &r.Subject, &r.Expects, &r.Draft}
	err = row.Scan(append(fixed, r.changing()...)...)
	return r, err
}

func selectRequests(ctx context.Context, q store.Querier, where string, args ...any) ([]Request, error) {
	return store.All(ctx, q, scanRequest, `SELECT id, agent, thread, from_kind, from_id, entry, subject, expects,
		(SELECT coalesce(min(drafts.id), 0) FROM drafts WHERE request = requests.id), `+changingColumns+` FROM requests WHERE `+where, args...)
}

// find returns the first request that matches, if any does.
func find(tx *store.Tx, where string, args ...any) (r Request, found bool, err error) {
	all, err := selectRequests(store.InTx, tx, where+` LIMIT 1`, args...)
	if err != nil || len(all) == 0 {
		return Request{}, false, err
	}
	return all[0], true, nil
}

// Load returns a request.
func Load(tx *store.Tx, id int64) (Request, error) {
	r, found, err := find(tx, `id = ?`, id)
	if err == nil && !found {
		return r, refusal.NotFound.Errorf("there is no request %d", id)
	}
	return r, err
}

// each calls f on the requests that match, oldest first. Since f may change others, each
// is read afresh, and is passed over if it has left the state in which it matched.
func each(tx *store.Tx, f func(Request) error, where string, args ...any) error {
	matched, err := selectRequests(store.InTx, tx, where+` ORDER BY id`, args...)
	if err != nil {
		return err
	}
	for _, was := range matched {
		r, err := Load(tx, was.ID)
		if err != nil {
			return err
		}
		if r.State != was.State {
			continue
		}
		if err := f(r); err != nil {
			return err
		}
	}
	return nil
}

// Label is text of a sender's choosing, made fit for one line of Correo's.
func Label(text string) string {
	const longest = 200
	return textutil.Truncate(textutil.OneLine(text), longest)
}

// OpeningChars is how much of a request stands in for a subject.
const OpeningChars = 80
