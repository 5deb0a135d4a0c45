// Package workspace keeps each conversation's folder, and its clone of the operator's repository.
//
// A turn can write anything in its clone, git's settings and hooks included. So once a turn has had
// a clone, git runs in it only inside the sandbox, and nothing but a pack of objects comes out. That
// goes into the store: a bare repository that turns can only read. Patches are made from the store,
// and pushed from it. Nothing in the store is ever deleted, so a clone that is saved can be removed.
package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"
	"sync"
)

// Conversation is one agent's part of a thread.
type Conversation struct{ Agent, Thread string }

// Manager owns the folders of all conversations. It is safe for concurrent use.
type Manager struct {
	Work       string   // holds a folder for each agent
	Hide       []string // Correo's own folders and files
	Unconfined bool     // lets tests run as on a system without bubblewrap

	locks sync.Map // a [sync.Mutex] for each path
}

// An agent's folder holds these.
const (
	conversationsDir = "conversations"
	storesDir        = "stores"
)

// A conversation's folder holds these. A turn sees only the first two.
const (
	mailDir    = "mail"
	cloneDir   = "clone"
	tempDir    = "temp"
	recordFile = "workspace.json"
	outboxFile = "outbox.json"
)

func (m *Manager) agentDir(agent string) string { return filepath.Join(m.Work, agent) }

func (m *Manager) dirOf(c Conversation) string {
	return filepath.Join(m.agentDir(c.Agent), conversationsDir, FolderName(c.Thread))
}

// FolderName is the thread's id, or a digest of one that is unfit for a file name.
func FolderName(thread string) string {
	if len(thread) <= 64 && thread != "" && strings.Trim(thread, "0123456789abcdefghijklmnopqrstuvwxyz-") == "" {
		return thread
	}
	return digest(thread)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// lockOf guards a file or folder of ours.
func (m *Manager) lockOf(path string) *sync.Mutex {
	lock, _ := m.locks.LoadOrStore(path, new(sync.Mutex))
	return lock.(*sync.Mutex)
}
