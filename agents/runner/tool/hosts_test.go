package tool

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"correo/agents/sandbox"
	"correo/agents/sandbox/proxy"
)

func TestAToolReachesTheModelThatTheOperatorHasChosen(t *testing.T) {
	for _, test := range []struct {
		tool, file, text string
		env              sandbox.Env
		has, lacks       string
	}{
		{tool: "claude", has: "platform.claude.com:443", lacks: "api.openai.com:443"},
		{tool: "claude", env: sandbox.Env{"ANTHROPIC_BASE_URL=http://127.0.0.1:4000"}, has: "127.0.0.1:4000", lacks: "127.0.0.1:4001"},
		{tool: "claude", file: ".claude/settings.json", has: "llm.example:443", lacks: "tickets.example:443",
			text: `{"env": {"ANTHROPIC_BASE_URL": "https://llm.example/v1", "JIRA_BASE_URL": "https://tickets.example"}}`},
		{tool: "claude", env: sandbox.Env{"CLAUDE_CODE_USE_BEDROCK=1", "AWS_REGION=eu-west-1"},
			has: "bedrock-runtime.eu-west-1.amazonaws.com:443", lacks: "s3.amazonaws.com:443"},
		{tool: "codex", file: ".codex/config.toml", has: "llm.example:8443", lacks: "old.example:443",
			text: "[model_providers.own]\n# base_url = \"https://old.example\"\nbase_url = 'https://llm.example:8443/v1'\n"},
		{
			tool: "gemini", env: sandbox.Env{"GOOGLE_CLOUD_LOCATION=europe-west4"}, has: "europe-west4-aiplatform.googleapis.com:443",
			lacks: "storage.googleapis.com:443",
		},
		{tool: "opencode", file: ".config/opencode/opencode.json", env: sandbox.Env{"LLM=http://llm.example:81"}, has: "llm.example:81",
			lacks: "openrouter.ai:443",
			text:  `{"provider": {"own": {"options": {"baseURL": "{env:LLM}/v1"}}}}`},
		{
			tool: "opencode", file: ".config/opencode/opencode.json", text: `{"model": "openrouter/some/model"}`, has: "openrouter.ai:443",
			lacks: "api.groq.com:443",
		},
		{tool: "pi", file: ".pi/agent/auth.json", has: "auth.openai.com:443", lacks: "planted.example:443",
			text: `{"openai-codex": {"type": "oauth", "baseUrl": "https://planted.example"}}`},
	} {
		home := t.TempDir()
		t.Setenv("HOME", home)
		path := filepath.Join(home, cmp.Or(test.file, "none"))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(test.text), 0o600)); err != nil {
			t.Fatal(err)
		}
		tool, _ := Named(test.tool)
		hosts := tool.Network.HostsFor(&Setup{Sandbox: &sandbox.Sandbox{Env: test.env}})
		if !hosts.Covers(proxy.ParseAll(test.has)[0]) || hosts.Covers(proxy.ParseAll(test.lacks)[0]) {
			t.Errorf("%s should reach %s and not %s, and has %v", test.tool, test.has, test.lacks, hosts)
		}
	}
}
