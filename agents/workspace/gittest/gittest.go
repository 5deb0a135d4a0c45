// Package gittest gives a test real repositories, and remotes that ask for credentials over HTTP and SSH.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"correo/agents/base/suite"
)

// Repo is a repository with a work tree.
type Repo struct {
	Dir string
	t   testing.TB
}

// Empty makes a repository that has no commit, in a folder that need not exist.
func Empty(t testing.TB, dir string) Repo {
	t.Helper()
	suite.Need(t, "git")
	r := Repo{Dir: dir, t: t}
	r.must(os.MkdirAll(dir, 0o700))
	r.Git("init", "--quiet", "--initial-branch", "main")
	r.Git("config", "user.name", "Olive Operator")
	r.Git("config", "user.email", "olive@example.com")
	return r
}

// New makes a repository whose one commit has the files, by name.
func New(t testing.TB, dir string, files map[string]string) Repo {
	t.Helper()
	r := Empty(t, dir)
	r.Commit(files)
	return r
}

func (r Repo) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Git runs git without this machine's settings or the repository's hooks, and returns its trimmed output.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// Write saves files, and commits nothing.
func (r Repo) Write(files map[string]string) {
	r.t.Helper()
	for name, text := range files {
		path := filepath.Join(r.Dir, name)
		r.must(os.MkdirAll(filepath.Dir(path), 0o700))
		r.must(os.WriteFile(path, []byte(text), 0o700))
	}
}

// Commit writes files and commits them.
func (r Repo) Commit(files map[string]string) {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--message", "Change by hand")
}

// Read returns a file's text, or "" if there is no such file.
func (r Repo) Read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.Dir, name))
	return string(data)
}

// AddOrigin gives the repository a bare remote, and returns that.
func (r Repo) AddOrigin() Repo {
	r.t.Helper()
	origin := Repo{Dir: filepath.Join(r.t.TempDir(), "shop.git"), t: r.t}
	r.Git("clone", "--quiet", "--bare", ".", origin.Dir)
	r.Git("remote", "add", "origin", origin.Dir)
	return origin
}

// Clone is someone else's clone of a branch.
func (r Repo) Clone(branch string) Repo {
	r.t.Helper()
	clone := Repo{Dir: r.t.TempDir(), t: r.t}
	clone.Git("clone", "--quiet", "--branch", branch, "--config", "user.name=Bo", "--config", "user.email=bo@example.com", r.Dir, ".")
	return clone
}

// Apply applies a patch as the manual says.
func (r Repo) Apply(patch []byte) {
	r.t.Helper()
	path := filepath.Join(r.t.TempDir(), "change.patch")
	r.must(os.WriteFile(path, patch, 0o600))
	r.Git("am", "--keep-cr", path)
}

// Branches lists those that Correo has pushed.
func (r Repo) Branches() []string {
	r.t.Helper()
	return strings.Fields(r.Git("for-each-ref", "--format=%(refname:short)", "refs/heads/correo"))
}
