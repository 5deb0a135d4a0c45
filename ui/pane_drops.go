package ui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"

	"correo/mail/feed"
	"correo/mail/gate"
	"correo/theme"
	"correo/ui/widget"
)

// risingFor is how long a counter shows that it has gone up.
const risingFor = 3 * time.Second

// dropsPane is the counters, which never scroll away.
type dropsPane struct {
	m    *model
	list widget.List[feed.Total]
}

func (p *dropsPane) refresh() {
	p.list.Set(p.m.status.DropTotals, func(a, b feed.Total) bool { return a.Reason == b.Reason })
	if p.height() == 0 && p.m.focus == p {
		p.m.focus = p.m.feed
	}
}

// height is what it needs with its border, and 0 while it is empty.
func (p *dropsPane) height() int {
	if len(p.list.Items) == 0 {
		return 0
	}
	return len(p.list.Items) + 2
}

func (p *dropsPane) rising(t feed.Total) bool { return p.m.now().Sub(t.Last).Abs() < risingFor }

func (p *dropsPane) actions() []action {
	total, _ := p.list.Selected()
	return append([]action{
		bind("enter", "who and why", func() tea.Cmd { return p.m.open(&dropDialog{m: p.m, reason: total.Reason}) }),
		bind("esc", "back to the feed", func() tea.Cmd { return p.m.setFocus(p.m.feed) }).quietly(),
	}, moveActions(&p.list)...)
}

func (p *dropsPane) preview() preview {
	total, _ := p.list.Selected()
	return preview{"drops " + string(total.Reason), &dropDialog{m: p.m, reason: total.Reason}}
}

func (p *dropsPane) draw(width, height int, focused bool) theme.Box {
	var rows []counterCells
	for _, t := range p.list.Items {
		rows = append(rows, p.cells(t, width >= roomyWidth-10))
	}
	var todays, weeks int
	for _, row := range rows {
		todays, weeks = max(todays, lipgloss.Width(row.today)), max(weeks, lipgloss.Width(row.week))
	}
	return theme.Box{
		Title: "Dropped", Note: dotted(theme.Strong.Render("today"), theme.Muted.Render("7 days")), Place: p.list.Place(),
		Lines: p.list.Draw(width, height, focused, func(t feed.Total, width int) []string {
			row := rows[slices.Index(p.list.Items, t)]
			return []string{widget.Spread(row.label, widget.Spread("", row.today, todays+1)+widget.Spread("", row.week, weeks+2), width)}
		}),
	}
}

// counterCells are the columns of one counter, drawn.
type counterCells struct{ label, today, week string }

func (p *dropsPane) cells(t feed.Total, roomy bool) counterCells {
	when, label, today := p.m.minute(t.Last)+" ", theme.Text.Render(t.Label()), theme.Strong.Render("×"+number(t.Today))
	if roomy {
		when = p.m.clock(t.Last) + " dropped "
	}
	if t.Reason == gate.Unsigned && t.Listed > 0 { // a colleague who is locked out, or someone posing as one
		label = theme.Warning.Render(theme.Alert + " " + t.Label() + " " + theme.Dot + " on the list")
	}
	if p.rising(t) {
		today = theme.Accent.Render("↑×" + number(t.Today))
	}
	return counterCells{theme.Muted.Render(when) + label, today, theme.Muted.Render(number(t.Week))}
}
