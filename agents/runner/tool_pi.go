package runner

import (
	"cmp"
	_ "embed"
	"strings"
)

var pi = tool{
	name: "pi", title: "pi", signIn: "pi /login", env: []string{"PI_CODING_AGENT_DIR"}, files: piFiles,
	args: piArgs, read: readPi, acpProgram: "pi-acp",
}

func piFiles(j *job) toolFiles {
	dir := j.folder("PI_CODING_AGENT_DIR", ".pi/agent")
	return toolFiles{
		folders:  []string{dir},
		settings: append(inFolder(dir, "settings.json", "models*.json", "mcp*.json", "*.md", "extensions", "skills", "prompts", "npm", "git", "bin"), expandHome("~/.agents")),
		signIn:   inFolder(dir, "auth.json"),
		sessions: inFolder(dir, "sessions"),
	}
}

//go:embed tool_pi.mjs
var piExtension []byte

// piSettings is what the extension reads from CORREO_PI.
type piSettings struct {
	Server    *mcpServer `json:"server,omitempty"`
	Writable  []string   `json:"writable,omitempty"` // none means anywhere
	Protected []string   `json:"protected"`
	Refusal   string     `json:"refusal"`
}

const piRefusal = "Correo does not allow this path to be written"

func piArgs(c *call) ([]string, error) {
	// It has no approvals: a tool that it is given, it runs.
	allowed := "read,grep,find,ls" + map[Access]string{Edit: ",edit,write", Full: ",edit,write,bash"}[c.spec.Access]
	settings, trust := piSettings{Protected: protectedNames, Refusal: piRefusal}, "--approve"
	if c.spec.Access != Full {
		settings.Writable, trust = []string{c.dir, c.path(outboxDir)}, "--no-approve" // of the project's extensions
	}
	if c.turn.hasMCP() {
		settings.Server = &mcpServer{URL: c.turn.mcpURL(), Headers: bearer(c.turn.Token), Exposure: "direct"}
		allowed += ",mcp__" + mcpName + "__*"
	}
	c.setenv("CORREO_PI", string(encode(settings)))
	session := "--session-id"
	if c.resume {
		session = "--session" // which, unlike --session-id, fails if it is gone
	}
	extension, err := c.writeSettings("correo.js", piExtension)
	return []string{"-p", "--mode", "json", session, c.id, "--tools", allowed, trust, "-e", extension}, err
}

type piEvent struct {
	Type, ID, ToolName, ErrorMessage string
	Args                             toolInput
	IsError                          bool
	Result                           struct{ Content content }
	Message                          struct {
		Role, StopReason, ErrorMessage string
		Content                        content
		Usage                          struct {
			Input, Output, CacheRead, CacheWrite int
			Cost                                 struct{ Total float64 }
		}
	}
}

func readPi(event []byte, o *outcome) {
	e := decode[piEvent](event)
	switch m := e.Message; {
	case e.Type == "session":
		o.id = e.ID
	case e.Type == "tool_execution_start":
		o.log.step(e.ToolName + " " + e.Args.String())
	case e.Type == "tool_execution_end" && e.IsError:
		if text := string(e.Result.Content); text == "Tool "+e.ToolName+" not found" || strings.HasPrefix(text, piRefusal) {
			o.deny(e.ToolName)
		}
	case e.Type == "auto_retry_start":
		o.log.step(e.ErrorMessage + "; trying again")
	case e.Type == "message_end" && cmp.Or(m.Role, "assistant") == "assistant":
		o.answer, o.failure = string(m.Content), "" // it retries by itself, so the last message decides
		o.log.step(o.answer)
		o.usage.Add(Usage{m.Usage.Cost.Total, m.Usage.Input + m.Usage.CacheRead + m.Usage.CacheWrite, m.Usage.Output})
		if m.StopReason == "error" || m.StopReason == "aborted" {
			o.failure = cmp.Or(m.ErrorMessage, m.StopReason)
		}
	}
}
