package ui

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"correo/theme"
	"correo/ui/widget"
)

func (d *needsDialog) draw(width, height int, _ bool) theme.Box {
	box := theme.Box{Title: "Needs you", Note: theme.Strong.Render(number(d.m.needing()))}
	box.Lines = d.list.Draw(width, height, true, d.drawRow)
	if len(box.Lines) == 0 {
		box.Lines = emptyBox(width, nil, "Nothing needs you.")
	}
	if len(d.marked) > 0 {
		box.Status = theme.Accent.Render(theme.Marked + " " + number(len(d.marked)) + " marked")
	}
	box.Place = d.list.Place()
	return box
}

func (d *needsDialog) drawRow(row needRow, width int) []string {
	mark := ""
	switch marked := d.countMarked(row); {
	case marked > 0 && marked == len(row.covers()):
		mark = theme.Accent.Render(theme.Marked) + " "
	case marked > 0:
		mark = theme.Accent.Render(theme.Half) + " "
	}
	if r := row.member; r.ID != 0 {
		what := cmp.Or(mark, "  ") + "  " + d.m.drawParties(r) + "  " + theme.Text.Render(r.Subject)
		return []string{widget.Spread(what, theme.Muted.Render(d.m.day(r.At)), width)}
	}
	glyph, role := row.look()
	mark = cmp.Or(mark, role.Render(glyph)+" ")
	when := d.drawWhen(row.need)
	const tall = 2 // a cause is what the operator decides by, so it may wrap
	lines := clip(widget.Wrap(theme.Text, withKeys(row.headline()), width-2), tall, width-2)
	under := []string{d.drawWho(row.need)}
	if row.kind == needsFixing && row.problem.Remedy != "" {
		under = clip(widget.Wrap(theme.Muted, withKeys(row.problem.Remedy), width-lipgloss.Width(when)-3), tall, width-2)
	}
	under[0] = widget.Spread(under[0], when, width-2)
	return widget.Hang(mark, append(lines, under...))
}

func (n need) look() (glyph string, role theme.Role) {
	switch n.kind {
	case needsFixing, needsResending, needsRetrying:
		return theme.Cross, theme.Bad
	case needsReleasing, needsResuming:
		return theme.Off, theme.Warning
	}
	return theme.Alert, theme.Warning
}

func (n need) headline() string {
	many := len(n.requests)
	switch n.kind {
	case needsAnswer:
		return n.requests[0].Agent + " " + n.requests[0].Cause
	case needsReview:
		return count(many, "draft") + " by " + n.cause
	case needsResending:
		return number(many) + " not delivered: " + n.cause
	case needsRetrying:
		return number(many) + " failed: " + n.cause
	case needsReleasing:
		return number(many) + " held: " + n.cause
	case needsResuming:
		return number(many) + " held: " + n.cause + " is paused"
	}
	return n.problem.Cause
}

// drawWho says whose requests they are.
func (d *needsDialog) drawWho(n need) string {
	switch len(n.requests) {
	case 0:
		return ""
	case 1:
		return d.m.drawParties(n.requests[0]) + "  " + theme.Muted.Render(n.requests[0].Subject)
	}
	var people, agents []string
	for _, r := range n.requests {
		people = appendNew(people, d.m.names.of(r.From.Name))
		agents = appendNew(agents, r.Agent)
	}
	fold := theme.Folded
	if d.unfolded[n.key()] {
		fold = theme.Unfolded
	}
	return theme.Accent.Render(fold) + " " + theme.Muted.Render(few(people)) + theme.Faint.Render(" → ") + theme.Agent.Render(few(agents))
}

func (d *needsDialog) drawWhen(n need) string {
	switch {
	case n.kind == needsAnswer && !n.deadline().IsZero():
		return theme.Warning.Render("expires in " + roughly(n.deadline().Sub(d.m.now())))
	case n.kind == needsFixing && n.problem.Since.IsZero():
		return ""
	case n.kind == needsFixing:
		return theme.Muted.Render("since " + d.m.day(n.problem.Since))
	case n.kind == needsReleasing && strings.Contains(n.cause, "_per_day"):
		return theme.Muted.Render("lifts at 00:00")
	}
	return theme.Muted.Render("since " + d.m.day(n.requests[0].Since))
}
