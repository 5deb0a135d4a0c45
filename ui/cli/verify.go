package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"correo/agents/directory"
	"correo/mail/control"
	"correo/mail/receipt"
)

func (a *app) verify() *cobra.Command {
	run := func(use, short string, do func(control.Operator, context.Context, string) (receipt.Receipt, error)) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), RunE: act(a,
			func(ctx context.Context, op control.Operator, args []string) (receipt.Receipt, error) {
				return do(op, ctx, args[0])
			}, showReceipt)}
	}
	return group(&cobra.Command{
		Use: "verify", Short: "Wait for a test's verification mail, and get a receipt",
		Example: "  correo verify start --expect link --link-host app.example.com --json\n  correo verify sent RUN_ID\n  correo verify wait RUN_ID --json",
	},
		a.verifyStart(),
		run("sent RUN_ID", "Record that the application says it sent the mail", control.Operator.RunSent),
		a.verifyWait(),
		run("show RUN_ID", "Show a receipt, or with --json export it", control.Operator.Receipt),
		a.verifyList(),
		&cobra.Command{
			Use: "stats", Short: "Share accepted, time to first message, and failures by cause", Args: cobra.NoArgs,
			RunE: act(a, func(ctx context.Context, op control.Operator, _ []string) (receipt.Stats, error) {
				return op.ReceiptStats(ctx)
			}, showStats),
		},
		a.minting("token", "Make a token for the verification routes alone", directory.VerifyToken))
}

func (a *app) verifyStart() *cobra.Command {
	var spec receipt.Spec
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "start", Short: "Open a run, with an address of its own and a deadline", Args: cobra.NoArgs,
		RunE: act(a, func(ctx context.Context, op control.Operator, _ []string) (receipt.Run, error) {
			if spec.Expect != "" && spec.Expect != receipt.Link && spec.Expect != receipt.Code {
				return receipt.Run{}, wrongCall("--expect takes link or code")
			}
			spec.TimeoutSeconds = timeout.Seconds()
			return op.StartRun(ctx, spec)
		}, func(p *page, run receipt.Run) {
			p.row("run", run.RunID)
			p.row("address", run.Address)
			p.row("deadline", moment(run.DeadlineAt))
		}),
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.DurationVar(&timeout, "timeout", receipt.DefaultTimeout, "time to the deadline, which nothing extends")
	f.StringVar(&spec.RunID, "run-id", "", "your own `id` for the run")
	f.StringVar(&spec.After, "after", "", "reuse the address of this finished `run`")
	f.StringVar(&spec.From, "from", "", "the sender's `domain` or address")
	f.BoolVar(&spec.Proven, "proven", false, "require a DKIM signature from the sender's domain")
	f.StringVar(&spec.Subject, "subject", "", "`text` that the subject must hold")
	f.StringVar(&spec.Correlation, "correlation", "", "a `token` that the mail must hold")
	f.StringVar((*string)(&spec.Expect), "expect", "", "link or code")
	f.StringVar(&spec.LinkHost, "link-host", "", "the `host` that the link must be on")
	f.StringVar(&spec.Pattern, "pattern", "", "a regular `expression` that the link must match, or that finds the code")
	return cmd
}

func (a *app) verifyWait() *cobra.Command {
	return &cobra.Command{
		Use: "wait RUN_ID", Short: "Wait for a run's end; exit 0 only if it was accepted", Args: cobra.ExactArgs(1),
		Long: "Wait for a run's end. The link or code goes to stdout, alone; --json puts the receipt beside it.",
		RunE: a.run(func(cmd *cobra.Command, args []string) error {
			result, err := awaitRun(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			r := result.Receipt
			err = output(a, result, func(p *page, result receipt.Result) {
				if value := cmp.Or(result.Link, result.Code); value != "" {
					p.line("%s", value)
				} else if result.Erased {
					aside("The run was accepted, but its link or code has since been erased.")
				}
			})
			if err == nil && r.Decision != receipt.Accepted {
				return fmt.Errorf("%s (%s): %s", r.Decision, r.Cause, r.Reason)
			}
			return err
		}),
	}
}

// awaitRun waits through a restart of the engine, as the run itself does.
func awaitRun(ctx context.Context, id string) (result receipt.Result, err error) {
	for first := true; ; first = false {
		var attached bool
		err = operate(ctx, func(op control.Operator) (err error) {
			_, attached = op.(control.Client)
			result, err = op.AwaitRun(ctx, id)
			return err
		})
		if first && !attached || !errors.Is(err, control.ErrNoEngine) {
			return result, err
		}
		if _, err := awaitReady(ctx, 30*time.Second); err != nil && !attached {
			return result, err
		}
	}
}

func (a *app) verifyList() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List receipts, or with --json export them", Args: cobra.NoArgs,
		RunE: act(a, func(ctx context.Context, op control.Operator, _ []string) ([]receipt.Receipt, error) {
			return op.Receipts(ctx, limit)
		},
			func(p *page, all []receipt.Receipt) {
				rows(p, all, "There are no runs yet.", []string{"RUN", "TRIGGERED", "DECISION", "CAUSE"}, func(r receipt.Receipt) []string {
					return []string{r.RunID, moment(r.TriggeredAt), string(r.Decision), string(r.Cause)}
				})
			}),
	}
	cmd.Flags().IntVar(&limit, "limit", 50, "how many to list; 0 is all")
	return cmd
}

func showReceipt(p *page, r receipt.Receipt) {
	p.line("%s: %s. %s", r.RunID, r.Decision, r.Reason)
	p.row(moment(r.TriggeredAt), "triggered")
	if !r.SentAt.IsZero() {
		p.row(moment(r.SentAt), "reported as sent")
	}
	for _, o := range r.Observations {
		p.row(moment(o.ObservedAt), fmt.Sprintf("%q from %s, in %s. %s", o.Subject, o.FromDomain, o.Folder, o.Reason))
	}
	p.row(moment(r.DeadlineAt), "deadline")
}

func showStats(p *page, s receipt.Stats) {
	p.row("accepted", fmt.Sprintf("%.0f%% (%d of %d, and %d open)", 100*s.AcceptedShare, s.Accepted, s.Decided, s.Open))
	if first := s.FirstMessage; first.Runs > 0 {
		p.row("first message", fmt.Sprintf("median %.2f s, p95 %.2f s", first.MedianSeconds, first.P95Seconds))
	}
	for _, failure := range s.Failures {
		p.row(string(failure.Cause), strconv.Itoa(failure.Count)+" ("+string(failure.Decision)+")")
	}
}
