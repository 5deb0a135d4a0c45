package history

import "correo/agents/work"

// State is a request's state as the commands and the console name it.
type State string

// The names of a request's states.
const (
	Queued    State = "queued"
	Held      State = "held"
	Working   State = "working"
	Waiting   State = "waiting" // for someone other than its agent
	Draft     State = "draft"
	Sending   State = "sending" // the answer is in the outbox
	Sent      State = "sent"
	Delivered State = "delivered"
	Answered  State = "answered" // and the answer is not one to be mailed
	Merged    State = "merged"   // one answer is for this and a later mail
	Failed    State = "failed"   // the turn, or the mailing of its answer
	Cancelled State = "cancelled"
)

// Open reports whether the asker has yet to get an answer that is still to come.
func (s State) Open() bool {
	return s == Queued || s == Held || s == Working || s == Waiting || s == Draft || s == Sending
}

// TurnState is the same state as a conversation's JSON names it.
type TurnState string

// The names of a turn's states. The last three can be retried.
const (
	TurnQueued    TurnState = "queued"
	TurnHeld      TurnState = "held"
	TurnRunning   TurnState = "running"
	TurnOffered   TurnState = "offered"
	TurnWaiting   TurnState = "waiting"
	TurnAsking    TurnState = "asking"
	TurnAnswered  TurnState = "answered"
	TurnMerged    TurnState = "merged"
	TurnFailed    TurnState = "failed"
	TurnCancelled TurnState = "cancelled"
	TurnExpired   TurnState = "expired"
)

// Over reports whether the turn needs nothing more.
func (s TurnState) Over() bool { return s == TurnAnswered || s == TurnMerged || s.Retryable() }

// Retryable reports whether whoever asked has no answer from it.
func (s TurnState) Retryable() bool { return s == TurnFailed || s == TurnCancelled || s == TurnExpired }

// names are what programs written against a release expect each stored state to be called.
var names = map[work.State]struct {
	request State
	turn    TurnState
}{
	work.Queued:      {Queued, TurnQueued},
	work.Held:        {Held, TurnHeld},
	work.Running:     {Working, TurnRunning},
	work.Asking:      {Waiting, TurnAsking},
	work.Waiting:     {Waiting, TurnWaiting},
	work.Offered:     {Queued, TurnOffered},
	work.Taken:       {Working, TurnOffered},
	work.Blocked:     {Waiting, TurnOffered},
	work.Merged:      {Merged, TurnMerged},
	work.Answered:    {Answered, TurnAnswered},
	work.Draft:       {Draft, TurnAnswered},
	work.Sending:     {Sending, TurnAnswered},
	work.Sent:        {Sent, TurnAnswered},
	work.Delivered:   {Delivered, TurnAnswered},
	work.Undelivered: {Failed, TurnFailed},
	work.Failed:      {Failed, TurnFailed},
	work.Cancelled:   {Cancelled, TurnCancelled},
	work.Expired:     {Failed, TurnExpired},
}

// Name returns what a stored state is called.
func Name(s work.State) State { return names[s].request }
