package ui

import (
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
	if p.empty() && p.m.focus == p {
		p.m.focus = p.m.feed
	}
}

func (p *dropsPane) empty() bool { return len(p.list.Items) == 0 }

// heightAt is what it needs with its border, and 0 while it is empty.
func (p *dropsPane) heightAt(width int) int {
	if p.empty() {
		return 0
	}
	height := 2
	for _, t := range p.list.Items {
		height += len(p.drawRow(t, width-margins))
	}
	return height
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
	box := theme.Box{Title: "Dropped", Note: dotted(theme.Strong.Render("today"), theme.Muted.Render("7 days"))}
	box.Lines = p.list.Draw(width, height, focused, p.drawRow)
	box.Place = p.list.Place()
	return box
}

// drawRow gives up the time before it would cut the reason, and then wraps that.
func (p *dropsPane) drawRow(t feed.Total, width int) []string {
	role, label := theme.Text, t.Label()
	if t.Reason == gate.Unsigned && t.Listed+t.ListedWeek > 0 { // a coworker who is locked out, or someone posing as one
		role, label = theme.Warning, theme.Alert+" "+label+" "+theme.Dot+" on the list"
	}
	when := ""
	if width >= roomyWidth-20 {
		when = p.m.drawWhen(t.Last)
	}
	counts := p.drawCounts(t)
	lines := clip(widget.Item(when, role, label, width-lipgloss.Width(counts)-1), 2, width)
	lines[0] = widget.Spread(lines[0], counts, width)
	return lines
}

// drawCounts lines today's and the week's up with those of the other rows.
func (p *dropsPane) drawCounts(t feed.Total) string {
	var todays, weeks int
	for _, other := range p.list.Items {
		todays = max(todays, len(number(other.Today)))
		weeks = max(weeks, len(number(other.Week)))
	}
	today := theme.Strong.Render("×" + number(t.Today))
	if p.rising(t) {
		today = theme.Accent.Render("↑×" + number(t.Today))
	}
	return widget.Spread("", today, todays+3) + widget.Spread("", theme.Muted.Render(number(t.Week)), weeks+2)
}
