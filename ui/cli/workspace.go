package cli

import (
	"context"
	"os"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"correo/agents/workspace"
	"correo/mail/control"
)

func (a *app) workspace() *cobra.Command {
	type result struct {
		Workspaces []workspace.Workspace `json:"workspaces"`
	}
	list := view(a, func(ctx context.Context, op control.Operator, _ []string) (result, error) {
		all, err := op.Workspaces(ctx)
		return result{all}, err
	}, func(p *page, r result) { showWorkspaces(p, r.Workspaces) })
	onThread := func(use, short string, action func(control.Operator, context.Context, string) (control.Outcome, error)) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), RunE: a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
			return action(op, ctx, args[0])
		})}
	}
	return group(&cobra.Command{
		Use: "workspace", Aliases: []string{"workspaces"}, Short: "List, push and remove the conversations' clones", RunE: list,
		Long:    "List, push and remove the conversations' clones. A branch's name can stand for its THREAD.",
		Example: "  correo workspace ls\n  correo workspace diff THREAD | git am --keep-cr\n  correo workspace push THREAD",
	},
		&cobra.Command{Use: "ls", Aliases: []string{"list"}, Short: "List them, with the disk that each uses", Args: cobra.NoArgs, RunE: list},
		a.workspaceDiff(),
		onThread("push THREAD", "Publish a conversation's branch", control.Operator.PushWorkspace),
		onThread("rm THREAD", "Save a clone's work, and remove it", control.Operator.RemoveWorkspace))
}

func showWorkspaces(p *page, all []workspace.Workspace) {
	head := []string{"THREAD", "AGENT", "BRANCH", "FILES", "PUSHED", "USED", "DISK"}
	rows(p, all, "No conversation has a clone.", head, func(w workspace.Workspace) []string {
		pushed := "no"
		if w.Pushed {
			pushed = "yes"
		}
		disk := "removed"
		if w.Path != "" {
			disk = humanize.Bytes(uint64(w.Bytes))
		}
		return []string{w.Thread, w.Agent, w.Branch, strconv.Itoa(w.Files), pushed, moment(w.UsedAt), disk}
	})
}

func (a *app) workspaceDiff() *cobra.Command {
	return &cobra.Command{
		Use: "diff THREAD", Short: "Print a conversation's whole change, as a patch", Args: cobra.ExactArgs(1),
		RunE: view(a, func(ctx context.Context, op control.Operator, args []string) (control.Patch, error) {
			return op.WorkspaceDiff(ctx, args[0])
		}, func(p *page, patch control.Patch) {
			if isTerminal(os.Stdout) {
				p.text(string(patch.Data))
				return
			}
			_, _ = os.Stdout.Write(patch.Data) // as it is, for git
		}),
	}
}
