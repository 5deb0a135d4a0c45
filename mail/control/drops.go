package control

import (
	"time"

	"correo/agents/history"
	"correo/mail/feed"
	"correo/mail/gate"
)

// DropSender is one address behind a counter. State is that of the request which its latest mail has since become.
type DropSender struct {
	feed.Sender
	State history.State `json:"state,omitempty"`
	// Coworker marks a person who is not on the list, at the company of someone who is.
	Coworker bool `json:"colleague,omitempty"`
}

// FoundMail is what a search has found beside conversations.
type FoundMail struct {
	People  []string `json:"people"`
	Dropped []Mail   `json:"dropped"`
}

// Allowed is the entry that a dropped message's sender now has.
type Allowed struct {
	Outcome
	Entry string `json:"entry"`
}

// Mail is one message from someone, and what became of it.
type Mail struct {
	At       time.Time   `json:"at"`
	From     string      `json:"from"`
	Subject  string      `json:"subject"`
	Admitted bool        `json:"admitted"`
	Reason   gate.Reason `json:"reason"` // of a drop
	// State is a request's, or one of those below.
	State history.State `json:"state"`
	Why   string        `json:"why,omitempty"`

	Drop   int64  `json:"drop,omitempty"`
	Agent  string `json:"agent,omitempty"`
	Thread string `json:"thread,omitempty"`
}

// The states of a mail that is no request.
const (
	MailDropped history.State = "dropped"
	MailUnread  history.State = "unread" // in Junk, or not reached yet
	MailRead    history.State = "read"   // admitted, and no request of it is kept
)

// Mails are newest first. Incomplete says why some may be missing.
type Mails struct {
	Mails      []Mail `json:"mails"`
	Incomplete string `json:"incomplete,omitempty"`
}
