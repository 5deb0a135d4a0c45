package ui

import (
	"fmt"

	"github.com/charmbracelet/lipgloss"

	"correo/mail/control"
	"correo/theme"
	"correo/ui/widget"
)

// header is the name, the screens or the wizard's steps, the two health dots and what needs the operator.
func (m *model) header() string {
	badge := theme.Badge.Render(" correo ")
	if m.wizard != nil {
		steps := m.wizard.steps(m.width)
		return badge + " " + theme.Airmail(m.width-lipgloss.Width(badge+steps)-2) + " " + steps
	}
	left := badge + m.tabs()
	if paused := len(m.status.Paused); paused > 0 && paused < len(m.status.Agents) && m.width >= roomyWidth {
		left += theme.Warning.Render(" " + number(paused) + " paused")
	}
	reading, sending := m.readingHealth().dot(), m.sendingHealth().dot()
	long, short := m.needsCount()
	right := ""
	for _, right = range []string{
		reading + theme.Muted.Render(" reading  ") + sending + theme.Muted.Render(" sending ") + long,
		reading + " " + sending + " " + long,
		reading + " " + sending + " " + short,
	} {
		if lipgloss.Width(left+right) < m.width {
			break
		}
	}
	return widget.Spread(left, right, m.width)
}

func (m *model) tabs() (tabs string) {
	for i, s := range m.screens {
		switch name := fmt.Sprintf("%d %s", i+1, s.name); {
		case s.name == m.screen().name:
			tabs += " " + theme.Title.Render("["+name+"]")
		case m.width < roomyWidth:
			tabs += " " + theme.Muted.Render(name[:1])
		case m.demo != nil && s.panes[0] == m.demo && m.demo.unread > 0:
			tabs += "  " + theme.Muted.Render(name) + theme.Warning.Render(fmt.Sprintf("•%d", m.demo.unread))
		default:
			tabs += "  " + theme.Muted.Render(name) + " "
		}
	}
	return tabs
}

func (m *model) needsCount() (long, short string) {
	n := m.needing()
	if n == 0 {
		return "", ""
	}
	role, verb := theme.Warning, " need you "
	if len(m.problems()) > 0 {
		role = theme.Bad
	}
	if n == 1 {
		verb = " needs you "
	}
	return role.Render(" " + theme.Alert + " " + number(n) + verb), role.Render(theme.Alert + number(n) + " ")
}

// indicator is how reading or sending is doing.
type indicator struct {
	role         theme.Role
	glyph, state string
}

func (h indicator) dot() string    { return h.role.Render(h.glyph) }
func (h indicator) String() string { return h.role.Render(h.glyph + " " + h.state) }

func (m *model) readingHealth() indicator {
	switch box := m.status.Mailbox; {
	case m.lost != nil:
		return indicator{theme.Muted, theme.Off, "unknown"}
	case box.State == control.Watching && box.Polling:
		return indicator{theme.Good, theme.On, "polling"}
	case box.State == control.Watching:
		return indicator{theme.Good, theme.On, "watching"}
	case box.State == control.Connecting:
		return indicator{theme.Warning, theme.Half, "connecting"}
	case box.State == control.Failing:
		return indicator{theme.Bad, theme.Cross, "failing"}
	}
	return indicator{theme.Muted, theme.Off, "off"}
}

func (m *model) sendingHealth() indicator {
	switch {
	case m.lost != nil:
		return indicator{theme.Muted, theme.Off, "unknown"}
	case m.status.Sending.State == control.SendingReady:
		return indicator{theme.Good, theme.On, "ready"}
	case m.status.Sending.State == control.SendingFailing:
		return indicator{theme.Bad, theme.Cross, "failing"}
	}
	return indicator{theme.Muted, theme.Off, "off"}
}
