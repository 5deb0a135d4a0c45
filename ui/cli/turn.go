package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"correo/agents/base/textutil"
	"correo/agents/history"
	"correo/agents/runner/tool"
	"correo/agents/work"
	"correo/mail/control"
)

func (a *app) turn() *cobra.Command {
	return group(&cobra.Command{
		Use: "turn", Short: "See what a turn did, step in, or cancel or retry it",
		Example: "  correo requests\n  correo turn show 17\n  correo turn tell 17 Use the staging database.\n  correo turn retry 17",
	},
		a.turnShow(), a.turnSave(),
		a.turnWords("tell TURN TEXT...", "Tell the agent something in that conversation; nothing is mailed", control.Operator.TellAgent),
		a.turnWords("answer TURN TEXT...", "Answer the sender yourself, in the agent's place", control.Operator.AnswerSender),
		a.numbered("cancel TURN", "Stop a turn, or cancel a request that waits for one", control.Operator.CancelTurn),
		a.numbered("retry TURN", "Run a turn again that ended without an answer", control.Operator.RetryTurn))
}

func turnNamed(ctx context.Context, op control.Operator, args []string) (history.Details, error) {
	id, err := parseID(args[0])
	if err != nil {
		return history.Details{}, err
	}
	return op.Turn(ctx, id)
}

func (a *app) turnShow() *cobra.Command {
	return &cobra.Command{
		Use: "show TURN", Short: "Show a turn's steps, commands and files", Args: cobra.ExactArgs(1), RunE: view(a, turnNamed, showTurn),
	}
}

func showTurn(p *page, d history.Details) {
	r := d.Request
	p.line("── turn %d · %s → %s · %s", d.ID, r.From.Name, r.Agent, r.Subject)
	state := string(d.State)
	if d.ID == r.Turn {
		state = string(r.State)
	}
	p.line("%s %s", state, spent(d.Usage))
	if d.Cause != "" {
		p.text(d.Cause)
	}
	p.line("")
	if earlier := d.Work.Steps - len(d.Steps); earlier > 0 {
		p.line("Not kept: %s.", textutil.Count(earlier, "earlier step"))
	}
	rows(p, d.Steps, "It reported no steps.", nil, func(step work.Step) []string { return []string{moment(step.At), step.Text} })
	if len(d.Ran) > 0 {
		p.line("")
		rows(p, d.Ran, "", []string{"ENDED", "COMMAND"}, func(c tool.Command) []string { return []string{string(c.Ending), c.Line} })
	}
	if len(d.Files) > 0 {
		p.line("")
		rows(p, d.Files, "", []string{"FILE", "SIZE", "OF"}, describeFile)
	}
}

func describeFile(file history.File) []string {
	of := "the request"
	if file.Answer {
		of = "the answer"
	}
	return []string{file.Name, humanize.Bytes(uint64(file.Size)), of}
}

// savedFiles is the result of `turn save`.
type savedFiles struct {
	Paths []string `json:"saved"`
}

func (a *app) turnSave() *cobra.Command {
	return &cobra.Command{
		Use: "save TURN DIR", Short: "Save the files of a turn's request and answer; none is overwritten", Args: cobra.ExactArgs(2),
		RunE: view(a, saveFiles, func(p *page, saved savedFiles) {
			rows(p, saved.Paths, "That turn has no files.", nil, func(path string) []string { return []string{path} })
		}),
	}
}

func saveFiles(ctx context.Context, op control.Operator, args []string) (savedFiles, error) {
	saved := savedFiles{Paths: []string{}}
	turn, err := turnNamed(ctx, op, args)
	if err != nil {
		return saved, err
	}
	for _, listed := range turn.Files {
		file, err := op.File(ctx, listed.FileID)
		if err != nil {
			return saved, err
		}
		path, err := file.SaveIn(args[1])
		if err != nil {
			return saved, fmt.Errorf("save %q: %w", file.Name, err)
		}
		saved.Paths = append(saved.Paths, path)
	}
	return saved, nil
}

func (a *app) turnWords(use, short string, do func(control.Operator, context.Context, control.TurnText) (control.Outcome, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Long: short + ". Put -- before a text that has a word beginning with a dash.", Args: cobra.MinimumNArgs(2),
		RunE: a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
			id, err := parseID(args[0])
			if err != nil {
				return control.Outcome{}, err
			}
			return do(op, ctx, control.TurnText{Turn: id, Text: strings.Join(args[1:], " ")})
		}),
	}
}

func (a *app) pause() *cobra.Command {
	cmd := a.ofAgentOrAll("pause [AGENT]", "Start no more turns of one agent, or of any", control.Operator.Pause)
	cmd.Long = "Start no more turns of one agent, or of any. Running turns finish. Mail is still read and waits,\n" +
		"and each sender is told once. The pause outlasts a restart."
	return cmd
}

func (a *app) resume() *cobra.Command {
	return a.ofAgentOrAll("resume [AGENT]", "End the pause of one agent, or of all", control.Operator.Resume)
}

func (a *app) ofAgentOrAll(use, short string, do func(control.Operator, context.Context, string) (control.Outcome, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.MaximumNArgs(1), ValidArgsFunction: agentNames,
		RunE: a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
			return do(op, ctx, strings.Join(args, ""))
		}),
	}
}
