package ui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"correo/theme"
	"correo/ui/widget"
)

// room is how much of the body the command line may take.
func (c *commandLine) room(height int) int {
	if height < roomyHeight {
		return height
	}
	return height * 2 / 3
}

func (c *commandLine) draw(width, height int, focused bool) theme.Box {
	if chosen, ok := c.matches.Selected(); ok {
		does := clip(widget.Wrap(theme.Muted, "Enter "+chosen.does+".", width-2), 2, width-2)
		matches := c.matches.Draw(width, height-1-len(does), true, drawOffer)
		return c.box(slices.Concat(matches, []string{c.drawPrompt(width, focused)}, widget.Prefix(" ", does)), c.matches.Place())
	}
	lines := widget.Prefix(" ", c.pager.Draw(c.drawTranscript(width-2), height-1))
	return c.box(append(lines, c.drawPrompt(width, focused)), c.pager.Place())
}

func (c *commandLine) box(lines []string, place string) theme.Box {
	box := theme.Box{Title: "Command line", Lines: lines, Status: c.drawStatus(), Place: place}
	if c.m.pending > 0 {
		box.Note = theme.Spinner(c.m.frame)
	}
	return box
}

func drawOffer(o offer, width int) []string {
	if o.asks() {
		return []string{theme.Agent.Render(o.name)}
	}
	return []string{widget.Spread(theme.Text.Render(o.name), theme.Muted.Render(o.kind), width)}
}

func (c *commandLine) drawTranscript(width int) (lines []string) {
	for _, entry := range c.transcript {
		lines = append(lines, entry.at(width)...)
	}
	if len(lines) == 0 {
		lines = widget.Wrap(theme.Muted, "Type to find an action, a setting, a person or an agent, or to ask the agent. /email says where things stand.", width)
	}
	return append(lines, c.m.progress(c.m.agents.selected(), 3, width)...)
}

func (c *commandLine) drawPrompt(width int, focused bool) string {
	prompt := " " + theme.Accent.Render("› ")
	return prompt + c.input.DrawMasked(width-lipgloss.Width(prompt)-1, focused, c.session.SecretFrom(c.input.Value()))
}

// drawStatus is the password that is awaited, or how a slash command could go on.
func (c *commandLine) drawStatus() string {
	if mailbox := c.session.Awaiting(); mailbox != "" {
		return theme.Warning.Render("next: the password of " + mailbox)
	}
	if c.completing == "" {
		return ""
	}
	var words []string
	lines := c.session.Complete(c.completing, c.m.status)
	for _, whole := range lines[:min(len(lines), maxSuggestions)] {
		words = append(words, theme.Muted.Render(strings.TrimSpace(whole[strings.LastIndex(c.completing, " ")+1:])))
	}
	return dotted(words...)
}
