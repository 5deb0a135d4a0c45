package runner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"correo/agents/base/lazyregexp"
)

var codex = tool{
	name: "codex", title: "Codex", signIn: "codex login", asRoot: "its own sandbox cannot start, so below full access its commands and edits fail",
	env: []string{"CODEX_HOME"}, files: codexFiles,
	args: codexArgs, read: readCodex, recorded: codexRecorded, acpProgram: "codex-acp", acpArgs: codexACPArgs,
}

func codexFiles(j *job) toolFiles {
	dir := j.folder("CODEX_HOME", ".codex")
	files := toolFiles{
		folders:  []string{dir},
		settings: append(inFolder(dir, "*.toml", "AGENTS*.md", ".env", "hooks.json", "rules", "prompts", "skills/[^.]*"), expandHome("~/.agents")),
		signIn:   inFolder(dir, "auth.json"),
		sessions: inFolder(dir, "sessions", "sqlite"),
	}
	if j.spec.Sandbox.Private {
		j.setenv("CODEX_SQLITE_HOME", files.sessions[1])
	}
	if j.spec.Access == Ask { // the adapter has no --ignore-rules
		files.approvals = []string{filepath.Join(dir, "rules"), filepath.Join(j.dir, ".codex/rules")}
	}
	return files
}

func codexArgs(c *call) ([]string, error) {
	args := append([]string{"exec", "--json", "--skip-git-repo-check", "-s"}, map[Access][]string{
		Read: {"read-only"},
		Edit: {"workspace-write", "--add-dir", c.path(outboxDir)},
		Full: {"danger-full-access"},
	}[c.spec.Access]...)
	if c.spec.Access != Full { // a saved rule or an approval runs a command outside its sandbox
		args = append(args, "--ignore-rules", "-c", `approval_policy="never"`)
	}
	if c.turn.hasMCP() {
		for _, setting := range [][2]string{
			{"url", c.turn.mcpURL()},
			{"bearer_token_env_var", "CORREO_TOKEN"},
			{"default_tools_approval_mode", "approve"}, // or a headless run cancels them
		} {
			args = append(args, "-c", fmt.Sprintf("mcp_servers.%s.%s=%q", mcpName, setting[0], setting[1]))
		}
	}
	if c.resume { // after the options, some of which it rejects
		args = append(args, "resume", c.id)
	}
	return append(args, "-"), nil
}

func codexACPArgs(c *call) ([]string, error) {
	c.setenv("INITIAL_AGENT_MODE", "read-only")
	if path, err := exec.LookPath("codex"); err == nil && c.getenv("CODEX_PATH") == "" {
		c.setenv("CODEX_PATH", path)
	}
	return nil, nil
}

type codexUsage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

type codexEvent struct {
	Type, Message string
	ThreadID      string `json:"thread_id"`
	Item          struct {
		Type, Text, Command, Tool, Status string
		Output                            string `json:"aggregated_output"`
	}
	Error struct{ Message string }
	Usage codexUsage
}

// codexRefused tells a command that its sandbox stopped from one that failed by itself.
var codexRefused = lazyregexp.New(`(?i)read-only file system|operation not permitted`)

func readCodex(event []byte, o *outcome) {
	e := decode[codexEvent](event)
	switch item := e.Item; e.Type {
	case "thread.started":
		o.id = e.ThreadID
	case "item.started":
		o.log.step(cmp.Or(item.Command, item.Tool, item.Type))
	case "item.completed":
		o.log.step(item.Text)
		if item.Type == "agent_message" {
			o.answer = item.Text
		} else if item.Status == "declined" || item.Status == "failed" && codexRefused().MatchString(item.Output) {
			o.deny(cmp.Or(item.Command, item.Tool, item.Type))
		}
	case "error": // final, unless the turn goes on to complete
		o.failure = e.Message
		o.log.step(e.Message)
	case "turn.completed":
		o.failure, o.totals = "", Usage{InputTokens: e.Usage.Input, OutputTokens: e.Usage.Output}
	case "turn.failed":
		o.failure = cmp.Or(e.Error.Message, e.Type)
	}
}

// codexRecorded also finds the calls that were refused, of which a headless run prints no event.
func codexRecorded(c *call, o *outcome) {
	if o.id == "" {
		return
	}
	var totals Usage
	for line := range bytes.Lines(c.sessionRecord(o.id)) {
		entry := decode[struct {
			Timestamp time.Time
			Payload   struct {
				Output json.RawMessage
				Info   struct {
					Total codexUsage `json:"total_token_usage"`
				}
			}
		}](line)
		p := entry.Payload
		totals = cmp.Or(Usage{InputTokens: p.Info.Total.Input, OutputTokens: p.Info.Total.Output}, totals)
		switch {
		case c.spec.Access == Full || entry.Timestamp.Before(c.started):
		case bytes.Contains(p.Output, []byte("patch rejected")):
			o.deny("apply_patch")
		case codexRefused().Match(p.Output):
			o.deny("exec_command")
		}
	}
	o.totals = cmp.Or(o.totals, totals)
}
