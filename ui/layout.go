package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"correo/theme"
	"correo/ui/widget"
)

// The sizes at which the layout changes.
const (
	minWidth, minHeight     = 40, 12
	roomyWidth, roomyHeight = 72, 17 // below either, only the pane in focus shows
	wideWidth               = 136    // from here on, the selection is previewed
	dialogWidth             = 72
)

// screen is the panes that show together.
type screen struct {
	name    string
	panes   []view
	arrange func(width, height int) []tile // nil for a single pane
}

func (m *model) screen() screen {
	return m.screens[slices.IndexFunc(m.screens, func(s screen) bool { return slices.Contains(s.panes, m.focus) })]
}

func (m *model) View() string {
	m.tiles = nil
	if m.suspended {
		return ""
	}
	if m.width < minWidth || m.height < minHeight {
		text := fmt.Sprintf("Correo needs %d×%d, and this window is %d×%d. It keeps running.", minWidth, minHeight, m.width, m.height)
		lines := widget.Wrap(theme.Muted, text, m.width)
		return strings.Join(lines[:min(len(lines), m.height)], "\n")
	}
	above := slices.Concat([]string{m.header()}, m.bannerLines())
	below := append(m.noticeLines(), m.footer())
	body := m.body(m.height - len(above) - len(below))
	for i := range m.tiles {
		m.tiles[i].y += len(above)
	}
	return strings.Join(slices.Concat(above, body, below), "\n")
}

func (m *model) body(height int) []string {
	var body []string
	switch {
	case m.wizard != nil || !m.loaded:
		body = make([]string, height)
	case m.line.open:
		line := m.line.draw(m.width-2, m.line.room(height)-2, m.top() == m.line)
		if rest := height - len(line.Lines) - 2; rest >= 4 {
			body = m.panes(rest)
		}
		line.Focused = m.top() == m.line
		line.Lines = append(make([]string, height-len(body)-len(line.Lines)-2), line.Lines...)
		body = append(body, line.Draw(m.width, height-len(body))...)
	default:
		body = m.panes(height)
	}
	if len(m.dialogs) > 0 {
		return m.overlay(body, m.top())
	}
	return body
}

// fullWindow is a dialog that takes the whole window.
type fullWindow interface{ fullWindow() }

// overlay draws a dialog, no taller than it needs, over the faded body.
func (m *model) overlay(body []string, dialog view) []string {
	width, height := min(m.width, dialogWidth), len(body)
	_, whole := dialog.(fullWindow)
	if m.wizard != nil {
		width = min(m.width, dialogWidth+4)
	} else if whole || m.width-width < 8 { // a sliver of the panes would only be noise
		width = m.width
	}
	box := dialog.draw(width-2, height-2, true)
	box.Focused = true
	if !whole && len(box.Lines)+4 <= height {
		box.Lines = slices.Concat([]string{""}, box.Lines, []string{""})
		height = len(box.Lines) + 2
	}
	x, y := (m.width-width)/2, (len(body)-height)/3
	if m.wizard != nil { // its steps differ in height, and should not jump
		y = min(max(1, (m.height-24)/3), len(body)-height)
	}
	front := box.Draw(width, height)
	for i, line := range body {
		body[i] = theme.Faint.Render(theme.Fit(ansi.Strip(line), m.width))
		if i >= y && i < y+height { // with nothing beside it, which would be words cut in two
			body[i] = strings.Repeat(" ", x) + front[i-y]
		}
	}
	return body
}
