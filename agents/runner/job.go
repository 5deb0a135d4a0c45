package runner

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"correo/agents/base/fileutil"
	"correo/agents/runner/tool"
	"correo/agents/sandbox"
	"correo/agents/workspace"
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
	folder   *workspace.Folder
	clone    *workspace.Clone // nil if it works in the agent's dir
	unread   []Unread         // the attachments of which no text could be made
	attached []string         // the attachments' names on disk
	earlier  bool             // the conversation has further files
}

func (r *Runner) prepare(ctx context.Context, spec Spec, turn Turn, log *progressLog) (*job, error) {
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
		Settings: spec.Sandbox, Dir: dir, Scratch: scratch.Name(), Own: own, Work: r.Work, Hide: r.Hide, Caches: filepath.Join(own, "caches"),
		SSHAgent: slices.Contains(spec.Env, "SSH_AUTH_SOCK"), Off: r.unconfined, Warn: log.Stderr,
	}
	if r.Dirs != nil {
		box.OtherDirs = r.Dirs()
	}
	if spec.Sandbox.Private {
		box.Identity = workspace.Identity(ctx, dir)
	}
	setup := &tool.Setup{
		Access: spec.Access, Model: spec.ToolModel, Sandbox: box, Scratch: scratch,
		MCP: turn.mcp(), Decision: turn.Decision, Always: turn.Always, Log: log,
	}
	turn.Throwaway = turn.Throwaway || turn.Thread == ""
	j := &job{Setup: setup, runner: r, spec: spec, turn: turn, log: log}
	if err := j.furnish(ctx); err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

// furnish gives the turn its conversation's folder, its files and its environment.
func (j *job) furnish(ctx context.Context) (err error) {
	conversation := workspace.Conversation{Agent: j.spec.Name, Thread: j.turn.Thread}
	if j.turn.Throwaway {
		conversation.Thread = filepath.Base(j.Scratch.Name())
	}
	if j.folder, err = j.runner.Workspaces().Open(conversation); err != nil {
		return err
	}
	j.Sandbox.Mail = j.folder.Mail.Name()
	if j.spec.Workspace.Clone {
		if err := j.openClone(ctx); err != nil {
			return err
		}
	}
	if err := j.layOutFiles(); err != nil {
		return fmt.Errorf("lay out the conversation's files: %w", err)
	}
	if err := j.saveHistory(); err != nil {
		return err
	}
	if err := j.buildEnv(); err != nil {
		return err
	}
	j.limitNetwork()
	return nil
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
	if err := os.MkdirAll(filepath.Join(dir, tool.SettingsDir), 0o700); err != nil {
		return nil, err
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
	switch {
	case j.folder == nil:
	case j.turn.Throwaway:
		j.folder.Discard()
	default:
		j.folder.Close()
	}
	j.Scratch.Close()
	fileutil.RemoveAll(j.Scratch.Name())
	j.runner.inUse.Delete(filepath.Base(j.Scratch.Name()))
}
