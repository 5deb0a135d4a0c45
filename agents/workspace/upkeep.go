package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"correo/agents/base/fileutil"
	"correo/agents/refusal"
)

const (
	// maxIdle is how long a clone stays after its last turn.
	maxIdle = 7 * 24 * time.Hour
	// maxClones bounds an agent's clones. Beyond it, those that have been idle for longest go early.
	maxClones = 30
)

// Workspace is a conversation's branch, and its clone if that is there.
type Workspace struct {
	Agent   string    `json:"agent"`
	Thread  string    `json:"thread"`
	Subject string    `json:"subject"`
	Branch  string    `json:"branch"`
	Path    string    `json:"path"`  // of the clone; empty once it has been removed
	Store   string    `json:"store"` // the repository that has the branch in any case
	Files   int       `json:"files"` // that it changes
	Pushed  bool      `json:"pushed"`
	Bytes   int64     `json:"bytes"` // of the clone's files
	UsedAt  time.Time `json:"used_at"`
}

// folders lists the folders of all conversations. One that is no thread's id stands for itself.
func (m *Manager) folders() (all []Conversation) {
	agents, _ := os.ReadDir(m.Work) // there is none before the first turn
	for _, agent := range agents {
		threads, _ := os.ReadDir(filepath.Join(m.agentDir(agent.Name()), conversationsDir))
		for _, thread := range threads {
			all = append(all, Conversation{agent.Name(), thread.Name()})
		}
	}
	return all
}

// records lists them all, the latest used first.
func (m *Manager) records() (all []record, err error) {
	for _, c := range m.folders() {
		r, readErr := readRecord(m.dirOf(c))
		if readErr == nil {
			all = append(all, r)
		} else if !errors.Is(readErr, os.ErrNotExist) {
			err = readErr
		}
	}
	slices.SortFunc(all, func(a, b record) int { return b.UsedAt.Compare(a.UsedAt) })
	return all, err
}

// List returns the workspaces, the latest used first.
func (m *Manager) List() ([]Workspace, error) {
	records, err := m.records()
	all := []Workspace{}
	for _, r := range records {
		w := m.workspaceOf(r)
		if w.Path != "" {
			w.Bytes = sizeOf(w.Path)
		}
		all = append(all, w)
	}
	return all, err
}

// Find returns the conversation that has a thread or a branch of that name.
func (m *Manager) Find(name string) (Conversation, error) {
	records, err := m.records()
	records = slices.DeleteFunc(records, func(r record) bool { return r.Thread != name && r.Branch != name })
	switch {
	case len(records) == 1:
		return records[0].conversation(), nil
	case len(records) > 1:
		return Conversation{}, refusal.Invalid.Errorf("several agents have a clone in thread %s; name it by its branch", name)
	case err != nil:
		return Conversation{}, err
	}
	return Conversation{}, refusal.NotFound.Errorf("there is no workspace %q; `correo workspace ls` lists them", name)
}

func (m *Manager) clonePath(r record) string {
	return filepath.Join(m.dirOf(r.conversation()), cloneDir)
}

func (m *Manager) hasClone(r record) bool { return fileutil.IsDir(m.clonePath(r)) }

func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error { // what cannot be read is not counted
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}

// ErrInUse means that a turn has the conversation's folder.
var ErrInUse = refusal.Conflict.Errorf("a turn is working in that clone; wait for it, or cancel it")

// whileIdle holds a conversation's folder as a turn would, unless one does.
func (m *Manager) whileIdle(c Conversation, work func(*Folder) error) error {
	f := &Folder{manager: m, conversation: c, dir: m.dirOf(c)}
	if !m.lockOf(f.dir).TryLock() {
		return ErrInUse
	}
	defer m.lockOf(f.dir).Unlock()
	return work(f)
}

// save returns the record as it is once all that the clone holds is in the store.
func (f *Folder) save(ctx context.Context) (record, error) {
	r, err := f.manager.recordOf(f.conversation)
	if err != nil || !f.manager.hasClone(r) {
		return r, err
	}
	clone, err := f.existingClone(r)
	if err != nil {
		return r, err
	}
	_, err = clone.Save(ctx)
	return clone.record, err
}

// Save saves what a conversation's clone holds, as after a turn that never came to its end.
func (m *Manager) Save(ctx context.Context, c Conversation) error {
	return m.whileIdle(c, func(f *Folder) error {
		_, err := f.save(ctx)
		return err
	})
}

// Remove saves a clone and removes it. If it cannot be saved, nothing is removed.
func (m *Manager) Remove(ctx context.Context, c Conversation) error {
	return m.whileIdle(c, func(f *Folder) error { return f.removeClone(ctx) })
}

func (f *Folder) removeClone(ctx context.Context) error {
	r, err := f.save(ctx)
	if err != nil || !f.manager.hasClone(r) {
		return err
	}
	files, err := f.manager.filesOf(ctx, r, r.latest())
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.Repository && fileutil.IsDir(filepath.Join(f.path(cloneDir), file.Name, ".git")) {
			return refusal.Conflict.Errorf("%s holds a repository of its own, %q, which cannot be saved; move or delete that first",
				f.path(cloneDir), file.Name)
		}
	}
	temp, err := f.emptyTemp()
	if err != nil {
		return err
	}
	// Half a clone would be taken for one whose files a turn has deleted.
	if err := os.Rename(f.path(cloneDir), filepath.Join(temp, cloneDir)); err != nil {
		return err
	}
	fileutil.RemoveAll(temp)
	return nil
}

// Standing is what has become of a conversation.
type Standing int

// The standings.
const (
	Pruned Standing = iota // it is no longer kept
	Kept
	Busy // a request in it is still to be answered
)

// Prune removes the clones that have been idle for too long, and the folders of conversations that are
// no longer kept. A branch that was never pushed outlasts its conversation. standing gets [FolderName]s.
func (m *Manager) Prune(ctx context.Context, now time.Time, standing func(Conversation) (Standing, error)) error {
	records, err := m.records()
	faults := []error{err}
	overdue := map[string]bool{}
	clones := map[string]int{}
	for _, r := range slices.DeleteFunc(records, func(r record) bool { return !m.hasClone(r) }) {
		clones[r.Agent]++
		overdue[m.dirOf(r.conversation())] = now.Sub(r.UsedAt) >= maxIdle || clones[r.Agent] > maxClones
	}
	for _, c := range m.folders() {
		err := m.whileIdle(c, func(f *Folder) error {
			is, err := standing(c)
			switch {
			case err != nil:
				return err
			case is == Pruned:
				return f.remove(ctx)
			case is == Kept && overdue[f.dir]:
				return f.removeClone(ctx)
			}
			return nil
		})
		if !errors.Is(err, ErrInUse) {
			faults = append(faults, err)
		}
	}
	return errors.Join(faults...)
}

func (f *Folder) remove(ctx context.Context) error {
	if _, err := readRecord(f.dir); errors.Is(err, os.ErrNotExist) {
		fileutil.RemoveAll(f.dir)
		return nil
	}
	fileutil.RemoveAll(f.path(mailDir))
	if err := f.removeClone(ctx); err != nil {
		return err
	}
	r, err := readRecord(f.dir)
	if err == nil && !r.unpublished() {
		fileutil.RemoveAll(f.dir)
	}
	return err
}

// Of returns a conversation's workspace, without its size. It is zero if that has never had a clone.
func (m *Manager) Of(c Conversation) (Workspace, error) {
	r, err := readRecord(m.dirOf(c))
	if errors.Is(err, os.ErrNotExist) {
		return Workspace{}, nil
	}
	return m.workspaceOf(r), err
}

func (m *Manager) workspaceOf(r record) Workspace {
	w := Workspace{
		Agent: r.Agent, Thread: r.Thread, Subject: r.Subject, Branch: r.Branch, Store: m.storeOf(r),
		Files: r.Files, Pushed: r.Pushed == r.Commit, UsedAt: r.UsedAt,
	}
	if m.hasClone(r) {
		w.Path = m.clonePath(r)
	}
	return w
}
