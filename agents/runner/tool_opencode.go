package runner

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"

	"correo/agents/base/lazyregexp"
)

var opencode = tool{
	name: "opencode", title: "opencode", signIn: "opencode auth login",
	env: []string{"OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"}, files: opencodeFiles,
	args: opencodeArgs, read: readOpencode, acpProgram: "opencode", acpCommand: []string{"acp"}, acpArgs: opencodeSettings,
}

func opencodeFiles(j *job) toolFiles {
	in := func(variable, fallback string) string { return filepath.Join(j.folder(variable, fallback), "opencode") }
	data := in("XDG_DATA_HOME", ".local/share")
	files := toolFiles{
		settings: []string{
			in("XDG_CONFIG_HOME", ".config") + "/*", in("XDG_STATE_HOME", ".local/state") + "/model.json", filepath.Join(data, "mcp-auth.json"),
			j.getenv("OPENCODE_CONFIG"), j.getenv("OPENCODE_CONFIG_DIR"),
		},
		signIn:   inFolder(data, "auth.json"),
		sessions: []string{filepath.Join(data, "sessions"), in("XDG_CACHE_HOME", ".cache")},
	}
	if j.spec.Sandbox.Private {
		j.setenv("OPENCODE_DB", filepath.Join(files.sessions[0], "opencode.db"))
	}
	return files
}

func opencodeArgs(c *call) ([]string, error) {
	args := []string{"run", "--format", "json", "--title", "Correo"} // or it asks the model for one
	if c.spec.Access == Full {
		args = append(args, "--auto")
	} else {
		args = append(args, "--agent", mcpName)
	}
	if c.resume {
		args = append(args, "-s", c.id)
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
func opencodeSettings(c *call) (args []string, err error) {
	settings := map[string]json.RawMessage{"experimental": json.RawMessage(`{"continue_loop_on_deny": true}`)}
	if c.turn.hasMCP() && len(c.spec.ACP) == 0 {
		settings["mcp"] = encode(map[string]mcpServer{mcpName: {Type: "remote", URL: c.turn.mcpURL(), Headers: bearer(c.turn.Token)}})
	}
	if c.spec.Access != Full {
		settings["agent"] = encode(map[string]opencodeAgent{mcpName: {"primary", opencodeLimits(c)}})
		settings["default_agent"] = encode(mcpName)
		// The project's settings, formatters and language servers all run the project's code.
		c.setenv("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
		settings["formatter"], settings["lsp"] = encode(false), encode(false)
		settings["instructions"] = encode(inFolder(c.dir, "AGENTS.md", "CLAUDE.md"))
	}
	c.setenv("OPENCODE_CONFIG_CONTENT", string(encode(settings)))
	return nil, nil
}

type opencodeAgent struct {
	Mode       string        `json:"mode"`
	Permission opencodeRules `json:"permission"`
}

func opencodeLimits(c *call) opencodeRules {
	beyond := "deny"
	if c.spec.Access == Ask {
		beyond = "ask"
	}
	rules := opencodeRules{
		"bash": {"*": beyond}, "webfetch": {"*": beyond}, "edit": {"*": beyond},
		"external_directory": {"*": "deny", c.path(attachmentsDir + "/*"): "allow", c.path(outboxDir + "/*"): "allow"},
		"task":               {"*": "deny"}, // a subagent has rules of its own
		"question":           {"*": "deny"}, // nobody is there to answer
		mcpName + "_*":       {"*": "allow"},
	}
	if c.spec.Access == Edit {
		clear(rules["edit"])
		for _, name := range protectedNames {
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
		Text, Tool string
		State      struct {
			Title, Error string
			Input        struct{ Tool string }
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

func readOpencode(event []byte, o *outcome) {
	e := decode[opencodeEvent](event)
	o.id = cmp.Or(o.id, e.SessionID)
	switch part := e.Part; e.Type {
	case "text":
		o.log.step(part.Text)
		o.say(part.Text + "\n\n")
	case "tool_use":
		o.log.step(part.Tool + " " + part.State.Title)
		if part.Tool == "invalid" { // a tool that is denied outright is not offered
			o.deny(part.State.Input.Tool)
		} else if opencodeRefused().MatchString(part.State.Error) {
			o.deny(part.Tool)
		}
	case "step_finish":
		tokens := part.Tokens
		o.usage.Add(Usage{part.Cost, tokens.Input + tokens.Cache.Read + tokens.Cache.Write, tokens.Output + tokens.Reasoning})
		o.stale = true
	case "error":
		o.signedOut = e.Error.Data.StatusCode == http.StatusUnauthorized
		o.failure = cmp.Or(strings.TrimSpace(e.Error.Name+" "+cmp.Or(e.Error.Data.Message, e.Error.Message)), string(event))
	}
}
