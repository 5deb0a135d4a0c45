package ui

import (
	"context"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/dustin/go-humanize"

	"correo/mail/control"
	"correo/ui/editor"
	"correo/ui/widget"
)

// sendDraft asks first, naming everyone who would get it and every file.
func (m *model) sendDraft(id int64) tea.Cmd {
	isIt := func(d control.Draft) bool { return d.ID == id }
	return waitForOne(m, m.Operator.Drafts, isIt, "That draft has been decided meanwhile.", func(d control.Draft) tea.Cmd {
		var details []string
		for _, f := range d.Files {
			details = append(details, "With the file "+f.Name+" ("+humanize.Bytes(uint64(f.Size))+")")
		}
		return m.confirm("Send the draft to "+strings.Join(d.Recipients, ", ")+"?", strings.Join(append(details, d.Bookings...), "\n"), func() tea.Cmd {
			return m.act(with(m.Operator.SendDraft, id))
		})
	})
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
