// Package runner takes one turn of one agent: from a finished prompt to an answer.
//
// An agent is a command, a preset for a coding tool, a program that speaks the
// Agent Client Protocol, or a chat model. A prompt reaches a program on stdin
// only, never in a shell or an argument. A turn's environment holds only what it
// needs, its output is bounded, and its processes end with it, also when the
// engine is killed. Package sandbox decides what it sees, and package tool how
// each coding tool is called.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"correo/agents/attachment"
	"correo/agents/runner/tool"
	"correo/agents/sandbox"
	"correo/agents/workspace"
)

const defaultTimeout = 15 * time.Minute

// Spec describes an agent. Exactly one of Command, Preset, ACP and Model is set.
type Spec struct {
	Name         string
	Command      []string
	Preset       string
	ToolModel    string   // for a preset; "" is its tool's own choice
	ACP          []string // a command that speaks the Agent Client Protocol
	Model        *Model
	Access       tool.Access
	Dir          string // "" is a folder of its own under [Runner.Work]
	Workspace    workspace.Settings
	Sandbox      sandbox.Settings
	Network      Network
	Instructions string
	Env          []string      // names, whose values come from [Runner.Lookup]
	Timeout      time.Duration // zero is 15 minutes
}

// Model is an OpenAI-compatible chat endpoint.
type Model struct {
	URL  string
	Name string
	Key  func() (string, error) // nil if it needs none
}

// Exchange is an earlier turn of the same conversation.
type Exchange struct {
	Prompt string
	Answer string
}

// Turn is one request to an agent.
type Turn struct {
	ID int64
	// TakesOver are the earlier turns that it answers too. What they, or an earlier try, left in the outbox goes with its answer.
	TakesOver   []int64
	Thread      string
	Subject     string
	Sender      string
	Prompt      string
	Session     string     // what the conversation's last [Result] gave
	History     []Exchange // oldest first; the runner keeps as much of the end as fits
	Attachments []attachment.File
	API         string // base URL of Correo's HTTP and MCP, or ""
	Token       string
	// Decision answers the [Result.Permission] of the conversation's last turn.
	Decision *tool.Decision
	// Always is what has been allowed for the rest of the conversation.
	Always []tool.Permission
	// Opened are the hosts that senders have opened for the conversation.
	Opened []string
	// ByMail marks one that a person has asked for by mail. Nobody else can reply /open.
	ByMail bool
	// Review is set if the answer will wait for a reviewer.
	Review *workspace.Review
	// Throwaway marks one that belongs to no conversation, and leaves no folder.
	Throwaway bool
	// Progress, if set, gets the agent's stderr and steps as they come, one call
	// at a time. It must not block, and the text is not fit for a terminal as it is.
	Progress func(line string)
}

// Result is the outcome of a turn.
type Result struct {
	Answer  string // Markdown; empty only when there are Files or a Permission
	Files   []attachment.File
	Session string // opaque; store it for the conversation's next turn
	Usage   tool.Usage
	Denied  []string // tools that the agent asked for and was refused
	// Permission is set when the turn stopped at a call that a person must allow.
	// Nothing keeps running: the next turn brings the [Turn.Decision].
	Permission *tool.Permission

	Activity Activity
	// Change is all the work in the conversation's clone, if it has one. Changed says whether
	// this turn has added to it, and Unsaved that the clone has work that is not in it.
	Change           *workspace.Change
	Changed, Unsaved bool
	// Faults are for the operator. None of them has kept the turn from running.
	Faults []error
}

// Runner runs any number of turns at once, also of one agent.
type Runner struct {
	// Work holds a folder for each agent. It may lie inside a hidden folder.
	Work string
	// Hide lists Correo's own folders and files, which no turn may see.
	Hide []string
	// Dirs, if set, lists every agent's configured Dir. A turn sees only its own.
	Dirs func() []string
	// Lookup gives the values of [Spec.Env]. Nil is the engine's environment.
	Lookup func(name string) (string, bool)

	once       sync.Once
	workspaces *workspace.Manager
	inUse      sync.Map      // the names of the running turns' own folders
	unconfined bool          // lets tests run as on a system without bubblewrap
	retryAfter time.Duration // a model's first wait; zero is a second
}

// Run takes one turn. If ctx ends first it returns ctx's error, and any other
// failure is an [*Error]. All of the result but its answer and files holds even then.
func (r *Runner) Run(ctx context.Context, spec Spec, turn Turn) (Result, error) {
	timeout := cmp.Or(spec.Timeout, defaultTimeout)
	timed, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	log := newProgressLog(turn.Progress)
	log.addSecret(turn.Token)
	result, err := r.run(timed, spec, turn, log)
	result.Session = cmp.Or(result.Session, turn.Session)
	result.Answer = strings.TrimRight(strings.TrimLeft(strings.ToValidUTF8(result.Answer, "\uFFFD"), "\r\n"), " \t\r\n")

	failure, known := errors.AsType[*Error](err)
	switch {
	case err == nil && (result.Answer != "" || len(result.Files) > 0 || result.Permission != nil):
		return result, nil
	case ctx.Err() != nil:
		return result, ctx.Err()
	case timed.Err() != nil:
		failure = timedOut(timeout, log.tail())
	case err == nil:
		failure = &Error{Cause: "gave no answer", Detail: log.tail(), Kind: NoAnswer}
	case !known:
		failure = notStarted(err)
	}
	result.Answer, result.Files, result.Permission = "", nil, nil
	failure.Detail = log.redact(failure.Detail)
	return result, failure
}

func (r *Runner) run(ctx context.Context, spec Spec, turn Turn, log *progressLog) (Result, error) {
	var runJob func(*job, context.Context) (Result, error)
	switch {
	case spec.Model != nil:
		return r.runModel(ctx, spec, turn, log)
	case spec.Preset != "":
		runJob = (*job).preset
	case len(spec.ACP) > 0:
		runJob = (*job).acp
	case len(spec.Command) > 0:
		runJob = (*job).command
	default:
		return Result{}, fmt.Errorf("agent %q has no command, preset, ACP program or model", spec.Name)
	}
	j, err := r.prepare(ctx, spec, turn, log)
	if err != nil {
		return Result{}, err
	}
	defer j.close()
	if err := j.saveTexts(ctx); err != nil {
		return Result{}, err
	}
	var result Result
	if j.clone == nil {
		result, err = runJob(j, ctx)
	} else {
		result, err = j.runInClone(ctx, func(ctx context.Context) (Result, error) { return runJob(j, ctx) })
	}
	result.Activity.Add(Activity{RefusedHosts: j.refusedHosts(), Unread: j.unread})
	switch {
	case err != nil:
		return result, err
	case result.Permission != nil: // what is in the outbox stays there, for the answer
		j.explain(result.Permission)
		return result, nil
	}
	j.collectOutbox(&result)
	return result, nil
}

// shortDuration writes 15m rather than 15m0s.
func shortDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

func (t Turn) mcp() tool.MCP { return tool.MCP{API: t.API, Token: t.Token} }

// markIfCutOff keeps the reader from taking half an answer for the whole.
func markIfCutOff(answer string, cutOff bool) string {
	if !cutOff || strings.TrimSpace(answer) == "" {
		return answer
	}
	if strings.Count(answer, "```")%2 == 1 {
		answer += "\n```"
	}
	return answer + "\n\n(The answer was cut short by the model's length limit. Reply to have it go on.)"
}
