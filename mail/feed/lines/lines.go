// Package lines words what the engine's parts report as lines of the feed.
package lines

import (
	"cmp"
	"fmt"
	"strings"

	"correo/agents/base/textutil"
	"correo/agents/work"
	"correo/mail/feed"
	"correo/mail/outbox"
	"correo/mail/receipt"
)

// turnLines words each kind of event. In a format, 1 is who the answer is for,
// 2 the subject and 3 the event's text.
var turnLines = map[work.EventKind]struct {
	kind   feed.Kind
	level  feed.Level
	format string
}{
	work.TurnStarted:      {feed.Turn, feed.Info, "working for %[1]s"},
	work.TurnOffered:      {feed.Turn, feed.Info, "has a request from %[1]s in its inbox"},
	work.TurnAnswered:     {feed.Answered, feed.Good, "answered %[1]s: %[3]s"},
	work.TurnDrafted:      {feed.Draft, feed.Warning, "drafted an answer to %[1]s, which waits for review: %[3]s"},
	work.OperatorAnswered: {feed.Answered, feed.Good, "the operator answered %[1]s: %[3]s"},
	work.DraftSent:        {feed.Answered, feed.Good, "draft to %[1]s approved"},
	work.DraftReturned:    {feed.Turn, feed.Info, "got its draft to %[1]s back, with a note: %[3]s"},
	work.TurnAsked:        {feed.Turn, feed.Warning, "asks for permission, for %[1]s: %[3]s"},
	work.CallAllowed:      {feed.Turn, feed.Info, "is allowed to run %[3]s"},
	work.CallRefused:      {feed.Turn, feed.Info, "is not allowed to run %[3]s"},
	work.TurnMerged:       {feed.Turn, feed.Info, "takes a request from %[1]s together with a later mail"},
	work.TurnQuiet:        {feed.Turn, feed.Info, "has nothing to report for %[1]s"},
	work.TurnWaiting:      {feed.Turn, feed.Info, "waits for a colleague, on behalf of %[1]s"},
	work.Consulted:        {feed.Turn, feed.Info, "asked %[3]s: %[2]s"},
	work.TurnFailed:       {feed.Turn, feed.Bad, "failed for %[1]s: %[3]s"},
	work.TurnCancelled:    {feed.Turn, feed.Warning, "cancelled for %[1]s: %[3]s"},
	work.TurnCutShort:     {feed.Turn, feed.Warning, "was cut short, and will start again for %[1]s"},
	work.TurnUnclaimed:    {feed.Turn, feed.Warning, "has kept %[1]s waiting for ten minutes"},
	work.ToolsDenied:      {feed.Turn, feed.Warning, "was denied tools: %[3]s"},
	work.TurnHeld:         {feed.Held, feed.Warning, "holds a request from %[1]s: %[3]s"},
	work.TurnReleased:     {feed.Held, feed.Info, "released a request from %[1]s"},
	work.TurnExpired:      {feed.Held, feed.Warning, "gave up a request from %[1]s: %[3]s"},
	work.Trouble:          {feed.Note, feed.Bad, "%[3]s"},
}

// Turn adds the line for a step of a request. It reports false for an event that has
// none, such as progress, which shows in the agent's status.
func Turn(f *feed.Feed, event work.Event) bool {
	line, ok := turnLines[event.Kind]
	if !ok {
		return false
	}
	text := strings.Join(strings.Fields(event.Text), " ")
	if line.kind == feed.Answered || line.kind == feed.Draft {
		text = textutil.Headline(event.Text)
	}
	out := feed.Event{
		Source: cmp.Or(event.Agent, "correo"), Kind: line.kind, Level: line.level, Agent: event.Agent, Thread: event.Thread,
		Text: fmt.Sprintf(line.format, event.From.Name, event.Subject, text),
	}
	if spent := event.Usage.String(); spent != "" {
		out.Text += " (" + spent + ")"
	}
	if event.Kind == work.Trouble { // a full disk repeats itself
		out.Count = 1
		f.Update("trouble "+text, out)
		return true
	}
	f.Add(out)
	return true
}

// Delivery keeps one line for each reply, and rewrites it as the reply gets on.
func Delivery(f *feed.Feed, entry outbox.Entry) {
	level := feed.Info
	switch entry.State {
	case outbox.Accepted, outbox.Delivered:
		level = feed.Good
	case outbox.Bounced, outbox.Failed:
		level = feed.Bad
	case outbox.Delayed, outbox.Queued:
		level = feed.Warning
	}
	what := "reply"
	if entry.Notice {
		what = "notice"
	}
	text := fmt.Sprintf("%s to %s %s", what, entry.To[0], entry.State.Label())
	if entry.Detail != "" {
		text += ": " + entry.Detail
	}
	f.Update(fmt.Sprint("delivery ", entry.ID), feed.Event{
		Source: "email", Kind: feed.Delivery, Level: level, Text: text, Agent: entry.Agent, Thread: entry.Thread,
	})
}

// Receipt adds the line for a verification mail.
func Receipt(f *feed.Feed, event receipt.Event) {
	line := feed.Event{Source: "verify", Kind: feed.Receipt, Level: feed.Info, Text: event.Text}
	if event.Warning {
		line.Level = feed.Warning
	} else if event.Decision == receipt.Accepted {
		line.Level = feed.Good
	}
	if event.RunID == "" { // strangers can invent tags without end
		line.Count = 1
		f.Update("verify "+event.Text, line)
		return
	}
	f.Add(line)
}
