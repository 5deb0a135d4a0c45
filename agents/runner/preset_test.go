//go:build unix

package runner

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"correo/agents/attachment"
	"correo/agents/base/proptest"
	"correo/agents/runner/tool"
	"correo/agents/sandbox"
)

// standIn is a script that plays a tool on a private PATH. It records how it was
// called, and then runs the next of its plays.
type standIn struct {
	t   *testing.T
	dir string
}

func newStandIn(t *testing.T, name string) standIn {
	s := standIn{t, t.TempDir()}
	write(t, filepath.Join(s.dir, name), `#!/bin/sh
here=${0%/*}
echo "$@" > "$here/args"
cat > "$here/stdin"
. "$here/play"
`)
	sandbox.Confinement() // while bwrap can still be found
	t.Setenv("PATH", s.dir+":/usr/bin:/bin")
	t.Setenv("HOME", t.TempDir())
	return s
}

func (s standIn) plays(script string) { write(s.t, filepath.Join(s.dir, "play"), script) }

func (s standIn) saw(what string) string { return read(s.t, filepath.Join(s.dir, what)) }

func prints(output string) string { return "cat <<'END'\n" + output + "\nEND\n" }

// toolFailures are what the tools print when they fail in ways that the contract
// suite cannot bring about, with the detail that each should give.
var toolFailures = []struct{ tool, output, detail string }{
	{"claude", `{"type":"result","subtype":"error_max_turns","errors":["too many turns"]}`, "too many turns"},
	{"claude", `{"type":"result","subtype":"success","is_error":true,"result":"Overloaded"}`, "Overloaded"},
	{"codex", `{"type":"item.completed","item":{"type":"agent_message","text":"Half"}}
{"type":"turn.failed","error":{"message":"stream ended"}}`, "stream ended"},
	{"gemini", `{"type":"tool_use","tool_name":"glob","tool_id":"1"}
{"type":"result","error":{"type":"FatalTurnLimitedError","message":"turn limit"}}`, "turn limit"},
	{"opencode", `{"type":"error","error":{"name":"APIError","data":{"message":"overloaded"}}}`, "overloaded"},
	{"pi", `{"type":"message_end","message":{"role":"assistant","content":"Half","stopReason":"error","errorMessage":"overloaded"}}`, "overloaded"},
}

func TestToolThatExitsWellMayStillHaveFailed(t *testing.T) {
	for _, c := range toolFailures {
		newStandIn(t, c.tool).plays(prints(c.output))
		contains(t, fail(t, newRunner(t), Spec{Name: "scout", Preset: c.tool}, Turn{}).Error(), "stopped with an error: ", c.detail)
	}
}

func TestCommandLineHoldsNeitherTokenNorRequest(t *testing.T) {
	for _, name := range PresetNames() {
		tool := newStandIn(t, name)
		tool.plays("")
		_ = fail(t, newRunner(t), Spec{Name: "scout", Preset: name, Instructions: "Be brief."},
			Turn{Prompt: "/clear all", API: "http://api.test", Token: "token-of-scout", Attachments: []attachment.File{{Name: "a.csv"}}})
		lacks(t, tool.saw("args"), "token-of-scout", "/clear")
		contains(t, tool.saw("stdin"), "Be brief.", "/clear all", "attachments: a.csv")
		if !strings.HasPrefix(tool.saw("stdin"), "Correo") {
			t.Errorf("%s could take its prompt for a command: %s", name, tool.saw("stdin"))
		}
	}
}

func TestSessionIsResumedOnlyWhereItBelongs(t *testing.T) {
	tool, r, spec := newStandIn(t, "claude"), newRunner(t), Spec{Name: "scout", Preset: "claude"}
	tool.plays(prints(`{"result":"One.","session_id":"s-1"}`))
	ours := succeed(t, r, spec, Turn{}).Session
	for _, session := range []string{
		"not JSON", strings.Replace(ours, "claude", "codex", 1), strings.Replace(ours, "scout", "moved", 1), strings.Replace(ours, "s-1", "--help", 1),
	} {
		succeed(t, r, spec, Turn{Session: session})
		lacks(t, tool.saw("args"), "--resume", "--mcp-config")
	}
}

func TestFailedTurnStillCountsItsCost(t *testing.T) {
	tool, r, spec := newStandIn(t, "claude"), newRunner(t), Spec{Name: "scout", Preset: "claude"}
	var turn Turn
	for _, total := range []string{`1,"result":"One."`, `2,"is_error":true`, `3,"result":"Three."`} {
		tool.plays(prints(`{"session_id":"s-1","total_cost_usd":` + total + `}`))
		result, _ := r.Run(t.Context(), spec, turn)
		turn.Session = result.Session
		if result.Usage.Cost != 1 {
			t.Errorf("at a total of %s: %+v", total, result.Usage)
		}
	}
}

func TestUnknownPresetOrAccess(t *testing.T) {
	contains(t, fail(t, newRunner(t), Spec{Name: "scout", Preset: "clod"}, Turn{}).Detail, "choose claude")
	contains(t, fail(t, newRunner(t), Spec{Name: "scout", Preset: "claude", Access: "all"}, Turn{}).Detail, "choose read")
	contains(t, fail(t, newRunner(t), Spec{Name: "scout", Preset: "pi", Access: tool.Ask}, Turn{}).Detail, "pi cannot ask")
}

func TestEscapedTextNamesNoFile(t *testing.T) {
	if got := escapeMentions("ask ana@example.com about\u00a0@notes", false); got != "ask ana@example.com about\u00a0\\@notes" {
		t.Errorf("got %q", got)
	}
	atWordStart, unescaped := regexp.MustCompile(`(^|[^\w\\])@`), regexp.MustCompile(`(^|[^\\])(\\\\)*@`)
	proptest.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[@\\a/ \n。"]{0,20}`).Draw(t, "text")
		some, all := escapeMentions(text, false), escapeMentions(text, true)
		if atWordStart.MatchString(some) || unescaped.MatchString(all) || strings.ReplaceAll(all, `\`, "") != strings.ReplaceAll(text, `\`, "") {
			t.Fatalf("%q and %q", some, all)
		}
	})
}

func FuzzToolOutput(f *testing.F) {
	for _, c := range toolFailures {
		f.Add(c.output, 7)
	}
	// However the pipe splits a tool's output, it is read the same way.
	f.Fuzz(func(t *testing.T, output string, split int) {
		split = min(max(split, 0), len(output))
		for _, each := range tool.All() {
			parse := func(parts ...string) string {
				log := newProgressLog(nil)
				out := tool.NewOutcome(log, func() {})
				w := newEventWriter(func(event []byte) { each.Read(event, out) }, log.Stderr)
				for _, part := range parts {
					_, _ = w.Write([]byte(part))
				}
				w.flush()
				return fmt.Sprint(out.ID, out.Answer(), out.Failure, out.Denied, out.Usage, out.Totals, log.tail())
			}
			if whole, halves := parse(output), parse(output[:split], output[split:]); whole != halves {
				t.Errorf("%s: %q, but in two parts %q", each.Name, whole, halves)
			}
		}
	})
}
