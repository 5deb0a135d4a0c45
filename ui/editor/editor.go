// Package editor lets the operator change a text in $VISUAL or $EDITOR.
//
// The text reaches the editor in a private file, and never on its command line.
package editor

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"correo/agents/base/remedy"
)

// Session is one text that is being edited.
type Session struct {
	// Command is the editor, which the caller runs on its terminal.
	Command *exec.Cmd
	path    string
	before  string
}

// Open writes the text to a file, and prepares the editor for it.
func Open(text string) (*Session, error) {
	file, err := os.CreateTemp("", "correo-draft-*.md")
	if err != nil {
		return nil, fmt.Errorf("make a file for the editor: %w", err)
	}
	s := &Session{path: file.Name(), before: text}
	_, writeErr := file.WriteString(text)
	closeErr := file.Close()
	if err := cmp.Or(writeErr, closeErr); err != nil {
		s.Remove()
		return nil, fmt.Errorf("write a file for the editor: %w", err)
	}
	// The variable is a shell's command line, as it is for git: "code --wait".
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	s.Command = exec.Command("/bin/sh", "-c", cmp.Or(editor, "vi")+` "$1"`, "editor", s.path)
	if runtime.GOOS == "windows" {
		s.Command = exec.Command("cmd", "/c", cmp.Or(editor, "notepad"), s.path)
	}
	return s, nil
}

// Save hands the edited text to store, unless it is unchanged. ran is how the
// editor ended. If store fails, the file stays, and the error names it.
func (s *Session) Save(ran error, store func(text string) error) (changed bool, err error) {
	saved, err := os.ReadFile(s.path)
	if err = cmp.Or(ran, err); err != nil {
		s.Remove()
		return false, remedy.Wrap(fmt.Errorf("the editor failed, so nothing has changed: %w", err), "name one in $EDITOR")
	}
	text := Normalize(saved)
	changed = strings.TrimSpace(text) != strings.TrimSpace(s.before)
	if changed {
		if err := store(text); err != nil && strings.TrimSpace(text) != "" {
			return false, fmt.Errorf("%w (your text is kept in %s)", err, s.path)
		} else if err != nil {
			s.Remove()
			return false, err
		}
	}
	s.Remove()
	return changed, nil
}

// Remove deletes the file.
func (s *Session) Remove() { _ = os.Remove(s.path) } // it is in the temporary folder either way

// Normalize undoes what editors on Windows add to a text: a byte order mark and CRLF.
func Normalize(saved []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(saved), "\ufeff"), "\r\n", "\n")
}
