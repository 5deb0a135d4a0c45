package work

import (
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/runner/tool"
	"correo/agents/sandbox/proxy"
	"correo/agents/store"
)

// ExpectsSchema adds what a request's sender expects, and whether they know of a used-up plan, or of a question in their way.
const ExpectsSchema = `
ALTER TABLE requests ADD COLUMN expects TEXT NOT NULL DEFAULT '';
ALTER TABLE requests ADD COLUMN plan_told INTEGER NOT NULL DEFAULT 0;
ALTER TABLE requests ADD COLUMN question_told INTEGER NOT NULL DEFAULT 0;`

// Expectation is what a request's sender is owed, where that does not follow from who they are. The values are stored.
type Expectation string

// The zero Expectation is an answer, or for a timed request a report if there is one.
const (
	AnswerIfAny Expectation = "answer if any" // the agent was only in Cc
	Reminder    Expectation = "reminder"      // the request's own text, if the agent gives nothing else
)

// mayBeQuiet reports whether its agent can end it with [tool.NoReport].
func (r Request) mayBeQuiet() bool { return r.From.Kind.Timed() || r.Expects == AnswerIfAny }

// marker finds NO_REPORT on a line of its own, or at the beginning or the end of the text.
var marker = lazyregexp.New("(?m)^[ \t*`]*NO_REPORT[ \t\r.*`]*$|" +
	"\\A[*`]*NO_REPORT[*`]*(?:[.:]| [-–—]| ([[:upper:]]))| [*`]*NO_REPORT[.*`]*\\z")

// withoutMarker leaves the words that an agent has written beside [tool.NoReport].
func withoutMarker(answer string) string {
	if !strings.Contains(answer, tool.NoReport) {
		return answer
	}
	return strings.TrimSpace(marker().ReplaceAllString(answer, "$1"))
}

// wordsIn is what may be mailed of an answer. Beside the marker, a report's words are still news. But
// about mail in which it was only copied, an agent's words merely say why it stays quiet.
func (r Request) wordsIn(answer string) string {
	if !r.mayBeQuiet() {
		return answer
	}
	words := withoutMarker(answer)
	if r.Expects == AnswerIfAny && words != answer {
		return ""
	}
	return words
}

// isQuiet reports whether an ending, without its marker, leaves nothing to mail.
func (r Request) isQuiet(end Ending) bool {
	if !r.mayBeQuiet() || r.Expects == AnswerIfAny && end.Result.Changed && end.Failure == nil {
		return false
	}
	return end.silent() || end.Failure == nil && end.Result.Answer == "" && len(end.Result.Files) == 0
}

// endQuietly ends a request about which its agent has nothing to say.
func (s *Service) endQuietly(tx *store.Tx, r Request, end Ending) error {
	s.announce(tx, r, TurnQuiet, "")
	if refused := proxy.Describe(r.Agent, end.Result.Activity.RefusedHosts); refused != "" { // no mail will name them
		s.announce(tx, r, Trouble, r.Agent+" had nothing to report, but "+refused)
	}
	if err := s.post.Withdraw(tx, r.ID); err != nil {
		return err
	}
	var err error
	if r.Expects == Reminder && r.Answer == 0 {
		err = s.notify(tx, r, inbox.Completed, r.Agent+" has nothing to add.")
	} else {
		err = s.messages.Mark(tx, r.ID, inbox.Completed, "nothing to report")
	}
	if err != nil {
		return err
	}
	return s.goOn(tx, r, false)
}

// withReminder puts the whole of a reminder above the notice that ends it.
func withReminder(r Request, m inbox.Message, notice string) string {
	if r.Expects != Reminder {
		return notice
	}
	return textutil.Paragraphs("This is the reminder that was booked for you:", textutil.Quote(m.Text), notice)
}
