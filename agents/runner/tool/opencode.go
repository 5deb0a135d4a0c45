package tool

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"

	"correo/agents/base/fileutil"
	"correo/agents/base/lazyregexp"
	"correo/agents/base/loosejson"
	"correo/agents/sandbox"
)

var opencode = Tool{
	Name: "opencode", Title: "opencode", SignIn: "opencode auth login",
	Env: []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"}, Network: opencodeNetwork, Files: opencodeFiles,
	Args: opencodeArgs, Read: readOpencode, ACPProgram: "opencode", ACPCommand: []string{"acp"}, ACPArgs: opencodeSettings,
	Collided: func(failure string) bool { return opencodeCollision().MatchString(failure) },
	Release:  Release{Package: "opencode-ai", Version: "1.19.5", Options: []string{"--agent"}, Subcommand: []string{"run"}},
}

// opencodeCollision is what one of two first turns says, when both set up its database at once.
var opencodeCollision = lazyregexp.New(`CREATE (TABLE|INDEX|UNIQUE INDEX)|ALTER TABLE|database is locked`)

var opencodeNetwork = Network{
	Hosts:     []string{"models.dev"},
	Endpoints: []string{"baseURL", "ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"},
	Settings: func(s *Setup) []string {
		env := s.Sandbox.Env
		paths := []string{env.Get("OPENCODE_CONFIG"), filepath.Join(env.Folder("XDG_STATE_HOME", ".local/state"), "opencode/model.json")}
		for _, dir := range []string{filepath.Join(env.Folder("XDG_CONFIG_HOME", ".config"), "opencode"), env.Get("OPENCODE_CONFIG_DIR")} {
			if dir != "" {
				paths = append(paths, fileutil.InFolder(dir, "opencode.json", "opencode.jsonc", "config.json")...)
			}
		}
		return paths
	},
	More: func(s *Setup, c Choices) []string {
		return providerHosts(c, filepath.Join(s.Sandbox.Env.Folder("XDG_DATA_HOME", ".local/share"), "opencode/auth.json"))
	},
	Telemetry: []string{"*.opencode.ai"},
}

func opencodeFiles(s *Setup) sandbox.ToolFiles {
	in := func(variable, fallback string) string {
		return filepath.Join(s.Sandbox.Env.Folder(variable, fallback), "opencode")
	}
	data := in("XDG_DATA_HOME", ".local/share")
	files := sandbox.ToolFiles{
		Settings: []string{
			in("XDG_CONFIG_HOME", ".config") + "/*", in("XDG_STATE_HOME", ".local/state") + "/model.json", filepath.Join(data, "mcp-auth.json"),
			s.Sandbox.Env.Get("OPENCODE_CONFIG"), s.Sandbox.Env.Get("OPENCODE_CONFIG_DIR"),
		},
		SignIn:   fileutil.InFolder(data, "auth.json"),
		Sessions: []string{filepath.Join(data, "sessions"), in("XDG_CACHE_HOME", ".cache")},
	}
	if s.Sandbox.Private {
		s.Sandbox.Env.Set("OPENCODE_DB", filepath.Join(files.Sessions[0], "opencode.db"))
	}
	return files
}

func opencodeArgs(c *Call) ([]string, error) {
	args := []string{"run", "--format", "json", "--title", "Correo"} // or it asks the model for one
	if c.Access == Full {
		args = append(args, "--auto")
	} else {
		args = append(args, "--agent", MCPName)
	}
	args = append(args, c.modelOption()...)
	if c.Resume {
		args = append(args, "-s", c.ID)
	}
	_, err := opencodeSettings(c)
	return args, err
}

// opencodeRules maps a tool to patterns, and each of those to allow, ask or deny.
// The last match decides, and "*" is written first because it sorts first.
type opencodeRules map[string]opencodePatterns

type opencodePatterns map[string]string

// MarshalJSON writes a rule for everything as its bare action, which is all that some tools take.
func (p opencodePatterns) MarshalJSON() ([]byte, error) {
	if action, ok := p["*"]; ok && len(p) == 1 {
		return json.Marshal(action)
	}
	return json.Marshal(map[string]string(p))
}

// opencodeSettings puts Correo's settings in the environment. Below full access
// they define an agent, since an agent's rules outrank those that the operator saved.
func opencodeSettings(c *Call) (args []string, err error) {
	settings := map[string]json.RawMessage{"experimental": json.RawMessage(`{"continue_loop_on_deny": true}`)}
	if c.MCP.Offered() && !c.OverACP {
		settings["mcp"] = loosejson.Encode(map[string]mcpServer{MCPName: {Type: "remote", URL: c.MCP.URL(), Headers: bearer(c.MCP.Token)}})
	}
	if c.Model != "" {
		settings["model"] = loosejson.Encode(c.Model)
	}
	if c.Access != Full {
		settings["agent"] = loosejson.Encode(map[string]opencodeAgent{MCPName: {"primary", opencodeLimits(c)}})
		settings["default_agent"] = loosejson.Encode(MCPName)
		// The project's settings, formatters and language servers all run the project's code.
		c.Sandbox.Env.Set("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
		settings["formatter"], settings["lsp"] = loosejson.Encode(false), loosejson.Encode(false)
		settings["instructions"] = loosejson.Encode(fileutil.InFolder(c.Sandbox.Dir, "AGENTS.md", "CLAUDE.md"))
	}
	c.Sandbox.Env.Set("OPENCODE_CONFIG_CONTENT", string(loosejson.Encode(settings)))
	return nil, nil
}

type opencodeAgent struct {
	Mode       string        `json:"mode"`
	Permission opencodeRules `json:"permission"`
}

func opencodeLimits(c *Call) opencodeRules {
	beyond := "deny"
	if c.Access == Ask {
		beyond = "ask"
	}
	rules := opencodeRules{
		"bash": {"*": beyond}, "webfetch": {"*": beyond}, "edit": {"*": beyond},
		"external_directory": {"*": "deny"},
		"task":               {"*": "deny"}, // a subagent has rules of its own
		"question":           {"*": "deny"}, // nobody is there to answer
		MCPName + "_*":       {"*": "allow"},
	}
	for _, folder := range c.mailFolders() {
		rules["external_directory"][folder+"/*"] = "allow"
	}
	if c.Access == Edit {
		clear(rules["edit"])
		for _, name := range sandbox.ProtectedNames() {
			for _, pattern := range []string{name, name + "/*", "*/" + name, "*/" + name + "/*"} {
				rules["edit"][pattern] = "deny"
			}
		}
	}
	return rules
}

type opencodeEvent struct {
	Type, SessionID string
	Part            struct {
		Text, Tool, CallID, Reason string
		State                      struct {
			Title, Error string
			Input        struct{ Tool, Command string }
			Metadata     struct{ Exit *int }
		}
		Cost   float64
		Tokens struct {
			Input, Output, Reasoning int
			Cache                    struct{ Read, Write int }
		}
	}
	Error struct {
		Name, Message string
		Data          struct {
			Message    string
			StatusCode int
		}
	}
}

var opencodeRefused = lazyregexp.New(`rejected permission|rule which prevents|unavailable tool`)

func readOpencode(event []byte, o *Outcome) {
	e := loosejson.Decode[opencodeEvent](event)
	o.ID = cmp.Or(o.ID, e.SessionID)
	switch part := e.Part; e.Type {
	case "text":
		o.log.Step(part.Text)
		o.SayMessage(part.Text)
	case "tool_use":
		o.log.Step(part.Tool + " " + part.State.Title)
		o.StartCommand(part.CallID, part.State.Input.Command)
		switch {
		case part.Tool == "invalid": // a tool that is denied outright is not offered
			o.deny(part.CallID, part.State.Input.Tool)
		case opencodeRefused().MatchString(part.State.Error):
			o.deny(part.CallID, part.Tool)
		case part.State.Metadata.Exit != nil:
			o.ExitCommand(part.CallID, *part.State.Metadata.Exit)
		default: // it ran out of time, or could not start
			o.EndCommand(part.CallID, Failed)
		}
	case "step_start": // some models' APIs say "stop" after a call too
		if !o.CutOff {
			o.BeginCall()
		}
	case "step_finish":
		tokens := part.Tokens
		o.Usage.Add(Usage{part.Cost, tokens.Input + tokens.Cache.Read + tokens.Cache.Write, tokens.Output + tokens.Reasoning})
		o.CutOff = part.Reason == "length"
		if part.Reason == "tool-calls" {
			o.BeginCall()
		}
	case "error":
		o.SignedOut = e.Error.Data.StatusCode == http.StatusUnauthorized
		o.Failure = cmp.Or(strings.TrimSpace(e.Error.Name+" "+cmp.Or(e.Error.Data.Message, e.Error.Message)), string(event))
	}
}
