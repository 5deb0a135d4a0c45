package runner

import (
	"cmp"
	"fmt"
)

var codex = tool{
	name: "codex", title: "Codex", signIn: "codex login", env: []string{"CODEX_HOME"},
	args: codexArgs, read: readCodex,
}

func codexArgs(c *call) ([]string, error) {
	args := append([]string{"exec", "--json", "--skip-git-repo-check", "-s"}, map[Access][]string{
		Read: {"read-only"},
		Edit: {"workspace-write", "--add-dir", c.path(outboxDir)},
		Full: {"danger-full-access"},
	}[c.spec.Access]...)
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

type codexEvent struct {
	Type, Message string
	ThreadID      string `json:"thread_id"`
	Item          struct{ Type, Text, Command, Tool, Status string }
	Error         struct{ Message string }
	Usage         struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
}

func readCodex(event []byte, o *outcome) {
	switch e := decode[codexEvent](event); e.Type {
	case "thread.started":
		o.id = e.ThreadID
	case "item.started":
		o.log.step(cmp.Or(e.Item.Command, e.Item.Tool, e.Item.Type))
	case "item.completed":
		o.log.step(e.Item.Text)
		if e.Item.Type == "agent_message" {
			o.answer = e.Item.Text
		} else if e.Item.Status == "declined" {
			o.deny(cmp.Or(e.Item.Command, e.Item.Tool, e.Item.Type))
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
