package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/remedy"
	"correo/agents/base/textutil"
	"correo/agents/sandbox"
)

// git runs git outside the sandbox, and so only in a repository that no turn can have written.
type git struct {
	dir  string
	env  []string
	args []string // before those of each call
}

// runNothing keeps git from running any program that a repository names.
var runNothing = []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false"}

// locating are the variables that would point git at another repository than the one that is meant.
var locating = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE"}

// operatorsGit is git as the operator has set it up.
func operatorsGit(dir string) git {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(locating, name)
	})
	return git{dir: dir, env: append(env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0"), args: runNothing}
}

// plainGit has none of the operator's settings, whose filters a turn could choose through .gitattributes.
func plainGit(dir string) git {
	return operatorsGit(dir).with("GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0")
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

// gitError is what git said when it failed.
type gitError struct {
	said   string
	status int
}

func (e *gitError) Error() string { return e.said }

// exitedWith reports whether git ran, and ended with a status that is one of its answers.
func exitedWith(err error, status int) bool {
	failure, ok := errors.AsType[*gitError](err)
	return ok && failure.status == status
}

var credentialsInURL = lazyregexp.New(`://[^/@\s]+@`)

// explain turns how git ended into an error, without any password that an address holds.
func explain(err error, stderr string) error {
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return remedy.New("git is not on the engine's PATH", "install it")
	case !ran:
		return err
	}
	said := credentialsInURL().ReplaceAllString(strings.TrimSpace(stderr), "://")
	return &gitError{textutil.Clip(cmp.Or(said, "git ended with "+exit.String()), 2000), exit.ExitCode()}
}

// stream runs git, and returns what it wrote to stderr.
func (g git) stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", slices.Concat(g.args, args)...)
	cmd.Dir = g.dir
	cmd.Env = g.env
	cmd.Stdin = stdin
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	leaveTerminal(cmd)
	err := cmd.Run()
	if ctx.Err() != nil {
		return stderr.String(), fmt.Errorf("git %s: %w", args[0], ctx.Err())
	}
	return stderr.String(), explain(err, stderr.String())
}

// run returns git's output, without the line end after it.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	_, err := g.stream(ctx, nil, &stdout, args...)
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// search runs a command that ends with status 1 when it finds nothing, and returns the entries of its -z output.
func (g git) search(ctx context.Context, args ...string) ([]string, error) {
	found, err := g.run(ctx, args...)
	if exitedWith(err, 1) {
		return nil, nil
	}
	return splitNUL(found), err
}

func splitNUL(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}

// contains reports whether a commit has another in its history. Every commit contains "".
func (g git) contains(ctx context.Context, commit, other string) (bool, error) {
	if other == "" || other == commit {
		return true, nil
	}
	_, err := g.run(ctx, "merge-base", "--is-ancestor", other, commit)
	if exitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// Identity returns the name and address under which the operator commits in a folder. It is zero if they have set none.
func Identity(ctx context.Context, dir string) sandbox.Identity {
	entries, _ := operatorsGit(dir).search(ctx, "config", "-z", "--get-regexp", `^user\.(name|email)$`) // without git, there is none
	values := map[string]string{}
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, "\n")
		values[key] = value
	}
	return sandbox.Identity{
		Name:  cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), values["user.name"]),
		Email: cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), values["user.email"], os.Getenv("EMAIL")),
	}
}
