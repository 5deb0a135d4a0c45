package turns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/base/bug"
	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/sandbox/proxy"
	"correo/agents/store"
	"correo/agents/work"
	"correo/agents/workspace"
)

const (
	progressLines = 20
	// mailTries is how often an answer is offered to the post before it is kept as a draft.
	mailTries = 3
)

// attempt is one try at a turn.
type attempt struct {
	request work.Request
	stop    context.CancelFunc
	forget  func()

	// What it runs, which is let go when it ends.
	ctx   context.Context
	agent roster.Agent
	turn  runner.Turn
	hops  int

	// These need the dispatcher's lock.
	steps    work.Steps
	unstored error // why its result is not stored yet
}

// prepare marks a request as running, and gathers what its turn needs.
func (r *run) prepare(tx *store.Tx, a roster.Agent, request work.Request) (*attempt, error) {
	input, err := r.prompts.compose(tx, request)
	if err != nil {
		return nil, err
	}
	if input.turn.Always, err = r.work.AlwaysAllowed(tx, request); err != nil {
		return nil, err
	}
	if input.turn.Opened, err = r.work.OpenedHosts(tx, request); err != nil {
		return nil, err
	}
	if a.Review && a.Workspace.Clone {
		passed, err := work.LastPassed(tx, request)
		if err != nil {
			return nil, err
		}
		input.turn.Review = &workspace.Review{Passed: passed}
	}
	if request, err = r.work.Start(tx, request, input.header); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(r.halted)
	at := &attempt{request: request, stop: stop, forget: r.work.Track(request, stop), ctx: ctx, agent: a, turn: input.turn, hops: input.hops}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[request.ID] = at
	r.last[a.Name] = at
	return at, nil
}

// release frees the agent for its next turn.
func (d *Dispatcher) release(at *attempt) {
	at.stop()
	at.forget()
	at.turn = runner.Turn{}
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.running, at.request.ID)
}

// runAttempt runs the turn and stores how it went.
func (r *run) runAttempt(at *attempt) {
	defer r.work.Queued().Raise()
	defer r.release(at)
	began := time.Now()
	result, err := r.runTool(at)
	if len(result.Denied) > 0 {
		r.event(r.work.About(at.request, work.ToolsDenied, strings.Join(result.Denied, ", ")))
	}
	for _, fault := range result.Faults {
		r.event(r.work.About(at.request, work.Trouble, fault.Error()))
	}
	end := work.Ending{Result: result, Steps: r.stepsOf(at), Hops: at.hops, Review: at.agent.Review}
	end.Steps.Took = time.Since(began)
	if err != nil {
		end.Failure = failureOf(err)
		end.CutShort = r.stopping.Err() != nil // on shutdown systemd signals the agent too, so this is not the agent's fault
	}
	r.storeEnding(at, end)
}

func (d *Dispatcher) runTool(at *attempt) (result runner.Result, err error) {
	token, expire := d.directory.MintTurn(directory.AgentID(at.agent.Name), directory.Turn{Request: at.request.ID, Hops: at.hops})
	defer expire()
	at.turn.API = d.api()
	if at.turn.API != "" {
		at.turn.Token = token
	}
	at.turn.Progress = func(line string) { d.noteProgress(at, line) }
	err = bug.Catch(func() (err error) {
		result, err = d.runner.Run(at.ctx, at.agent.Spec, at.turn)
		return err
	})
	return result, err
}

// failureOf reads any error as a runner's.
func failureOf(err error) *runner.Error {
	if failure, ok := errors.AsType[*runner.Error](err); ok {
		return failure
	}
	return &runner.Error{Cause: "stopped with an error", Detail: err.Error()}
}

func (d *Dispatcher) noteProgress(at *attempt, line string) {
	d.mu.Lock()
	at.steps = at.steps.Plus(work.Steps{Kept: []work.Step{{At: time.Now(), Text: line}}, Count: 1})
	d.mu.Unlock()
	d.event(d.work.About(at.request, work.TurnProgress, line))
}

func (d *Dispatcher) stepsOf(at *attempt) work.Steps {
	d.mu.Lock()
	defer d.mu.Unlock()
	return at.steps
}

// progress is the text of the latest steps. It needs the dispatcher's lock.
func (at *attempt) progress() (lines []string) {
	for _, step := range at.steps.Kept[max(0, len(at.steps.Kept)-progressLines):] {
		lines = append(lines, step.Text)
	}
	return lines
}

// storeEnding keeps trying. The agent's work is never repeated because of the disk: only the storing is.
func (r *run) storeEnding(at *attempt, end work.Ending) {
	for try := 1; ; try++ {
		err := r.db.Write(context.Background(), func(tx *store.Tx) error { return r.finish(tx, at, end) })
		if err == nil {
			return
		}
		err = fmt.Errorf("store the turn's result, which is kept and tried again: %w", err)
		r.mu.Lock()
		at.unstored = err
		r.mu.Unlock()
		if try == 1 {
			r.event(r.work.About(at.request, work.Trouble, err.Error()))
		}
		if try >= mailTries && !store.IsFault(err) {
			end.Review = true
		}
		if backoff.Sleep(r.halted, r.retryAfter) != nil {
			return
		}
	}
}

func (d *Dispatcher) finish(tx *store.Tx, at *attempt, end work.Ending) error {
	request := at.request
	if err := d.meter.charge(tx, request, Spending{Usage: end.Result.Usage}); err != nil {
		return err
	}
	session := cmp.Or(end.Result.Session, at.turn.Session)
	if _, err := tx.Exec(`REPLACE INTO conversations VALUES (?, ?, ?)`, request.Agent, request.Thread, session); err != nil {
		return err
	}
	verdict, err := d.work.Finish(tx, request, end)
	switch {
	case err != nil:
		return err
	case verdict.Failure != nil:
		return d.countFailure(tx, request, verdict.Failure)
	case verdict.Worked:
		return d.noteWorking(tx, request.Agent, request.Since)
	}
	return nil
}

// noteWorking ends what kept an agent from working before a good turn began.
func (d *Dispatcher) noteWorking(tx *store.Tx, agent string, began time.Time) error {
	if err := d.work.PlanWorks(tx, agent, began); err != nil {
		return err
	}
	return ClearFailures(tx, agent)
}

// Trial runs one small turn of an agent, configured or not, outside any queue
// and conversation, and returns its answer. One that works ends the agent's failing.
func (d *Dispatcher) Trial(ctx context.Context, spec runner.Spec) (string, error) {
	const longest = 2 * time.Minute
	if spec.Timeout == 0 || spec.Timeout > longest {
		spec.Timeout = longest
	}
	result, err := d.runner.Run(ctx, spec, runner.Turn{
		Thread: "trial", Subject: "Trial", Throwaway: true, Sender: string(inbox.Operator),
		Prompt: "[Correo] Your operator is checking that you can be reached.\n\nSay in one short sentence that you are ready. Use no tools.",
	})
	if refused := proxy.Describe(spec.Name, result.Activity.RefusedHosts); err != nil && refused != "" {
		return "", fmt.Errorf("%s %w\nIt %s", spec.Name, err, refused)
	}
	if err != nil {
		return "", fmt.Errorf("%s %w", spec.Name, err)
	}
	return result.Answer, d.db.Write(ctx, func(tx *store.Tx) error { return d.noteWorking(tx, spec.Name, d.meter.now()) })
}
