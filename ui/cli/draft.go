package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"correo/mail/control"
	"correo/ui/editor"
)

func (a *app) draft() *cobra.Command {
	list := view(a, func(ctx context.Context, op control.Operator, _ []string) ([]control.Draft, error) {
		return op.Drafts(ctx)
	}, showDrafts)
	return group(&cobra.Command{
		Use: "draft", Aliases: []string{"drafts"}, Short: "Read, edit, send or discard answers that wait for review", RunE: list,
		Example: "  correo draft\n  correo draft edit 18\n  correo draft redo 18 Shorter, and leave out the prices.\n  correo draft send 18",
	},
		a.numbered("send ID", "Mail a draft to all its recipients", control.Operator.SendDraft),
		a.draftEdit(), a.draftRedo(),
		a.numbered("discard ID", "Delete a draft, and mail nothing", control.Operator.DiscardDraft))
}

func showDrafts(p *page, drafts []control.Draft) {
	if len(drafts) == 0 {
		p.line("No answers wait for review.")
	}
	for _, d := range drafts {
		p.line("── draft %d · %s → %s · %s", d.ID, d.Agent, strings.Join(d.Recipients, ", "), d.Subject)
		p.text(d.Text)
		for _, booking := range d.Bookings {
			p.line("%s", booking)
		}
		for _, file := range d.Files {
			p.line("attached: %s (%d bytes)", file.Name, file.Size)
		}
	}
}

func (a *app) draftEdit() *cobra.Command {
	var stdin bool
	cmd := &cobra.Command{
		Use: "edit ID", Short: "Change a draft's text in $EDITOR; it still waits afterwards", Args: cobra.ExactArgs(1),
		RunE: a.run(func(cmd *cobra.Command, args []string) error {
			id, err := parseID(args[0])
			if err != nil {
				return err
			}
			store := func(text string) error {
				return a.tell(func(ctx context.Context, op control.Operator, _ []string) (control.Outcome, error) {
					return op.EditDraft(ctx, control.DraftText{Draft: id, Text: text})
				})(cmd, args)
			}
			if stdin {
				text, err := readInput("-")
				if err != nil {
					return err
				}
				return store(editor.Normalize(text))
			}
			changed, err := editDraft(cmd.Context(), id, store)
			if err != nil || changed {
				return err
			}
			return output(a, control.Outcome{Text: "The draft is unchanged."}, showOutcome)
		}),
	}
	cmd.Flags().BoolVar(&stdin, "stdin", false, "take the new text from stdin")
	return cmd
}

// editDraft does not hold the home while the editor is open, so that an engine can start meanwhile.
func editDraft(ctx context.Context, id int64, store func(text string) error) (changed bool, err error) {
	if !isTerminal(os.Stdin) && os.Getenv("VISUAL")+os.Getenv("EDITOR") == "" {
		return false, wrongCall("there is no terminal for an editor; give the new text with --stdin")
	}
	var drafts []control.Draft
	if err := look(ctx, func(op control.Operator) (err error) {
		drafts, err = op.Drafts(ctx)
		return err
	}); err != nil {
		return false, err
	}
	i := slices.IndexFunc(drafts, func(d control.Draft) bool { return d.ID == id })
	if i < 0 {
		return false, fmt.Errorf("there is no draft %d; `correo draft` lists them", id)
	}
	session, err := editor.Open(drafts[i].Text)
	if err != nil {
		return false, err
	}
	session.Command.Stdin, session.Command.Stdout, session.Command.Stderr = os.Stdin, os.Stderr, os.Stderr
	return session.Save(session.Command.Run(), store)
}

func (a *app) draftRedo() *cobra.Command {
	return &cobra.Command{
		Use: "redo ID NOTE...", Short: "Send a draft back to its agent, with a note on what to change", Args: cobra.MinimumNArgs(2),
		RunE: a.tell(func(ctx context.Context, op control.Operator, args []string) (control.Outcome, error) {
			id, err := parseID(args[0])
			if err != nil {
				return control.Outcome{}, err
			}
			return op.RedoDraft(ctx, control.DraftText{Draft: id, Text: strings.Join(args[1:], " ")})
		}),
	}
}
