package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

var claude = tool{
	name: "claude", title: "Claude Code", signIn: "claude /login", asRoot: "it refuses full access",
	env: []string{"CLAUDE_CONFIG_DIR"}, mentions: wordMentions, files: claudeFiles,
	args: claudeArgs, read: readClaude, defers: true, acpProgram: "claude-agent-acp",
}

func claudeFolder(j *job) string { return j.folder("CLAUDE_CONFIG_DIR", ".claude") }

func claudeFiles(j *job) toolFiles {
	dir := claudeFolder(j)
	files := toolFiles{
		folders:  []string{dir},
		settings: append(inFolder(dir, "settings.json", ".claude.json", "CLAUDE.md", "rules", "agents", "commands", "skills", "plugins", "hooks"), expandHome("~/.claude.json")),
		signIn:   inFolder(dir, ".credentials.json"),
		sessions: inFolder(dir, "projects"),
	}
	for _, word := range strings.Fields(decode[string](claudeUserSettings(j)["apiKeyHelper"])) {
		if path := expandHome(word); filepath.IsAbs(path) && !isDir(path) && !j.runner.owns(path) {
			files.programs = append(files.programs, path)
		}
	}
	return files
}

// claudeUserSettings returns the operator's way of signing in, their model and
// their denials. --restricted skips them, along with saved approvals and hooks.
func claudeUserSettings(j *job) map[string]json.RawMessage {
	data, _ := os.ReadFile(filepath.Join(claudeFolder(j), "settings.json"))
	all, kept := decode[map[string]json.RawMessage](data), map[string]json.RawMessage{}
	for _, key := range []string{
		"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "forceLoginMethod", "forceLoginOrgUUID", "env",
		"model", "modelOverrides", "effortLevel", "alwaysThinkingEnabled", "language",
	} {
		if all[key] != nil {
			kept[key] = all[key]
		}
	}
	kept["permissions"] = encode(decode[struct {
		Deny []string `json:"deny,omitempty"`
	}](all["permissions"]))
	return kept
}

func claudeArgs(c *call) ([]string, error) {
	args := []string{"-p", "--output-format", "stream-json", "--verbose", sessionFlag(c), c.id,
		"--add-dir", c.path(attachmentsDir), c.path(outboxDir), "--strict-mcp-config"}
	if c.turn.hasMCP() {
		server := mcpServer{Type: "http", URL: c.turn.mcpURL(), Headers: bearer(c.turn.Token)}
		path, err := c.writeSettings("mcp.json", encode(mcpSettings{Servers: map[string]mcpServer{mcpName: server}}))
		if err != nil {
			return nil, err
		}
		args = append(args, "--mcp-config", path, "--allowedTools", "mcp__"+mcpName)
	}
	if c.spec.Access == Full {
		return append(args, "--permission-mode", "bypassPermissions"), nil
	}

	settings, mode := claudeUserSettings(c.job), "dontAsk"
	switch c.spec.Access {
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
	c.setenv("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1")
	path, err := c.writeSettings("settings.json", encode(settings))
	return append(args, "--add-dir", c.dir, "--restricted", "--permission-mode", mode, "--settings", path), err
}

func sessionFlag(c *call) string {
	if c.resume {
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
	Content              content
}

type claudeEvent struct {
	Type, Subtype, Result string
	SessionID             string `json:"session_id"`
	Message               struct {
		ID      string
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
	} `json:"permission_denials"`
}

func readClaude(event []byte, o *outcome) {
	e := decode[claudeEvent](event)
	o.id = cmp.Or(e.SessionID, o.id)
	switch cmp.Or(e.Type, "result") {
	case "system":
		if e.Subtype == "api_retry" {
			e.readRetry(o)
		}
	case "assistant", "user":
		e.readMessage(o)
	case "result":
		e.readResult(o)
	}
}

func (e claudeEvent) readRetry(o *outcome) {
	failure := strings.TrimSpace(fmt.Sprintf("the model's API answered %d %s", e.Status, e.Error))
	if e.Status == 0 {
		failure = "the model's API could not be reached"
	}
	o.log.step(failure + "; trying again")
	// The first retry may bring a renewed token. It would then go on for three minutes.
	if e.Status == http.StatusUnauthorized && e.Attempt > 1 {
		o.failure, o.signedOut = failure, true
		o.stop()
	}
}

func (e claudeEvent) readMessage(o *outcome) {
	for _, block := range e.Message.Content {
		switch {
		case block.Type == "text" && e.Type == "assistant":
			o.log.step(block.Text)
		case block.Type == "tool_use":
			o.toolNames[block.ID] = block.Name
			o.log.step(block.Name + " " + decode[toolInput](block.Input).String())
		case block.Type == "tool_result" && strings.Contains(string(block.Content), "<tool_use_error>Error: No such tool available"):
			o.deny(o.toolNames[block.ToolUseID]) // --restricted withholds it, and lists no denial
		}
	}
	// The result has the true sums. These stand if the turn is cut off before it.
	o.messages[e.Message.ID] = e.Message.Usage.tokens()
	o.usage = o.sumOfMessages()
}

func (e claudeEvent) readResult(o *outcome) {
	o.answer, o.totals = e.Result, Usage{Cost: e.Cost}
	o.usage = cmp.Or(e.Usage.tokens(), o.usage)
	if e.IsError || cmp.Or(e.Subtype, "success") != "success" {
		o.failure = cmp.Or(o.failure, strings.Join(e.Errors, "; "), e.Result, e.Subtype, "an unnamed error")
	}
	for _, denial := range e.Denials {
		o.deny(denial.Tool)
	}
	if call := e.Deferred; call.ID != "" {
		o.deferred, o.permission = call.ID, &Permission{Tool: call.Name, Action: describeInput(call.Input)}
	}
}
