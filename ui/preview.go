package ui

import (
	tea "github.com/charmbracelet/bubbletea"
)

// previewer is a pane whose selection can be shown beside it.
type previewer interface {
	// preview is of the selected row. It is zero if there is nothing to show.
	preview() preview
}

// preview is the third column of a wide window: the view that enter would open, without its keys.
type preview struct {
	key  string // tells one selection from another
	view view
}

// followSelection keeps the preview on what is selected, and loads it when that changes.
func (m *model) followSelection() tea.Cmd {
	next := m.selectionPreview()
	if next.view == nil {
		next = preview{"nothing", &textDialog{m: m, title: "Preview", body: prose()}}
	}
	if next.key == m.preview.key {
		return nil
	}
	m.preview = next
	return reloadView(next.view)
}

func (m *model) selectionPreview() preview {
	if m.width < wideWidth || m.height < roomyHeight {
		return preview{}
	}
	switch m.focus {
	case m.config:
		return m.feed.preview()
	case m.agents, m.directory, m.schedules:
		return m.conversations.preview()
	}
	if pane, ok := m.focus.(previewer); ok {
		return pane.preview()
	}
	return preview{}
}
