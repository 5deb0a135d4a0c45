package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"correo/agents/base/fileutil"
	"correo/secrets/atomicfile"
)

// Folder is a conversation's folder while a turn has it. Nothing in it is removed meanwhile.
type Folder struct {
	// Mail holds the files that come and go by mail, at the same path in every turn.
	Mail *os.Root

	manager      *Manager
	conversation Conversation
	dir          string
}

// Open takes a conversation's folder for a turn, and makes it if need be.
func (m *Manager) Open(c Conversation) (*Folder, error) {
	f := &Folder{manager: m, conversation: c, dir: m.dirOf(c)}
	m.lockOf(f.dir).Lock()
	if err := f.openMail(); err != nil {
		m.lockOf(f.dir).Unlock()
		return nil, fmt.Errorf("make the conversation's folder: %w", err)
	}
	return f, nil
}

func (f *Folder) openMail() error {
	if err := os.MkdirAll(f.path(mailDir), 0o700); err != nil {
		return err
	}
	path, err := fileutil.Resolve(f.path(mailDir))
	if err != nil {
		return err
	}
	f.Mail, err = os.OpenRoot(path)
	return err
}

func (f *Folder) path(name string) string { return filepath.Join(f.dir, name) }

// Close ends the turn's hold on the folder.
func (f *Folder) Close() {
	f.Mail.Close()
	f.manager.lockOf(f.dir).Unlock()
}

// Discard closes the folder of a turn that belongs to no conversation, and removes it.
func (f *Folder) Discard() {
	f.Mail.Close()
	fileutil.RemoveAll(f.dir)
	f.manager.locks.Delete(f.dir)
}

// OutboxOwner returns the turn that last had the outbox, or 0.
func (f *Folder) OutboxOwner() int64 {
	text, _ := os.ReadFile(f.path(ownerFile)) // there is none before the first turn
	turn, _ := strconv.ParseInt(string(text), 10, 64)
	return turn
}

// SetOutboxOwner notes that what the outbox holds from now on goes with a turn's answer.
func (f *Folder) SetOutboxOwner(turn int64) error {
	return atomicfile.Write(f.path(ownerFile), []byte(strconv.FormatInt(turn, 10)))
}
