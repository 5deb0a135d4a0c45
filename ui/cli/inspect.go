package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"correo/agents/base/backoff"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/exchange"
	"correo/mail/feed"
	"correo/theme"
)

func (a *app) feed() *cobra.Command {
	var once bool
	cmd := &cobra.Command{
		Use: "feed", Short: "Follow the live feed", Args: cobra.NoArgs,
		Long: "Print the recent feed and follow it, through restarts of the engine. With --json, each line is one object;\n" +
			"a counter that has gone up comes again under the same id.",
		RunE: a.run(func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			var recent control.Update
			err := look(ctx, func(op control.Operator) (err error) {
				recent, err = op.Next(ctx, feed.Cursor{})
				return err
			})
			for _, event := range recent.Events {
				err = errors.Join(err, a.printEvent(event))
			}
			switch {
			case err != nil || once:
				return err
			case !recent.Status.Running:
				aside("That is the saved feed. No engine is running to follow; start one with `correo serve`.")
				return nil
			}
			return a.followEngine(ctx, recent)
		}),
	}
	cmd.Flags().BoolVar(&once, "once", false, "print the recent feed and exit")
	return cmd
}

func (a *app) followEngine(ctx context.Context, recent control.Update) error {
	o, err := engineOptions()
	if err != nil {
		return err
	}
	var printed time.Time // a restarted engine sends its history again
	for _, event := range recent.Events {
		printed = later(printed, event.At)
	}
	for since := printed; ; since = printed {
		err := follow(ctx, clientOf(o), recent.Cursor, func(event feed.Event) error {
			printed = later(printed, event.At)
			if !event.At.After(since) {
				return nil
			}
			return a.printEvent(event)
		})
		if ctx.Err() != nil {
			return nil
		} else if !errors.Is(err, control.ErrNoEngine) {
			return err
		}
		_ = backoff.Sleep(ctx, 250*time.Millisecond) // the next call sees the end of ctx
	}
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

func (a *app) printEvent(e feed.Event) error {
	if a.json {
		return printJSON(e, "")
	}
	_, err := fmt.Println(feedLine(e))
	return err
}

func feedLine(e feed.Event) string {
	line := fmt.Sprintf("%s %-6s %s", moment(e.At), e.Source, e.Text)
	if e.Count > 1 || e.Kind == feed.Drops {
		line += fmt.Sprintf(" ×%d", e.Count)
	}
	return theme.Clean(strings.ReplaceAll(line, "\n", " "))
}

func (a *app) explain() *cobra.Command {
	return &cobra.Command{
		Use: "explain FILE", Short: "Show what the gate and the reader make of a saved message", Args: cobra.ExactArgs(1),
		Long:    "Judge a saved message (.eml, or - for stdin) by config.yaml alone. Nothing changes, and it exits 0 either way.",
		Example: "  correo explain message.eml\n  correo explain --json - < message.eml",
		RunE: a.run(func(cmd *cobra.Command, args []string) error {
			raw, err := readInput(args[0])
			if err != nil {
				return fmt.Errorf("read the message: %w", err)
			}
			o, err := engineOptions()
			if err != nil {
				return err
			}
			settings, err := config.Load(o.Home.ConfigFile())
			if err != nil {
				return err
			}
			x, err := exchange.Explain(cmd.Context(), settings, raw)
			if err != nil {
				return err
			}
			return output(a, x, showExplanation)
		}),
	}
}

func readInput(name string) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(os.Stdin)
	}
	return os.ReadFile(name)
}

func showExplanation(p *page, x exchange.Explanation) {
	if x.Admitted {
		p.row("admitted", "for "+strings.Join(x.Agents, ", "))
	} else {
		p.row("dropped", strings.TrimSpace(x.Reason.Label()+" "+x.Detail))
		p.row("why", x.Why)
	}
	p.row("from", x.From)
	p.row("subject", x.Subject)
	for _, file := range x.Attachments {
		p.row("attached", fmt.Sprintf("%s (%d bytes)", file.Name, file.Size))
	}
	p.text("\n" + x.Text)
	if x.Quoted != "" {
		p.text("\n── quoted\n" + x.Quoted)
	}
}

func (a *app) doctor() *cobra.Command {
	type report struct {
		OK     bool            `json:"ok"`
		Checks []control.Check `json:"checks"`
	}
	return &cobra.Command{
		Use: "doctor", Short: "Check everything, and say how to fix what fails", Args: cobra.NoArgs,
		RunE: a.run(func(cmd *cobra.Command, _ []string) error {
			var r report
			if err := look(cmd.Context(), func(op control.Operator) (err error) {
				r.Checks, err = op.Doctor(cmd.Context())
				return err
			}); err != nil {
				r.Checks = []control.Check{{Name: "home", Result: control.Fail, Detail: err.Error(), Remedy: "fix that, and run the doctor again"}}
			}
			r.OK = !slices.ContainsFunc(r.Checks, func(c control.Check) bool { return c.Result == control.Fail })
			err := output(a, r, func(p *page, r report) {
				for _, check := range r.Checks {
					if p.row(string(check.Result), check.Name, check.Detail); check.Remedy != "" {
						p.row("", "", "→ "+check.Remedy)
					}
				}
			})
			if err == nil && !r.OK {
				return errReported
			}
			return err
		}),
	}
}
