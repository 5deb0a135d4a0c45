package feed

import (
	"time"

	"correo/mail/gate"
)

// Length is how many lines the feed keeps.
const Length = 500

// Cursor is how much a follower has seen.
type Cursor struct {
	Engine  string `json:"engine"`
	Version uint64 `json:"version"`
}

// Changes are what has happened to the feed since a cursor.
type Changes struct {
	Cursor Cursor
	// Events are the new and the changed lines, oldest first. A line whose ID is
	// known replaces that line where it stands.
	Events []Event
	// Reset means that Events is the whole feed.
	Reset bool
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

// DropKey names one counter. Detail is the tag of a no_agent drop, and empty otherwise.
type DropKey struct {
	Reason gate.Reason `json:"reason"`
	Detail string      `json:"detail"`
}

// Drop is one counter.
type Drop struct {
	DropKey
	Label string    `json:"label"` // such as `no agent "billing"`
	Count int       `json:"count"`
	Last  time.Time `json:"last_at"`
	Why   string    `json:"why,omitempty"` // of the latest one: what was missing, and what would fix it
}

// Dropped is one recently dropped message.
type Dropped struct {
	ID      int64     `json:"id"`
	At      time.Time `json:"at"`
	From    string    `json:"from"`
	Subject string    `json:"subject"`
	Why     string    `json:"why"`
	Fix     gate.Fix  `json:"cure,omitzero"`
	Tag     string    `json:"tag,omitempty"`    // of a no_agent drop
	Listed  bool      `json:"listed,omitempty"` // its sender was on the list
	Bulk    bool      `json:"bulk,omitempty"`
	Request int64     `json:"request,omitempty"` // that it became, when it was tried again
}

// Minute is one minute's mail.
type Minute struct {
	Admitted int `json:"admitted"`
	Dropped  int `json:"dropped"`
}
