package runner

import (
	"errors"
	"fmt"
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
	"correo/agents/runner/tool"
)

// The tools tell these two failures from others only in words.
var (
	sessionLost = lazyregexp.New(`(?i)no (\w+ ){0,2}(conversation|session|rollout|thread)s? found|invalid session|error resuming|` +
		`(conversation|session|thread)\b.{0,60}(not found|does not exist|has expired)|(unknown|no such) (conversation|session|thread)`)
	signedOut = lazyregexp.New(`(?i)not (logged|signed) in|/login|(log|sign) ?in again|unauthori[sz]ed|unauthenticated|authentication(_| )?(error|failed|required)|` +
		`auth method|AuthError|(invalid|incorrect|no|missing) (x-)?api.key|api key (is missing|not valid)|(status|error|^)[: ]*401\b|(?m:^exit status 41$)`)
)

// failure combines what the tool printed with how it exited, since several
// exit 0 on an error.
func (j *job) failure(t tool.Tool, out *tool.Outcome, exit error) error {
	failure, failed := errors.AsType[*Error](exit)
	switch {
	case out.Failure != "" && failed:
		failure.Detail = textutil.Clip(out.Failure, 2*maxLine) + "\n" + failure.Detail
	case out.Failure != "":
		failure = &Error{Cause: "stopped with an error", Detail: strings.TrimSpace(textutil.Clip(out.Failure, 2*maxLine) + "\n" + j.log.tail())}
	case len(out.Answer) > tool.MaxAnswer:
		return tooLong()
	case !failed:
		return nil
	}
	if out.SignedOut || signedOut().MatchString(failure.Detail) {
		return &Error{Cause: "is not signed in", Detail: fmt.Sprintf("run `%s` as the engine's user, or name its API key in the agent's env\n%s", t.SignIn, failure.Detail), Kind: SignedOut}
	}
	return failure
}
