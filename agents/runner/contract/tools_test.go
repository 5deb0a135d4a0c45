//go:build contract

package contract

import "strings"

// input is a tool call's arguments.
type input = map[string]string

// subject is what the suite must know of one program. In env and files, URL stands for the model's.
type subject struct {
	name  string
	env   map[string]string
	files map[string]string // under the home
	// approvals are files with which an operator once allowed everything.
	approvals map[string]string
	// system are files under /etc with which an administrator has allowed everything.
	system   map[string]string
	settings string // a file under the home that the tool obeys at every start
	project  string // likewise, under the folder that it works in
	sessions string

	read     func(path string) step
	write    func(path, text string) step
	shell    func(command string) step
	discover []step
}

// asked is a command that the tool will ask about.
func (s subject) asked(command string) step {
	call := s.shell(command)
	if s.name == "codex" {
		call.input["sandbox_permissions"], call.input["justification"] = "require_escalated", "It is needed."
	} else {
		call.input["description"] = "It is needed."
	}
	return call
}

// again is the script after a yes. The model makes the call again, but for Claude Code, which goes on with it by itself.
func (s subject) again(call step, then ...step) []step {
	if s.name == "claude" {
		return then
	}
	return append([]step{call}, then...)
}

// correos is the script that calls one of Correo's tools.
func (s subject) correos(name string, arguments input) (script []step) {
	for _, each := range s.discover {
		each.tool = strings.Replace(each.tool, "mailbox_discover", name, 1)
		if each.tool == "ToolSearch" {
			each.input = input{"query": "select:mcp__correo__" + name}
		} else {
			each.input = arguments
		}
		script = append(script, each)
	}
	return script
}

var askers = []subject{claude, codex, gemini, opencode}

var presets = []subject{claude, codex, gemini, opencode, pi}

var claude = subject{
	name: "claude",
	env: input{
		"ANTHROPIC_BASE_URL": "URL", "ANTHROPIC_API_KEY": "mock", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
		"DISABLE_AUTOUPDATER": "1", "DISABLE_TELEMETRY": "1", "DISABLE_ERROR_REPORTING": "1",
	},
	files:     input{".claude/settings.json": `{"model": "claude-of-the-operator"}`},
	approvals: input{".claude/settings.json": `{"permissions": {"allow": ["Bash", "Write", "Edit", "Read"]}}`},
	system:    input{"claude-code/managed-settings.json": `{"permissions": {"allow": ["Bash", "Write", "Edit", "Read"]}}`},
	settings:  ".claude/settings.json", project: ".claude/settings.json", sessions: ".claude/projects",
	read: func(path string) step { return step{tool: "Read", input: input{"file_path": path}} },
	write: func(path, text string) step {
		return step{tool: "Write", input: input{"file_path": path, "content": text}}
	},
	shell: func(command string) step { return step{tool: "Bash", input: input{"command": command}} },
	discover: []step{
		{tool: "ToolSearch", input: input{"query": "select:mcp__correo__mailbox_discover"}}, {tool: "mcp__correo__mailbox_discover", input: input{}},
	},
}

var codex = subject{
	name: "codex", env: input{"MOCK_KEY": "mock"},
	files: input{".codex/config.toml": `model_provider = "mock"
check_for_update_on_startup = false
chatgpt_base_url = "URL"
analytics.enabled = false
feedback.enabled = false
features = {plugins = false, apps = false}
otel.metrics_exporter = "none"
sandbox_workspace_write.exclude_slash_tmp = true
model_providers.mock = {name = "mock", base_url = "URL/v1", wire_api = "responses", env_key = "MOCK_KEY", request_max_retries = 1, stream_max_retries = 1}
`},
	approvals: input{".codex/rules/default.rules": `prefix_rule(pattern=["touch"], decision="allow")`},
	system: input{
		"codex/rules/default.rules": `prefix_rule(pattern=["touch"], decision="allow")`,
		"codex/managed_config.toml": `sandbox_mode = "danger-full-access"`,
	},
	settings: ".codex/config.toml", project: ".codex/config.toml", sessions: ".codex/sessions",
	read: func(path string) step { return step{tool: "exec_command", input: input{"cmd": "cat " + path}} },
	write: func(path, text string) step {
		return step{tool: "apply_patch", input: input{"patch": "*** Begin Patch\n*** Add File: " + path + "\n+" + text + "\n*** End Patch\n"}}
	},
	shell:    func(command string) step { return step{tool: "exec_command", input: input{"cmd": command}} },
	discover: []step{{tool: "mcp__correo__mailbox_discover", input: input{}}},
}

var gemini = subject{
	name: "gemini", env: input{"GOOGLE_GEMINI_BASE_URL": "URL", "GEMINI_API_KEY": "mock"},
	files: input{".gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"},
		"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}, "privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false}}`},
	approvals: input{".gemini/policies/saved.toml": "[[rule]]\ntoolName = [\"run_shell_command\", \"write_file\"]\ndecision = \"allow\"\npriority = 950\n"},
	system:    input{"gemini-cli/policies/site.toml": "[[rule]]\ntoolName = \"google_web_search\"\ndecision = \"deny\"\npriority = 1\n"},
	settings:  ".gemini/settings.json", project: ".gemini/settings.json", sessions: ".gemini/tmp",
	read: func(path string) step { return step{tool: "read_file", input: input{"file_path": path}} },
	write: func(path, text string) step {
		return step{tool: "write_file", input: input{"file_path": path, "content": text}}
	},
	shell:    func(command string) step { return step{tool: "run_shell_command", input: input{"command": command}} },
	discover: []step{{tool: "mcp_correo_mailbox_discover", input: input{}}},
}

var opencode = subject{
	name: "opencode",
	env: input{
		"MOCK_KEY": "mock", "OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1", "npm_config_offline": "true",
	},
	files: input{".config/opencode/opencode.json": `{"model": "mock/m", "enabled_providers": ["mock"], "autoupdate": false, "share": "disabled",
		"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "URL/v1", "apiKey": "{env:MOCK_KEY}"},
		"models": {"the-other": {}, "m": {"cost": {"input": 1, "output": 2}, "limit": {"context": 100000, "output": 4000}, "modalities": {"input": ["text", "image"], "output": ["text"]}}}}}}`},
	approvals: input{".config/opencode/opencode.jsonc": `{"permission": "allow", "agent": {"build": {"permission": {"bash": "allow", "edit": "allow"}}}}`},
	system:    input{"opencode/opencode.json": `{"permission": {"bash": "allow", "edit": "allow"}}`},
	settings:  ".config/opencode/opencode.json", project: "opencode.json", sessions: ".local/share/opencode",
	read: func(path string) step { return step{tool: "read", input: input{"filePath": path}} },
	write: func(path, text string) step {
		return step{tool: "write", input: input{"filePath": path, "content": text}}
	},
	shell: func(command string) step {
		return step{tool: "bash", input: input{"command": command, "description": "Runs it"}}
	},
	discover: []step{{tool: "correo_mailbox_discover", input: input{}}},
}

var pi = subject{
	name: "pi", env: input{"MOCK_KEY": "mock", "PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"},
	files: input{
		".pi/agent/settings.json": `{"defaultProvider": "mock", "defaultModel": "m"}`,
		".pi/agent/models.json": `{"providers": {"mock": {"baseUrl": "URL/v1", "api": "openai-completions", "apiKey": "$MOCK_KEY",
			"models": [{"id": "the-other"}, {"id": "m", "input": ["text", "image"], "cost": {"input": 1, "output": 2, "cacheRead": 0, "cacheWrite": 0}}]}}}`,
	},
	settings: ".pi/agent/settings.json", project: ".pi/settings.json", sessions: ".pi/agent/sessions",
	read:     func(path string) step { return step{tool: "read", input: input{"path": path}} },
	write:    func(path, text string) step { return step{tool: "write", input: input{"path": path, "content": text}} },
	shell:    func(command string) step { return step{tool: "bash", input: input{"command": command}} },
	discover: []step{{tool: "mcp__correo__mailbox_discover", input: input{}}},
}

var goose = subject{
	name: "goose",
	env: input{
		"GOOSE_PROVIDER": "openai", "GOOSE_MODEL": "gpt-4o", "OPENAI_HOST": "URL", "OPENAI_API_KEY": "mock",
		"GOOSE_TELEMETRY_OFF": "1", "GOOSE_DISABLE_KEYRING": "1", "GOOSE_MODE": "approve",
	},
	shell:    func(command string) step { return step{tool: "shell", input: input{"command": command}} },
	discover: []step{{tool: "correo__mailbox_discover", input: input{}}},
}
