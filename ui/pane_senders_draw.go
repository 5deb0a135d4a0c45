package ui

import (
	"fmt"
	"strings"

	"correo/theme"
	"correo/ui/widget"
)

func (p *sendersPane) draw(width, height int, focused bool) theme.Box {
	lines := p.list.Draw(width, height, focused, func(entry string, width int) []string { return p.drawRow(entry, focused, width) })
	if status := p.m.status; status.Phrase != "" && status.Mailbox.Address != "" {
		pairing := widget.Flow(width-margins,
			widget.Span{Role: theme.Muted, Text: "No one yet. Mail the phrase "},
			widget.Span{Role: theme.Title, Text: status.Phrase},
			widget.Span{Role: theme.Muted, Text: " to an agent from your own account, or add an entry.\n"},
			widget.Span{Role: theme.Warning, Text: status.PairingRefused})
		lines = widget.Paragraphs(indent(clip(pairing, height-len(lines)-1, width-margins)), lines)
	}
	return theme.Box{
		Title: "Who may write", Note: p.note(width, theme.Muted.Render("7 days")), Lines: lines,
		Status: theme.Muted.Render(orders[p.order].name), Place: p.list.Place(),
	}
}

func (p *sendersPane) drawRow(entry string, focused bool, width int) []string {
	if entry == addRow {
		plus := theme.Accent.Render("+") + " "
		if p.adding == nil {
			return []string{plus + theme.Muted.Render("an address or domain")}
		}
		lines := []string{plus + p.adding.Draw(width-2, true)}
		if p.invalid != "" {
			lines = append(lines, widget.Item(markBad(), theme.Bad, p.invalid, width)...)
		}
		return lines
	}
	use := p.use[entry]
	lines := []string{widget.Spread(theme.Text.Render(entry), theme.Muted.Render(unlessZero(use.Turns)), width)}
	if selected, _ := p.list.Selected(); !focused || selected != entry {
		return lines
	}
	if domain, wild := strings.CutPrefix(entry, "*@"); wild {
		lines = append(lines, theme.Muted.Render("everyone at "+domain))
	}
	if use.Last.IsZero() {
		return append(lines, theme.Muted.Render("no mail yet"))
	}
	return append(lines, widget.Wrap(theme.Muted, fmt.Sprintf("last mail %s · %s · $%.2f", p.m.minute(use.Last), count(use.Turns, "turn"), use.Cost), width)...)
}
