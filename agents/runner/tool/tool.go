// Package tool declares the coding tools that Correo can run: how each is called at each level of
// access, which of its files a sandbox must show, and how to read what it prints. Package runner runs them.
package tool

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"correo/agents/base/remedy"
	"correo/agents/sandbox"
)

// All lists the tools that are presets.
func All() []Tool { return []Tool{claude, codex, gemini, opencode, pi} }

// Tool declares a coding tool: how to call its program, and how to read what it prints.
type Tool struct {
	Name, Title string
	SignIn      string   // what the operator runs to sign in
	AsRoot      string   // what fails when root runs it
	Env         []string // inherited, since they say where its settings are
	Mentions    Mentions
	Files       func(*Setup) sandbox.ToolFiles
	Network     Network
	Release     Release

	// Unenforced, if set, returns why the tool would not keep to a level of access on this machine.
	Unenforced func(Access) error

	// Collided, if set, recognises the failure of a start that met another, after which it can simply start again.
	Collided func(failure string) bool

	Args func(*Call) ([]string, error)
	Read func(event []byte, into *Outcome)
	// Recorded reads what the events left out from the tool's record of the session,
	// such as the spending of a run that was cut off.
	Recorded func(c *Call, into *Outcome)

	// A tool asks for permission by deferring a call, or else over ACP.
	Defers     bool
	ACPProgram string                        // itself, or its adapter
	ACPCommand []string                      // the arguments that start ACP
	ACPArgs    func(*Call) ([]string, error) // makes it ask before anything but reading
}

// Release is the version of a tool that the contract suite tests.
type Release struct {
	Package string // in npm
	Version string
	// Options are those with which Correo keeps it below full access. An older version may lack them.
	Options    []string
	Subcommand []string // whose help lists them
}

// Install is the command that installs it.
func (r Release) Install() string { return "npm install -g " + r.Package + "@" + r.Version }

func unenforced(access Access, why string) error {
	return remedy.Wrap(fmt.Errorf("%s access cannot be enforced, since %s", access, why),
		"choose another tool, or full access in a private sandbox, or have that file removed")
}

// Named returns the preset of that name.
func Named(name string) (Tool, bool) {
	for _, t := range All() {
		if t.Name == name {
			return t, true
		}
	}
	return Tool{}, false
}

// Behind recognises the program of an ACP agent. Of any other, only the name is known.
func Behind(program string) Tool {
	name := strings.TrimSuffix(filepath.Base(program), filepath.Ext(program))
	for _, t := range append(All(), goose) {
		if cmp.Or(t.ACPProgram, t.Name) == name {
			return t
		}
	}
	return Tool{Name: name, Title: name, SignIn: name}
}

// MCPName is what Correo's MCP server is called in a tool's settings.
const MCPName = "correo"

// mcpServer is an entry of a tool's MCP settings, in any of their dialects.
type mcpServer struct {
	Type     string            `json:"type,omitempty"`
	URL      string            `json:"url,omitempty"`
	HTTPURL  string            `json:"httpUrl,omitempty"`
	Headers  map[string]string `json:"headers"`
	Exposure string            `json:"exposure,omitempty"`
}

// mcpSettings is Claude Code's MCP file, and the manifest of a Gemini extension.
type mcpSettings struct {
	Name    string               `json:"name,omitempty"`
	Version string               `json:"version,omitempty"`
	Servers map[string]mcpServer `json:"mcpServers"`
}

func bearer(token string) map[string]string {
	return map[string]string{"Authorization": "Bearer " + token}
}

// Mentions says which @ in a prompt a tool takes for a file to include.
type Mentions int

// The kinds of mention.
const (
	NoMentions   Mentions = iota
	WordMentions          // one that begins a word
	AnyMention            // even that of an address
)
