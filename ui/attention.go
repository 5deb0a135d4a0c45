package ui

import (
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"correo/agents/base/textutil"
	"correo/theme"
)

// ringPause is the least time between two rings. What comes up meanwhile rings once after it.
const ringPause = 30 * time.Second

// attention calls an operator who is looking elsewhere: by the window's title, the bell and a notification.
type attention struct {
	title   string
	known   map[string]bool // the questions and problems that stood at the last look; nil before the first
	pending map[string]bool // those of them that have yet to ring
	resting bool
}

// callOperator looks at the needs after each message.
func (m *model) callOperator() tea.Cmd {
	if !m.requestsLoader.done {
		return nil // half a picture would make the rest look new
	}
	a := &m.attention
	standing, pending := map[string]bool{}, map[string]bool{}
	for _, n := range m.needs {
		if n.kind != needsAnswer && n.kind != needsFixing {
			continue
		}
		standing[n.key()] = true
		if a.pending[n.key()] || a.known != nil && !a.known[n.key()] {
			pending[n.key()] = true
		}
	}
	a.known, a.pending = standing, pending
	return tea.Batch(m.setTitle(), m.ring())
}

func (m *model) setTitle() tea.Cmd {
	title := "Correo"
	if n := m.needing(); n > 0 {
		title = "(" + number(n) + ") Correo"
	}
	if title == m.attention.title {
		return nil
	}
	m.attention.title = title
	return tea.SetWindowTitle(title)
}

func (m *model) ring() tea.Cmd {
	a := &m.attention
	if m.Quiet || m.wizard != nil {
		a.pending = nil
	}
	fresh := keep(m.needs, func(n need) bool { return a.pending[n.key()] })
	if len(fresh) == 0 || a.resting {
		return nil
	}
	a.pending, a.resting = nil, true
	text := notification(fresh)
	notify := func() tea.Msg {
		m.desktop.notify(text)
		return nil
	}
	return tea.Batch(notify, after(ringPause, func() tea.Cmd {
		a.resting = false
		return m.ring()
	}))
}

// notification may show on a locked screen, so it leaves out what an agent wants to run.
func notification(fresh []need) string {
	text := textutil.Truncate(fresh[0].problem.Cause, 120)
	if fresh[0].kind == needsAnswer {
		text = fresh[0].requests[0].Agent + " asks for permission"
	}
	if more := len(fresh) - 1; more > 0 {
		text += ", and " + number(more) + " more"
	}
	return text
}

func (m *model) toggleBell() {
	m.Quiet = !m.Quiet
	if m.Quiet {
		m.hint("The bell and notifications are off. CORREO_NOTIFY=0 starts with them off.")
		return
	}
	m.hint("A new question or problem rings the bell, and sends a notification.")
}

// notifySequence is the bell, and a notification in the form that the terminal is most likely to know.
func notifySequence(text string, getenv func(string) string) string {
	text = strings.ReplaceAll(theme.Line(text), ";", ",")
	sequence := ansi.Notify("Correo: " + text)
	if term := getenv("TERM"); getenv("VTE_VERSION") != "" || strings.HasPrefix(term, "rxvt") || strings.HasPrefix(term, "foot") {
		sequence = "\x1b]777;notify;Correo;" + text + "\a"
	}
	if getenv("TMUX") != "" {
		sequence = ansi.TmuxPassthrough(sequence)
	}
	return sequence + "\a"
}
