package control

import (
	"time"

	"correo/agents/work"
)

// Draft is an answer that waits for review, and everyone who would get it now.
type Draft struct {
	work.DraftAnswer
	Recipients []string `json:"recipients"` // those who asked, then those in Cc
	// Bookings are the lines on what has been booked, which Correo will add under it.
	Bookings []string `json:"bookings,omitempty"`
}

// DraftText is a draft's new text, or a note about it.
type DraftText struct {
	Draft int64  `json:"draft"`
	Text  string `json:"text"`
}

// Decision answers a question. Its note goes to the agent.
type Decision struct {
	Question int64  `json:"question"`
	Allow    bool   `json:"allow"`
	Always   bool   `json:"always,omitempty"` // and not only once
	Note     string `json:"note,omitempty"`
}

// Patch is a change for `git am`. It need not be UTF-8.
type Patch struct {
	Data []byte `json:"patch"`
}

// TurnText is the operator's words about a turn.
type TurnText struct {
	Turn int64  `json:"turn"`
	Text string `json:"text"`
}

// Absence is what has happened since the operator last used a console. Since is zero if they never have.
type Absence struct {
	Since time.Time `json:"since,omitzero"`
	work.Outcomes
	Dropped int `json:"dropped"`
}
