package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"correo/agents/history"
	"correo/agents/runner/tool"
	"correo/agents/work"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/outbox"
	"correo/ui/editor"
)

func number(id int64) string { return strconv.FormatInt(id, 10) }

func spent(u tool.Usage) string {
	if u.String() == "" {
		return ""
	}
	return "(" + u.String() + ")"
}

// maxInput is how much of stdin an agent is given. It is the end, where a failure usually shows.
const maxInput = 512 << 10

func (a *app) agentAsk() *cobra.Command {
	var q control.Prompt
	var stdin bool
	cmd := &cobra.Command{
		Use: "ask NAME TEXT...", Short: "Ask an agent yourself, and wait for its answer or " +
			"have it mailed", Args: cobra.MinimumNArgs(2), ValidArgsFunction: agentNames,
		Example: "  correo agent ask scout 'What changed this week?'\n" +
			"  make test 2>&1 | correo agent ask scout 'Why did this fail?' --stdin --mail-to you@example.com",
		RunE: a.run(func(cmd *cobra.Command, args []string) error {
			q.Agent, q.Text = args[0], strings.Join(args[1:], " ")
			if q.Subject != "" && len(q.MailTo) == 0 {
				return wrongCall("--subject is for the mail that --mail-to sends")
			}
			if stdin {
				input, err := io.ReadAll(os.Stdin)
				if err != nil {
					return fmt.Errorf("read stdin: %w", err)
				}
				q.Input = ansi.Strip(editor.Normalize(input))
				if len(q.Input) > maxInput {
					aside("The agent gets only the last %d KB of the input.", maxInput>>10)
					q.Input = "[the beginning is left out]\n" + q.Input[len(q.Input)-maxInput:]
				}
			}
			if len(q.MailTo) > 0 {
				return act(a, func(ctx context.Context, op control.Operator, _ []string) (control.Asked, error) {
					return op.Ask(ctx, q)
				},
					func(p *page, asked control.Asked) { showOutcome(p, asked.Outcome) })(cmd, args)
			}
			return act(a, func(ctx context.Context, op control.Operator, _ []string) (control.Line, error) {
				return ask(ctx, op, q)
			},
				func(p *page, answer control.Line) { p.text(answer.Text) })(cmd, args)
		}),
	}
	cmd.Flags().StringVar(&q.Thread, "thread", "", "continue the conversation with this `id`")
	cmd.Flags().BoolVar(&stdin, "stdin", false, "give the agent what is on stdin, as data")
	cmd.Flags().StringSliceVar(&q.MailTo, "mail-to", nil, "return at once, and mail the answer to this listed `address`")
	cmd.Flags().StringVar(&q.Subject, "subject", "", "that mail's subject; the request's words, if left out")
	cmd.MarkFlagsMutuallyExclusive("thread", "mail-to")
	return cmd
}

func ask(ctx context.Context, op control.Operator, q control.Prompt) (control.Line, error) {
	update, err := op.Next(ctx, feed.Cursor{})
	if err != nil {
		return control.Line{}, err
	}
	if !update.Status.Running {
		return control.Line{}, control.ErrNoEngine
	}
	asked, err := op.Ask(ctx, q)
	if err != nil {
		return control.Line{}, err
	}
	for {
		lines, err := op.Conversation(ctx, control.Thread{Agent: q.Agent, Thread: asked.Thread})
		if err != nil {
			return control.Line{}, err
		}
		if answer, ended, err := outcomeIn(lines, asked.Turn, q.Agent); ended {
			return answer, err
		}
		update, err = op.Next(ctx, update.Cursor)
		if err != nil {
			return control.Line{}, err
		}
	}
}

// outcomeIn finds what has become of a request. A conversation's states are read before its
// messages, so a notice can be there before the failure that it tells of.
func outcomeIn(lines []control.Line, request int64, agent string) (answer control.Line, ended bool, err error) {
	var turn history.Turn
	for _, line := range lines {
		if line.ID == request {
			turn = *line.Turn
		}
		if turn.State.Retryable() {
			return line, true, fmt.Errorf("%s gave no answer: %s", agent, turn.Cause)
		}
		closes := line.InReplyTo == request && line.Status.Closed()
		if closes && (!line.Notice || turn.State.Over()) {
			return line, true, nil
		}
	}
	return control.Line{}, false, nil
}

func (a *app) agentThreads() *cobra.Command {
	list := view(a, func(ctx context.Context, op control.Operator, args []string) ([]history.Summary, error) {
		return op.Conversations(ctx, args[0])
	}, func(p *page, all []history.Summary) {
		rows(p, all, "There are no conversations yet.", []string{"THREAD", "WHEN", "FROM", "SUBJECT", "TURN", "STATE"}, func(s history.Summary) []string {
			return []string{s.Thread, moment(s.Last.Since), s.From.Name, short(s.Subject), number(s.Last.ID), stateOf(s.State, s.Last)}
		})
	})
	read := view(a, func(ctx context.Context, op control.Operator, args []string) ([]control.Line, error) {
		return op.Conversation(ctx, control.Thread{Agent: args[0], Thread: args[1]})
	}, func(p *page, lines []control.Line) {
		for _, line := range lines {
			p.line("── %s %s → %s %s", moment(line.CreatedAt), line.FromName, line.ToName, fate(line))
			p.text(line.Text)
		}
	})
	return &cobra.Command{
		Use: "log NAME [THREAD]", Short: "List an agent's conversations, or read one", Args: cobra.RangeArgs(1, 2), ValidArgsFunction: agentNames,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return list(cmd, args)
			}
			return read(cmd, args)
		},
	}
}

// stateOf names a request's state. A turn that is not its request's present one has only its own.
func stateOf(state history.State, turn history.Turn) string {
	return cmp.Or(string(state), string(turn.State))
}

func fate(line control.Line) string {
	switch {
	case line.Turn != nil:
		return fmt.Sprintf("· turn %d %s %s %s", line.Turn.ID, stateOf(line.State, *line.Turn), spent(line.Turn.Usage), line.Turn.Cause)
	case line.Draft:
		return "· draft " + number(line.ID)
	case line.Delivery != nil:
		return "· " + line.Delivery.State.Label() + " " + line.Delivery.Detail
	}
	return ""
}

func (a *app) release() *cobra.Command {
	var which work.Selection
	cmd := &cobra.Command{
		Use: "release [AGENT]", Short: "Let requests run that a limit is holding", Args: cobra.MaximumNArgs(1), ValidArgsFunction: agentNames,
		RunE: a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
			which.Agent = strings.Join(args, "")
			return op.Release(ctx, which)
		}),
	}
	cmd.Flags().Int64Var(&which.Turn, "turn", 0, "release only the request with this `number`")
	return cmd
}

func (a *app) outbox() *cobra.Command {
	list := view(a, func(ctx context.Context, op control.Operator, _ []string) ([]outbox.Entry, error) {
		return op.Replies(ctx)
	}, showReplies)
	return group(&cobra.Command{
		Use: "outbox", Short: "Show what became of the latest replies", RunE: list, Example: "  correo outbox\n  correo outbox retry 7",
	},
		a.outboxRetry())
}

func (a *app) outboxRetry() *cobra.Command {
	var all bool
	cmd := a.numbered("retry ID|--all", "Send a reply again that failed or bounced", control.Operator.RetrySend)
	one := cmd.RunE
	every := a.tell(func(ctx context.Context, op control.Operator, _ []string) (control.Outcome, error) {
		return op.RetryAllSends(ctx)
	})
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case all == (len(args) == 1):
			return wrongCall("give either a reply's number or --all")
		case all:
			return every(cmd, args)
		}
		return one(cmd, args)
	}
	cmd.Flags().BoolVar(&all, "all", false, "send every reply that has failed or is waiting")
	return cmd
}

func showReplies(p *page, replies []outbox.Entry) {
	rows(p, replies, "Nothing has been sent yet.", []string{"REPLY", "WHEN", "AGENT", "TO", "SUBJECT", "STATE"}, func(r outbox.Entry) []string {
		return []string{number(r.ID), moment(r.UpdatedAt), r.Agent, r.To[0], short(r.Subject), strings.TrimSuffix(r.State.Label()+": "+r.Detail, ": ")}
	})
}
