package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"correo/mail/carrier"
	"correo/mail/control"
	"correo/secrets"
)

func (a *app) carrier() *cobra.Command {
	show := view(a, func(ctx context.Context, op control.Operator, _ []string) (control.SendingStatus, error) {
		status, err := op.Status(ctx)
		return status.Sending, err
	}, func(p *page, s control.SendingStatus) {
		key := s.Carrier.Key
		if key != "" && !s.HasKey {
			key += " (not set)"
		}
		for _, row := range [][]string{
			{"carrier", s.Carrier.Name}, {"domain", s.Carrier.Domain}, {"key", key}, {"region", s.Carrier.Region}, {"url", s.Carrier.URL},
			{"state", strings.TrimSuffix(string(s.State)+": "+s.Error, ": ")}, {"note", strings.Join(s.Notes, " ")},
		} {
			if row[1] != "" {
				p.row(row...)
			}
		}
	})
	return group(&cobra.Command{Use: "carrier", Short: "Show or choose the way out for replies", RunE: show}, a.carrierSet())
}

func (a *app) carrierSet() *cobra.Command {
	var choice control.CarrierChoice
	var keyStdin bool
	names := carrier.Names()
	cmd := &cobra.Command{
		Use: "set " + strings.Join(names, "|"), Short: "Choose a carrier, and check its key and domain", Args: cobra.MatchAll(cobra.ExactArgs(1),
			cobra.OnlyValidArgs), ValidArgs: names,
		Long:    "Choose a carrier. Without --if-working, the choice is saved even if its check fails; the exit status is then 1, and replies wait.",
		Example: "  correo carrier set mailgun --domain example.com --region eu --key-stdin\n  correo carrier set smtp",
		RunE: a.run(func(cmd *cobra.Command, args []string) (err error) {
			choice.Carrier.Name = args[0]
			if keyStdin {
				if choice.Key, err = readSecret(cmd.Context(), "Key"); err != nil {
					return err
				}
			}
			var set control.CarrierSet
			err = act(a, func(ctx context.Context, op control.Operator, _ []string) (_ control.CarrierSet, err error) {
				set, err = op.SetCarrier(ctx, choice)
				return set, err
			}, func(p *page, set control.CarrierSet) { showOutcome(p, set.Outcome) })(cmd, args)
			if err == nil && !set.Working {
				return errReported
			}
			return err
		}),
	}
	f, c := cmd.Flags(), &choice.Carrier
	f.StringVar(&c.Domain, "domain", "", "the `domain` that the carrier has verified (default: the mailbox's)")
	f.StringVar(&c.Key, "key", "", "the `name` of the secret that holds the key (default: such as MAILGUN_API_KEY)")
	f.BoolVar(&keyStdin, "key-stdin", false, "read the key itself from stdin, and store it")
	f.BoolVar(&choice.IfWorking, "if-working", false, "check it first, and change nothing if that fails")
	f.StringVar(&c.Region, "region", "", "the carrier's `region`, such as eu")
	f.StringVar(&c.URL, "url", "", "use this base `URL` in place of the carrier's")
	return cmd
}

func (a *app) secret() *cobra.Command {
	list := view(a, func(ctx context.Context, op control.Operator, _ []string) ([]control.Variable, error) {
		return op.Variables(ctx)
	},
		func(p *page, all []control.Variable) {
			rows(p, all, "config.yaml names no secrets.", []string{"SECRET", "KEPT IN"}, func(v control.Variable) []string {
				if v.Place == "" {
					return []string{v.Name, "not stored, so taken from the environment"}
				}
				return []string{v.Name, v.Place}
			})
		})
	set := &cobra.Command{
		Use: "set NAME", Short: "Store a key, typed masked or piped in", Args: cobra.ExactArgs(1),
		Example: "  correo secret set MAILGUN_API_KEY\n  pass show openrouter | correo secret set OPENROUTER_API_KEY",
		RunE: a.run(func(cmd *cobra.Command, args []string) error {
			value, err := readSecret(cmd.Context(), "Value")
			if err != nil {
				return err
			}
			return a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
				return op.SetSecret(ctx, control.Secret{Name: args[0], Value: value})
			})(cmd, args)
		}),
	}
	move := &cobra.Command{
		Use: "move-to-file", Short: "Move every secret from the keyring to the private file, for a service", Args: cobra.NoArgs,
		RunE: a.run(func(*cobra.Command, []string) error {
			outcome, err := secretsToFile()
			if err != nil {
				return err
			}
			return output(a, outcome, showOutcome)
		}),
	}
	return group(&cobra.Command{Use: "secret", Short: "List and store passwords and keys", RunE: list}, set, move)
}

// secretsToFile works in this process and never through the engine: it is needed
// just when the engine cannot reach the keyring and this desktop can.
func secretsToFile() (control.Outcome, error) {
	o, err := engineOptions()
	if err == nil {
		err = o.Home.Create()
	}
	if err != nil {
		return control.Outcome{}, err
	}
	store := secrets.Open(o.Home.Secrets(), o.Secrets)
	moved, err := store.MoveToFile()
	if moved == 0 {
		return control.Outcome{Text: "No secret is in the keyring."}, err
	}
	return control.Outcome{Text: "Moved the secrets from the keyring to " + store.Path() + ", which only you can read."}, err
}
