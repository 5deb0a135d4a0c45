package runner

import (
	"cmp"
	"strings"
)

var claude = tool{
	name: "claude", title: "Claude Code", signIn: "claude /login", env: []string{"CLAUDE_CONFIG_DIR"},
	args: claudeArgs, read: readClaude,
}

func claudeArgs(c *call) ([]string, error) {
	args := append([]string{"-p", "--output-format", "json", sessionFlag(c), c.id, "--add-dir", c.scratch.Name(), "--strict-mcp-config"}, map[Access][]string{
		Read: {"--restricted", "--permission-mode", "dontAsk"},
		Edit: {"--restricted", "--permission-mode", "acceptEdits"},
		Full: {"--permission-mode", "bypassPermissions"},
	}[c.spec.Access]...)
	if !c.turn.hasMCP() {
		return args, nil
	}
	const name = "mcp.json"
	settings, _ := withServer(nil, mcpServer{Type: "http", URL: c.turn.mcpURL(), Headers: bearer(c.turn.Token)})
	return append(args, "--mcp-config", c.path(name), "--allowedTools", "mcp__"+mcpName), c.scratch.WriteFile(name, settings, 0o600)
}

func sessionFlag(c *call) string {
	if c.resume {
		return "--resume"
	}
	return "--session-id"
}

type claudeResult struct {
	Type, Subtype, Result string
	SessionID             string `json:"session_id"`
	IsError               bool   `json:"is_error"`
	Errors                []string
	Cost                  float64 `json:"total_cost_usd"`
	Usage                 struct {
		Input      int `json:"input_tokens"`
		CacheWrite int `json:"cache_creation_input_tokens"`
		CacheRead  int `json:"cache_read_input_tokens"`
		Output     int `json:"output_tokens"`
	}
	Denials []struct {
		Tool string `json:"tool_name"`
	} `json:"permission_denials"`
}

func readClaude(event []byte, o *outcome) {
	e := decode[claudeResult](event)
	if cmp.Or(e.Type, "result") != "result" {
		return
	}
	o.id, o.answer, o.totals = e.SessionID, e.Result, Usage{Cost: e.Cost}
	o.usage = Usage{InputTokens: e.Usage.Input + e.Usage.CacheWrite + e.Usage.CacheRead, OutputTokens: e.Usage.Output}
	if e.IsError || cmp.Or(e.Subtype, "success") != "success" {
		o.failure = cmp.Or(strings.Join(e.Errors, "; "), e.Result, e.Subtype, "an unnamed error")
	}
	for _, denial := range e.Denials {
		o.deny(denial.Tool)
	}
}
