package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"correo/mail/control"
	"correo/ui"
	"correo/ui/demo"
)

func (a *app) demo() *cobra.Command {
	cmd := &cobra.Command{
		Use: "demo [-- COMMAND...]", Short: "Try Correo with no account or network",
		Long: "Run the real engine on an embedded mail provider, in a throwaway home, with scripted agents.\n" +
			"A command after -- takes the place of the first agent. Without a terminal, one exchange is played and printed.",
		Example: "  correo demo\n  correo demo -- my-agent --quiet",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return fmt.Errorf("put the agent's command after --, like: correo demo -- %s", args[0])
			}
			return nil
		},
		RunE: a.run(func(cmd *cobra.Command, args []string) error { return a.playDemo(cmd.Context(), args) }),
	}
	cmd.AddCommand(&cobra.Command{
		Use: "script AGENT", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: a.run(func(cmd *cobra.Command, args []string) error { return demo.Script(cmd.Context(), args[0]) }),
	})
	return cmd
}

func (a *app) playDemo(ctx context.Context, command []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if len(command) > 0 {
		if command[0], err = exec.LookPath(command[0]); err == nil {
			command[0], err = filepath.Abs(command[0])
		}
		if err != nil {
			return fmt.Errorf("find your agent: %w", err)
		}
	}
	stage, err := demo.Open(ctx, version(), []string{self, "demo", "script"}, command)
	if err != nil {
		return fmt.Errorf("set up the demo: %w", err)
	}
	defer stage.Close()
	if a.json || !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		transcript, err := stage.Play(ctx)
		if err != nil {
			return err
		}
		return output(a, transcript, showTranscript)
	}
	var world sync.WaitGroup
	defer world.Wait()
	bustling, stop := context.WithCancel(ctx)
	defer stop()
	world.Go(func() { stage.SendBackgroundMail(bustling) })
	return ui.Run(ctx, ui.Options{Operator: stage.Engine.Operator, Owned: true, Demo: stage.You, Version: version()})
}

func showTranscript(p *page, t demo.Transcript) {
	for _, event := range t.Feed {
		p.text(feedLine(event))
	}
	for _, letter := range append([]control.Letter{t.Question, t.Answer}, t.Coding...) {
		p.text(fmt.Sprintf("\nFrom: %s\nTo: %s\nSubject: %s\n\n%s", letter.From, letter.To, letter.Subject, letter.Text))
	}
}
