package runner

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// The contents of a turn's own folder.
const (
	attachmentsDir = "attachments"
	outboxDir      = "outbox"
	historyFile    = "history.md"
	askFile        = "ask"      // where a command asks for permission
	settingsDir    = "settings" // what Correo writes for the tool, out of reach of its file tools
)

// job is a turn of a program, with its folders and environment made ready.
type job struct {
	runner *Runner
	spec   Spec
	turn   Turn
	log    *progressLog

	own      string   // the agent's folder under [Runner.Work]
	dir      string   // where the program runs
	scratch  *os.Root // this turn's own folder
	attached []string // the attachments' names on disk
	env      []string
	files    toolFiles   // what the sandbox must show or hide for the program to work
	granted  atomic.Bool // the call that [Turn.Decision] allows has been made
}

func (r *Runner) prepare(spec Spec, turn Turn, log *progressLog) (*job, error) {
	if !filepath.IsLocal(spec.Name) || spec.Name != filepath.Base(spec.Name) || spec.Name == "." {
		return nil, fmt.Errorf("%q cannot name an agent's folder", spec.Name)
	}
	own, err := filepath.Abs(filepath.Join(r.Work, spec.Name))
	if err != nil {
		return nil, err
	}
	j := &job{runner: r, spec: spec, turn: turn, log: log, own: own}
	if j.dir, err = workingDir(spec, own); err != nil {
		return nil, err
	}
	r.clearAbandoned(filepath.Join(own, "turns"))
	name := strings.ToLower(rand.Text()[:10])
	r.inUse.Store(name, true)
	if j.scratch, err = makeScratch(filepath.Join(own, "turns", name)); err != nil {
		r.inUse.Delete(name)
		return nil, fmt.Errorf("make the turn's folder: %w", err)
	}
	if err := errors.Join(j.saveAttachments(), j.saveHistory(), j.buildEnv()); err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

func workingDir(spec Spec, own string) (string, error) {
	dir := expandHome(spec.Dir)
	if dir == "" {
		dir = filepath.Join(own, "work")
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", fmt.Errorf("make the agent's folder: %w", err)
		}
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder; create it, or change the agent's dir", dir)
	}
	return resolve(dir)
}

func makeScratch(dir string) (*os.Root, error) {
	for _, sub := range []string{attachmentsDir, outboxDir, settingsDir} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o700); err != nil {
			return nil, err
		}
	}
	dir, err := resolve(dir)
	if err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

// homeInfix follows a turn's name in that of its private home, which lies beside its own folder.
const homeInfix = ".home-"

// clearAbandoned removes the folders and homes of turns whose engine was killed.
func (r *Runner) clearAbandoned(turns string) {
	entries, _ := os.ReadDir(turns)
	for _, entry := range entries {
		turn, _, _ := strings.Cut(entry.Name(), homeInfix)
		if _, used := r.inUse.Load(turn); !used {
			removeAll(filepath.Join(turns, entry.Name()))
		}
	}
}

func (j *job) saveHistory() error {
	return j.scratch.WriteFile(historyFile, []byte(transcript(j.turn.History)), 0o600)
}

// path is the full name of something in the turn's own folder.
func (j *job) path(name string) string { return filepath.Join(j.scratch.Name(), name) }

func (j *job) close() {
	j.scratch.Close()
	removeAll(j.scratch.Name())
	j.runner.inUse.Delete(filepath.Base(j.scratch.Name()))
}

// writeSettings saves a file for the tool to read, and returns its path.
func (j *job) writeSettings(name string, data []byte) (string, error) {
	name = filepath.Join(settingsDir, name)
	return j.path(name), errors.Join(j.scratch.MkdirAll(filepath.Dir(name), 0o700), j.scratch.WriteFile(name, data, 0o600))
}

// removeAll also removes read-only folders, such as Go's module cache. Whatever
// stays is tried again by clearAbandoned.
func removeAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}

// resolve gives the absolute path of an existing file, without symbolic links.
func resolve(path string) (string, error) {
	if path == "" {
		return "", os.ErrNotExist
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	return path
}
