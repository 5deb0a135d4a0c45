package ui

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/dustin/go-humanize"

	"correo/mail/control"
	"correo/theme"
	"correo/ui/editor"
	"correo/ui/markdown"
	"correo/ui/widget"
)

// sendDrafts asks first, showing each with everyone who would get it and every file.
func (m *model) sendDrafts(ids ...int64) tea.Cmd {
	return wait(m, m.Operator.Drafts, func(all []control.Draft, err error) tea.Cmd {
		drafts := keep(all, func(d control.Draft) bool { return slices.Contains(ids, d.ID) })
		if len(drafts) == 0 {
			m.report("That draft has been decided meanwhile.", err)
			return nil
		}
		ask := "Send these " + count(len(drafts), "draft") + "?"
		if len(drafts) == 1 {
			ask = "Send the draft to " + strings.Join(drafts[0].Recipients, ", ") + "?"
		}
		send := func(ctx context.Context, d control.Draft) (control.Outcome, error) {
			return m.Operator.SendDraft(ctx, d.ID)
		}
		return m.open(&confirmDialog{
			m: m, ask: ask, no: "Nothing was sent.",
			shows: &drawnOnce{draw: func(width int) []string { return drawDrafts(drafts, width) }},
			yes:   func() tea.Cmd { return m.act(forEach(drafts, "Sent", send)) },
		})
	})
}

func drawDrafts(drafts []control.Draft, width int) (lines []string) {
	width -= 2
	for _, d := range drafts {
		var heading []string
		if len(drafts) > 1 {
			heading = widget.Wrap(theme.Agent, "To "+strings.Join(d.Recipients, ", ")+": "+d.Subject, width)
		}
		for _, f := range d.Files {
			heading = append(heading, widget.Wrap(theme.Code, "With the file "+f.Name+" ("+humanize.Bytes(uint64(f.Size))+")", width)...)
		}
		whole := slices.Concat(heading, markdown.Render(d.Text, width), widget.Wrap(theme.Muted, strings.Join(d.Bookings, "\n"), width))
		lines = widget.Paragraphs(lines, widget.Prefix(theme.Agent.Render("▎")+" ", whole))
	}
	return lines
}

// editDraft gives the terminal to the operator's editor.
func (m *model) editDraft(id int64, text string) tea.Cmd {
	session, err := editor.Open(text)
	if err != nil {
		m.report("", err)
		return nil
	}
	return tea.ExecProcess(session.Command, func(ran error) tea.Msg {
		return result(func() tea.Cmd {
			return tea.Batch(m.captureMouse(), m.act(func(ctx context.Context) (control.Outcome, error) {
				outcome := control.Outcome{Text: "The draft is unchanged."}
				_, err := session.Save(ran, func(text string) (err error) {
					outcome, err = m.Operator.EditDraft(ctx, control.DraftText{Draft: id, Text: text})
					return err
				})
				return outcome, err
			}))
		})
	})
}

func (m *model) redoDraft(id int64, agent string) tea.Cmd {
	note := widget.Input{Required: true, Hint: "What should change? The sender sees none of this."}
	return m.askNote("Send the draft back to "+agent, "send back", note, func(ctx context.Context, text string) (control.Outcome, error) {
		return m.Operator.RedoDraft(ctx, control.DraftText{Draft: id, Text: text})
	})
}
