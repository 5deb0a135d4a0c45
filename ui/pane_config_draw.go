package ui

import (
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"correo/agents/base/textutil"
	"correo/agents/history"
	"correo/theme"
	"correo/ui/widget"
)

// intro is the explanation, until there has been an answer. The help keeps it.
func (p *configPane) intro(width int) []string {
	if slices.ContainsFunc(p.m.requests, func(r history.Request) bool { return !r.State.Open() }) {
		return nil
	}
	return append(indent(p.howItWorks(width-margins)), "")
}

func (p *configPane) howItWorks(width int) []string {
	local, _, _ := strings.Cut(p.m.status.Mailbox.Address, "@")
	name := "scout"
	if agents := p.m.status.Agents; len(agents) > 0 {
		name = agents[0].Name
	}
	if local == "" {
		local = "agents"
	}
	return widget.Flow(width,
		widget.Span{Role: theme.Muted, Text: "One mailbox serves every agent: "},
		widget.Span{Role: theme.Agent, Text: local + "+" + name + "@"},
		widget.Span{Role: theme.Muted, Text: " is " + name + "'s. Only proven senders on the list are read."})
}

func (p *configPane) rowsHeight(width int) (height int) {
	for _, row := range p.list.Items {
		height += len(p.drawRow(row, width-margins))
	}
	return height
}

// height is what the pane needs to show everything.
func (p *configPane) height(width int) int { return len(p.intro(width)) + p.rowsHeight(width) }

func (p *configPane) draw(width, height int, focused bool) theme.Box {
	intro := p.intro(width)
	if len(intro)+p.rowsHeight(width) > height {
		intro = nil
	}
	lines := slices.Concat(intro, p.list.Draw(width, height-len(intro), focused, p.drawRow))
	return theme.Box{Title: "Config", Lines: lines, Place: p.list.Place()}
}

func (p *configPane) drawRow(row setting, width int) []string {
	label := theme.Fit(theme.Muted.Render(string(row)), 8)
	if selected, _ := p.list.Selected(); p.edit != nil && selected == row {
		lines := widget.Hang(label, p.edit.DrawValue(width-8, true))
		if p.invalid != "" {
			return append(lines, widget.Item(markBad(), theme.Bad, p.invalid, width)...)
		}
		return append(lines, widget.Wrap(theme.Muted, p.edit.Hint, width)...)
	}
	box, sending := p.m.status.Mailbox, p.m.status.Sending
	value := theme.Text.Render(p.value(row))
	withHealth := func(h indicator, trouble string) []string {
		state := h.String()
		if lipgloss.Width(label+value+state) >= width {
			state = h.dot()
		}
		lines := []string{widget.Spread(label+value, state, width)}
		if lipgloss.Width(label+value+state) >= width { // an address is of no use when it is cut
			lines = append([]string{widget.Spread(label, h.String(), width)}, widget.Wrap(theme.Text, ansi.Strip(value), width)...)
		}
		return append(lines, widget.Wrap(theme.Bad, withKeys(trouble), width)...)
	}
	switch {
	case row == mailboxRow:
		if box.Address == "" {
			value = theme.Muted.Render("not connected")
		}
		lines := withHealth(p.m.readingHealth(), box.Error)
		if box.Error != "" && !box.LastSuccess.IsZero() {
			lines = append(lines, theme.Muted.Render("last read "+p.m.stamp(box.LastSuccess)))
		}
		if box.Error != "" && !box.RetryAt.IsZero() {
			lines = append(lines, theme.Muted.Render("next try "+p.m.stamp(box.RetryAt)))
		}
		return lines
	case row == proofRow:
		return widget.Item(label, theme.Warning, strings.Join(p.widerProof(), "\n"), width)
	case row == carrierRow:
		if p.usesSMTP() {
			value = theme.Text.Render("the mailbox's own server")
			if width < 36 {
				value = theme.Text.Render("own server")
			}
		}
		return append(withHealth(p.m.sendingHealth(), sending.Error), widget.Wrap(theme.Warning, strings.Join(sending.Notes, "\n"), width)...)
	case row == moreRow:
		value = theme.Muted.Render("limits, alerts…")
	case row == keyRow && !sending.HasKey:
		return []string{widget.Spread(label+value, theme.Warning.Render("not set"), width)}
	case value == "":
		value = theme.Muted.Render("none")
	}
	return []string{theme.Cut(label+value, width)}
}

// widerProof lists what counts as proof beside a domain's own signature.
func (p *configPane) widerProof() (all []string) {
	box := p.m.status.Mailbox
	for _, wider := range []struct {
		set  bool
		name string
	}{{box.AcceptSPF, "SPF alone"}, {box.AcceptUnsignedTo, "unsigned To"}, {box.AcceptInternal, "internal mail"}} {
		if wider.set {
			all = append(all, wider.name)
		}
	}
	var signers []string
	for _, domain := range slices.Sorted(maps.Keys(box.Signers)) {
		signers = append(signers, box.Signers[domain]+" for "+domain)
	}
	if len(signers) > 0 {
		all = append(all, textutil.Few(signers))
	}
	return all
}
