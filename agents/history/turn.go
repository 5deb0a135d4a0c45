package history

import (
	"context"
	"slices"

	"correo/agents/attachment"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/runner/tool"
	"correo/agents/work"
)

// Work sums up what a turn did.
type Work struct {
	Steps    int     `json:"steps"`
	Commands int     `json:"commands"`
	Failed   int     `json:"commands_failed"` // among the latest
	Seconds  float64 `json:"seconds"`
}

func workOf(done work.Done) Work {
	w := Work{Steps: done.Steps, Commands: done.Activity.Earlier + len(done.Activity.Commands), Seconds: done.Took.Seconds()}
	for _, command := range done.Activity.Commands {
		if command.Ending == tool.Failed {
			w.Failed++
		}
	}
	return w
}

// Change is the size of a conversation's whole change, as one answer showed it.
type Change struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// Details are all that is kept of one turn.
type Details struct {
	Turn
	Request Request        `json:"request"`
	Steps   []work.Step    `json:"steps"` // the latest; Work counts them all
	Ran     []tool.Command `json:"commands"`
	Files   []File         `json:"files"` // the request's, and then the answer's
}

// File is an attachment, and where to find it.
type File struct {
	inbox.File
	FileID
	Answer bool `json:"answer"` // the agent sent it
}

// FileID names one attachment of one message.
type FileID struct {
	Message int64 `json:"message"`
	Index   int   `json:"index"`
}

// FilesOf lists a message's attachments.
func FilesOf(m inbox.Message, answer bool) (files []File) {
	for i, file := range m.Files {
		files = append(files, File{File: file, FileID: FileID{m.ID, i}, Answer: answer})
	}
	return files
}

// Details returns a turn with its steps and files. unstored gives the steps of a try that is still running.
func (h *Reader) Details(ctx context.Context, id int64, unstored func(request, turn int64) work.Steps) (d Details, err error) {
	r, err := work.OfTurn(ctx, h.db, id)
	if err != nil {
		return d, err
	}
	shown, err := h.show(ctx, []work.Request{r})
	if err != nil {
		return d, err
	}
	turns, err := work.TurnsOf(ctx, h.db, []work.Request{r})
	if err != nil {
		return d, err
	}
	i := slices.IndexFunc(turns, func(t work.Turn) bool { return t.ID == id })
	if i < 0 {
		return d, refusal.NotFound.Errorf("turn %d is no longer kept", id)
	}
	d = Details{Turn: showTurn(r, turns[i]), Request: shown[0]}
	if d.Files, err = h.filesOf(ctx, turns[i]); err != nil {
		return d, err
	}
	done, err := work.DoneIn(ctx, h.db, id)
	if err != nil {
		return d, err
	}
	steps, err := work.StepsOf(ctx, h.db, id)
	if err != nil {
		return d, err
	}
	if r.State == work.Running {
		steps = steps.Plus(unstored(r.ID, id))
	}
	done.Steps = steps.Count
	d.Work = workOf(done)
	d.RefusedHosts = done.Activity.RefusedHosts
	d.Steps = append([]work.Step{}, steps.Kept...)
	d.Ran = append([]tool.Command{}, done.Activity.Commands...)
	return d, nil
}

func (h *Reader) filesOf(ctx context.Context, turn work.Turn) ([]File, error) {
	files := []File{}
	for _, id := range []int64{turn.ID, turn.Reply} {
		m, err := inbox.Load(ctx, h.db, id)
		if refusal.KindOf(err) == refusal.NotFound {
			continue // it has no answer, or that was a draft and is discarded
		}
		if err != nil {
			return nil, err
		}
		files = append(files, FilesOf(m, id == turn.Reply)...)
	}
	return files, nil
}

// File returns an attachment with its content.
func (h *Reader) File(ctx context.Context, id FileID) (attachment.File, error) {
	m, err := inbox.Load(ctx, h.db, id.Message)
	if err != nil {
		return attachment.File{}, err
	}
	if id.Index < 0 || id.Index >= len(m.Files) {
		return attachment.File{}, refusal.NotFound.Errorf("message %d has no such file", id.Message)
	}
	return inbox.LoadFile(ctx, h.db, m, id.Index)
}
