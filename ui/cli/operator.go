package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"correo/agents/base/backoff"
	"correo/mail"
	"correo/mail/config"
	"correo/mail/control"
	"correo/secrets"
)

// lockPatience is how long another subcommand, or an engine that is starting or
// stopping, may keep the home to itself.
const lockPatience = 9 * time.Second

// engineOptions reads the environment.
func engineOptions() (o mail.Options, err error) {
	// A courtesy: the socket and the sandbox are what really keep a turn out.
	if os.Getenv("CORREO_TURN") != "" {
		return o, control.ErrFromTurn
	}
	o = mail.Options{Listen: os.Getenv("CORREO_LISTEN"), Version: version()}
	if o.Home, err = config.FindHome(); err != nil {
		return o, err
	}
	o.Secrets, err = secrets.Choice()
	return o, err
}

func clientOf(o mail.Options) control.Client { return control.Client{Socket: o.Home.Socket()} }

// openOrAttach opens the home, or returns nil if a running engine has it.
func openOrAttach(ctx context.Context, o mail.Options) (*mail.Engine, error) {
	for began := time.Now(); !clientOf(o).Answers(ctx); {
		engine, err := mail.Open(ctx, o)
		switch {
		case err == nil:
			if engine.Warning != "" {
				aside("correo: %s.", engine.Warning)
			}
			return engine, nil
		case !errors.Is(err, mail.ErrLocked):
			return nil, err
		case time.Since(began) > lockPatience:
			return nil, fmt.Errorf("%w, %s, and does not answer; if it is suspended (ctrl+z), resume it, and otherwise let it finish", err, o.Home.State)
		}
		if err := backoff.Sleep(ctx, 20*time.Millisecond); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// operate does something as the operator: through the running engine if there is
// one, so that it applies at once, and otherwise on the home itself.
func operate(ctx context.Context, do func(control.Operator) error) error {
	o, err := engineOptions()
	if err != nil {
		return err
	}
	return withOperator(ctx, o, do)
}

// look is operate for a command that only reads. It leaves the home as it was.
func look(ctx context.Context, do func(control.Operator) error) error {
	o, err := engineOptions()
	if err != nil {
		return err
	}
	o.LookOnly = true
	return withOperator(ctx, o, do)
}

// access is [operate] or [look].
type access func(context.Context, func(control.Operator) error) error

func withOperator(ctx context.Context, o mail.Options, do func(control.Operator) error) error {
	engine, err := openOrAttach(ctx, o)
	if err != nil {
		return err
	} else if engine == nil {
		if warning := versionWarning(ctx, clientOf(o)); warning != "" {
			aside("correo: %s", warning)
		}
		return do(clientOf(o))
	}
	defer engine.Close()
	return do(engine.Operator)
}

// action is the work of most subcommands: one call, and its result.
type action[T any] func(ctx context.Context, op control.Operator, args []string) (T, error)

// act runs an action, and prints its result as JSON or through show.
func act[T any](a *app, do action[T], show func(*page, T)) handler {
	return handle(a, operate, do, show)
}

// view is act for an action that only reads.
func view[T any](a *app, do action[T], show func(*page, T)) handler {
	return handle(a, look, do, show)
}

func handle[T any](a *app, open access, do action[T], show func(*page, T)) handler {
	return a.run(func(cmd *cobra.Command, args []string) error {
		return open(cmd.Context(), func(op control.Operator) error {
			result, err := do(cmd.Context(), op, args)
			if err != nil {
				return err
			}
			return output(a, result, show)
		})
	})
}

// tell is act for an action whose result is a sentence.
func (a *app) tell(do action[control.Outcome]) handler { return act(a, do, showOutcome) }

func showOutcome(p *page, o control.Outcome) { p.line("%s", o.Text) }

// numbered is a command that takes one number and does one thing with it.
func (a *app) numbered(use, short string, do func(control.Operator, context.Context, int64) (control.Outcome, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(1),
		RunE: a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
			id, err := parseID(args[0])
			if err != nil {
				return control.Outcome{}, err
			}
			return do(op, ctx, id)
		}),
	}
}

func parseID(arg string) (int64, error) {
	id, err := strconv.ParseInt(arg, 10, 64)
	if err != nil || id < 1 {
		return 0, wrongCall("%q is not a number from the list", arg)
	}
	return id, nil
}

// completing offers words from config.yaml as a command's first argument.
func completing(words func(*config.Config) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if o, err := engineOptions(); err == nil && len(args) == 0 {
			if c, err := config.Load(o.Home.ConfigFile()); err == nil {
				return words(c), cobra.ShellCompDirectiveNoFileComp
			}
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
}
