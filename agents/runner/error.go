package runner

import "time"

// Error is a failed turn.
type Error struct {
	// Cause is fit for the sender, and follows the agent's name: "gave no answer".
	Cause string
	// Detail is for the operator alone: the end of stderr, or the next step.
	Detail string
	Kind   FailureKind
	// Resets is when a plan that is [UsedUp] can be used again, if its tool has said.
	Resets time.Time
}

// FailureKind tells apart the failures that callers act on.
type FailureKind int

// The kinds.
const (
	OtherFailure FailureKind = iota
	NoAnswer                 // it exited successfully, and printed nothing
	SignedOut                // its tool or model rejected the sign-in or key
	UsedUp                   // its plan allows no more for now
	TooLong                  // the conversation no longer fits in its model
)

func (e *Error) Error() string {
	if e.Detail == "" {
		return e.Cause
	}
	return e.Cause + ": " + e.Detail
}

func notStarted(err error) *Error { return &Error{Cause: "could not be started", Detail: err.Error()} }

func timedOut(after time.Duration, detail string) *Error {
	return &Error{Cause: "timed out, since it did not finish within " + shortDuration(after), Detail: detail}
}

func signedOut(detail string) *Error {
	return &Error{Cause: "is not signed in", Detail: detail, Kind: SignedOut}
}

func outOfCredit(detail string) *Error {
	return &Error{Cause: "is out of credit with its model's provider", Detail: detail}
}

func contextTooLong(detail string) *Error {
	return &Error{Cause: "found this conversation too long for its model", Detail: detail, Kind: TooLong}
}
