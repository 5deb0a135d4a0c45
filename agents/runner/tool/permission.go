package tool

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"correo/agents/base/loosejson"
	"correo/agents/base/textutil"
	"correo/agents/sandbox"
)

// Permission is a tool call that may run only if a person allows it.
type Permission struct {
	Tool   string `json:"tool"`
	Action string `json:"action"` // the exact command or change, as plain text

	// These help a person to decide, and are no part of what is allowed.
	Reason string `json:"reason,omitempty"` // in the agent's words
	Diff   string `json:"diff,omitempty"`   // the action, if it is an edit
	// InFolder marks an edit of ordinary files in the agent's folder. If such a one is always allowed, all are.
	InFolder bool `json:"in_folder,omitempty"`

	Paths []string `json:"-"` // the files that an edit changes
}

func (p Permission) sameCall(other Permission) bool {
	return p.Tool == other.Tool && p.Action == other.Action
}

// Grant reports whether a call may run: because the turn's decision allows it, which that spends, or because it is
// always allowed. A call's id counts for nothing, since an agent that has to make it again gives it a new one.
func (s *Setup) Grant(p Permission) bool {
	if d := s.Decision; d != nil && d.Allowed && d.sameCall(p) && s.granted.CompareAndSwap(false, true) {
		return true
	}
	return slices.ContainsFunc(s.Always, func(allowed Permission) bool {
		return allowed.sameCall(p) || allowed.InFolder && s.InFolder(p.Paths)
	})
}

// InFolder reports whether there are paths, and each leads to a file that [Edit] access could change.
func (s *Setup) InFolder(paths []string) bool {
	for _, path := range paths {
		if !filepath.IsAbs(path) || path != filepath.Clean(path) {
			return false
		}
		if !isOrdinaryIn(s.Sandbox.Dir, path) && !isOrdinaryIn(s.MailPath(OutboxDir), path) {
			return false
		}
	}
	return len(paths) > 0
}

func isOrdinaryIn(folder, path string) bool {
	path, err := resolveToBe(path)
	if err != nil {
		return false
	}
	inside, err := filepath.Rel(folder, path)
	if err != nil || !filepath.IsLocal(inside) {
		return false
	}
	return !slices.ContainsFunc(strings.Split(strings.ToLower(inside), string(filepath.Separator)), func(name string) bool {
		return slices.Contains(sandbox.ProtectedNames(), name)
	})
}

// resolveToBe follows the links in a path whose end may not exist yet. A broken link is an error.
func resolveToBe(path string) (string, error) {
	if _, err := os.Lstat(path); !errors.Is(err, os.ErrNotExist) {
		return filepath.EvalSymlinks(path)
	}
	parent, err := resolveToBe(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// DescribeEdit writes the change of one file as a diff, under its path.
func DescribeEdit(path, before, after string) string {
	_, hunks, _ := strings.Cut(string(diff.Diff("", []byte(before), "", []byte(after))), "\n@@")
	return path + "\n@@" + strings.TrimRight(hunks, "\n")
}

// ReasonIn returns what a call's input says of its purpose, if anything.
func ReasonIn(input json.RawMessage) string {
	said := loosejson.Decode[struct{ Justification, Reason, Description string }](input)
	return cmp.Or(said.Justification, said.Reason, said.Description)
}

// Decision is a person's answer to a [Permission]. If Allowed, that exact call
// runs once, and the turn's prompt is used only by a tool that needs a prompt to go
// on. Otherwise the call does not run, and the agent is told the turn's prompt.
type Decision struct {
	Permission
	Allowed bool `json:"allowed"`
	// Proviso is what the person wrote beside their yes. The agent must have read it before the call runs.
	Proviso string `json:"proviso,omitempty"`
}

// RunsAtOnce reports whether there is a decision, and it lets the call run with nothing to read first.
func (d *Decision) RunsAtOnce() bool { return d != nil && d.Allowed && d.Proviso == "" }

// DescribeProviso tells an agent of a [Decision.Proviso].
func DescribeProviso(words string) string {
	return "The person wrote more beside their yes. Read it first, and make that call only if it still fits what they want:\n\n" + textutil.Quote(words)
}

// commentary are the fields of a tool's input that do not change what it does.
// A model words them anew each time, and could use them to mislead the person.
var commentary = []string{"description", "justification", "reason"}

// DescribeInput writes a call's input as plain text: its command, if it has
// one, and then each other field.
func DescribeInput(input json.RawMessage) string {
	fields := loosejson.Decode[map[string]json.RawMessage](input)
	var lines []string
	command := loosejson.Decode[string](fields["command"])
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := string(fields[name])
		if value[0] == '"' {
			value = loosejson.Decode[string](fields[name])
		}
		switch {
		case name == "command" && command != "", command != "" && slices.Contains(commentary, name):
		case strings.Contains(value, "\n"):
			lines = append(lines, name+":\n    "+strings.ReplaceAll(value, "\n", "\n    "))
		default:
			lines = append(lines, name+": "+value)
		}
	}
	slices.SortStableFunc(lines, func(a, b string) int { return cmp.Compare(fieldRank(a), fieldRank(b)) })
	return textutil.Paragraphs(command, strings.Join(lines, "\n"))
}

// fieldRank puts a change in reading order: where, what was there, and what will be.
func fieldRank(line string) int {
	name, _, _ := strings.Cut(strings.ToLower(line), ":")
	switch {
	case strings.HasSuffix(name, "path"):
		return 0
	case strings.HasPrefix(name, "old"):
		return 1
	}
	return 2
}
