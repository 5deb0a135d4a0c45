// Package ui is the full-screen console: the setup wizard, the panes and the
// command line.
//
// It knows the engine only as a [control.Operator], so it works alike in the
// engine's process and attached to another. There is one Bubble Tea model; panes
// and dialogs are plain structs that it routes keys to. Every call runs in a
// command and every change happens in Update, so a slow or flooded engine never
// delays a key. The footer, the help and the manual's key table all come from
// the same bindings.
package ui

import (
	"context"
	"errors"
	"fmt"
	"os"

	tea "github.com/charmbracelet/bubbletea"
	"golang.org/x/term"

	"correo/mail/account/discover"
	"correo/mail/control"
	"correo/theme"
)

// ErrWantsDemo is how [Run] ends when the wizard's user picks the demo.
var ErrWantsDemo = errors.New("the demo was chosen")

// A terminal keeps a stack of titles. One that has none is left without a title, and not with a stale count.
const (
	saveTitle    = "\x1b[22;0t"
	restoreTitle = "\x1b]2;\a\x1b[23;0t"
)

// Options is what the console is opened on.
type Options struct {
	Operator control.Operator
	// Owned means that the engine stops when the console does.
	Owned bool
	// Demo, if set, adds a pane in which the user writes as the listed person.
	Demo    control.Correspondent
	Version string
	// Warning is shown at the start.
	Warning string
	// Mouse lets the mouse scroll and select, at the cost of the terminal's own text selection.
	Mouse bool
	// Quiet keeps the bell from ringing, and sends no notification.
	Quiet bool
	// Finder looks for a new mailbox's servers. The zero one uses the network.
	Finder discover.Finder
}

// Run shows the console until the operator quits or ctx ends.
func Run(ctx context.Context, options Options) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("the console needs a terminal; `correo serve` runs without one, and `correo help` lists the rest")
	}
	look, err := theme.Detect(os.Stdin, os.Stdout)
	if err != nil {
		return err
	}
	theme.Use(look)
	options.Mouse = options.Mouse || os.Getenv("CORREO_MOUSE") == "1"
	options.Quiet = options.Quiet || os.Getenv("CORREO_NOTIFY") == "0"
	fmt.Print(saveTitle)
	defer fmt.Print(restoreTitle)

	calls, stop := context.WithCancel(ctx)
	defer stop()
	m := newModel(calls, options)
	// The renderer ticks even when idle. At 40 frames a second, a key waits 25 ms at most for its frame.
	// Signals arrive through ctx. Bubble Tea's own handler would race with that, and can then block for ever.
	_, err = tea.NewProgram(m, tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithAltScreen(), tea.WithFPS(40)).Run()
	m.markLeaving(calls)
	switch {
	case err != nil && ctx.Err() == nil:
		return fmt.Errorf("run the console: %w", err)
	case m.wantsDemo:
		return ErrWantsDemo
	case options.Owned && options.Demo == nil && m.status.Mailbox.Address != "":
		fmt.Println("Correo has stopped. Mail will wait in the mailbox until it runs again.\n`correo serve` runs it without the console.")
	}
	return nil
}
