package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"correo/theme"
	"correo/ui/widget"
)

// margins is the width that a box's text leaves for the pointer and the right edge.
const margins = 3

func indent(lines []string) []string { return widget.Prefix("  ", lines) }

// emptyBox is what a box says when it has no rows, or could not get them.
func emptyBox(width int, err error, otherwise string) []string {
	if err != nil {
		return indent(widget.Item(markBad(), theme.Bad, err.Error(), width-margins))
	}
	return indent(widget.Wrap(theme.Muted, otherwise, width-margins))
}

// drawnOnce is text that is costly to draw, and so is drawn once for each width.
type drawnOnce struct {
	draw  func(width int) []string
	width int
	lines []string
}

func (d *drawnOnce) at(width int) []string {
	if d.width != width {
		d.width, d.lines = width, d.draw(width)
	}
	return d.lines
}

// textDialog is a dialog of text that scrolls.
type textDialog struct {
	m           *model
	title, note string
	body        func(width int) []string
	more        []action
	pager       widget.Pager
}

func (r *textDialog) actions() []action {
	return append(append(r.more[:len(r.more):len(r.more)], r.m.back()), moveActions(&r.pager)...)
}

func (r *textDialog) draw(width, height int, _ bool) theme.Box {
	lines := indent(r.pager.Draw(r.body(width-margins), height))
	return theme.Box{Title: r.title, Note: theme.Muted.Render(r.note), Lines: lines, Place: r.pager.Place()}
}

// confirmDialog is a dialog that only y agrees to.
type confirmDialog struct {
	m           *model
	ask, detail string
	shows       *drawnOnce // what is asked about, if that is more than the detail
	yes         func() tea.Cmd
	no          string // what is said then
	pager       widget.Pager
}

// confirm asks first, unless there is nothing to ask.
func (m *model) confirm(ask, detail string, yes func() tea.Cmd) tea.Cmd {
	if ask == "" {
		return yes()
	}
	return m.open(&confirmDialog{m: m, ask: ask, detail: detail, yes: yes, no: "Nothing has changed."})
}

func (q *confirmDialog) actions() []action {
	return append([]action{
		bind("y Y", "yes", func() tea.Cmd {
			q.m.close(q)
			return q.yes()
		}),
		bind("n N enter esc", "no", do(func() {
			q.m.close(q)
			q.m.hint(q.no)
		})),
	}, moveActions(&q.pager)...)
}

func (q *confirmDialog) draw(width, height int, _ bool) theme.Box {
	width -= margins
	text := widget.Paragraphs(widget.Wrap(theme.Strong, q.ask, width), widget.Wrap(theme.Text, q.detail, width))
	if q.shows != nil {
		text = widget.Paragraphs(text, q.shows.at(width))
	}
	choice := theme.Accent.Render("y") + " yes   " + theme.Accent.Render("n") + " no " + theme.Muted.Render("(the default)")
	return theme.Box{Title: "Are you sure?", Lines: indent(widget.Paragraphs(q.pager.Draw(text, height-2), []string{choice})), Place: q.pager.Place()}
}
