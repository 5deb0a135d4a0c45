package cli

import (
	"context"
	"errors"
	"os"

	"correo/ui"
)

// console attaches to the running engine, or runs one for as long as it is open.
func (a *app) console(ctx context.Context) error {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return wrongCall("the console needs a terminal; `correo serve` runs without one")
	}
	if err := openConsole(ctx); !errors.Is(err, ui.ErrWantsDemo) {
		return err
	}
	defer aside("That was the demo. Run `correo` again to connect a mailbox of your own.")
	return a.playDemo(ctx, nil)
}

func openConsole(ctx context.Context) error {
	o, err := engineOptions()
	if err != nil {
		return err
	}
	engine, err := openOrAttach(ctx, o)
	if err != nil {
		return err
	} else if engine == nil {
		return ui.Run(ctx, ui.Options{Operator: clientOf(o), Version: o.Version, Warning: versionWarning(ctx, clientOf(o))})
	}
	defer engine.Close()
	running, stop := context.WithCancel(ctx)
	defer stop()
	wait, err := engine.Start(running)
	if err != nil {
		return err
	}
	// Through the socket, a panic in an action ends only that action.
	err = ui.Run(ctx, ui.Options{Operator: clientOf(o), Owned: true, Version: o.Version})
	stop()
	wait()
	return err
}
