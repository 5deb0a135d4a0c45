package tool

import (
	"cmp"
	"slices"
	"time"

	"correo/agents/base/loosejson"
	"correo/agents/base/textutil"
)

const (
	// MaxAnswer bounds an answer.
	MaxAnswer = 1 << 20
	// MaxEvent bounds one JSON value of a tool's output. A longer one is passed over.
	MaxEvent = 8 * MaxAnswer
)

// Outcome is what a tool printed, gathered event by event.
type Outcome struct {
	Speech

	// PutOff is the id of a deferred call that Correo hands back, with words to read first. That is no refusal by the tool.
	PutOff string

	log  Log
	stop func() // ends a run that can only fail

	ID         string
	CutOff     bool // the model reached its limit of length in the last message
	Failure    string
	SignedOut  bool
	UsedUp     bool      // its plan is
	Resets     time.Time // when the plan can be used again, if the tool says
	Denied     []string  // the names of the tools that were refused
	Refused    int       // how many calls were
	Commands   []Command
	Permission *Permission
	Deferred   string
	Usage      Usage // for this run
	Totals     Usage // for the whole session, where the tool reports only that

	refused   map[string]bool   // by the id of a call
	toolNames map[string]string // by the id of a call, where a result has no name
	messages  map[string]Usage  // by the id of a message, where each may be reported twice
}

// NewOutcome returns an empty outcome. stop ends its run.
func NewOutcome(log Log, stop func()) *Outcome {
	return &Outcome{log: log, stop: stop, refused: map[string]bool{}, toolNames: map[string]string{}, messages: map[string]Usage{}}
}

// StartTool reports a tool call, and what was said before it, for a tool that gives its text in pieces.
func (o *Outcome) StartTool(name, subject string) {
	o.log.Step(o.Last)
	o.BeginCall()
	o.log.Step(name + " " + subject)
}

func (o *Outcome) sumOfMessages() (sum Usage) {
	for _, usage := range o.messages {
		sum.Add(usage)
	}
	return sum
}

// Refuse counts a call that was not let run, once however often that is reported.
func (o *Outcome) Refuse(id string) {
	if !o.refused[id] {
		o.refused[id] = true
		o.Refused++
	}
	o.EndCommand(id, Refused)
}

// deny notes a call that the agent's level of access has kept from running.
func (o *Outcome) deny(id, tool string) {
	if id != "" && id == o.PutOff {
		return
	}
	o.Refuse(id)
	o.nameDenied(tool)
}

func (o *Outcome) nameDenied(tool string) {
	tool = textutil.Clip(tool, 100)
	if tool != "" && len(o.Denied) < 20 && !slices.Contains(o.Denied, tool) {
		o.Denied = append(o.Denied, tool)
	}
}

// Input is what a line of progress shows of a call's input.
type Input struct {
	Command, Path, Pattern, URL string
	FilePath                    string `json:"file_path"`
}

func (in Input) String() string {
	return cmp.Or(in.Command, in.FilePath, in.Pattern, in.Path, in.URL)
}

// Text is a message's text, which comes as a string or as a list of parts.
type Text string

func (c *Text) UnmarshalJSON(data []byte) error {
	text := loosejson.Decode[string](data)
	for _, part := range loosejson.Decode[[]struct{ Type, Text string }](data) {
		if part.Type == "text" {
			text = textutil.Paragraphs(text, part.Text)
		}
	}
	*c = Text(text)
	return nil
}
