package ui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"

	"correo/mail/control"
	"correo/theme"
	"correo/ui/widget"
)

// footer lists as many of the keys that work now as fit, and always the way to the rest.
func (m *model) footer() string {
	draw := func(key, does string) string { return theme.Accent.Render(key) + " " + theme.Muted.Render(does) }
	always := draw("?", "help")
	switch {
	case m.typing() != nil:
		always = draw("f1", "help")
	case m.inPane() && m.width >= roomyWidth:
		always += "  " + draw("q", "quit")
	}
	wayOut := "esc" // which stays, however narrow the window
	if m.inPane() {
		wayOut = "tab"
	}
	var items, keys []string
	for _, a := range m.actions() {
		if first := a.Keys()[0]; !a.quiet && a.disabled == "" && !slices.Contains(keys, first) {
			items, keys = append(items, " "+draw(arrows.Replace(first), a.Help().Desc)+" "), append(keys, first)
		}
	}
	for i := len(items) - 1; i > 0 && lipgloss.Width(strings.Join(items, "")+always)+1 > m.width; i-- {
		if keys[i] != wayOut && (keys[i] != "n" || !m.inPane() || m.width < roomyWidth) {
			items[i] = ""
		}
	}
	line := strings.TrimRight(strings.Join(items, ""), " ")
	return widget.Spread(line, always+" ", m.width)
}

// helpDialog lists the keys of the view under it, and those that work everywhere.
type helpDialog struct {
	m *model
	filter
	here, everywhere []action
	pager            widget.Pager
}

func (m *model) showHelp() tea.Cmd {
	if _, showing := m.top().(*helpDialog); showing {
		m.close(m.top())
		return nil
	}
	d := &helpDialog{m: m, here: m.top().actions(), everywhere: m.globalActions()}
	if m.inPane() {
		d.everywhere = append(m.paneActions(), d.everywhere...)
	}
	return m.open(d)
}

func (d *helpDialog) actions() []action {
	actions := d.filter.actions(d.m, func() tea.Cmd { return nil }, &d.pager)
	return append(d.escapingBy(d.m.back(), actions), moveActions(&d.pager)...)
}

func (d *helpDialog) draw(width, height int, _ bool) theme.Box {
	lines := indent(d.body(width - margins))
	if len(lines) == 0 {
		lines = d.empty(width, nil, "")
	}
	box := theme.Box{Title: "Keys", Note: d.note(width, theme.Muted.Render("correo "+d.m.Version)), Lines: d.pager.Draw(lines, height)}
	box.Place = d.pager.Place()
	return box
}

func (d *helpDialog) body(width int) []string {
	matches := func(a action) bool { return d.matches(a.Help().Key, a.Help().Desc) }
	here, everywhere := keep(d.here, matches), keep(d.everywhere, matches)
	if d.active() {
		return widget.Paragraphs(keyTable("Here", here, width), keyTable("Everywhere", everywhere, width))
	}
	if width < 70 {
		return widget.Paragraphs(keyTable("Here", here, width), keyTable("Everywhere", everywhere, width), d.m.config.howItWorks(width))
	}
	left, right := keyTable("Here", here, width/2-2), keyTable("Everywhere", everywhere, width/2)
	lines := make([]string, max(len(left), len(right)))
	copy(lines, left)
	for i, line := range right {
		lines[i] = theme.Fit(lines[i], width/2) + line
	}
	return widget.Paragraphs(lines, d.m.config.howItWorks(width))
}

func keyTable(heading string, actions []action, width int) []string {
	if len(actions) == 0 {
		return nil
	}
	lines := []string{theme.Strong.Render(heading)}
	for _, a := range actions {
		role := theme.Text
		if a.disabled != "" {
			role = theme.Muted
		}
		keys := strings.TrimSpace(a.Help().Key) + " "
		lines = append(lines, widget.Item(theme.Fit(theme.Accent.Render(keys), max(11, lipgloss.Width(keys))), role, a.Help().Desc, width)...)
	}
	return lines
}

// checkEverything shows what `correo doctor` prints.
func (m *model) checkEverything() tea.Cmd {
	return wait(m, m.Operator.Doctor, func(checks []control.Check, err error) tea.Cmd {
		if err != nil {
			m.report("", err)
			return nil
		}
		marks := map[control.CheckResult]string{control.Pass: markGood(), control.Warn: markWarning(), control.Fail: markBad()}
		return m.open(&textDialog{m: m, title: "Checks", body: func(width int) (lines []string) {
			for _, c := range checks {
				lines = append(lines, widget.Hang(marks[c.Result], widget.Flow(width-2,
					widget.Span{Role: theme.Strong, Text: c.Name + ": "}, widget.Span{Text: c.Detail + "\n"},
					widget.Span{Role: theme.Muted, Text: withKeys(c.Remedy)}))...)
			}
			return lines
		}})
	})
}
