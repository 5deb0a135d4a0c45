package runner

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
)

// execute runs an agent's program, with its stderr as progress. Any error is an [*Error].
func (j *job) execute(ctx context.Context, argv []string, feed func(io.WriteCloser), stdout io.Writer) error {
	stderr := &lineWriter{limit: 16 * maxLine, each: func(line []byte) { j.log.Stderr(string(line)) }}
	err := j.Sandbox.Run(ctx, argv, feed, stdout, stderr)
	stderr.flush()
	if _, exited := errors.AsType[*exec.ExitError](err); exited || err != nil && ctx.Err() != nil {
		return &Error{Cause: "stopped with an error", Detail: strings.TrimSpace(err.Error() + "\n" + j.log.tail())}
	} else if err != nil {
		return notStarted(err)
	}
	return nil
}
