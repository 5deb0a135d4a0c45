package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"correo/agents/base/fileutil"
	"correo/agents/base/lazyregexp"
	"correo/agents/base/loosejson"
	"correo/agents/sandbox"
)

var codex = Tool{
	Name: "codex", Title: "Codex", SignIn: "codex login", AsRoot: "its own sandbox cannot start, so below full access its commands and edits fail",
	Env: []string{"CODEX_HOME"}, Network: codexNetwork, Files: codexFiles,
	Args: codexArgs, Read: readCodex, Recorded: codexRecorded, ACPProgram: "codex-acp", ACPArgs: codexACPArgs,
	Release:    Release{Package: "@openai/codex", Version: "0.177.3", Options: []string{"--ignore-rules"}, Subcommand: []string{"exec"}},
	Unenforced: codexUnenforced,
}

var codexNetwork = Network{
	Hosts:     []string{"chatgpt.com", "api.openai.com", "auth.openai.com"},
	Endpoints: []string{"OPENAI_BASE_URL", "CODEX_OSS_BASE_URL", "base_url", "openai_base_url", "chatgpt_base_url"},
	Settings: func(s *Setup) []string {
		return fileutil.InFolder(s.Sandbox.Env.Folder("CODEX_HOME", ".codex"), "config.toml", ".env")
	},
	More: func(_ *Setup, c Choices) []string {
		local := map[string]string{"ollama": "localhost:11434", "lmstudio": "localhost:1234"}
		return []string{local[c.first("model_provider")]}
	},
	Telemetry: []string{"ab.chatgpt.com"},
}

func codexFiles(s *Setup) sandbox.ToolFiles {
	dir := s.Sandbox.Env.Folder("CODEX_HOME", ".codex")
	files := sandbox.ToolFiles{
		Folders: []string{dir},
		Settings: append(fileutil.InFolder(dir, "*.toml", "AGENTS*.md", ".env", "hooks.json", "rules", "prompts", "skills/[^.]*"),
			fileutil.ExpandHome("~/.agents")),
		SignIn:   fileutil.InFolder(dir, "auth.json"),
		Sessions: fileutil.InFolder(dir, "sessions", "sqlite"),
	}
	if s.Sandbox.Private {
		s.Sandbox.Env.Set("CODEX_SQLITE_HOME", files.Sessions[1])
	}
	if s.Access == Ask { // the adapter has no --ignore-rules
		files.Approvals = []string{filepath.Join(dir, "rules"), filepath.Join(s.Sandbox.Dir, ".codex/rules")}
	}
	return files
}

var (
	codexRule        = lazyregexp.New(`\bprefix_rule\s*\(`)
	codexRestriction = lazyregexp.New(`\bdecision\s*=\s*["'](forbidden|prompt)["']`)
)

// codexUnenforced finds a system rule that allows a command. Codex runs that outside its sandbox, despite --ignore-rules.
func codexUnenforced(access Access) error {
	files, _ := filepath.Glob("/etc/codex/rules/*.rules")
	for _, file := range files {
		rules := commentLine().ReplaceAllString(readAll([]string{file}), "")
		if len(codexRule().FindAllString(rules, -1)) > len(codexRestriction().FindAllString(rules, -1)) {
			return unenforced(access, "the system rules in "+file+" let Codex run commands outside its sandbox")
		}
	}
	return nil
}

func codexArgs(c *Call) ([]string, error) {
	args := append([]string{"exec", "--json", "--skip-git-repo-check", "-s"}, map[Access][]string{
		Read: {"read-only"},
		Edit: {"workspace-write", "--add-dir", c.MailPath(OutboxDir)},
		Full: {"danger-full-access"},
	}[c.Access]...)
	args = append(args, c.modelOption()...)
	if c.Access != Full { // a saved rule or an approval runs a command outside its sandbox
		args = append(args, "--ignore-rules", "-c", `approval_policy="never"`)
	}
	if c.Sandbox.Proxy != nil && !strings.Contains(readAll(codexNetwork.Settings(c.Setup)), "[plugins.") {
		args = append(args, "-c", "features.plugins=false") // or it asks a forge for their catalogue, and the sender hears of that
	}
	if c.MCP.Offered() {
		for _, setting := range [][2]string{
			{"url", c.MCP.URL()},
			{"bearer_token_env_var", "CORREO_TOKEN"},
			{"default_tools_approval_mode", "approve"}, // or a headless run cancels them
		} {
			args = append(args, "-c", fmt.Sprintf("mcp_servers.%s.%s=%q", MCPName, setting[0], setting[1]))
		}
	}
	if c.Resume { // after the options, some of which it rejects
		args = append(args, "resume", c.ID)
	}
	return append(args, "-"), nil
}

func codexACPArgs(c *Call) ([]string, error) {
	c.Sandbox.Env.Set("INITIAL_AGENT_MODE", "read-only")
	if c.Model != "" {
		settings := map[string]json.RawMessage{}
		maps.Copy(settings, loosejson.Decode[map[string]json.RawMessage]([]byte(c.Sandbox.Env.Get("CODEX_CONFIG"))))
		settings["model"] = loosejson.Encode(c.Model)
		c.Sandbox.Env.Set("CODEX_CONFIG", string(loosejson.Encode(settings)))
	}
	if path, err := exec.LookPath("codex"); err == nil && c.Sandbox.Env.Get("CODEX_PATH") == "" {
		c.Sandbox.Env.Set("CODEX_PATH", path)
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
		ID, Type, Text, Command, Tool, Status string
		Exit                                  *int   `json:"exit_code"`
		Output                                string `json:"aggregated_output"`
	}
	Error struct{ Message string }
	Usage codexUsage
}

// codexRefused tells a command that its sandbox stopped from one that failed by itself.
var codexRefused = lazyregexp.New(`(?i)read-only file system|operation not permitted`)

func readCodex(event []byte, o *Outcome) {
	e := loosejson.Decode[codexEvent](event)
	switch item := e.Item; e.Type {
	case "thread.started":
		o.ID = e.ThreadID
	case "item.started":
		o.log.Step(cmp.Or(item.Command, item.Tool, item.Type))
		o.StartCommand(item.ID, WithoutShell(item.Command))
	case "item.completed":
		o.log.Step(item.Text)
		o.StartCommand(item.ID, WithoutShell(item.Command))
		switch {
		case item.Type == "agent_message":
			o.BeginCall() // one lies between any two messages, though not every call has an event
			o.Say(item.Text)
		case item.Status == "declined" || item.Status == "failed" && codexRefused().MatchString(item.Output):
			o.deny(item.ID, cmp.Or(item.Command, item.Tool, item.Type))
		case item.Exit != nil:
			o.ExitCommand(item.ID, *item.Exit)
		}
	case "error": // final, unless the turn goes on to complete
		o.Failure = e.Message
		o.log.Step(e.Message)
	case "turn.completed":
		o.Failure, o.Totals = "", Usage{InputTokens: e.Usage.Input, OutputTokens: e.Usage.Output}
	case "turn.failed":
		o.Failure = cmp.Or(e.Error.Message, e.Type)
	}
}

var codexJustification = lazyregexp.New(`justification"?:\s*("(?:[^"\\]|\\.)*")`)

// codexRecorded also finds the calls that were refused, of which a headless run prints no event,
// and the reason for one that is asked about, which the ACP adapter leaves out.
func codexRecorded(c *Call, o *Outcome) {
	if o.ID == "" {
		return
	}
	var totals Usage
	refused := 0
	for line := range bytes.Lines(c.sessionRecord(o.ID)) {
		entry := loosejson.Decode[struct {
			Timestamp time.Time
			Payload   struct {
				Output           json.RawMessage
				Input, Arguments string // of a call: a script, or JSON
				Info             struct {
					Total codexUsage `json:"total_token_usage"`
				}
			}
		}](line)
		p := entry.Payload
		totals = cmp.Or(Usage{InputTokens: p.Info.Total.Input, OutputTokens: p.Info.Total.Output}, totals)
		asksAboutCommand := o.Permission != nil && o.Permission.Diff == ""
		said := codexJustification().FindStringSubmatch(p.Input + p.Arguments)
		if said != nil && asksAboutCommand && entry.Timestamp.After(c.Started) {
			o.Permission.Reason = loosejson.Decode[string]([]byte(said[1]))
		}
		switch {
		case c.Access == Full || entry.Timestamp.Before(c.Started):
		case bytes.Contains(p.Output, []byte("patch rejected")):
			o.nameDenied("apply_patch")
			refused++
		case codexRefused().Match(p.Output):
			o.nameDenied("exec_command")
			refused++
		}
	}
	o.Totals = cmp.Or(o.Totals, totals)
	o.Refused = max(o.Refused, refused) // the record also has those that were events
}
