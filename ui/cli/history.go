package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"correo/agents/base/textutil"
	"correo/agents/history"
	"correo/agents/work"
	"correo/mail/control"
)

func (a *app) requests() *cobra.Command {
	type result struct {
		Requests []history.Request `json:"requests"`
	}
	var pending bool
	var limit int
	cmd := &cobra.Command{
		Use: "requests", Short: "List the latest requests, each with its state",
		Example: "  correo requests\n  correo requests --pending\n  correo requests dismiss 17",
		RunE: view(a, func(ctx context.Context, op control.Operator, _ []string) (result, error) {
			if pending {
				limit = 0
			}
			all, err := op.Requests(ctx, limit)
			return result{all}, err
		}, func(p *page, r result) {
			slices.Reverse(r.Requests)
			rows(p, r.Requests, "There are no such requests.", []string{"ID", "WHEN", "FROM", "AGENT", "SUBJECT", "STATE"}, func(r history.Request) []string {
				return []string{number(r.ID), moment(r.At), r.From.Name, r.Agent, short(r.Subject), describeState(r)}
			})
		}),
	}
	cmd.Flags().BoolVar(&pending, "pending", false, "list only those that need you: drafts, held requests, questions and failures")
	cmd.Flags().IntVar(&limit, "limit", 20, "how many to list, beside those that need you")
	dismiss := &cobra.Command{
		Use: "dismiss ID|all", Short: "Stop counting a failure among what needs you", Args: cobra.ExactArgs(1),
		RunE: a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
			if args[0] == "all" {
				return op.Dismiss(ctx, 0)
			}
			id, err := parseID(args[0])
			if err != nil {
				return control.Outcome{}, err
			}
			return op.Dismiss(ctx, id)
		}),
	}
	return group(cmd, dismiss)
}

// describeState is a request's state and cause, and the command that moves it on.
func describeState(r history.Request) string {
	text := strings.TrimSuffix(string(r.State)+": "+textutil.Truncate(cmp.Or(r.Gist, r.Cause), 200), ": ")
	switch {
	case r.Draft != 0:
		text += fmt.Sprintf(" (correo draft send %d)", r.Draft)
	case r.Question != 0:
		text += fmt.Sprintf(" (correo question yes %d)", r.Question)
	case r.Hold == work.ByPause:
		text += fmt.Sprintf(" (correo resume %s)", r.Agent)
	case r.State == history.Held:
		text += fmt.Sprintf(" (correo release --turn %d)", r.Turn)
	case r.State == history.Failed && r.Reply != 0:
		text += fmt.Sprintf(" (correo outbox retry %d)", r.Reply)
	case r.State == history.Failed:
		text += fmt.Sprintf(" (correo turn retry %d)", r.Turn)
	}
	return text
}

func (a *app) search() *cobra.Command {
	type result struct {
		Results []history.Found `json:"results"`
		control.FoundMail
	}
	return &cobra.Command{
		Use: "search WORDS...", Short: "Search the requests and answers of every conversation", Args: cobra.MinimumNArgs(1),
		Long: "Find the latest 50 conversations in which one message holds all the words. Case and accents do not count,\n" +
			"and a word of three letters or more also finds the words that begin with it. People and recently dropped\n" +
			"mail are found by any part of their address or subject.",
		Example: "  correo search acme invoice\n  correo search -- --force",
		RunE: view(a, func(ctx context.Context, op control.Operator, args []string) (result, error) {
			found, err := op.SearchConversations(ctx, strings.Join(args, " "))
			if err != nil {
				return result{}, err
			}
			mail, _ := op.SearchMail(ctx, strings.Join(args, " ")) // an older engine finds only conversations
			return result{found, mail}, nil
		}, func(p *page, r result) {
			for _, person := range r.People {
				p.line("── %s · `correo why %[1]s` lists their mail", person)
			}
			for _, mail := range r.Dropped {
				p.line("── %s · %s · %s · dropped: %s", moment(mail.At), mail.From, short(mail.Subject), mail.Reason.Label())
			}
			if len(r.Results) == 0 {
				p.line("No conversation holds those words.")
				return
			}
			for _, f := range r.Results {
				p.line("── %s · %s · %s · %s %s", moment(f.At), f.Sender, short(f.Subject), f.Agent, f.Thread)
				p.line("%s", f.Snippet)
			}
			p.line("")
			p.line("`correo agent log AGENT THREAD` shows a whole conversation.")
		}),
	}
}

func (a *app) usage() *cobra.Command {
	var days int
	cmd := &cobra.Command{
		Use: "usage", Short: "Show turns and cost, by sender and by agent", Args: cobra.NoArgs, Example: "  correo usage\n  correo usage --days 1",
		RunE: view(a, func(ctx context.Context, op control.Operator, _ []string) (history.Usage, error) {
			if days < 1 {
				return history.Usage{}, wrongCall("--days is 1 for today, or more")
			}
			usage, err := op.Usage(ctx, days)
			usage.Senders = slices.DeleteFunc(usage.Senders, func(s history.SenderUsage) bool { return s.Used == history.Used{} })
			return usage, err
		}, showUsage),
	}
	cmd.Flags().IntVar(&days, "days", 30, "how many days to add up, of which today is one")
	return cmd
}

func showUsage(p *page, usage history.Usage) {
	if len(usage.Agents) == 0 {
		p.line("No turn has run in the last %s.", textutil.Count(usage.Days, "day"))
		return
	}
	row := func(name string, u history.Used) {
		p.row(name, strconv.Itoa(u.Turns), strconv.Itoa(u.Failures), strconv.Itoa(u.Tokens), fmt.Sprintf("$%.2f", u.Cost))
	}
	p.line("The last %s. Cost and tokens are what the agents' tools report.", textutil.Count(usage.Days, "day"))
	p.line("")
	p.row("SENDER", "TURNS", "FAILED", "TOKENS", "COST")
	for _, s := range usage.Senders {
		row(s.Sender, s.Used)
	}
	p.line("")
	p.row("AGENT", "TURNS", "FAILED", "TOKENS", "COST")
	for _, agent := range usage.Agents {
		row(agent.Agent, agent.Used)
	}
}
