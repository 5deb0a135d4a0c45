package runner

import (
	"context"
	"fmt"
	"strings"

	"correo/agents/base/capped"
	"correo/agents/base/fileutil"
	"correo/agents/base/textutil"
	"correo/agents/runner/tool"
	"correo/agents/sandbox"
)

func answerTooLong() *Error {
	return &Error{
		Cause:  "wrote too much, so its answer is too long to send",
		Detail: fmt.Sprintf("an answer is at most %d MB; larger results belong in $CORREO_OUTBOX", tool.MaxAnswer>>20),
	}
}

// maxRuns bounds how often a command is run in one turn. After that, a person is asked again.
const maxRuns = 20

// command runs the plain contract. If it asks for what is always allowed, it is run again at once, as after a yes.
func (j *job) command(ctx context.Context) (Result, error) {
	decision := j.turn.Decision
	j.Decision = nil // the first run spends it
	for run := 1; ; run++ {
		result, err := j.runCommand(ctx, decision)
		if err != nil || result.Permission == nil || run == maxRuns || !j.Grant(*result.Permission) {
			return result, err
		}
		if err := j.Scratch.Remove(askFile); err != nil {
			return Result{}, err
		}
		decision = &tool.Decision{Permission: *result.Permission, Allowed: true}
	}
}

// runCommand gives the request on stdin, and takes the answer from stdout.
func (j *job) runCommand(ctx context.Context, d *tool.Decision) (Result, error) {
	j.Sandbox.Env.Set("CORREO_ASK", j.Path(askFile))
	if d != nil {
		decision := "refused"
		if d.Allowed {
			decision = "allowed"
		}
		j.Sandbox.Env.Set("CORREO_DECISION", decision)
		j.Sandbox.Env.Set("CORREO_ACTION", d.Action)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stdout := &capped.Buffer{Limit: tool.MaxAnswer, OnOverflow: stop}
	err := j.execute(ctx, j.spec.Command, sandbox.TextInput(textutil.Paragraphs(standingInstructions(j.spec), j.turn.Prompt)), stdout)
	switch {
	case stdout.Overflowed():
		return Result{}, answerTooLong()
	case err != nil:
		return Result{}, err
	}
	if permission, err := j.askedPermission(); permission != nil || err != nil {
		return Result{Permission: permission}, err
	}
	return Result{Answer: stdout.String()}, nil
}

// askedPermission returns what a command wrote to $CORREO_ASK, if anything.
func (j *job) askedPermission() (*tool.Permission, error) {
	if _, err := j.Scratch.Lstat(askFile); err != nil {
		return nil, nil //nolint:nilerr // it did not ask
	}
	text, err := fileutil.ReadRegular(j.Scratch, askFile, maxAction)
	action := strings.TrimSpace(strings.ToValidUTF8(string(text), "\uFFFD"))
	if err != nil || action == "" || strings.Contains(action, "\x00") {
		return nil, &Error{
			Cause:  "asked for a permission that cannot be shown",
			Detail: fmt.Sprintf("$CORREO_ASK must be an ordinary file with up to %d KB of text", maxAction>>10),
		}
	}
	return &tool.Permission{Tool: "command", Action: action}, nil
}

func standingInstructions(spec Spec) string {
	if strings.TrimSpace(spec.Instructions) == "" {
		return ""
	}
	return "Standing instructions from your operator:\n" + strings.TrimSpace(spec.Instructions)
}

// maxAction bounds what a command may ask. It comes back in a variable, which
// Linux limits to 128 KB.
const maxAction = 64 << 10
