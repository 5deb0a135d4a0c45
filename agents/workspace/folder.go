package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"correo/agents/base/fileutil"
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

// Outbox says whose files a conversation's outbox holds, and has held.
type Outbox struct {
	Turn int64 `json:"turn"` // that has it now
	// Moved names what each earlier turn had in it, among the conversation's files.
	Moved map[int64][]string `json:"moved"`
}

// Outbox returns the record. It is empty before the first turn, and may be after a power cut.
func (f *Folder) Outbox() (Outbox, error) {
	outbox := Outbox{Moved: map[int64][]string{}}
	data, err := os.ReadFile(f.path(outboxFile))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return outbox, err
	}
	if len(data) == 0 {
		return outbox, nil
	}
	err = json.Unmarshal(data, &outbox)
	return outbox, err
}

// SetOutbox stores the record. It does not wait for the disk, since the files that it speaks of do not either.
func (f *Folder) SetOutbox(outbox Outbox) error {
	data, err := json.Marshal(outbox)
	if err != nil {
		return err
	}
	fresh := f.path(outboxFile + ".new")
	if err := os.WriteFile(fresh, data, 0o600); err != nil {
		return err
	}
	return os.Rename(fresh, f.path(outboxFile))
}
