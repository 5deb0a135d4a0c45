package runner

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/uuid"
)

// call is one run of a coding tool or an ACP agent.
type call struct {
	*job
	tool    tool
	session session // as the last turn left it
	id      string  // of the session to resume, or else one that the tool may take
	resume  bool
	started time.Time
	silent  bool // the tool goes on by itself, and gets no prompt
	cleanup []func()
}

// session is what [Result.Session] holds.
type session struct {
	Tool     string `json:"tool"`
	Dir      string `json:"dir"` // tools keep sessions by folder
	ID       string `json:"id"`
	Totals   Usage  `json:"totals,omitzero"`
	Deferred string `json:"deferred,omitempty"` // the id of a tool call that waits for permission
}

// runFunc runs a tool once. Its error says only how the program ended.
type runFunc func(c *call, ctx context.Context, out *outcome) error

func (j *job) preset(ctx context.Context) (Result, error) {
	if err := CheckAccess(j.spec.Preset, j.spec.Access); err != nil {
		return Result{}, err
	}
	if err := Unready(j.spec); err != nil {
		return Result{}, err
	}
	j.spec.Access = cmp.Or(j.spec.Access, Read)
	t, _ := toolNamed(j.spec.Preset)
	if j.spec.Access == Ask && !t.defers {
		j.spec.ACP = append([]string{t.acpProgram}, t.acpCommand...)
		return j.acp(ctx)
	}
	return j.resumeOrStart(ctx, t, (*call).runHeadless)
}

// resumeOrStart continues the conversation's session, if the tool still has it.
func (j *job) resumeOrStart(ctx context.Context, t tool, run runFunc) (Result, error) {
	j.inherit(t.env...)
	if t.files != nil {
		j.files = t.files(j)
	}
	for _, name := range []string{t.name, "rg"} { // an adapter runs the tool, and most tools run ripgrep
		if path, err := exec.LookPath(name); err == nil {
			j.files.programs = append(j.files.programs, path)
		}
	}
	if last := decode[session]([]byte(j.turn.Session)); last.Tool == t.name && last.Dir == j.dir && last.ID != "" && (isID(last.ID) || len(j.spec.ACP) > 0) {
		result, err := j.call(ctx, t, last, run)
		if failure, ok := errors.AsType[*Error](err); !ok || ctx.Err() != nil || !sessionLost().MatchString(failure.Detail) {
			return result, err
		}
		j.log.forget()
		j.log.step(t.title + " has lost this conversation; starting afresh with its history")
	}
	return j.call(ctx, t, session{Tool: t.name, Dir: j.dir}, run)
}

// call runs the tool once, resuming s if it has an id.
func (j *job) call(ctx context.Context, t tool, s session, run runFunc) (Result, error) {
	c := &call{job: j, tool: t, session: s, id: cmp.Or(s.ID, uuid.NewString()), resume: s.ID != "", started: time.Now()}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	out := newOutcome(j.log, stop)
	err := t.failure(out, run(c, ctx, out))
	for _, cleanup := range c.cleanup {
		cleanup()
	}
	if t.recorded != nil {
		t.recorded(c, out)
	}

	if c.resume && cmp.Or(out.id, s.ID) != s.ID {
		s.Totals = Usage{}
	}
	result := Result{Answer: out.answer, Usage: out.usage, Denied: out.denied, Permission: out.permission}
	if out.totals != (Usage{}) {
		result.Usage.Add(usageSince(s.Totals, out.totals))
		s.Totals = out.totals
	}
	if err == nil {
		s.Deferred = out.deferred
	}
	if s.ID = cmp.Or(out.id, c.id); err == nil || c.resume {
		result.Session = string(encode(s))
	}
	return result, err
}

// runHeadless gives the tool its prompt on stdin, and reads its stream of events.
func (c *call) runHeadless(ctx context.Context, out *outcome) error {
	args, err := c.tool.args(c)
	if err != nil {
		return notStarted(err)
	}
	prompt := ""
	if !c.silent {
		prompt = c.prompt()
	}
	events := newEventWriter(func(event []byte) { c.tool.read(event, out) }, c.log.stderr)
	defer events.flush()
	return c.execute(ctx, append([]string{c.tool.name}, args...), textInput(prompt), events)
}

// sessionRecord reads the file under the tool's sessions whose name contains part.
func (c *call) sessionRecord(part string) (record []byte) {
	root, err := os.OpenRoot(c.sessionFolder(c.files.sessions[0]))
	if err != nil {
		return nil
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, _ error) error {
		if name := filepath.Base(path); strings.Contains(name, part) && filepath.Ext(name) == ".jsonl" {
			data, _ := readRegular(root, path, 8*maxEvent)
			record = append(record, data...)
		}
		return nil
	})
	return record
}
