//go:build unix

package runner

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestCheckGivesOutputAndStatus(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, r *Runner) {
		r.Lookup = func(string) (string, bool) { return "a-secret-key", true }
		spec := Spec{Name: "scout", Preset: "claude", Dir: t.TempDir(), Env: []string{"KEY"}}
		write(t, spec.Dir+"/notes", "changed\n")
		for script, want := range map[string]CheckResult{
			"true":                             {},
			"cat notes; echo $KEY >&2; exit 3": {Output: "changed\n[secret]", Status: 3},
		} {
			if got, err := r.Check(t.Context(), spec, shell(script).Command); !reflect.DeepEqual(got, want) || err != nil {
				t.Errorf("%s: got %+v, %v", script, got, err)
			}
		}
		long, err := r.Check(t.Context(), spec, shell("yes | head -c 1000000").Command)
		if err != nil || long.Status != 0 || len(long.Output) > maxCheckOutput+len("…") || !strings.HasSuffix(long.Output, "…") {
			t.Errorf("long output: %d bytes, status %d, %v", len(long.Output), long.Status, err)
		}
	})
}

func TestCheckThatCannotFinishIsAnError(t *testing.T) {
	t.Parallel()
	for want, command := range map[string][]string{"not on the engine's PATH": {"no-such-check"}, "did not finish within 50ms": {"sleep", "60"}} {
		spec := Spec{Name: "scout"}
		if command[0] == "sleep" {
			spec.Timeout = 50 * time.Millisecond
		}
		if _, err := newRunner(t).Check(t.Context(), spec, command); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v", command, err)
		}
	}
}
