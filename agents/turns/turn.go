package turns

import (
	"time"

	"correo/agents/runner"
)

// State is how far a turn has come.
type State string

// The states of a turn. The last three can be retried.
const (
	Queued    State = "queued"
	Held      State = "held" // by a limit, or while its agent or its sender is missing from config.yaml
	Running   State = "running"
	Offered   State = "offered" // in a pull agent's inbox
	Waiting   State = "waiting" // ended, but its request waits on a colleague
	Asking    State = "asking"  // ended at a call that a person must allow
	Answered  State = "answered"
	Merged    State = "merged" // into the turn for a later mail
	Failed    State = "failed"
	Cancelled State = "cancelled"
	Expired   State = "expired"
)

const unfinished = `state IN ('queued', 'held', 'running', 'offered', 'waiting', 'asking')`

// Over reports whether the turn needs nothing more.
func (s State) Over() bool { return s == Answered || s == Merged || s.Retryable() }

// Retryable reports whether the turn ended without an answer.
func (s State) Retryable() bool { return s == Failed || s == Cancelled || s == Expired }

// Turn is an agent's work on one message: a request, or a colleague's answer.
type Turn struct {
	ID    int64        `json:"id"` // the message's
	State State        `json:"state"`
	Since time.Time    `json:"since"`
	Cause string       `json:"cause,omitempty"` // why it is held or has no answer; for the operator alone
	Usage runner.Usage `json:"usage,omitzero"`
	// Denied lists the tools that the agent asked for and was refused.
	Denied []string `json:"denied,omitempty"`
	// Question is the one that it is asking.
	Question int64 `json:"question,omitempty"`
}
