package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/gate"
)

func (a *app) drops() *cobra.Command {
	type dropped struct {
		feed.DropKey
		feed.Dropped
	}
	list := view(a, func(ctx context.Context, op control.Operator, _ []string) ([]dropped, error) {
		all := []dropped{}
		for _, reason := range gate.Reasons {
			recent, err := op.Dropped(ctx, feed.DropKey{Reason: reason})
			if err != nil {
				return nil, err
			}
			for _, d := range recent {
				all = append(all, dropped{feed.DropKey{Reason: reason, Detail: d.Tag}, d})
			}
		}
		return all, nil
	}, func(p *page, all []dropped) {
		rows(p, all, "Nothing was dropped lately.", []string{"ID", "WHEN", "REASON", "FROM", "SUBJECT", "WHY"}, func(d dropped) []string {
			if d.Request != 0 {
				d.Why = "It has since been let in."
			}
			return []string{number(d.ID), moment(d.At), strings.TrimSpace(d.Reason.Label() + " " + d.Detail), d.From, short(d.Subject), d.Why}
		})
	})
	var waiting bool
	allow := a.numbered("allow ID", "Put a dropped message's sender on the list",
		func(op control.Operator, ctx context.Context, id int64) (control.Outcome, error) {
			allowed, err := op.AllowDropped(ctx, id)
			if err != nil || !waiting {
				return allowed.Outcome, err
			}
			return andWaiting(ctx, op, allowed.Outcome, allowed.Entry)
		})
	allow.Flags().BoolVar(&waiting, "waiting", false, waitingUsage)
	fix := a.numbered("fix ID", "Change the setting that kept a message out, and try it again", control.Operator.Cure)
	fix.Aliases = []string{"cure"}
	return group(&cobra.Command{
		Use: "drops", Short: "List recently dropped mail, and try it again", RunE: list,
		Example: "  correo drops\n  correo drops allow 42 --waiting\n  correo drops retry 42",
	}, allow,
		a.numbered("retry ID", "Put a dropped message through the gate again", control.Operator.Rejudge),
		fix)
}

func (a *app) why() *cobra.Command {
	return &cobra.Command{
		Use: "why ADDRESS", Short: "List someone's mail, and what became of each", Args: cobra.ExactArgs(1), Example: "  correo why dana@example.com",
		RunE: view(a, func(ctx context.Context, op control.Operator, args []string) (control.Mails, error) {
			return op.Why(ctx, args[0])
		}, func(p *page, found control.Mails) {
			rows(p, found.Mails, "No mail from that address has come since the mailbox was connected.", []string{"WHEN", "SUBJECT", "STATE", "WHY"},
				func(m control.Mail) []string {
					return []string{moment(m.At), short(m.Subject), strings.TrimSuffix(string(m.State)+": "+m.Reason.Label(), ": "), m.Why}
				})
			if found.Incomplete != "" {
				p.line("But %s", found.Incomplete)
			}
		}),
	}
}
