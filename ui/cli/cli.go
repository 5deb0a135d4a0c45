// Package cli is the command line: thin subcommands over the operator's actions.
//
// Results go to stdout and errors to stderr. Exit status 1 is a failure and 2 a
// wrong call. Nothing prompts without a terminal.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"correo/theme"
)

// app is one invocation.
type app struct {
	json bool
	ran  bool // the call was well formed, so any error is a failure
}

// usageError is a wrong call that only the command itself could see.
type usageError struct{ error }

func wrongCall(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported is a failure that the command's result already shows.
var errReported = errors.New("see the result")

const softMemoryLimit = 64 << 20

// Main runs one command line and returns its exit status.
func Main(args []string) int {
	stops := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		stops = append(stops, syscall.SIGHUP)
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // a closing terminal sends it twice, and means it once
	}
	ctx, release := signal.NotifyContext(context.Background(), stops...)
	defer release()
	context.AfterFunc(ctx, release) // a second interrupt ends it at once

	// Without a soft limit, the collector lets a run of large mails pile up to twice what is in use.
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}

	a := &app{}
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	_, wrong := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case wrong || !a.ran:
		fmt.Fprintf(os.Stderr, "correo: %s\nSee `%s --help`.\n", theme.Clean(err.Error()), cmd.CommandPath())
		return 2
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "correo: interrupted")
	case !errors.Is(err, errReported):
		fmt.Fprintln(os.Stderr, "correo:", theme.Clean(err.Error()))
	}
	return 1
}

// Commands returns the tree of commands, from which the manual pages are made.
func Commands() *cobra.Command { return new(app).root() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "correo",
		Short: "Instruct your agents by email",
		Long: "Correo lets people instruct LLM agents by email. One mailbox serves every agent, only proven\n" +
			"senders on your list are read, and answers return in the same thread.\n\n" +
			"Without a command it opens the console, which sets everything up on first run.\n\n" +
			"The engine reads mail and runs agents. A turn is an agent's work on one request. A carrier is\n" +
			"the service that sends replies. The home is where Correo keeps its settings and database.\n" +
			"docs/glossary.md has the other words.",
		Example: "  correo demo                              try it with no account or network\n" +
			"  correo connect agents@example.com\n" +
			"  correo agent add scout --preset claude\n" +
			"  correo allow you@example.com\n" +
			"  correo serve",
		Version: version(), SilenceErrors: true, SilenceUsage: true,
		RunE: a.run(func(cmd *cobra.Command, _ []string) error { return a.console(cmd.Context()) }),
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	cobra.EnableCommandSorting = false
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Run:", []*cobra.Command{a.demo(), a.serve(), a.service()}},
		{
			"Set up:",
			[]*cobra.Command{
				a.connect(), a.disconnect(), a.allow(), a.deny(), a.alias(), a.agent(), a.schedule(), a.set(), a.alerts(), a.carrier(),
				a.secret(),
			},
		},
		{"Watch and steer:", []*cobra.Command{
			a.status(), a.feed(), a.requests(), a.search(), a.usage(), a.drops(), a.why(),
			a.draft(), a.question(), a.turn(), a.workspace(), a.release(), a.pause(), a.resume(), a.outbox(), a.explain(), a.doctor(),
		}},
		{"For agents and tests:", []*cobra.Command{a.directory(), a.mcp(), a.verify()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(a.backup(), a.version())
	return root
}

type handler func(cmd *cobra.Command, args []string) error

func (a *app) run(h handler) handler {
	return func(cmd *cobra.Command, args []string) error {
		a.ran = true
		return h(cmd, args)
	}
}

// group makes parent a command that holds others. Unless it has work of its own,
// it shows its help, and takes any other word for a wrong call.
func group(parent *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	if parent.RunE == nil {
		parent.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if parent.Args == nil {
		parent.Args = cobra.NoArgs
	}
	parent.AddCommand(commands...)
	return parent
}
