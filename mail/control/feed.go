package control

import (
	"context"
	"time"
)

// FeedLength is how many lines the feed keeps.
const FeedLength = 500

// Cursor is how much a follower has seen.
type Cursor struct {
	Engine  string `json:"engine"`
	Version uint64 `json:"version"`
}

// Update is what has changed since a cursor.
type Update struct {
	Cursor Cursor `json:"cursor"`
	Status Status `json:"status"`
	// Events are the new and the changed lines, oldest first. A line whose ID is
	// known replaces that line where it stands.
	Events []Event `json:"events"`
	// Reset means that Events is the whole feed.
	Reset bool `json:"reset"`
}

// Kind is what a line of the feed is about.
type Kind string

// The kinds of line.
const (
	MailIn   Kind = "mail"
	Drops    Kind = "drop"
	Turn     Kind = "turn"
	Answered Kind = "answer"
	Delivery Kind = "delivery"
	Held     Kind = "held"
	Draft    Kind = "draft"
	Receipt  Kind = "receipt"
	Note     Kind = "note"
)

// Level is how a line should strike the eye.
type Level string

// The levels.
const (
	Info    Level = "info"
	Good    Level = "good"
	Warning Level = "warning"
	Bad     Level = "error"
)

// Event is one line of the feed: time, source, text.
type Event struct {
	ID     int64     `json:"id"`
	At     time.Time `json:"at"`
	Source string    `json:"source"` // "email", "correo", "verify" or an agent's name
	Kind   Kind      `json:"kind"`
	Level  Level     `json:"level"`
	Text   string    `json:"text"` // such as "dropped not on the list", without the count

	Agent  string  `json:"agent,omitempty"`
	Thread string  `json:"thread,omitempty"`
	Drop   DropKey `json:"drop,omitzero"`
	Count  int     `json:"count,omitempty"` // of a line that is updated in place
}

// Correspondent is the demo's listed person, writing from their own mailbox.
type Correspondent interface {
	Address() string
	// Write sends a letter. To, Subject, Text and InReplyTo are read.
	Write(context.Context, Letter) error
	// Letters returns what the person has sent and received, oldest first, once
	// there are more than known of them.
	Letters(ctx context.Context, known int) ([]Letter, error)
}

// Letter is a mail as the demo's person sees it.
type Letter struct {
	ID        string    `json:"id"`
	InReplyTo string    `json:"in_reply_to,omitempty"`
	At        time.Time `json:"at"`
	From      string    `json:"from"`
	To        string    `json:"to"`
	Subject   string    `json:"subject"`
	Text      string    `json:"text"` // Markdown
	Received  bool      `json:"received"`
}
