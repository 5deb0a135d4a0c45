package work

import "slices"

// State is how far a request has come. The values are stored.
type State string

// Its agent still has work to do on it.
const (
	Queued  State = "queued"
	Held    State = "held" // see [Hold]
	Running State = "running"
	Asking  State = "asking"  // stopped at a call that a person must allow
	Waiting State = "waiting" // for a colleague's answer
	Offered State = "offered" // in a pull agent's inbox, unread
	Taken   State = "taken"   // a pull agent has read it
	Blocked State = "blocked" // a pull agent says that it cannot go on
)

// It has an answer, or shares one.
const (
	Merged      State = "merged"   // a later request's answer is for this one too
	Answered    State = "answered" // and there is nothing to mail
	Draft       State = "draft"    // the answer waits for review
	Sending     State = "sending"  // the answer is in the outbox
	Sent        State = "sent"
	Delivered   State = "delivered"
	Undelivered State = "undelivered" // the mail to someone who asked was refused, or bounced
)

// It was given up, and can be retried.
const (
	Failed    State = "failed"
	Cancelled State = "cancelled"
	Expired   State = "expired"
)

// transitions is every way in which a request's state can change. Each answer passes
// through Answered, and goes on from there if it is to be reviewed or mailed. A colleague's
// late answer, or a reviewer's note, takes an answered request back to Queued.
var transitions = map[State][]State{
	Queued:  {Running, Offered, Held, Merged, Asking, Answered, Cancelled, Expired},
	Held:    {Running, Offered, Queued, Merged, Asking, Answered, Cancelled, Expired},
	Running: {Answered, Asking, Waiting, Queued, Merged, Failed, Cancelled},
	Asking:  {Queued, Merged, Answered, Cancelled, Expired},
	Waiting: {Queued, Answered, Cancelled},

	Offered: {Taken, Blocked, Answered, Queued, Cancelled, Expired},
	Taken:   {Blocked, Answered, Queued, Cancelled, Expired},
	Blocked: {Taken, Answered, Queued, Cancelled, Expired},

	Merged:      {Queued, Undelivered, Failed, Cancelled, Expired},
	Answered:    {Draft, Sending, Sent, Delivered, Undelivered, Queued},
	Draft:       {Answered, Queued, Cancelled},
	Sending:     {Sent, Delivered, Undelivered, Queued},
	Sent:        {Sending, Delivered, Undelivered, Queued},
	Delivered:   {Sending, Sent, Undelivered, Queued},
	Undelivered: {Sending, Sent, Delivered, Merged, Queued},

	Failed:    {Queued, Merged},
	Cancelled: {Queued, Merged},
	Expired:   {Queued, Merged},
}

// Groups of states, as conditions on the table.
const (
	isInHand    = `state IN ('queued', 'held', 'running', 'asking', 'waiting', 'offered', 'taken', 'blocked')`
	isPulled    = `state IN ('offered', 'taken', 'blocked')`
	isStoppable = `state IN ('queued', 'held', 'running', 'asking', 'waiting', 'offered', 'taken', 'blocked', 'draft')`
	isFailure   = `state IN ('failed', 'expired', 'undelivered')`
)

func (s State) oneOf(states ...State) bool { return slices.Contains(states, s) }

// InHand reports whether the agent still has work to do on the request.
func (s State) InHand() bool { return s.oneOf(Queued, Held, Running, Asking, Waiting) || s.pulled() }

// Stoppable reports whether the answer can still be kept from coming.
func (s State) Stoppable() bool { return s.InHand() || s == Draft }

// GivenUp reports whether the request has ended without an answer.
func (s State) GivenUp() bool { return s.oneOf(Failed, Cancelled, Expired) }

// Failure reports whether the asker has no answer, although nobody decided so.
func (s State) Failure() bool { return s.oneOf(Failed, Expired, Undelivered) }

func (s State) pulled() bool { return s.oneOf(Offered, Taken, Blocked) }

func (s State) mailed() bool { return s.oneOf(Sending, Sent, Delivered, Undelivered) }

// Hold is why a request is held. The values are stored.
type Hold string

// The reasons. The last two may be typos in config.yaml.
const (
	ByLimit        Hold = "limit"
	ByPause        Hold = "pause"
	AgentMissing   Hold = "agent"
	SenderUnlisted Hold = "sender"
)
