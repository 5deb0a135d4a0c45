package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"correo/agents/base/fileutil"
)

// ErrNoCommit marks a sandbox in which commands run, and git cannot commit.
var ErrNoCommit = errors.New("git cannot commit in its sandbox")

// commitScript commits in a repository that it makes in the turn's own folder.
const commitScript = `cd "${CORREO_HISTORY%/*}" && git init --quiet probe && cd probe && git commit --quiet --no-verify --allow-empty -m Probe`

const probeTimeout = 30 * time.Second

// Probe runs a command where a turn of the agent would run, and then makes a commit there.
func (r *Runner) Probe(ctx context.Context, spec Spec) error {
	return r.elsewhere(func(r *Runner) error { return r.probe(ctx, spec) })
}

// elsewhere gives try a runner with a temporary folder, so that the home stays as it is.
func (r *Runner) elsewhere(try func(*Runner) error) error {
	work, err := os.MkdirTemp("", "correo-probe-")
	if err != nil {
		return err
	}
	defer fileutil.RemoveAll(work)
	return try(&Runner{Work: work, Hide: r.Hide, Dirs: r.Dirs, Lookup: r.Lookup, unconfined: r.unconfined})
}

func (r *Runner) probe(ctx context.Context, spec Spec) error {
	spec.Timeout = probeTimeout
	ran, err := r.Check(ctx, spec, []string{"sh", "-c", "true"})
	if err != nil {
		return fmt.Errorf("a command in its sandbox %w", err)
	}
	if ran.Status != 0 {
		return fmt.Errorf("no command runs in its sandbox: %s", ran.Output)
	}
	committed, err := r.Check(ctx, spec, []string{"sh", "-c", commitScript})
	if err != nil {
		return fmt.Errorf("%w: it %w", ErrNoCommit, err)
	}
	if committed.Status != 0 {
		lastLine := committed.Output[strings.LastIndex(committed.Output, "\n")+1:]
		return fmt.Errorf("%w: %s", ErrNoCommit, lastLine)
	}
	return nil
}
