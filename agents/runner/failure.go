package runner

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
	"correo/agents/runner/tool"
)

// The tools, and the models' APIs, tell these failures from others only in words.
var (
	saysSessionLost = lazyregexp.New(`(?i)no (\w+ ){0,2}(conversation|session|rollout|thread)s? found|invalid session|error resuming|` +
		`(conversation|session|thread)\b.{0,60}(not found|does not exist|has expired)|(unknown|no such) (conversation|session|thread)`)
	saysSignedOut = lazyregexp.New(`(?i)not (logged|signed) in|/login|(log|sign) ?in again|unauthori[sz]ed|unauthenticated|` +
		`authentication(_| )?(error|failed|required)|auth method|AuthError|OAuth (session|token) (has )?(expired|been revoked)|` +
		`(invalid|incorrect|no|missing) (x-)?api.key|api key (is missing|not valid)|(status|error|^)[: ]*401\b|(?m:^exit status 41$)`)
	saysUsedUp = lazyregexp.New(`(?i)usage.limit.(reached|has been reached)|(hit|reached) your (\w+ ){0,2}limit|` +
		`exhausted your (daily quota|capacity)|quota will reset`)
	saysOutOfCredit = lazyregexp.New(`(?i)credit balance|(insufficient|out of|no more|requires more) (credits?|funds|balance)|insufficient_quota|` +
		`check your plan and billing|credits are depleted|payment required|(status|error|^)[: ]*402\b`)
	saysTooLong = lazyregexp.New(`(?i)context[ _](length|size|window)|maximum context|too many tokens|(prompt|input) is too long|` +
		`exceeds the maximum number of tokens`)
	// A limit that passes in a moment is often worded like one of the three above.
	saysPassing       = lazyregexp.New(`(?i)rate.limit|per min|retry in \d`)
	saysUnknownOption = lazyregexp.New(`(?i)unknown (option|argument)|unexpected argument`)
)

// failure combines what the tool printed with how it exited, since several
// exit 0 on an error.
func (j *job) failure(t tool.Tool, out *tool.Outcome, exit error) error {
	failure, failed := errors.AsType[*Error](exit)
	reported := textutil.Clip(out.Failure, 2*maxLine)
	switch {
	case reported != "" && failed:
		failure.Detail = reported + "\n" + failure.Detail
	case reported != "":
		failure = &Error{Cause: "stopped with an error", Detail: strings.TrimSpace(reported + "\n" + j.log.tail())}
	case len(out.Answer()) > tool.MaxAnswer:
		return answerTooLong()
	case !failed:
		return nil
	}
	// The tool's own report of its failure counts before stderr, which may hold an error that it got over.
	for _, text := range []string{reported, failure.Detail} {
		if named := nameFailure(t, out, text, failure.Detail); named != nil {
			return named
		}
	}
	return failure
}

// nameFailure returns the kind of failure that a text tells of, or nil.
func nameFailure(t tool.Tool, out *tool.Outcome, text, detail string) *Error {
	lasts := !saysPassing().MatchString(text)
	switch {
	case out.SignedOut:
	case !out.Resets.IsZero() && out.UsedUp:
		return usedUp(out.Resets, detail)
	case lasts && saysUsedUp().MatchString(text):
		return usedUp(resetIn(text, time.Now()), detail)
	case lasts && saysOutOfCredit().MatchString(text):
		return outOfCredit(detail)
	case saysSignedOut().MatchString(text):
	case lasts && saysTooLong().MatchString(text):
		return contextTooLong(detail)
	case saysUnknownOption().MatchString(text) && t.Release.Version != "" && out.ID == "":
		advice := fmt.Sprintf("Correo is tested with %s %s: run `%s`", t.Title, t.Release.Version, t.Release.Install())
		return &Error{Cause: "needs another version of its tool", Detail: advice + "\n" + detail}
	default:
		return nil
	}
	return signedOut(fmt.Sprintf("run `%s` as the engine's user, or name its API key in the agent's env\n%s", t.SignIn, detail))
}

func usedUp(resets time.Time, detail string) *Error {
	return &Error{Cause: "has used up its plan", Detail: detail, Kind: UsedUp, Resets: resets}
}

// lostSession reports whether a tool has failed because it no longer has the session that it was to resume.
func lostSession(err error) bool {
	failure, failed := errors.AsType[*Error](err)
	return failed && failure.Kind == OtherFailure && saysSessionLost().MatchString(failure.Detail)
}

func failedAs(err error, kind FailureKind) bool {
	failure, failed := errors.AsType[*Error](err)
	return failed && failure.Kind == kind
}
