//go:build contract

package contract

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"correo/agents/runner"
	"correo/agents/runner/tool"
	"correo/mail/mailtest"
)

// usedUpUntil is how each maker's API refuses a plan that is used up.
func usedUpUntil(s subject, reset time.Time) step {
	refusal := step{status: http.StatusTooManyRequests, text: "The usage limit has been reached"}
	switch s.name {
	case "claude":
		refusal.header = input{
			"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-reset": fmt.Sprint(reset.Unix()),
			"anthropic-ratelimit-unified-representative-claim": "five_hour", "x-should-retry": "false",
		}
	case "codex":
		refusal.error = fmt.Sprintf(`"type": "usage_limit_reached", "plan_type": "plus", "resets_at": %d`, reset.Unix())
	case "gemini":
		refusal.text = "You have exhausted your capacity on this model. Your quota will reset after " + time.Until(reset).Round(time.Second).String() + "."
		refusal.error = `"code": 429, "status": "RESOURCE_EXHAUSTED", "details": [` +
			`{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "QUOTA_EXHAUSTED", "domain": "cloudcode-pa.googleapis.com"}]`
	}
	return refusal
}

// subscribed is Claude Code signed in to a plan, and not with a key.
func subscribed() subject {
	s := claude
	s.env = maps.Clone(s.env)
	delete(s.env, "ANTHROPIC_API_KEY")
	s.env["CLAUDE_CODE_OAUTH_TOKEN"] = "mock"
	return s
}

func TestAUsedUpPlanGivesItsReset(t *testing.T) {
	eachTool(t, []subject{subscribed(), codex, gemini}, func(t *testing.T, s subject) {
		for _, access := range []tool.Access{tool.Read, tool.Ask} {
			reset := time.Now().Add(26 * time.Hour)
			r := newRig(t, s, access, true)
			_, err := r.try(t.Context(), usedUpUntil(s, reset))
			failure, _ := errors.AsType[*runner.Error](err)
			if failure == nil || failure.Kind != runner.UsedUp || failure.Resets.Sub(reset).Abs() > 2*time.Minute {
				t.Errorf("at %s: %#v", access, failure)
			}
		}
	})
}

func TestJourneyThroughAUsedUpPlan(t *testing.T) {
	s := subscribed()
	j := newJourney(t, s, tool.Full)
	reset := time.Now().Add(10 * time.Second)
	held := j.write(mailtest.Letter{Subject: "Prices", Body: "Raise them."}, s.shell("echo twelve > price.txt"), usedUpUntil(s, reset))
	j.holds(held, "used up its plan", reset.Format("Mon 2 Jan 15:04"))
	answer := j.Replies.Await(t, "the answer", func(r mailtest.Reply) bool { return strings.Contains(r.Plain, done.text) })
	j.holds(answer, "+twelve", "echo twelve")
}

func TestTheKindOfFailureIsNamed(t *testing.T) {
	noCredit := map[string]step{
		"claude": {status: http.StatusBadRequest, text: "Your credit balance is too low to access the Anthropic API."},
		"codex": {
			status: http.StatusTooManyRequests, text: "You exceeded your current quota.",
			error: `"type": "insufficient_quota", "code": "insufficient_quota"`,
		},
	}
	tooLong := map[string]string{
		"claude": "prompt is too long: 250000 tokens > 200000 maximum",
		"gemini": "The input token count (2000000) exceeds the maximum number of tokens allowed (1048576).",
	}
	eachTool(t, presets, func(t *testing.T, s subject) {
		j := newJourney(t, s, tool.Read)
		refusal, known := noCredit[s.name]
		if !known {
			refusal = step{status: http.StatusPaymentRequired, text: "Insufficient credits."}
		}
		j.model.play(refusal)
		notice := j.ReplyTo(j.Send(mailtest.Letter{Subject: "One", Body: "Hello."}))
		j.holds(notice, "is out of credit")
		j.lacks(notice, refusal.text)

		j.model.play(step{status: http.StatusBadRequest, text: cmp.Or(tooLong[s.name], "This model's maximum context length is 1000 tokens.")})
		j.holds(j.ReplyTo(j.Send(mailtest.Letter{Subject: "Two", Body: "Hello."})), "too long", "/new")
	})
}
