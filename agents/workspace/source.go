package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"correo/agents/base/fileutil"
	"correo/agents/base/remedy"
)

// Settings say how an agent's conversations get their clones. With the zero value they get none.
type Settings struct {
	Clone bool
	Base  string   // where a clone starts; "" is what the repository has checked out
	Setup []string // a command that is run once in each new clone
	Push  string   // the repository's remote that a branch may be pushed to
}

// start is where a new clone begins.
type start struct{ name, commit string }

// Check returns why a conversation could not get a clone of a repository, or could not push it.
func Check(ctx context.Context, source string, s Settings) error {
	from, err := findStart(ctx, source, s.Base)
	if err != nil {
		return err
	}
	if err := checkSupported(ctx, operatorsGit(source), source, from.commit); err != nil {
		return err
	}
	if s.Push == "" {
		return nil
	}
	return checkRemote(ctx, source, s.Push)
}

// Offer is what a folder is fit for, as a form needs to know.
type Offer struct {
	Repository bool   `json:"repository"` // conversations could get clones of it
	Remote     string `json:"remote,omitempty"`
}

// Inspect says whether a folder can be cloned, and which remote it would push to.
func Inspect(ctx context.Context, dir string) Offer {
	if dir == "" || Check(ctx, dir, Settings{}) != nil {
		return Offer{}
	}
	listed, _ := operatorsGit(dir).run(ctx, "remote") // it then has none to offer
	remotes := strings.Fields(listed)
	switch {
	case slices.Contains(remotes, "origin"):
		return Offer{Repository: true, Remote: "origin"}
	case len(remotes) == 1:
		return Offer{Repository: true, Remote: remotes[0]}
	}
	return Offer{Repository: true}
}

func findStart(ctx context.Context, source, base string) (start, error) {
	if err := checkRepository(ctx, source); err != nil {
		return start{}, err
	}
	g := operatorsGit(source)
	commit, err := g.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", cmp.Or(base, "HEAD")+"^{commit}")
	switch {
	case exitedWith(err, 1) && base == "":
		return start{}, remedy.Wrap(fmt.Errorf("the repository %s has no commit yet", source), "make its first one")
	case exitedWith(err, 1):
		return start{}, remedy.Wrap(fmt.Errorf("the repository %s has no branch, tag or commit %q", source, base), "fetch it, or change the agent's base")
	case err != nil:
		return start{}, err
	}
	if base == "" {
		base, err = g.run(ctx, "branch", "--show-current")
	}
	return start{name: cmp.Or(base, commit[:12]), commit: commit}, err
}

func checkRepository(ctx context.Context, source string) error {
	if !fileutil.IsDir(source) {
		return remedy.Wrap(fmt.Errorf("%s is not a folder", source), "change the agent's dir")
	}
	up, err := operatorsGit(source).run(ctx, "rev-parse", "--show-cdup")
	switch {
	case err != nil && strings.Contains(err.Error(), "not a git repository"):
		return remedy.Wrap(fmt.Errorf("%s is not a git repository", source), "change the agent's dir to one, or set its workspace to dir")
	case err != nil:
		return err
	case up != "":
		return remedy.Wrap(fmt.Errorf("%s is only a part of a git repository", source), "change the agent's dir to %s", filepath.Join(source, up))
	}
	return nil
}

// checkSupported refuses a commit whose files are not all in the repository itself.
func checkSupported(ctx context.Context, g git, source, commit string) error {
	const step = "set the agent's workspace to dir"
	promisors, err := g.search(ctx, "config", "-z", "--get-regexp", `^remote\..*\.promisor$`, "true")
	if err != nil {
		return err
	}
	if len(promisors) > 0 {
		return remedy.Wrap(fmt.Errorf("the repository %s is a partial clone, which lacks some of its history's files", source), "clone it without --filter")
	}
	submodules, err := g.search(ctx, "grep", "-z", "-l", "-e", `^\s*\[submodule`, commit, "--", ".gitmodules")
	if err != nil {
		return err
	}
	if len(submodules) > 0 {
		return remedy.Wrap(fmt.Errorf("the repository %s has submodules, which Correo does not clone", source), step)
	}
	large, err := g.search(ctx, "grep", "-z", "-l", "-e", `^[^#]*filter=lfs`, commit, "--", ":(glob)**/.gitattributes")
	if err != nil {
		return err
	}
	if len(large) > 0 {
		return remedy.Wrap(fmt.Errorf("the repository %s uses Git LFS, which Correo does not clone", source), step)
	}
	return nil
}

// storeOf is where an agent keeps what it has of one repository.
func (m *Manager) storeOf(r record) string {
	return filepath.Join(m.agentDir(r.Agent), storesDir, r.Store)
}

// store is git in that store.
func (m *Manager) store(r record) git {
	return plainGit(m.storeOf(r)).with("GIT_DIR=" + m.storeOf(r))
}

// fillStore sees that the store has a new conversation's base.
func (m *Manager) fillStore(ctx context.Context, r record) error {
	path := m.storeOf(r)
	m.lockOf(path).Lock()
	defer m.lockOf(path).Unlock()
	if !fileutil.IsDir(path) {
		if err := makeStore(ctx, r.Source, path); err != nil {
			return fmt.Errorf("copy the repository %s: %w", r.Source, err)
		}
	}
	if _, err := m.store(r).run(ctx, "cat-file", "-e", r.Base); err == nil {
		return nil
	}
	_, err := operatorsGit(path).run(ctx, "-c", "protocol.version=2", "--git-dir", path, "fetch", "--quiet", "--update-shallow", "--", r.Source, r.Base)
	if err != nil {
		return fmt.Errorf("fetch %s from %s: %w", r.BaseName, r.Source, err)
	}
	return nil
}

// makeStore shares the source's files by hard links where it can. That is safe since turns cannot write
// them, and unlike borrowed objects they outlast a `git gc` in the source.
func makeStore(ctx context.Context, source, path string) error {
	fresh := path + ".new"
	fileutil.RemoveAll(fresh)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	_, err := operatorsGit(source).run(ctx, "-c", "clone.defaultRemoteName=origin", "clone", "--quiet", "--bare", "--template=", "--dissociate",
		"--config", "gc.auto=0", "--config", "maintenance.auto=false", "--config", "core.fsync=committed", "--", source, fresh)
	if err != nil {
		return err
	}
	// A branch of that name would be in the way of every conversation's.
	if _, err := plainGit(fresh).with("GIT_DIR=.").run(ctx, "update-ref", "-d", "refs/heads/"+strings.TrimSuffix(branchPrefix, "/")); err != nil {
		return err
	}
	// The name of its remote must be free for the operator's own.
	if _, err := plainGit(fresh).run(ctx, "config", "--file", "config", "--remove-section", "remote.origin"); err != nil {
		return err
	}
	return os.Rename(fresh, path)
}

// copyExcludes has a new clone ignore what the operator does outside .gitignore, so that Correo does not commit it.
func copyExcludes(ctx context.Context, source, clone string) error {
	g := operatorsGit(source)
	byDefault := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), "~/.config"), "git", "ignore")
	global, _ := g.run(ctx, "config", "--type=path", "--default", byDefault, "core.excludesFile") // a repository that has moved has none
	local, _ := g.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude")
	var patterns []byte
	for _, path := range []string{global, local} {
		text, _ := os.ReadFile(path) // git too passes over one that it cannot read
		patterns = slices.Concat(patterns, text, []byte("\n"))
	}
	if err := os.MkdirAll(filepath.Join(clone, ".git/info"), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(clone, ".git/info/exclude"), patterns, 0o600)
}
