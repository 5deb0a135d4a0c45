package runner

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"strings"
	"time"

	"github.com/google/uuid"

	"correo/agents/base/loosejson"
	"correo/agents/runner/tool"
	"correo/agents/sandbox"
)

// call is one run of a coding tool or an ACP agent.
type call struct {
	*tool.Call
	job  *job
	tool tool.Tool
}

// session is what [Result.Session] holds.
type session struct {
	Tool     string     `json:"tool"`
	Dir      string     `json:"dir"` // tools keep sessions by folder
	ID       string     `json:"id"`
	Totals   tool.Usage `json:"totals,omitzero"`
	Deferred string     `json:"deferred,omitempty"` // the id of a tool call that waits for permission
	// Said is what the agent wrote before it stopped at a question. Its answer may yet refer to that.
	Said []string `json:"said,omitempty"`
}

// maxSaid bounds [session.Said], in bytes.
const maxSaid = 64 << 10

// runFunc runs a tool once. Its error says only how the program ended.
type runFunc func(c *call, ctx context.Context, out *tool.Outcome) error

func (j *job) preset(ctx context.Context) (Result, error) {
	if err := CheckAccess(j.spec.Preset, j.Access); err != nil {
		return Result{}, err
	}
	if err := Unready(j.spec); err != nil {
		return Result{}, err
	}
	j.Access = cmp.Or(j.Access, tool.Read)
	j.Sandbox.ReadsOnly = j.Access == tool.Read
	t, _ := tool.Named(j.spec.Preset)
	if j.Access == tool.Ask && !t.Defers {
		j.spec.ACP = append([]string{t.ACPProgram}, t.ACPCommand...)
		return j.acp(ctx)
	}
	return j.resumeOrStart(ctx, t, (*call).runHeadless)
}

// resumeOrStart continues the conversation's session, if the tool still has it.
func (j *job) resumeOrStart(ctx context.Context, t tool.Tool, run runFunc) (Result, error) {
	j.Sandbox.Env.Inherit(t.Env...)
	j.allowTool(t)
	if t.Files != nil {
		j.Sandbox.Files = t.Files(j.Setup)
	}
	for _, name := range []string{t.Name, "rg"} { // an adapter runs the tool, and most tools run ripgrep
		if path, err := exec.LookPath(name); err == nil {
			j.Sandbox.Files.Programs = append(j.Sandbox.Files.Programs, path)
		}
	}
	last := loosejson.Decode[session]([]byte(j.turn.Session))
	usableID := isID(last.ID) || j.OverACP && last.ID != "" // over ACP it is on no command line
	if last.Tool == t.Name && last.Dir == j.Sandbox.Dir && usableID && (last.Deferred == "" || j.canSettleDeferred()) {
		result, err := j.call(ctx, t, last, run)
		if ctx.Err() != nil || !lostSession(err) {
			return result, err
		}
		j.log.forget()
		j.log.Step(t.Title + " has lost this conversation; starting afresh with its history")
	}
	return j.start(ctx, t, run)
}

// canSettleDeferred reports whether a session that waits at a call can be resumed. That takes the hook, which only
// one level of access has. The hook also carries the prompt, and Claude Code cuts what it says at 10,000 characters.
func (j *job) canSettleDeferred() bool {
	const room = 8000 // beside Correo's own notes
	size := len(j.turn.Prompt) + len(j.spec.Instructions) + len(strings.Join(j.attached, ", "))
	if j.Decision != nil && j.Decision.Allowed {
		size += len(j.Decision.Action)
	}
	return j.Access == tool.Ask && (j.Decision.RunsAtOnce() || size <= room)
}

// start begins a new session. It tries again if the tool has collided with another of its kind before doing anything.
func (j *job) start(ctx context.Context, t tool.Tool, run runFunc) (result Result, err error) {
	const tries = 3
	for range tries {
		result, err = j.call(ctx, t, session{Tool: t.Name, Dir: j.Sandbox.Dir}, run)
		failure, failed := errors.AsType[*Error](err)
		didNothing := result.Usage == tool.Usage{} && len(result.Activity.Commands) == 0
		if !failed || !didNothing || t.Collided == nil || !t.Collided(failure.Detail) || ctx.Err() != nil {
			break
		}
		j.log.forget()
	}
	return result, err
}

// call runs the tool, resuming s if it has an id.
func (j *job) call(ctx context.Context, t tool.Tool, s session, run runFunc) (Result, error) {
	if j.Decision == nil {
		s.Said = nil // the request that it was said for is over
	}
	result, err := j.callOnce(ctx, t, s, run)
	if !failedAs(err, SignedOut) || !j.Sandbox.SignInOvertaken() || ctx.Err() != nil {
		return result, err
	}
	j.log.forget()
	j.log.Step("another turn has renewed the sign-in; going on with that")
	if result.Session != "" {
		s = loosejson.Decode[session]([]byte(result.Session))
	}
	again, err := j.callOnce(ctx, t, s, run)
	again.Usage.Add(result.Usage)
	result.Activity.Add(again.Activity)
	again.Activity = result.Activity
	return again, err
}

func (j *job) callOnce(ctx context.Context, t tool.Tool, s session, run runFunc) (Result, error) {
	c := &call{job: j, tool: t, Call: &tool.Call{
		Setup: j.Setup, ID: cmp.Or(s.ID, uuid.NewString()), Resume: s.ID != "", Deferred: s.Deferred, Started: time.Now(),
	}}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	out := tool.NewOutcome(j.log, stop)
	out.Earlier = s.Said
	c.recallDecision(out)
	err := j.failure(t, out, run(c, ctx, out))
	c.Close()
	if t.Recorded != nil {
		t.Recorded(c.Call, out)
	}

	if c.Resume && cmp.Or(out.ID, s.ID) != s.ID {
		s.Totals = tool.Usage{}
	}
	result := Result{Usage: out.Usage, Denied: out.Denied, Permission: out.Permission, Activity: j.activityIn(out)}
	if out.Totals != (tool.Usage{}) {
		result.Usage.Add(tool.UsageSince(s.Totals, out.Totals))
		s.Totals = out.Totals
	}
	s.Said = nil
	if out.Permission == nil {
		result.Answer = markIfCutOff(out.Answer(), out.CutOff)
	} else {
		out.BeginCall()
		s.Said = tool.Newest(out.Earlier, maxSaid)
	}
	if err == nil || c.DeferredDecided() {
		s.Deferred = out.Deferred
	}
	s.ID = cmp.Or(out.ID, c.ID)
	goesOnLater := out.ID != "" && (failedAs(err, UsedUp) || failedAs(err, SignedOut))
	if err == nil || c.Resume || goesOnLater {
		result.Session = string(loosejson.Encode(s))
	}
	return result, err
}

// recallDecision counts a call that a person has refused. A tool that goes on with
// a deferred command reports only its result, so that command is noted here too.
func (c *call) recallDecision(out *tool.Outcome) {
	d := c.Decision
	if d == nil || d.Proviso != "" {
		out.PutOff = c.Deferred
		return
	}
	if c.Deferred != "" && d.Tool == "Bash" {
		out.StartCommand(c.Deferred, d.Action)
	}
	if !d.Allowed {
		out.Refuse(c.Deferred)
	}
}

// runHeadless gives the tool its prompt on stdin, and reads its stream of events.
func (c *call) runHeadless(ctx context.Context, out *tool.Outcome) error {
	c.Prompt = c.prompt()
	args, err := c.tool.Args(c.Call)
	if err != nil {
		return notStarted(err)
	}
	prompt := ""
	if !c.Silent {
		prompt = c.Prompt
	}
	events := newEventWriter(func(event []byte) { c.tool.Read(event, out) }, c.Log.Stderr)
	defer events.flush()
	return c.job.execute(ctx, append([]string{c.tool.Name}, args...), sandbox.TextInput(prompt), events)
}
