package tool

import (
	"cmp"
	_ "embed"
	"path/filepath"
	"strings"

	"correo/agents/base/fileutil"
	"correo/agents/base/loosejson"
	"correo/agents/sandbox"
)

var pi = Tool{
	Name: "pi", Title: "pi", SignIn: "pi /login", Env: []string{"PI_CODING_AGENT_DIR"}, Network: piNetwork, Files: piFiles,
	Args: piArgs, Read: readPi, ACPProgram: "pi-acp",
	Release: Release{Package: "@earendil-works/pi-coding-agent", Version: "1.10.0", Options: []string{"--no-approve"}},
}

var piNetwork = Network{
	Endpoints: []string{"baseUrl", "AZURE_OPENAI_BASE_URL"},
	Settings:  func(s *Setup) []string { return fileutil.InFolder(piFolder(s), "settings.json", "models.json") },
	More:      func(s *Setup, c Choices) []string { return providerHosts(c, filepath.Join(piFolder(s), "auth.json")) },
	Telemetry: []string{"pi.dev"},
}

func piFolder(s *Setup) string { return s.Sandbox.Env.Folder("PI_CODING_AGENT_DIR", ".pi/agent") }

func piFiles(s *Setup) sandbox.ToolFiles {
	dir := piFolder(s)
	return sandbox.ToolFiles{
		Folders: []string{dir},
		Settings: append(fileutil.InFolder(dir, "settings.json", "models*.json", "mcp*.json", "*.md", "extensions", "skills", "prompts", "npm", "git", "bin"),
			fileutil.ExpandHome("~/.agents")),
		SignIn:   fileutil.InFolder(dir, "auth.json"),
		Sessions: fileutil.InFolder(dir, "sessions"),
	}
}

//go:embed pi.mjs
var piExtension []byte

// piSettings is what the extension reads from CORREO_PI.
type piSettings struct {
	Server    *mcpServer `json:"server,omitempty"`
	Writable  []string   `json:"writable,omitempty"` // none means anywhere
	Protected []string   `json:"protected"`
	Refusal   string     `json:"refusal"`
}

const piRefusal = "Correo does not allow this path to be written"

func piArgs(c *Call) ([]string, error) {
	// It has no approvals: a tool that it is given, it runs.
	allowed := "read,grep,find,ls" + map[Access]string{Edit: ",edit,write", Full: ",edit,write,bash"}[c.Access]
	settings, trust := piSettings{Protected: sandbox.ProtectedNames(), Refusal: piRefusal}, "--approve"
	if c.Access != Full {
		settings.Writable, trust = []string{c.Sandbox.Dir, c.MailPath(OutboxDir)}, "--no-approve" // of the project's extensions
	}
	if c.MCP.Offered() {
		settings.Server = &mcpServer{URL: c.MCP.URL(), Headers: bearer(c.MCP.Token), Exposure: "direct"}
		allowed += ",mcp__" + MCPName + "__*"
	}
	c.Sandbox.Env.Set("CORREO_PI", string(loosejson.Encode(settings)))
	session := "--session-id"
	if c.Resume {
		session = "--session" // which, unlike --session-id, fails if it is gone
	}
	extension, err := c.writeSettings("correo.js", piExtension)
	args := []string{"-p", "--mode", "json", session, c.ID, "--tools", allowed, trust, "-e", extension}
	return append(args, c.modelOption()...), err
}

type piEvent struct {
	Type, ID, ToolName, ToolCallID, ErrorMessage string
	Args                                         Input
	IsError                                      bool
	Result                                       struct{ Content Text }
	Message                                      struct {
		Role, StopReason, ErrorMessage string
		Content                        Text
		Usage                          struct {
			Input, Output, CacheRead, CacheWrite int
			Cost                                 struct{ Total float64 }
		}
	}
}

func readPi(event []byte, o *Outcome) {
	e := loosejson.Decode[piEvent](event)
	switch m := e.Message; {
	case e.Type == "session":
		o.ID = e.ID
	case e.Type == "tool_execution_start":
		o.BeginCall()
		o.log.Step(e.ToolName + " " + e.Args.String())
		o.StartCommand(e.ToolCallID, e.Args.Command)
	case e.Type == "tool_execution_end" && e.IsError:
		text := string(e.Result.Content)
		if text == "Tool "+e.ToolName+" not found" || strings.HasPrefix(text, piRefusal) {
			o.deny(e.ToolCallID, e.ToolName)
		}
		o.FailCommand(e.ToolCallID, text)
	case e.Type == "tool_execution_end":
		o.EndCommand(e.ToolCallID, Succeeded)
	case e.Type == "auto_retry_start":
		o.log.Step(e.ErrorMessage + "; trying again")
	case e.Type == "message_end" && cmp.Or(m.Role, "assistant") == "assistant":
		o.Last, o.Failure = string(m.Content), "" // it retries by itself, so the last message decides
		o.CutOff = m.StopReason == "length"
		o.log.Step(o.Last)
		o.Usage.Add(Usage{m.Usage.Cost.Total, m.Usage.Input + m.Usage.CacheRead + m.Usage.CacheWrite, m.Usage.Output})
		if m.StopReason == "error" || m.StopReason == "aborted" {
			o.Failure = cmp.Or(m.ErrorMessage, m.StopReason)
		}
	}
}
