package runner

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"strings"

	"correo/agents/base/capped"
	"correo/agents/base/textutil"
	"correo/agents/sandbox"
	"correo/agents/sandbox/proxy"
)

// maxCheckOutput bounds what a check gives to the agent.
const maxCheckOutput = 64 << 10

// CheckResult is how a check ended.
type CheckResult struct {
	Output       string // stdout and stderr together, without the agent's secrets
	Status       int    // the exit status; not 0 if a signal ended it
	RefusedHosts []proxy.Refusal
}

// Check runs a schedule's check command where a turn of the agent would run: in
// its folder and sandbox, with its environment and timeout. A command that exits
// with any status is no error. Errors are as those of [Runner.Run].
func (r *Runner) Check(ctx context.Context, spec Spec, command []string) (CheckResult, error) {
	if len(command) == 0 {
		return CheckResult{}, notStarted(errors.New("the check has no command"))
	}
	timeout := cmp.Or(spec.Timeout, defaultTimeout)
	timed, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	log := newProgressLog(nil)
	spec.Preset = ""             // a preset's level of access limits its tool, and not this command
	spec.Workspace.Clone = false // it looks at the operator's own folder
	j, err := r.prepare(timed, spec, Turn{}, log)
	if err != nil {
		return CheckResult{}, notStarted(err)
	}
	defer j.close()

	output := &capped.Buffer{Limit: 2 * maxCheckOutput} // with room to find a secret that lies across the cut
	err = j.Sandbox.Run(timed, command, sandbox.TextInput(""), output, output)
	text := log.redact(strings.ToValidUTF8(output.String(), "\uFFFD"))
	result := CheckResult{Output: textutil.Clip(strings.TrimRight(text, " \t\r\n"), maxCheckOutput), RefusedHosts: j.refusedHosts()}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case timed.Err() != nil:
		return result, timedOut(timeout, "")
	case exited:
		result.Status = exit.ExitCode()
	case err != nil:
		return result, notStarted(err)
	}
	return result, nil
}
