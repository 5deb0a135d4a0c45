package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"correo/agents/directory"
	"correo/mail/control"
	"correo/mail/exchange"
	"correo/mail/receipt"
)

func (a *app) verify() *cobra.Command {
	run := func(use, short string, open access, do func(control.Operator, context.Context, string) (receipt.Receipt, error)) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), RunE: handle(a, open,
			func(ctx context.Context, op control.Operator, args []string) (receipt.Receipt, error) {
				return do(op, ctx, args[0])
			}, showReceipt)}
	}
	return group(&cobra.Command{
		Use: "verify", Short: "Wait for a test's verification mail, and get a receipt",
		Example: "  correo verify start --expect link --link-host app.example.com --json\n  correo verify sent RUN_ID\n  correo verify wait RUN_ID --json",
	},
		a.verifyStart(),
		run("sent RUN_ID", "Record that the application says it sent the mail", operate, control.Operator.RunSent),
		a.verifyWait(),
		run("show RUN_ID", "Show a receipt, or with --json export it", look, control.Operator.Receipt),
		a.verifyList(),
		a.verifyExplain(),
		&cobra.Command{
			Use: "stats", Short: "Share accepted, time to first message, and failures by cause", Args: cobra.NoArgs,
			RunE: view(a, func(ctx context.Context, op control.Operator, _ []string) (receipt.Stats, error) {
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
			if !spec.Expect.Valid() {
				return receipt.Run{}, wrongCall("--expect takes link, code, both, any or none")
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
	f.StringVar(&spec.Address, "address", "", "use your own `address`, such as a seeded user's (embedded provider only)")
	f.BoolVar(&spec.FailFast, "fail-fast", false, "decide on the run's first mail")
	f.StringVar(&spec.From, "from", "", "the sender's `domain` or address")
	f.BoolVar(&spec.Proven, "proven", false, "require a DKIM signature from the sender's domain")
	f.StringVar(&spec.Subject, "subject", "", "`text` that the subject must hold")
	f.StringVar(&spec.Correlation, "correlation", "", "a `token` that the mail must hold")
	extractionFlags(cmd, &spec, "link, code, both, any (a mail that needs neither), or none (no mail may come)")
	return cmd
}

func extractionFlags(cmd *cobra.Command, spec *receipt.Spec, expectations string) {
	f := cmd.Flags()
	f.StringVar((*string)(&spec.Expect), "expect", "", expectations)
	f.StringVar(&spec.LinkHost, "link-host", "", "the `host` that the link must be on")
	f.StringVar(&spec.Pattern, "pattern", "", "a regular `expression` that the link must match, or that finds the code")
}

func (a *app) verifyExplain() *cobra.Command {
	var spec receipt.Spec
	cmd := &cobra.Command{
		Use: "explain FILE", Short: "Show the link and code in a saved mail, and why each candidate won or lost", Args: cobra.ExactArgs(1),
		Long:    "Run extraction on a saved mail (.eml, or - for stdin). It needs no engine, masks nothing, and exits 0 whatever it finds.",
		Example: "  correo verify explain failed/signup-1.eml --expect code",
		RunE: a.run(func(_ *cobra.Command, args []string) error {
			if !spec.Expect.Valid() || spec.Expect == receipt.None {
				return wrongCall("--expect takes link, code, both or any")
			}
			saved, err := readInput(args[0])
			if err != nil {
				return fmt.Errorf("read the mail: %w", err)
			}
			x, err := exchange.ExplainForRun(saved, spec)
			if err != nil {
				return err
			}
			return output(a, x, func(p *page, x receipt.Explanation) {
				p.line("%s: %s", x.Cause, x.Reason)
				for _, c := range x.Candidates {
					p.line("  %s", describeCandidate(c))
				}
			})
		}),
	}
	extractionFlags(cmd, &spec, "link, code, both or any")
	return cmd
}

func describeCandidate(c receipt.Candidate) string {
	outcome := "lost"
	if c.Chosen {
		outcome = "chosen"
	}
	return fmt.Sprintf("%s %s (%s: %s)", c.Kind, c.Value, outcome, c.Reason)
}

// whyRefused is a failed run's reason, with the candidates in the mail that decided it.
func whyRefused(r receipt.Receipt) error {
	text := fmt.Sprintf("%s (%s): %s", r.Decision, r.Cause, r.Reason)
	if i := slices.IndexFunc(r.Observations, func(o receipt.Observation) bool { return o.Rejected == r.Cause }); i >= 0 {
		for _, c := range r.Observations[i].Candidates {
			text += "\n  " + describeCandidate(c)
		}
	}
	return errors.New(text)
}

func (a *app) verifyWait() *cobra.Command {
	return &cobra.Command{
		Use: "wait RUN_ID", Short: "Wait for a run's end; exit 0 only if it was accepted", Args: cobra.ExactArgs(1),
		Long: "Wait for a run's end. The link or code goes to stdout, alone, and with --expect both the link\nand then the code. " +
			"--json puts the receipt beside them.",
		RunE: a.run(func(cmd *cobra.Command, args []string) error {
			result, err := awaitRun(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			r := result.Receipt
			err = output(a, result, func(p *page, result receipt.Result) {
				for _, value := range []string{result.Link, result.Code} {
					if value != "" {
						p.line("%s", value)
					}
				}
				if result.MailFile != "" {
					aside("The mail is saved as %s.", result.MailFile)
				}
				if result.Erased {
					aside("The run was accepted, but its link or code has since been erased.")
				}
			})
			if err == nil && r.Decision != receipt.Accepted {
				return whyRefused(r)
			}
			return err
		}),
	}
}

// awaitRun waits through a restart of the engine, as the run itself does.
func awaitRun(ctx context.Context, id string) (result receipt.Result, err error) {
	for first := true; ; first = false {
		var attached bool
		err = look(ctx, func(op control.Operator) (err error) {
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
		RunE: view(a, func(ctx context.Context, op control.Operator, _ []string) ([]receipt.Receipt, error) {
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
	p.line("%s: %s: %s", r.RunID, r.Decision, r.Reason)
	p.row(moment(r.TriggeredAt), "triggered")
	if !r.SentAt.IsZero() {
		p.row(moment(r.SentAt), "reported as sent")
	}
	for _, o := range r.Observations {
		p.row(moment(o.ObservedAt), fmt.Sprintf("%q from %s, in %s. %s", o.Subject, o.FromDomain, o.Folder, o.Reason))
		for _, c := range o.Candidates {
			p.row("", describeCandidate(c))
		}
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
