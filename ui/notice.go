package ui

import (
	"errors"

	"correo/mail/control"
	"correo/mail/health"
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

func (n notice) draw(width int) []string { return widget.Item(n.mark, n.role, withKeys(n.text), width) }

func (m *model) noticeLines() []string {
	if m.notice.text == "" {
		if m.pending > 0 && m.top() == m.focus {
			return []string{" " + theme.Spinner(m.frame) + theme.Muted.Render(" Working…")}
		}
		return nil
	}
	return widget.Prefix(" ", clip(m.notice.draw(m.width-2), m.height/4, m.width-2))
}

// bannerLines are what shows on every screen: a lost engine, a problem that holds everything, and an edit that is not in force.
func (m *model) bannerLines() (lines []string) {
	width := m.width - 2
	switch {
	case errors.Is(m.lost, control.ErrNoEngine):
		lines = widget.Item(markBad(), theme.Bad, "The engine is not running. Mail waits for it, and so does this console.", width)
	case m.lost != nil:
		lines = widget.Item(markBad(), theme.Bad, "Still trying to reach the engine: "+m.lost.Error(), width)
	case m.wizard == nil:
		lines = m.problemBanner(width)
	}
	if m.offeredAlerts != "" && m.status.Alerts == "" {
		lines = append(lines, widget.Flow(width,
			widget.Span{Text: "Mail " + m.offeredAlerts + " when something breaks? Press "}, widget.Span{Role: theme.Accent,
				Text: "A"}, widget.Span{Text: " to answer."})...)
	}
	return widget.Prefix(" ", clip(lines, m.height/6, width))
}

func (m *model) problemBanner(width int) (lines []string) {
	for _, p := range m.status.Health {
		switch {
		case p.Kind == health.Config:
			lines = append(lines, widget.Item(markWarning(), theme.Warning, withKeys(p.String()), width)...)
		case p.Kind.HoldsEverything():
			lines = append(lines, widget.Hang(markBad(), widget.Flow(width-2,
				widget.Span{Role: theme.Bad, Text: withKeys(p.Cause)}, widget.Span{Role: theme.Faint,
					Text: " " + theme.Dot}, widget.Span{Role: theme.Accent, Text: "\u00a0n"}))...)
		}
	}
	return lines
}

// clip keeps the first lines, and marks the last of them if there were more.
func clip(lines []string, height, width int) []string {
	if len(lines) <= height {
		return lines
	}
	lines = lines[:max(height, 0)]
	if height > 0 {
		lines[height-1] = theme.Cut(lines[height-1]+theme.Muted.Render(" …"), width)
	}
	return lines
}
