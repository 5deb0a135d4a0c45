package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"correo/agents/question"
	"correo/mail/control"
)

func (a *app) question() *cobra.Command {
	type result struct {
		Questions []question.Question `json:"questions"`
	}
	list := view(a, func(ctx context.Context, op control.Operator, _ []string) (result, error) {
		open, err := op.Questions(ctx)
		return result{open}, err
	}, func(p *page, r result) {
		if len(r.Questions) == 0 {
			p.line("No agent waits for permission.")
		}
		for _, q := range r.Questions {
			p.line("── question %d · put to %s · %s · %s:", q.ID, cmp.Or(q.Addressee, "you"), moment(q.AskedAt), q.Intro())
			p.text(q.Shown())
			if q.Reason != "" {
				p.line("Its reason: %s", q.Reason)
			}
		}
	})
	answer := func(use, short string, d control.Decision, args cobra.PositionalArgs) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: args, RunE: a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
			id, err := parseID(args[0])
			if err != nil {
				return control.Outcome{}, err
			}
			d.Question = id
			d.Note = strings.Join(args[1:], " ")
			return op.AnswerQuestion(ctx, d)
		})}
	}
	return group(&cobra.Command{
		Use: "question", Aliases: []string{"questions"}, Short: "See what agents want to run, and allow or refuse it", RunE: list,
		Example: "  correo question\n  correo question yes 4\n  correo question no 4 Use staging.",
	},
		answer("yes ID", "Allow that one call, once", control.Decision{Allow: true}, cobra.ExactArgs(1)),
		answer("always ID", "Allow that command, or changes in its folder, for the rest of the conversation",
			control.Decision{Allow: true, Always: true}, cobra.ExactArgs(1)),
		answer("no ID [NOTE...]", "Refuse it", control.Decision{}, cobra.MinimumNArgs(1)))
}
