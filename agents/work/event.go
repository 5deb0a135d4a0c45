package work

import (
	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/runner/tool"
	"correo/agents/store"
)

// EventKind is what happened.
type EventKind string

// The kinds of event, with what each puts in Text.
const (
	TurnStarted      EventKind = "started"
	TurnOffered      EventKind = "offered"           // a pull agent was given the request
	TurnProgress     EventKind = "progress"          // one line of stderr or of the tool's steps
	TurnAnswered     EventKind = "answered"          // the answer
	TurnDrafted      EventKind = "drafted"           // the answer, which waits for review
	TurnWaiting      EventKind = "waiting"           // it ended without a word, to wait for a colleague
	TurnFailed       EventKind = "failed"            // the cause, for the operator alone: it may hold stderr
	TurnCancelled    EventKind = "cancelled"         // why
	TurnHeld         EventKind = "held"              // why
	TurnReleased     EventKind = "released"          // its limit lifted, or the operator lifted it
	TurnExpired      EventKind = "expired"           // why it is held no longer
	TurnUnclaimed    EventKind = "unclaimed"         // ten minutes passed, and the sender was told what is awaited
	TurnCutShort     EventKind = "cut_short"         // a crash or a stop ended it, and it will run again
	ToolsDenied      EventKind = "denied"            // the tools that the agent asked for and was refused
	Consulted        EventKind = "consulted"         // the colleague whom the agent asked
	Trouble          EventKind = "trouble"           // a fault that no mail tells of, such as the disk's; Agent may be empty
	TurnAsked        EventKind = "asked"             // the call that it wants to make
	CallAllowed      EventKind = "call_allowed"      // the call
	CallRefused      EventKind = "call_refused"      // the call
	PermissionUsed   EventKind = "permission_used"   // the turn that may make an allowed call is about to start
	TurnMerged       EventKind = "merged"            // into the turn for a later mail
	TurnQuiet        EventKind = "quiet"             // a timed request had nothing to report
	DraftSent        EventKind = "draft_sent"        // by its reviewer
	DraftReturned    EventKind = "draft_returned"    // its reviewer's note
	OperatorAnswered EventKind = "operator_answered" // the answer, which is in the agent's place
)

// Event is something that the operator should see. Its text is not fit for a
// terminal as it is.
type Event struct {
	Kind   EventKind `json:"kind"`
	Agent  string    `json:"agent,omitempty"`
	Thread string    `json:"thread,omitempty"`
	// Turn is what Cancel, Retry and Release take.
	Turn    int64      `json:"turn,omitempty"`
	From    Sender     `json:"from,omitzero"` // who the answer is for
	Subject string     `json:"subject,omitempty"`
	Text    string     `json:"text,omitempty"`
	Usage   tool.Usage `json:"usage,omitzero"` // when a turn has ended
}

// Sender is a party, with the name to show for it.
type Sender struct {
	inbox.Party
	Name string `json:"name"`
}

// SenderOf finds a party's name.
func SenderOf(dir *directory.Directory, p inbox.Party) Sender {
	if p.Kind != inbox.Instance {
		return Sender{p, p.ID}
	}
	if in, err := dir.Instance(p.ID); err == nil {
		return Sender{p, in.InstanceName}
	}
	return Sender{p, "a former colleague"}
}

// About returns an event about a request's present turn.
func (s *Service) About(r Request, kind EventKind, text string) Event {
	return Event{
		Kind: kind, Agent: r.Agent, Thread: r.Thread, Turn: r.Turn, From: SenderOf(s.directory, r.From), Subject: r.Subject, Text: text,
		Usage: r.spent,
	}
}

func (s *Service) announce(tx *store.Tx, r Request, kind EventKind, text string) {
	event := s.About(r, kind, text)
	tx.AfterCommit(func() { s.event(event) })
}
