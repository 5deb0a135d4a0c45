package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"correo/mail/config"
	"correo/mail/control"
)

// entriesCommand is a command that hands a list of addresses to one action.
func (a *app) entriesCommand(use, short string, do func(control.Operator, context.Context, string) (control.Outcome, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.MinimumNArgs(1),
		RunE: a.run(func(cmd *cobra.Command, args []string) error {
			text := strings.Join(args, " ")
			if text == "-" {
				pasted, err := readInput(text)
				if err != nil {
					return err
				}
				text = string(pasted)
			}
			return a.tell(func(ctx context.Context, op control.Operator, _ []string) (control.Outcome, error) {
				return do(op, ctx, text)
			})(cmd, args)
		}),
	}
}

const waitingUsage = "also answer their mail that was dropped for not being on the list"

// andWaiting adds the answering of the entries' waiting mail to an outcome.
func andWaiting(ctx context.Context, op control.Operator, allowed control.Outcome, entries string) (control.Outcome, error) {
	tried, err := op.AnswerWaiting(ctx, entries)
	return control.Outcome{Text: allowed.Text + " " + tried.Text}, err
}

func (a *app) allow() *cobra.Command {
	var waiting bool
	cmd := a.entriesCommand("allow ENTRY...", "Let an address, or everyone at a domain, instruct the agents",
		func(op control.Operator, ctx context.Context, entries string) (control.Outcome, error) {
			allowed, err := op.Allow(ctx, entries)
			if err != nil || !waiting {
				return allowed, err
			}
			return andWaiting(ctx, op, allowed, entries)
		})
	cmd.Flags().BoolVar(&waiting, "waiting", false, waitingUsage)
	cmd.Example = "  correo allow ana@example.com --waiting\n  correo allow '*@example.com'\n  correo allow 'Ana <ana@example.com>, " +
		"Bo <bo@example.com>'\n  correo allow - < team.txt"
	return cmd
}

func (a *app) deny() *cobra.Command {
	cmd := a.entriesCommand("deny ENTRY...", "Take an entry off the list, and cancel what it has waiting", control.Operator.Deny)
	cmd.Example, cmd.ValidArgsFunction = "  correo deny ana@example.com", completing(func(c *config.Config) []string { return c.Allow })
	return cmd
}

func (a *app) alias() *cobra.Command {
	type aliases struct {
		Aliases []string `json:"aliases"`
	}
	list := view(a, func(ctx context.Context, op control.Operator, _ []string) (aliases, error) {
		status, err := op.Status(ctx)
		return aliases{status.Mailbox.Aliases}, err
	}, func(p *page, r aliases) {
		rows(p, r.Aliases, "There are no aliases.", nil, func(alias string) []string { return []string{alias} })
	})
	remove := a.entriesCommand("rm ALIAS...", "Remove an alias", control.Operator.RemoveAlias)
	remove.ValidArgsFunction = completing(func(c *config.Config) []string { return c.Mailbox.Aliases })
	return group(&cobra.Command{
		Use: "alias", Short: "List and edit the addresses and domains that are forwarded here", RunE: list,
		Example: "  correo alias add help@example.com\n  correo alias add example.com\n  correo alias rm example.com",
	}, a.entriesCommand("add ALIAS...", "Count an address, or an own domain, as addressed here", control.Operator.AddAlias), remove)
}
