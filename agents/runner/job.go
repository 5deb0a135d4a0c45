package runner

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"correo/agents/base/fileutil"
	"correo/agents/runner/tool"
	"correo/agents/sandbox"
)

// The files in a turn's own folder, beside those that package tool names.
const (
	historyFile = "history.md"
	askFile     = "ask" // where a command asks for permission
)

// job is a turn of a program, with its folders and environment made ready.
type job struct {
	*tool.Setup
	runner   *Runner
	spec     Spec
	turn     Turn
	log      *progressLog
	attached []string // the attachments' names on disk
}

func (r *Runner) prepare(spec Spec, turn Turn, log *progressLog) (*job, error) {
	if !filepath.IsLocal(spec.Name) || spec.Name != filepath.Base(spec.Name) || spec.Name == "." {
		return nil, fmt.Errorf("%q cannot name an agent's folder", spec.Name)
	}
	own, err := filepath.Abs(filepath.Join(r.Work, spec.Name))
	if err != nil {
		return nil, err
	}
	dir, err := workingDir(spec, own)
	if err != nil {
		return nil, err
	}
	scratch, err := r.newScratch(filepath.Join(own, "turns"))
	if err != nil {
		return nil, fmt.Errorf("make the turn's folder: %w", err)
	}
	box := &sandbox.Sandbox{
		Settings: spec.Sandbox, Dir: dir, Scratch: scratch.Name(), Own: own, Work: r.Work, Hide: r.Hide,
		SSHAgent: slices.Contains(spec.Env, "SSH_AUTH_SOCK"), Off: r.unconfined, Warn: log.Stderr,
	}
	if r.Dirs != nil {
		box.OtherDirs = r.Dirs()
	}
	setup := &tool.Setup{Access: spec.Access, Sandbox: box, Scratch: scratch, MCP: turn.mcp(), Decision: turn.Decision, Log: log}
	j := &job{Setup: setup, runner: r, spec: spec, turn: turn, log: log}
	if err := errors.Join(j.saveAttachments(), j.saveHistory(), j.buildEnv()); err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

// newScratch makes a turn's own folder among those of its agent's turns.
func (r *Runner) newScratch(turns string) (*os.Root, error) {
	r.clearAbandoned(turns)
	name := strings.ToLower(rand.Text()[:10])
	r.inUse.Store(name, true)
	scratch, err := makeScratch(filepath.Join(turns, name))
	if err != nil {
		r.inUse.Delete(name)
	}
	return scratch, err
}

func workingDir(spec Spec, own string) (string, error) {
	dir := fileutil.ExpandHome(spec.Dir)
	if dir == "" {
		dir = filepath.Join(own, "work")
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", fmt.Errorf("make the agent's folder: %w", err)
		}
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder; create it, or change the agent's dir", dir)
	}
	return fileutil.Resolve(dir)
}

func makeScratch(dir string) (*os.Root, error) {
	for _, sub := range []string{tool.AttachmentsDir, tool.OutboxDir, tool.SettingsDir} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o700); err != nil {
			return nil, err
		}
	}
	dir, err := fileutil.Resolve(dir)
	if err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

// clearAbandoned removes the folders and homes of turns whose engine was killed.
func (r *Runner) clearAbandoned(turns string) {
	entries, _ := os.ReadDir(turns)
	for _, entry := range entries {
		turn, _, _ := strings.Cut(entry.Name(), sandbox.HomeInfix)
		if _, used := r.inUse.Load(turn); !used {
			fileutil.RemoveAll(filepath.Join(turns, entry.Name()))
		}
	}
}

func (j *job) saveHistory() error {
	return j.Scratch.WriteFile(historyFile, []byte(transcript(j.turn.History)), 0o600)
}

func (j *job) close() {
	j.Scratch.Close()
	fileutil.RemoveAll(j.Scratch.Name())
	j.runner.inUse.Delete(filepath.Base(j.Scratch.Name()))
}
