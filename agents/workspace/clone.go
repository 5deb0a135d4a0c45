package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"correo/agents/base/capped"
	"correo/agents/base/fileutil"
	"correo/agents/sandbox"
)

// Wanted describes the clone that a turn needs.
type Wanted struct {
	Settings
	Source  string // the operator's repository
	Subject string // names the branch and Correo's commits
	Private bool   // the agent's sandbox is
	Review  *Review
	// SetUpOnBase keeps all that turns have written out of the clone until it has been set up.
	SetUpOnBase bool
}

// Clone is a conversation's clone, while its [Folder] is open.
type Clone struct {
	Dir   string
	Store string // holds the clone's history, and so a turn must be able to read it

	folder *Folder
	record record
}

// Branch names the conversation's branch.
func (c *Clone) Branch() string { return c.record.Branch }

// BaseName names what the branch started from.
func (c *Clone) BaseName() string { return c.record.BaseName }

// NeedsSetup reports whether the agent's setup command has yet to succeed in this clone.
func (c *Clone) NeedsSetup() bool { return !c.record.SetUp }

// MarkSetUp records that it has, and brings the conversation's work back if that was kept out.
func (c *Clone) MarkSetUp(ctx context.Context) error {
	if c.record.OnBase && c.record.Commit != c.record.Base {
		if err := c.script(ctx, `git checkout --quiet --force -B "$1" "$2" --`, "", io.Discard, c.record.Branch, c.record.Commit); err != nil {
			return fmt.Errorf("bring the work back after the setup: %w", err)
		}
	}
	return c.update(func(r *record) {
		r.SetUp = true
		r.OnBase = false
	})
}

func (c *Clone) update(change func(*record)) error {
	updated, err := c.folder.manager.update(c.folder.conversation, change)
	if err == nil {
		c.record = updated
	}
	return err
}

// Clone returns the conversation's clone. It makes the first, and brings back one that was removed.
// A conversation stays with the repository that it began with, also when that has moved.
func (f *Folder) Clone(ctx context.Context, want Wanted) (*Clone, error) {
	if _, err := os.Stat(f.path(recordFile)); errors.Is(err, os.ErrNotExist) {
		if err := f.begin(ctx, want); err != nil {
			return nil, err
		}
	}
	if err := f.clearForSetup(ctx, want); err != nil {
		return nil, err
	}
	exists := fileutil.IsDir(f.path(cloneDir))
	r, err := f.manager.update(f.conversation, func(r *record) {
		if r.hasMovedTo(ctx, want.Source) {
			r.Source = want.Source
		}
		r.Private = want.Private
		r.Review = want.Review
		r.SetUp = r.SetUp && exists
		r.OnBase = want.SetUpOnBase && !r.SetUp
		r.UsedAt = time.Now()
	})
	if err != nil {
		return nil, err
	}
	if !exists {
		if err := f.checkOut(ctx, r); err != nil {
			return nil, fmt.Errorf("clone %s: %w", r.Source, err)
		}
	}
	return f.existingClone(r)
}

// clearForSetup removes a clone that a setup has left half done, or that a turn has had and a setup must not see.
func (f *Folder) clearForSetup(ctx context.Context, want Wanted) error {
	r, err := readRecord(f.dir)
	if err != nil {
		return err
	}
	if r.OnBase || want.SetUpOnBase && !r.SetUp {
		return f.removeClone(ctx)
	}
	return nil
}

// hasMovedTo reports whether the conversation's repository is gone, and another has its base.
func (r record) hasMovedTo(ctx context.Context, source string) bool {
	if fileutil.IsDir(r.Source) {
		return false
	}
	_, err := operatorsGit(source).run(ctx, "cat-file", "-e", r.Base)
	return err == nil
}

func (f *Folder) existingClone(r record) (*Clone, error) {
	dir, err := fileutil.Resolve(f.path(cloneDir))
	if err != nil {
		return nil, err
	}
	c := &Clone{Dir: dir, Store: f.manager.storeOf(r), folder: f, record: r}
	c.removeLocks()
	return c, nil
}

// removeLocks clears up after a git that was killed. None is running, since the folder is ours.
func (c *Clone) removeLocks() {
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return
	}
	defer root.Close()
	for _, name := range []string{"index", "HEAD", "config", "packed-refs", c.record.ref()} {
		_ = root.Remove(".git/" + name + ".lock") // there is seldom one
	}
}

// begin gives a conversation its branch and its record.
func (f *Folder) begin(ctx context.Context, want Wanted) error {
	from, err := findStart(ctx, want.Source, want.Base)
	if err != nil {
		return err
	}
	if err := checkSupported(ctx, operatorsGit(want.Source), want.Source, from.commit); err != nil {
		return err
	}
	title := titleOf(want.Subject)
	first := record{
		Agent: f.conversation.Agent, Thread: f.conversation.Thread, Subject: title,
		Source: want.Source, Store: digest(want.Source) + ".git",
		Branch: branchName(title, f.conversation), BaseName: from.name, Base: from.commit, Commit: from.commit,
	}
	if err := f.manager.fillStore(ctx, first); err != nil {
		return err
	}
	_, err = f.manager.update(f.conversation, func(r *record) { *r = first })
	return err
}

// emptyTemp returns a folder that nothing else uses, and removes what an earlier try left in it.
func (f *Folder) emptyTemp() (string, error) {
	fileutil.RemoveAll(f.path(tempDir))
	return f.path(tempDir), os.MkdirAll(f.path(tempDir), 0o700)
}

// checkOut makes the clone out of sight, so that a kill leaves a whole one or none.
func (f *Folder) checkOut(ctx context.Context, r record) error {
	temp, err := f.emptyTemp()
	if err != nil {
		return err
	}
	if err := f.manager.setBranch(ctx, r); err != nil {
		return err
	}
	store := f.manager.storeOf(r)
	fresh := filepath.Join(temp, cloneDir)
	author := authorOf(ctx, r)
	_, err = plainGit(temp).run(ctx, "clone", "--quiet", "--template=", "--shared", "--single-branch", "--branch", r.Branch,
		"--config", "checkout.workers=0", "--config", "gc.auto=0", "--config", "commit.gpgSign=false",
		"--config", "user.name="+author.Name, "--config", "user.email="+author.Email, "--", store, fresh)
	if err != nil {
		return err
	}
	// Git borrows nothing from a shallow store by itself, and what others push arrives there.
	if err := os.WriteFile(filepath.Join(fresh, ".git/objects/info/alternates"), []byte(filepath.Join(store, "objects")+"\n"), 0o600); err != nil {
		return err
	}
	if err := copyExcludes(ctx, r.Source, fresh); err != nil {
		return err
	}
	g := plainGit(fresh)
	if _, err := g.run(ctx, "remote", "remove", "origin"); err != nil {
		return err
	}
	if r.OnBase && r.Commit != r.Base {
		if _, err := g.run(ctx, "reset", "--quiet", "--hard", r.Base); err != nil {
			return err
		}
	}
	branches := map[string]string{r.BaseName: r.Base}
	maps.Copy(branches, r.Others)
	for name, commit := range branches {
		_, _ = g.run(ctx, "branch", "--", name, commit) // a base such as HEAD~2 names no branch
	}
	return os.Rename(fresh, f.path(cloneDir))
}

// setBranch points the conversation's branch in the store at its saved commit.
func (m *Manager) setBranch(ctx context.Context, r record) error {
	_ = os.Remove(filepath.Join(m.storeOf(r), r.ref()+".lock")) // only a kill leaves one
	_, err := m.store(r).run(ctx, "update-ref", r.ref(), r.Commit)
	return err
}

// authorOf is the operator, or the agent if they have told git no name.
func authorOf(ctx context.Context, r record) sandbox.Identity {
	operator := Identity(ctx, r.Source)
	return sandbox.Identity{Name: cmp.Or(operator.Name, r.Agent), Email: cmp.Or(operator.Email, r.Agent+"@correo.invalid")}
}

// script runs a shell script in the clone, inside a sandbox like a turn's. It is given to git as an
// alias, since git brings a shell to every system, and passes its options on to each git in the script.
func (c *Clone) script(ctx context.Context, script string, stdin string, stdout io.Writer, args ...string) error {
	temp, err := c.folder.emptyTemp()
	if err != nil {
		return err
	}
	scratch := filepath.Join(temp, "git")
	if err := os.Mkdir(scratch, 0o700); err != nil {
		return err
	}
	m := c.folder.manager
	box := &sandbox.Sandbox{
		Settings: sandbox.Settings{Private: c.record.Private},
		Dir:      c.Dir, Store: c.Store, Scratch: scratch, Own: m.agentDir(c.record.Agent), Work: m.Work, Hide: m.Hide,
		Env: sandbox.Env{"LC_ALL=C"}, ReadsOnly: true, Offline: true, Off: m.Unconfined, Warn: func(string) {},
	}
	box.Env.Inherit("PATH", "HOME", "XDG_CONFIG_HOME", "TMPDIR", "SystemRoot", "USERPROFILE")
	argv := slices.Concat([]string{"git"}, runNothing,
		[]string{"-c", "commit.gpgSign=false", "-c", "maintenance.auto=false", "-c", "alias.correo=!f() {\n" + script + "\n}; f", "correo"}, args)
	stderr := &capped.Buffer{Limit: 64 << 10}
	err = box.Run(ctx, argv, sandbox.TextInput(stdin), stdout, stderr)
	return explain(err, stderr.String())
}
