package ui

import (
	"errors"

	"correo/mail/control"
	"correo/theme"
	"correo/ui/widget"
)

// notice is what the last key led to. It stays until the next one.
type notice struct {
	mark, text string
	role       theme.Role
}

func markGood() string    { return theme.Good.Render(theme.Tick) + " " }
func markWarning() string { return theme.Warning.Render(theme.Alert) + " " }
func markBad() string     { return theme.Bad.Render(theme.Cross) + " " }

// report shows how an action came out, and keeps it in the command line's transcript.
func (m *model) report(text string, err error) {
	m.notice = notice{markGood(), text, theme.Text}
	if err != nil {
		m.notice = notice{markBad(), err.Error(), theme.Bad}
	}
	if m.notice.text != "" {
		m.line.record(m.notice.draw)
	}
}

// warn is report for an action that did only part of its job.
func (m *model) warn(text string) {
	m.notice = notice{markWarning(), text, theme.Warning}
	m.line.record(m.notice.draw)
}

// hint shows something that is not worth keeping.
func (m *model) hint(text string) {
	m.notice = notice{theme.Muted.Render(theme.Dot) + " ", text, theme.Text}
}

func (n notice) draw(width int) []string { return widget.Item(n.mark, n.role, n.text, width) }

func (m *model) noticeLines() []string {
	if m.notice.text == "" {
		if m.pending > 0 && m.top() == m.focus {
			return []string{" " + theme.Spinner(m.frame) + theme.Muted.Render(" Working…")}
		}
		return nil
	}
	return widget.Prefix(" ", clip(m.notice.draw(m.width-2), m.height/4, m.width-2))
}

// problemLines are the faults that hold on every screen.
func (m *model) problemLines() (lines []string) {
	switch {
	case errors.Is(m.lost, control.ErrNoEngine):
		lines = widget.Item(markBad(), theme.Bad, "The engine is not running. Mail waits for it, and so does this console.", m.width-2)
	case m.lost != nil:
		lines = widget.Item(markBad(), theme.Bad, "Still trying to reach the engine: "+m.lost.Error(), m.width-2)
	default:
		for _, problem := range m.status.Problems {
			lines = append(lines, widget.Item(markWarning(), theme.Warning, problem, m.width-2)...)
		}
	}
	return widget.Prefix(" ", clip(lines, m.height/6, m.width-2))
}

// clip keeps the first lines, and marks the last of them if there were more.
func clip(lines []string, height, width int) []string {
	if len(lines) <= height {
		return lines
	}
	if lines = lines[:max(height, 0)]; height > 0 {
		lines[height-1] = theme.Cut(lines[height-1]+theme.Muted.Render(" …"), width)
	}
	return lines
}
