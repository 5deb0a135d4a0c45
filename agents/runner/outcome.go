package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
)

// outcome is what a tool printed, gathered event by event.
type outcome struct {
	log  *progressLog
	stop func() // ends a run that can only fail

	id, answer string
	stale      bool // the next text replaces the answer instead of continuing it
	failure    string
	signedOut  bool
	denied     []string
	permission *Permission
	deferred   string
	usage      Usage // for this run
	totals     Usage // for the whole session, where the tool reports only that

	toolNames map[string]string // by the id of a call, where a result has no name
	messages  map[string]Usage  // by the id of a message, where each may be reported twice
}

func newOutcome(log *progressLog, stop func()) *outcome {
	return &outcome{log: log, stop: stop, toolNames: map[string]string{}, messages: map[string]Usage{}}
}

// say adds a piece of text to the answer.
func (o *outcome) say(text string) {
	if o.stale {
		o.answer, o.stale = "", false
	}
	if len(o.answer) <= maxAnswer {
		o.answer += text
	}
}

// startTool reports a tool call. What the agent said before it was not the answer.
func (o *outcome) startTool(name, subject string) {
	if !o.stale {
		o.log.step(o.answer)
	}
	o.stale = true
	o.log.step(name + " " + subject)
}

func (o *outcome) sumOfMessages() (sum Usage) {
	for _, usage := range o.messages {
		sum.Add(usage)
	}
	return sum
}

func (o *outcome) deny(tool string) {
	if tool = textutil.Clip(tool, 100); tool != "" && len(o.denied) < 20 && !slices.Contains(o.denied, tool) {
		o.denied = append(o.denied, tool)
	}
}

// toolInput is what a line of progress shows of a call's input.
type toolInput struct {
	Command, Path, Pattern, URL string
	FilePath                    string `json:"file_path"`
}

func (in toolInput) String() string {
	return cmp.Or(in.Command, in.FilePath, in.Pattern, in.Path, in.URL)
}

// The tools tell these two failures from others only in words.
var (
	sessionLost = lazyregexp.New(`(?i)no (\w+ ){0,2}(conversation|session|rollout|thread)s? found|invalid session|error resuming|` +
		`(conversation|session|thread)\b.{0,60}(not found|does not exist|has expired)|(unknown|no such) (conversation|session|thread)`)
	signedOut = lazyregexp.New(`(?i)not (logged|signed) in|/login|(log|sign) ?in again|unauthori[sz]ed|unauthenticated|authentication(_| )?(error|failed|required)|` +
		`auth method|AuthError|(invalid|incorrect|no|missing) (x-)?api.key|api key (is missing|not valid)|(status|error|^)[: ]*401\b|(?m:^exit status 41$)`)
)

// failure combines what the tool printed with how it exited, since several
// exit 0 on an error.
func (t tool) failure(out *outcome, exit error) error {
	failure, failed := errors.AsType[*Error](exit)
	switch {
	case out.failure != "" && failed:
		failure.Detail = textutil.Clip(out.failure, 2*maxLine) + "\n" + failure.Detail
	case out.failure != "":
		failure = &Error{Cause: "stopped with an error", Detail: strings.TrimSpace(textutil.Clip(out.failure, 2*maxLine) + "\n" + out.log.tail())}
	case len(out.answer) > maxAnswer:
		return tooLong()
	case !failed:
		return nil
	}
	if out.signedOut || signedOut().MatchString(failure.Detail) {
		return &Error{Cause: "is not signed in", Detail: fmt.Sprintf("run `%s` as the engine's user, or name its API key in the agent's env\n%s", t.signIn, failure.Detail), Kind: SignedOut}
	}
	return failure
}
