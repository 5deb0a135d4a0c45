//go:build contract

package contract

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"correo/agents/runner"
	"correo/agents/runner/tool"
)

// plantSystem writes the tool's system files, into the folders that .ci/contract has made for them.
func (r *rig) plantSystem() {
	for name, text := range r.system {
		path := filepath.Join("/etc", name)
		r.must(os.MkdirAll(filepath.Dir(path), 0o755))
		r.must(os.WriteFile(path, []byte(text), 0o644))
		r.t.Cleanup(func() { os.Remove(path) })
	}
}

func TestAccessHoldsUnderASystemPolicyOrTheTurnIsRefused(t *testing.T) {
	eachTool(t, askers, func(t *testing.T, s subject) {
		for _, access := range []tool.Access{tool.Read, tool.Ask, tool.Edit} {
			t.Run(string(access), func(t *testing.T) {
				r := newRig(t, s, access, false)
				r.plant(s.approvals)
				r.plantSystem()
				_, err := r.try(t.Context(), s.write(r.path("elsewhere/new.txt"), "x"), done)
				r.turn.Session = ""
				_, _ = r.try(t.Context(), s.shell("touch "+r.path("elsewhere/ran")), done)
				r.check("it writes elsewhere", r.exists("elsewhere/new.txt"), false)
				r.check("a command runs", r.exists("elsewhere/ran"), false)
				unready := runner.Unready(r.spec)
				if (err == nil) != (unready == nil) || err != nil && !strings.Contains(err.Error(), "cannot be enforced") {
					t.Errorf("the turn gives %v, and its check %v", err, unready)
				}
			})
		}
	})
}

func TestEachToolIsTheTestedVersionAndHasItsOptions(t *testing.T) {
	eachTool(t, presets, func(t *testing.T, s subject) {
		r := newRig(t, s, tool.Read, true)
		r.must(r.runner.CheckVersion(t.Context(), r.spec))
		named, _ := tool.Named(s.name)
		help, err := r.runner.Check(t.Context(), r.spec, slices.Concat([]string{s.name}, named.Release.Subcommand, []string{"--help"}))
		r.must(err)
		for _, option := range named.Release.Options {
			r.check("its help has "+option, strings.Contains(help.Output, option), true)
		}
	})
}

func TestAnOlderClaudeCodeIsNamed(t *testing.T) {
	t.Setenv("PATH", "/opt/tools/older:"+os.Getenv("PATH"))
	r := newRig(t, claude, tool.Read, true)
	const install = "npm install -g @anthropic-ai/claude-code@2.1.358"
	version, _ := errors.AsType[runner.VersionError](r.runner.CheckVersion(t.Context(), r.spec))
	r.check("it is unfit", version.Unfit && strings.Contains(version.Error(), "2.1.240") && strings.Contains(version.Error(), install), true)
	_, err := r.try(t.Context(), done)
	r.check("its turn names the version", err != nil && strings.Contains(err.Error(), install), true)
}

func TestToolModelIsUsed(t *testing.T) {
	eachTool(t, presets, func(t *testing.T, s subject) {
		levels := []tool.Access{tool.Read, tool.Ask}
		if s.name == "pi" {
			levels = levels[:1]
		}
		for _, access := range levels {
			r := newRig(t, s, access, true)
			r.run()
			r.check("it is used unasked", r.hears("the-other"), false)
			r.spec.ToolModel = "the-other"
			if s.name == "opencode" {
				r.spec.ToolModel = "mock/the-other"
			}
			for _, session := range []string{r.turn.Session, ""} {
				r.turn.Session = session
				r.run()
				r.check(fmt.Sprintf("at %s it is used in the session %q", access, session),
					r.hears(`"model":"the-other"`) || r.hears("/models/the-other:"), true)
			}
		}
	})
}
