package control

import (
	"correo/agents/turns"
)

// Draft is an answer that waits for review, and everyone who would get it now.
type Draft struct {
	turns.Draft
	Recipients []string `json:"recipients"` // the sender, then those in Cc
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
	Note     string `json:"note,omitempty"`
}
