package tool

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"correo/agents/base/fileutil"
	"correo/agents/base/lazyregexp"
	"correo/agents/base/loosejson"
	"correo/agents/sandbox"
)

var gemini = Tool{
	Name: "gemini", Title: "Gemini CLI", SignIn: "gemini",
	Env: []string{"GEMINI_CLI_HOME", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"}, Mentions: AnyMention, Network: geminiNetwork, Files: geminiFiles,
	Args: geminiArgs, Read: readGemini, Recorded: geminiRecorded, ACPProgram: "gemini", ACPCommand: []string{"--acp"}, ACPArgs: geminiLimits,
	Release:    Release{Package: "@google/gemini-cli", Version: "0.72.0", Options: []string{"--admin-policy", "--skip-trust"}},
	Unenforced: geminiUnenforced,
}

var geminiNetwork = Network{
	Hosts:     []string{"generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "www.googleapis.com"},
	Endpoints: []string{"GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT"},
	Settings: func(s *Setup) []string {
		return []string{filepath.Join(s.Sandbox.Env.Folder("GEMINI_CLI_HOME", ""), ".gemini/.env")}
	},
	More:      func(_ *Setup, c Choices) []string { return vertexHosts(c) },
	Telemetry: []string{"play.googleapis.com"},
}

func geminiFiles(s *Setup) sandbox.ToolFiles {
	home := s.Sandbox.Env.Folder("GEMINI_CLI_HOME", "")
	dir := filepath.Join(home, ".gemini")
	return sandbox.ToolFiles{
		Folders: []string{dir},
		Settings: append(fileutil.InFolder(dir, "settings.json", ".env", "*.md", "google_accounts.json", "*credentials.json",
			"mcp-oauth-tokens*", "installation_id",
			"trusted*.json", "*integrity*", "policies", "commands", "agents", "skills", "extensions/*"), filepath.Join(home, ".agents")),
		SignIn:   fileutil.InFolder(dir, "oauth_creds.json"),
		Sessions: fileutil.InFolder(dir, "tmp"),
	}
}

func geminiArgs(c *Call) ([]string, error) {
	if c.MCP.Offered() {
		if err := addGeminiExtension(c); err != nil { // the agent can still answer
			c.Log.Step("this turn has no directory tools: " + err.Error())
		}
	}
	args, err := geminiLimits(c)
	return append(args, "-o", "stream-json", sessionFlag(c), c.ID), err
}

// geminiLimits puts the level of access in an admin policy, which outranks the
// approvals that the operator has saved. --skip-trust lets it run in a folder
// that the operator has not trusted, without loading that folder's settings.
func geminiLimits(c *Call) ([]string, error) {
	const changes = `["write_file", "replace"]`
	rule := func(decision, match string) string {
		return fmt.Sprintf("[[rule]]\n%s\ndecision = %q\npriority = 999\n", match, decision)
	}
	policy := rule("allow", fmt.Sprintf("mcpName = %q\ntoolName = \"*\"", MCPName))
	switch c.Access {
	case Read:
		policy += rule("deny", `toolName = ["run_shell_command", "web_fetch"]`) + rule("deny", "toolName = "+changes)
	case Ask:
		policy += rule("ask_user", `toolName = ["run_shell_command", "web_fetch"]`) + rule("ask_user", "toolName = "+changes)
	case Edit:
		names := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(sandbox.ProtectedNames(), " ")+" .env"), " ", "|")
		policy += rule("deny", `toolName = "run_shell_command"`) +
			rule("deny", "toolName = "+changes+"\n"+`argsPattern = '(?i)"file_path":"(?:[^"]*[/\\@])?(?:`+names+`)["/\\]|"file_path":"[^"]*%[0-9a-f]{2}'`)
	}
	path, err := c.writeSettings("policy.toml", []byte(policy))
	mode := cmp.Or(map[Access]string{Edit: "auto_edit", Full: "yolo"}[c.Access], "default")
	args := []string{"--skip-trust", "--approval-mode", mode, "--admin-policy", path}
	for _, folder := range c.mailFolders() {
		args = append(args, "--include-directories", folder)
	}
	return append(args, c.modelOption()...), err
}

// geminiUnenforced finds a system policy. With one, Gemini ignores the admin policy, and obeys saved approvals.
func geminiUnenforced(access Access) error {
	folder := "/etc/gemini-cli/policies"
	switch runtime.GOOS {
	case "darwin":
		folder = "/Library/Application Support/GeminiCli/policies"
	case "windows":
		folder = `C:\ProgramData\gemini-cli\policies`
	}
	policies, _ := filepath.Glob(filepath.Join(folder, "*.toml"))
	if len(policies) == 0 {
		return nil
	}
	return unenforced(access, "the system policy "+policies[0]+" makes Gemini CLI ignore Correo's")
}

// addGeminiExtension gives Gemini Correo's MCP server. It takes servers only from
// its home or from a trusted project, and turns share both. So this turn gets a
// home of its own: links to the real one's files, and one more extension.
func addGeminiExtension(c *Call) error {
	server := mcpServer{HTTPURL: c.MCP.URL(), Headers: bearer(c.MCP.Token)}
	home := filepath.Join("gemini", c.ID)
	_, err := c.writeSettings(filepath.Join(home, ".gemini/extensions", MCPName, "gemini-extension.json"),
		loosejson.Encode(mcpSettings{Name: MCPName, Version: "1.0.0", Servers: map[string]mcpServer{MCPName: server}}))
	if err := errors.Join(err, os.MkdirAll(c.Sandbox.SessionFolder(c.Sandbox.Files.Sessions[0]), 0o700)); err != nil {
		return err
	}
	paths := slices.Clone(c.Sandbox.Files.Sessions)
	for _, pattern := range slices.Concat(c.Sandbox.Files.Settings, c.Sandbox.Files.SignIn) {
		matches, _ := filepath.Glob(pattern)
		paths = append(paths, matches...)
	}
	for _, path := range paths {
		name, _ := filepath.Rel(filepath.Dir(c.Sandbox.Files.Folders[0]), path)
		if err := c.Scratch.Symlink(path, filepath.Join(SettingsDir, home, name)); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	c.Sandbox.Env.Set("GEMINI_CLI_HOME", c.Path(filepath.Join(SettingsDir, home)))
	return nil
}

type geminiEvent struct {
	Type, Role, Content, Message string
	SessionID                    string `json:"session_id"`
	ToolName                     string `json:"tool_name"`
	ToolID                       string `json:"tool_id"`
	Parameters                   Input
	Error                        struct{ Type, Message string }
	Stats                        struct {
		Input int `json:"input_tokens"`
		Total int `json:"total_tokens"` // with its thinking
	}
}

func readGemini(event []byte, o *Outcome) {
	switch e := loosejson.Decode[geminiEvent](event); e.Type {
	case "init":
		o.ID = e.SessionID
	case "message":
		if e.Role == "assistant" {
			o.Say(e.Content)
		}
	case "tool_use":
		o.toolNames[e.ToolID] = e.ToolName
		o.StartTool(e.ToolName, e.Parameters.String())
		o.StartCommand(e.ToolID, e.Parameters.Command)
	case "tool_result":
		if e.Error.Type == "tool_not_registered" || e.Error.Type == "policy_violation" || strings.Contains(e.Error.Message, "Path not in workspace") {
			o.deny(e.ToolID, o.toolNames[e.ToolID])
		}
		o.EndCommand(e.ToolID, Ran) // only its record has the status
	case "error":
		o.log.Stderr(e.Message)
	case "result":
		o.Failure = cmp.Or(e.Error.Message, e.Error.Type)
		o.Usage = Usage{InputTokens: e.Stats.Input, OutputTokens: max(0, e.Stats.Total-e.Stats.Input)}
	}
}

// geminiExit is in a command's result only if its status is not 0.
var geminiExit = lazyregexp.New(`(?m)^Exit Code: (\d+)$`)

type geminiMessage struct {
	ID        string
	Timestamp time.Time
	Tokens    struct{ Input, Output, Thoughts int }
	ToolCalls []struct {
		ID, Status string
		Result     []struct {
			FunctionResponse struct{ Response struct{ Output string } }
		}
	}
}

func geminiRecorded(c *Call, o *Outcome) {
	if len(o.ID) < 8 {
		return
	}
	for line := range bytes.Lines(c.sessionRecord(o.ID[:8])) {
		m := loosejson.Decode[geminiMessage](line)
		if m.Timestamp.After(c.Started) {
			o.messages[m.ID] = Usage{InputTokens: m.Tokens.Input, OutputTokens: m.Tokens.Output + m.Tokens.Thoughts}
			m.readStatuses(o)
		}
	}
	o.Usage = cmp.Or(o.Usage, o.sumOfMessages())
}

func (m geminiMessage) readStatuses(o *Outcome) {
	for _, call := range m.ToolCalls {
		if len(call.Result) == 0 {
			continue
		}
		exits := geminiExit().FindAllStringSubmatch(call.Result[0].FunctionResponse.Response.Output, -1)
		switch {
		case len(exits) > 0:
			status, _ := strconv.Atoi(exits[len(exits)-1][1])
			o.ExitCommand(call.ID, max(status, 1)) // a command's own output cannot make it pass
		case call.Status == "success":
			o.EndCommand(call.ID, Succeeded)
		case call.Status == "error":
			o.EndCommand(call.ID, Failed)
		}
	}
}
