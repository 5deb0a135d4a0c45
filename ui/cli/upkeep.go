package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"correo/mail/control"
	"correo/ui/service"
)

func (a *app) backup() *cobra.Command {
	var backup control.Backup
	cmd := &cobra.Command{
		Use: "backup [FOLDER]", Short: "Copy the settings and the database, also while running", Args: cobra.MaximumNArgs(1),
		Long:    "Copy config.yaml and the database to a new folder. That folder is a home: CORREO_HOME=FOLDER runs on it.",
		Example: "  correo backup\n  correo backup --secrets /mnt/safe/correo",
		RunE: view(a, func(ctx context.Context, op control.Operator, args []string) (_ control.Outcome, err error) {
			args = append(args, time.Now().Format("correo-backup-20060102-150405"))
			if backup.Dir, err = filepath.Abs(args[0]); err != nil {
				return control.Outcome{}, err
			}
			return op.Backup(ctx, backup)
		}, showOutcome),
	}
	cmd.Flags().BoolVar(&backup.Secrets, "secrets", false, "include the password and keys, in the clear")
	return cmd
}

func (a *app) service() *cobra.Command {
	var name string
	var show bool
	managed := func(do func(context.Context, service.Manager) ([]string, error)) handler {
		return a.run(func(cmd *cobra.Command, _ []string) error {
			if _, err := engineOptions(); err != nil {
				return err
			}
			manager, err := service.For(runtime.GOOS, name)
			if err != nil {
				return err
			}
			lines, err := do(cmd.Context(), manager)
			if len(lines) > 0 { // what was done stands, even if a later step failed
				err = errors.Join(err, output(a, control.Outcome{Text: strings.Join(lines, "\n")}, func(p *page, o control.Outcome) { p.text(o.Text) }))
			}
			return err
		})
	}
	install := &cobra.Command{
		Use: "install", Short: "Write and start a systemd user unit, or a launchd agent", Args: cobra.NoArgs,
		Long: "Keep `correo serve` running, with this home and the variables that turns inherit from this shell.\n" +
			"Keys that exist only in this shell are stored.\n" +
			"On Linux secrets move from the keyring, which a service cannot unlock, to the private file.",
		RunE: managed(func(ctx context.Context, manager service.Manager) ([]string, error) {
			unit, err := service.Here()
			if err != nil {
				return nil, err
			} else if show {
				return []string{manager.Render(unit)}, nil
			}
			done, err := secretsForService(ctx, manager)
			if err != nil {
				return done, err
			}
			for _, name := range unit.LeftOut {
				done = append(done, fmt.Sprintf("%[1]s holds a password, so the service does not get it. "+
					"For an agent that needs it, run `correo secret set %[1]s` and name it in the agent's env.", name))
			}
			installed, err := manager.Install(ctx, unit)
			return append(done, installed...), err
		}),
	}
	install.Flags().BoolVar(&show, "print", false, "only print the unit")
	parent := group(&cobra.Command{Use: "service", Short: "Keep the engine running in the background"}, install, &cobra.Command{
		Use: "uninstall", Short: "Stop the service and remove its unit", Args: cobra.NoArgs,
		RunE: managed(func(ctx context.Context, manager service.Manager) ([]string, error) { return manager.Uninstall(ctx) }),
	})
	parent.PersistentFlags().StringVar(&name, "name", "correo", "the service's name, for a second home")
	return parent
}

// secretsForService puts every secret where a service will find it.
func secretsForService(ctx context.Context, manager service.Manager) (done []string, err error) {
	err = operate(ctx, func(op control.Operator) error {
		variables, err := op.Variables(ctx)
		for _, v := range variables {
			switch value := os.Getenv(v.Name); {
			case v.Place != "" || err != nil:
			case value == "":
				done = append(done, fmt.Sprintf("%s is not set anywhere, so the service will lack it until you store it.", v.Name))
			default:
				if _, err = op.SetSecret(ctx, control.Secret{Name: v.Name, Value: value}); err == nil {
					done = append(done, fmt.Sprintf("Stored %s, which existed only in this shell.", v.Name))
				}
			}
		}
		return err
	})
	if err != nil || manager.HasKeyring() {
		return done, err
	}
	moved, err := secretsToFile()
	if err == nil {
		done = append(done, moved.Text)
	}
	return done, err
}

func (a *app) alerts() *cobra.Command {
	set := func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
		var p control.Preferences
		if len(args) > 0 && args[0] == "off" {
			p.Alerts = new("")
		} else if len(args) > 0 {
			p.Alerts = &args[0]
		}
		return op.SetPreferences(ctx, p)
	}
	return &cobra.Command{
		Use: "alerts [ADDRESS|off]", Short: "Say which listed address is mailed when something breaks", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return view(a, set, showOutcome)(cmd, args)
			}
			return a.tell(set)(cmd, args)
		},
	}
}
