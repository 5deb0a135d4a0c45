package tool

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"correo/agents/base/fileutil"
	"correo/agents/base/loosejson"
	"correo/agents/sandbox"
)

var claude = Tool{
	Name: "claude", Title: "Claude Code", SignIn: "claude /login", AsRoot: "it refuses full access",
	Env: []string{"CLAUDE_CONFIG_DIR"}, Mentions: WordMentions, Network: claudeNetwork, Files: claudeFiles,
	Args: claudeArgs, Read: readClaude, Defers: true, ACPProgram: "claude-agent-acp",
	Release: Release{Package: "@anthropic-ai/claude-code", Version: "2.1.358", Options: []string{"--restricted"}},
}

var claudeNetwork = Network{
	Hosts:     []string{"api.anthropic.com", "platform.claude.com"},
	Endpoints: []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL", "ANTHROPIC_FOUNDRY_BASE_URL"},
	Settings: func(s *Setup) []string {
		return []string{filepath.Join(claudeFolder(s), "settings.json"), "/etc/claude-code/managed-settings.json"}
	},
	More: func(_ *Setup, c Choices) []string {
		switch {
		case c.isOn("CLAUDE_CODE_USE_BEDROCK"):
			return bedrockHosts(c)
		case c.isOn("CLAUDE_CODE_USE_VERTEX"):
			return vertexHosts(c)
		case c.isOn("CLAUDE_CODE_USE_FOUNDRY"):
			return []string{c.first("ANTHROPIC_FOUNDRY_RESOURCE") + ".services.ai.azure.com", "login.microsoftonline.com"}
		}
		return nil
	},
	Telemetry: []string{
		"statsig.anthropic.com", "mcp-proxy.anthropic.com", "downloads.claude.ai",
		"*.logs.us5.datadoghq.com", "browser-intake-us5-datadoghq.com", "*.ingest.us.sentry.io",
	},
}

func claudeFolder(s *Setup) string { return s.Sandbox.Env.Folder("CLAUDE_CONFIG_DIR", ".claude") }

func claudeFiles(s *Setup) sandbox.ToolFiles {
	dir := claudeFolder(s)
	files := sandbox.ToolFiles{
		Folders: []string{dir},
		Settings: append(fileutil.InFolder(dir, "settings.json", ".claude.json", "CLAUDE.md", "rules", "agents", "commands", "skills", "plugins", "hooks"),
			fileutil.ExpandHome("~/.claude.json")),
		SignIn:   fileutil.InFolder(dir, ".credentials.json"),
		Sessions: fileutil.InFolder(dir, "projects"),
	}
	for _, word := range strings.Fields(loosejson.Decode[string](claudeUserSettings(s)["apiKeyHelper"])) {
		if path := fileutil.ExpandHome(word); filepath.IsAbs(path) && !fileutil.IsDir(path) && !s.Sandbox.Owns(path) {
			files.Programs = append(files.Programs, path)
		}
	}
	return files
}

// claudeUserSettings returns the operator's way of signing in, their model and
// their denials. --restricted skips them, along with saved approvals and hooks.
func claudeUserSettings(s *Setup) map[string]json.RawMessage {
	data, _ := os.ReadFile(filepath.Join(claudeFolder(s), "settings.json"))
	all, kept := loosejson.Decode[map[string]json.RawMessage](data), map[string]json.RawMessage{}
	for _, key := range []string{
		"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "forceLoginMethod", "forceLoginOrgUUID", "env",
		"model", "modelOverrides", "effortLevel", "alwaysThinkingEnabled", "language",
	} {
		if all[key] != nil {
			kept[key] = all[key]
		}
	}
	kept["permissions"] = loosejson.Encode(loosejson.Decode[struct {
		Deny []string `json:"deny,omitempty"`
	}](all["permissions"]))
	return kept
}

func claudeArgs(c *Call) ([]string, error) {
	args := []string{"-p", "--output-format", "stream-json", "--verbose", sessionFlag(c), c.ID, "--add-dir"}
	args = append(args, c.mailFolders()...)
	args = append(args, "--strict-mcp-config")
	args = append(args, c.modelOption()...)
	if c.MCP.Offered() {
		server := mcpServer{Type: "http", URL: c.MCP.URL(), Headers: bearer(c.MCP.Token)}
		path, err := c.writeSettings("mcp.json", loosejson.Encode(mcpSettings{Servers: map[string]mcpServer{MCPName: server}}))
		if err != nil {
			return nil, err
		}
		args = append(args, "--mcp-config", path, "--allowedTools", "mcp__"+MCPName)
	}
	if c.Access == Full {
		return append(args, "--permission-mode", "bypassPermissions"), nil
	}

	settings, mode := claudeUserSettings(c.Setup), "dontAsk"
	switch c.Access {
	case Edit:
		mode = "acceptEdits"
	case Ask:
		hooks, err := serveClaudeHook(c)
		if err != nil {
			return nil, err
		}
		settings["hooks"] = hooks
		args = append(args, "--tools", "Read,Glob,Grep,WebSearch,ToolSearch,"+strings.Join(claudeAskedTools, ","))
	}
	// --restricted skips the project's CLAUDE.md, but not that of an added folder.
	c.Sandbox.Env.Set("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1")
	path, err := c.writeSettings("settings.json", loosejson.Encode(settings))
	return append(args, "--add-dir", c.Sandbox.Dir, "--restricted", "--permission-mode", mode, "--settings", path), err
}

func sessionFlag(c *Call) string {
	if c.Resume {
		return "--resume"
	}
	return "--session-id"
}

type claudeUsage struct {
	Input      int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
}

func (u claudeUsage) tokens() Usage {
	return Usage{InputTokens: u.Input + u.CacheWrite + u.CacheRead, OutputTokens: u.Output}
}

type claudeBlock struct {
	Type, Text, ID, Name string
	Input                json.RawMessage
	ToolUseID            string `json:"tool_use_id"`
	Content              Text
	IsError              bool `json:"is_error"`
}

type claudeEvent struct {
	Type, Subtype, Result string
	SessionID             string `json:"session_id"`
	Subagent              string `json:"parent_tool_use_id"`
	Plan                  struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`
	Message struct {
		ID      string
		Model   string
		Content []claudeBlock
		Usage   claudeUsage
	}
	Error    string
	Status   int `json:"error_status"`
	Attempt  int
	IsError  bool `json:"is_error"`
	Errors   []string
	Cost     float64 `json:"total_cost_usd"`
	Usage    claudeUsage
	Deferred claudeBlock `json:"deferred_tool_use"`
	Denials  []struct {
		Tool string `json:"tool_name"`
		ID   string `json:"tool_use_id"`
	} `json:"permission_denials"`
}

func readClaude(event []byte, o *Outcome) {
	e := loosejson.Decode[claudeEvent](event)
	o.ID = cmp.Or(e.SessionID, o.ID)
	switch cmp.Or(e.Type, "result") {
	case "system":
		if e.Subtype == "api_retry" {
			e.readRetry(o)
		}
	case "rate_limit_event":
		e.readPlan(o)
	case "assistant", "user":
		e.readMessage(o)
	case "result":
		e.readResult(o)
	}
}

func (e claudeEvent) readRetry(o *Outcome) {
	failure := strings.TrimSpace(fmt.Sprintf("the model's API answered %d %s", e.Status, e.Error))
	if e.Status == 0 {
		failure = "the model's API could not be reached"
	}
	o.log.Step(failure + "; trying again")
	// The first retry may bring a renewed token. It would then go on for three minutes.
	if e.Status == http.StatusUnauthorized && e.Attempt > 1 {
		o.Failure, o.SignedOut = failure, true
		o.stop()
	}
}

func (e claudeEvent) readPlan(o *Outcome) {
	o.UsedUp = e.Plan.Status == "rejected"
	if o.UsedUp && e.Plan.ResetsAt > 0 {
		o.Resets = time.Unix(e.Plan.ResetsAt, 0)
	}
}

func (e claudeEvent) readMessage(o *Outcome) {
	isOwn := e.Subagent == "" && e.Message.Model != "<synthetic>" // which marks the words of Claude Code itself
	for _, block := range e.Message.Content {
		switch {
		case block.Type == "text" && e.Type == "assistant":
			o.log.Step(block.Text)
			if isOwn {
				o.SayMessage(block.Text)
			}
		case block.Type == "tool_use":
			if isOwn {
				o.BeginCall()
			}
			o.toolNames[block.ID] = block.Name
			input := loosejson.Decode[Input](block.Input)
			o.log.Step(block.Name + " " + input.String())
			if block.Name == "Bash" {
				o.StartCommand(block.ID, input.Command)
			}
		case block.Type == "tool_result" && strings.Contains(string(block.Content), "<tool_use_error>Error: No such tool available"):
			o.deny(block.ToolUseID, o.toolNames[block.ToolUseID]) // --restricted withholds it, and lists no denial
		case block.Type == "tool_result" && block.IsError:
			o.FailCommand(block.ToolUseID, string(block.Content))
		case block.Type == "tool_result" && strings.HasPrefix(string(block.Content), "Command running in background"):
			o.EndCommand(block.ToolUseID, Ran)
		case block.Type == "tool_result":
			o.EndCommand(block.ToolUseID, Succeeded)
		}
	}
	// The result has the true sums. These stand if the turn is cut off before it.
	o.messages[e.Message.ID] = e.Message.Usage.tokens()
	o.Usage = o.sumOfMessages()
}

func (e claudeEvent) readResult(o *Outcome) {
	if !strings.Contains(o.Latest(), strings.TrimSpace(e.Result)) {
		o.Last = e.Result
	}
	o.Totals = Usage{Cost: e.Cost}
	o.Usage = cmp.Or(e.Usage.tokens(), o.Usage)
	if e.IsError || cmp.Or(e.Subtype, "success") != "success" {
		o.Failure = cmp.Or(o.Failure, strings.Join(e.Errors, "; "), e.Result, e.Subtype, "an unnamed error")
	}
	for _, denial := range e.Denials {
		o.deny(denial.ID, denial.Tool)
	}
	if call := e.Deferred; call.ID != "" {
		asked := claudePermission(call.Name, call.Input)
		asked.Reason = cmp.Or(asked.Reason, o.Latest())
		o.Deferred, o.Permission = call.ID, &asked
	}
}
