// Package work owns the requests to configured agents, and sees that whoever asked gets an
// answer, or one short notice that says why not.
//
// A request's state is stored once. It changes only by the table in state.go, inside the
// transaction of whatever caused the change, and every screen and schedule reads it from here.
// Drafts, questions and deliveries each belong to one request.
//
// A request stays withheld from its agent until its turn starts or, for a pull agent, until the
// limits let it through. All state is in the database, so the operator's actions work whether
// or not anything is running turns.
package work

import (
	"context"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/roster"
	"correo/agents/store"
)

// Post writes to people, inside the caller's transaction.
type Post interface {
	// Answer mails an answer to each of a request's [Askers], and returns those mails.
	Answer(tx *store.Tx, r Request, answer inbox.Message) ([]Delivery, error)
	// Notice mails why there is no answer, or none yet.
	Notice(tx *store.Tx, r Request, notice inbox.Message) error
	// Note tells a sender how their request is getting on.
	Note(tx *store.Tx, r Request, text string) error
	// Ask mails a question to its addressee.
	Ask(*store.Tx, question.Question) error
	// Resend tries a mail again that was refused, or has bounced.
	Resend(tx *store.Tx, mail int64) error
	// Withdraw forgets what was still to be said about a request that has been merged.
	Withdraw(tx *store.Tx, request int64) error
	// GiveUp ends what only the answer to a request would have announced.
	GiveUp(tx *store.Tx, request int64) error
}

// Meter keeps the limits, and counts what is used.
type Meter interface {
	// Limits returns the limits on an agent as they stand. Ask again after a turn has begun.
	Limits(tx *store.Tx, agent string) LimitOn
	// Asked counts a new request, and Began a turn.
	Asked(*store.Tx, Request) error
	Began(*store.Tx, Request) error
}

// LimitOn names the limit that keeps a turn from starting in a conversation, or returns "".
type LimitOn func(thread string) (string, error)

// Options are a service's parts.
type Options struct {
	DB        *store.DB
	Ledger    *Ledger
	Messages  *inbox.Messages
	Directory *directory.Directory
	Roster    *roster.Roster
	Meter     Meter
	Post      Post
	// Markers is a folder in which a cancellation can be noted while the disk is full.
	Markers string
	// Listed reports whether an address is on the list. It is called inside transactions.
	Listed func(address string) bool
	// CatchingUp reports whether mail may lie unread. People's turns wait for that.
	CatchingUp func() bool
	// Event is called after the commit, from any goroutine. It must not block.
	Event func(Event)
}

// Service is safe for concurrent use. A method that takes a transaction leaves half a change
// in it if it fails or refuses, so its caller must undo that.
type Service struct {
	*Ledger
	db         *store.DB
	messages   *inbox.Messages
	directory  *directory.Directory
	roster     *roster.Roster
	meter      Meter
	post       Post
	listed     func(string) bool
	catchingUp func() bool
	event      func(Event)
	processes  processes
}

// New returns a service over a database that has [Schema].
func New(o Options) *Service {
	return &Service{
		Ledger: o.Ledger, db: o.DB, messages: o.Messages, directory: o.Directory, roster: o.Roster, meter: o.Meter, post: o.Post,
		listed: o.Listed, catchingUp: o.CatchingUp, event: o.Event, processes: processes{markers: o.Markers},
	}
}

// SettingsChanged brings the open work into line with the agents and the list, as they now are.
func (s *Service) SettingsChanged(ctx context.Context) error {
	defer s.HoldsMayLift()
	return s.db.Write(ctx, func(tx *store.Tx) error {
		if err := s.requeueSwitched(tx); err != nil {
			return err
		}
		if err := s.forgetChangedPlans(tx); err != nil {
			return err
		}
		if err := s.requeueLifted(tx); err != nil {
			return err
		}
		return s.updateReviews(tx)
	})
}

// requeueSwitched queues the work of agents that no longer pull, and what waits for a turn of one that now does.
func (s *Service) requeueSwitched(tx *store.Tx) error {
	var names []string
	for _, a := range s.roster.Agents() {
		if a.Pull {
			names = append(names, a.Name)
		}
	}
	const pulls = `agent IN (SELECT value FROM json_each(?1) WHERE type = 'text')`
	return each(tx, func(r Request) error {
		r.exempt, r.Again = true, true
		if err := s.messages.Reopen(tx, r.ID); err != nil {
			return err
		}
		return s.move(tx, &r, Queued, "")
	}, `(`+isPulled+` AND NOT `+pulls+` OR state = 'waiting' AND `+pulls+`)`, store.JSON(&names))
}
