package tool

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"correo/agents/base/fileutil"
	"correo/agents/sandbox"
)

// Access is how much a preset's tool may do. The zero value is [Read].
type Access string

// The levels of access.
const (
	Read Access = "read" // read files
	Ask  Access = "ask"  // also do what a person allows, one call at a time
	Edit Access = "edit" // also change files in its folder
	Full Access = "full" // also run any command
)

// The folders of a conversation's files.
const (
	AttachmentsDir = "attachments" // those of the present request
	FilesDir       = "files"       // all that have come or gone
	OutboxDir      = "outbox"
)

// SettingsDir lies in a turn's own folder. It holds what Correo writes for the tool, out of reach of its file tools.
const SettingsDir = "settings"

// MCP is the way to Correo's own tools. The zero MCP is none.
type MCP struct{ API, Token string }

// Offered reports whether the turn has them.
func (m MCP) Offered() bool { return m.API != "" && m.Token != "" }

// URL is where the server is.
func (m MCP) URL() string { return strings.TrimRight(m.API, "/") + "/mcp" }

// Log takes a turn's progress.
type Log interface {
	// Step reports what the agent is doing.
	Step(line string)
	// Stderr reports a line that may also explain a failure.
	Stderr(line string)
}

// Setup is what a turn's program is given. A tool may add to its sandbox's environment and files.
type Setup struct {
	Access   Access
	Model    string // "" is the tool's own choice
	OverACP  bool
	Sandbox  *sandbox.Sandbox
	Scratch  *os.Root // the turn's own folder
	MCP      MCP
	Decision *Decision
	Always   []Permission // what has been allowed for the rest of the conversation
	Log      Log

	granted atomic.Bool // the call that Decision allows has been made
}

// Path is the full name of something in the turn's own folder.
func (s *Setup) Path(name string) string { return filepath.Join(s.Scratch.Name(), name) }

// MailPath is the full name of something among the conversation's files. It is the same in every turn.
func (s *Setup) MailPath(name string) string { return filepath.Join(s.Sandbox.Mail, name) }

// modelOption is how every tool takes a model on its command line.
func (s *Setup) modelOption() []string {
	if s.Model == "" {
		return nil
	}
	return []string{"--model", s.Model}
}

// mailFolders are those that a tool must be let into, beside the one that it works in.
func (s *Setup) mailFolders() []string {
	return fileutil.InFolder(s.Sandbox.Mail, AttachmentsDir, FilesDir, OutboxDir)
}

// writeSettings saves a file for the tool to read, and returns its path.
func (s *Setup) writeSettings(name string, data []byte) (string, error) {
	name = filepath.Join(SettingsDir, name)
	if err := s.Scratch.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return "", err
	}
	return s.Path(name), s.Scratch.WriteFile(name, data, 0o600)
}

// Call is one run of a tool.
type Call struct {
	*Setup
	ID       string // of the session to resume, or else one that the tool may take
	Resume   bool
	Deferred string // the id of a tool call that the last turn left waiting for permission
	Started  time.Time
	Prompt   string
	// Silent is set by a tool that goes on by itself, and so must get no prompt on stdin.
	Silent bool

	decided atomic.Bool
	cleanup []func()
}

// DeferredDecided reports whether the deferred call has been put to Correo again, and so no longer waits.
func (c *Call) DeferredDecided() bool { return c.decided.Load() }

// Close ends whatever the tool has set up for this run.
func (c *Call) Close() {
	for _, cleanup := range c.cleanup {
		cleanup()
	}
}

// sessionRecord reads the file under the tool's sessions whose name contains part.
func (c *Call) sessionRecord(part string) (record []byte) {
	root, err := os.OpenRoot(c.Sandbox.SessionFolder(c.Sandbox.Files.Sessions[0]))
	if err != nil {
		return nil
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, _ error) error {
		if name := filepath.Base(path); strings.Contains(name, part) && filepath.Ext(name) == ".jsonl" {
			data, _ := fileutil.ReadRegular(root, path, 8*MaxEvent)
			record = append(record, data...)
		}
		return nil
	})
	return record
}
