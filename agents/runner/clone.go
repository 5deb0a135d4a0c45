package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"correo/agents/base/textutil"
	"correo/agents/sandbox"
	"correo/agents/workspace"
)

// Workspaces returns the owner of the conversations' folders under [Runner.Work].
func (r *Runner) Workspaces() *workspace.Manager {
	r.once.Do(func() {
		work, _ := filepath.Abs(r.Work) // it fails only without a working folder
		r.workspaces = &workspace.Manager{Work: work, Hide: r.Hide, Unconfined: r.unconfined}
	})
	return r.workspaces
}

// openClone moves the turn into its conversation's clone of the agent's dir.
func (j *job) openClone(ctx context.Context) (err error) {
	j.clone, err = j.folder.Clone(ctx, workspace.Wanted{
		Settings: j.spec.Workspace, Source: j.Sandbox.Dir, Subject: j.turn.Subject, Private: j.spec.Sandbox.Private,
		Review: j.turn.Review, SetUpOnBase: j.spec.Network.Limited && len(j.spec.Workspace.Setup) > 0,
	})
	if err != nil {
		return &Error{Cause: "could not clone its repository", Detail: err.Error()}
	}
	j.Sandbox.OtherDirs = append(j.Sandbox.OtherDirs, j.Sandbox.Dir)
	j.Sandbox.Dir = j.clone.Dir
	j.Sandbox.Store = j.clone.Store
	return nil
}

// runInClone brings the clone up to date, runs the turn, and saves what it leaves, however it ends.
func (j *job) runInClone(ctx context.Context, run func(context.Context) (Result, error)) (Result, error) {
	if err := j.setUp(ctx); err != nil {
		return Result{}, err
	}
	var before Activity
	var faults []error
	if j.turn.Decision == nil { // the call that was asked about must find things as they were
		var err error
		before.Merged, err = j.clone.MergeTheirs(ctx, j.spec.Workspace.Push)
		if err != nil {
			before.Unfetched = true
			faults = append(faults, fmt.Errorf("bring in what others have pushed to %s: %w", j.clone.Branch(), err))
		}
	}
	j.turn.Prompt = j.cloneNote(before.Merged) + j.turn.Prompt
	result, err := run(ctx)
	result.Activity.Add(before)
	result.Faults = faults
	if err == nil && result.Permission != nil { // likewise, so nothing is committed yet
		return result, nil
	}
	if err := j.saveClone(ctx, &result); err != nil {
		result.Unsaved = true
		result.Faults = append(result.Faults, err)
	}
	return result, err
}

func (j *job) saveClone(ctx context.Context, result *Result) error {
	saved, err := j.clone.Save(ctx)
	if err != nil {
		return err
	}
	result.Changed = saved.Moved
	result.Activity.Aside = saved.Aside
	change, err := j.clone.Change(ctx)
	if err != nil {
		return fmt.Errorf("describe the work on %s: %w", j.clone.Branch(), err)
	}
	result.Change = &change
	return nil
}

// setUp runs the agent's setup command in a new clone. One that fails is run again before the next turn.
func (j *job) setUp(ctx context.Context) error {
	command := j.spec.Workspace.Setup
	if len(command) == 0 || !j.clone.NeedsSetup() {
		return nil
	}
	j.log.Step("setting up its clone: " + strings.Join(command, " "))
	output := &lineWriter{limit: 16 * maxLine, each: func(line []byte) { j.log.Stderr(string(line)) }}
	box := j.setupSandbox()
	err := box.Run(ctx, command, sandbox.TextInput(""), output, output)
	output.flush()
	if err != nil {
		return &Error{
			Cause:  "could not set up its clone",
			Detail: strings.TrimSpace(fmt.Sprintf("its setup, %q, failed: %v\n%s", strings.Join(command, " "), err, j.log.tail())),
		}
	}
	j.log.forget()
	if box.Caches != j.Sandbox.Caches {
		if err := sandbox.SeedCaches(box.Caches, j.Sandbox.Caches); err != nil {
			return fmt.Errorf("pass on what its setup has downloaded: %w", err)
		}
	}
	if j.Sandbox.Proxy != nil && len(j.turn.History) > 0 {
		j.turn.Prompt = "[Correo] Your clone was made again, and set up on its base. Whatever you had installed since is gone.\n" + j.turn.Prompt
	}
	return j.clone.MarkSetUp(ctx)
}

// cloneNote tells the agent where it is, above the rest of what Correo says.
func (j *job) cloneNote(merged workspace.Merge) string {
	note := fmt.Sprintf("[Correo] You work in this conversation's own clone, on the branch %s from %q. "+
		"Stay on it. Correo commits what you leave, and shows the change under your answer. You cannot push.", j.clone.Branch(), j.clone.BaseName())
	if j.spec.Workspace.Push != "" {
		note += " The sender publishes the branch by replying /push."
	}
	switch {
	case merged.Rewritten:
		note += " Others have rewritten the branch. It is now theirs, with your unpushed work on top. Do not bring back what they removed."
	case merged.Commits > 0:
		note += " Others have pushed to the branch, and that has been merged."
	}
	if len(merged.Conflicts) > 0 {
		note += fmt.Sprintf(" The merge has conflicts, which you must resolve first, in %q.", textutil.Few(merged.Conflicts))
	}
	return note + "\n"
}
