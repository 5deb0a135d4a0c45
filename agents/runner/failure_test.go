//go:build unix

package runner

import (
	"errors"
	"testing"
	"time"

	"correo/agents/runner/tool"
)

func TestTheResetIsReadFromAToolsWords(t *testing.T) {
	now := time.Date(2026, 12, 29, 10, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Time{
		"Your quota will reset after 2h3m4s.":            now.Add(2*time.Hour + 3*time.Minute + 4*time.Second),
		"usage limit (plus plan). Try again in ~45 min.": now.Add(45 * time.Minute),
		"or try again in 2 days 3 hours 1 minute.":       now.Add(51*time.Hour + time.Minute),
		"or try again at 3:05 PM.":                       time.Date(2026, 12, 29, 15, 6, 0, 0, time.UTC),
		"Try again at Jan 2nd, 2027 9:30 AM.":            time.Date(2027, 1, 2, 9, 31, 0, 0, time.UTC),
		"Try again in 500ms.":                            now.Add(500 * time.Millisecond),
		"Try again later.":                               {},
	} {
		if got := resetIn(text, now); !got.Equal(want) {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func TestAnotherVersionOfAToolIsNamed(t *testing.T) {
	for _, c := range []struct {
		prints string
		access tool.Access
		want   string
		unfit  bool
	}{
		{"2.1.1000 (Claude Code)", tool.Read, "2.1.1000 is untested, since it is newer", false},
		{"2.1.300 (Claude Code) --restricted", tool.Read, "2.1.300 is untested, since it is older", false},
		{"2.1.240 (Claude Code)", tool.Read, "has no --restricted", true},
		{"2.1.240 (Claude Code)", tool.Full, "is untested", false},
		{"hello", tool.Read, "does not tell its version", false},
	} {
		newStandIn(t, "claude").plays(prints(c.prints))
		err := newRunner(t).CheckVersion(t.Context(), Spec{Name: "scout", Preset: "claude", Access: c.access})
		version, differs := errors.AsType[VersionError](err)
		if !differs || version.Unfit != c.unfit {
			t.Fatalf("%s at %s gives %#v", c.prints, c.access, err)
		}
		contains(t, err.Error(), c.want, "npm install -g @anthropic-ai/claude-code@")
	}
}

func TestAPassingRateLimitIsNotTakenForALastingFailure(t *testing.T) {
	for _, text := range []string{
		"You have hit your rate limit. Try again in 500ms.", "Please check your plan and billing details. Please retry in 21.3s.", "too many tokens per minute",
	} {
		if named := nameFailure(tool.Tool{}, &tool.Outcome{}, text, text); named != nil {
			t.Errorf("%q is read as %q", text, named.Cause)
		}
	}
}
