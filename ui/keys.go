package ui

import (
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"correo/ui/widget"
)

// action is a key, what the help says of it, and what it does.
type action struct {
	key.Binding
	run      func() tea.Cmd
	disabled string // why it does nothing just now
	moves    int    // rows, if that is all it does
	quiet    bool   // in the help, but not in the footer
}

var arrows = strings.NewReplacer("pgup", "pgup", "pgdown", "pgdn", "up", "↑", "down", "↓", "left", "←", "right", "→")

// bind takes the keys parted by spaces.
func bind(keys, does string, run func() tea.Cmd) action {
	names := strings.Fields(keys)
	if keys == "space" {
		names = append(names, " ") // as Bubble Tea calls it
	}
	return action{Binding: key.NewBinding(key.WithKeys(names...), key.WithHelp(arrows.Replace(keys), does)), run: run}
}

// unless makes the key explain itself instead of acting.
func (a action) unless(condition bool, disabled string) action {
	if condition && a.disabled == "" {
		a.disabled = disabled
	}
	return a
}

func (a action) quietly() action {
	a.quiet = true
	return a
}

// do adapts a change that needs no command.
func do(change func()) func() tea.Cmd {
	return func() tea.Cmd {
		change()
		return nil
	}
}

// scroller is a list or a pager.
type scroller interface {
	Move(by int)
	Page() int
}

// moveActions are the keys that move through anything. then runs after each.
func moveActions(m scroller, then ...func() tea.Cmd) []action {
	const all = 1 << 24
	move := func(keys, does string, by int) action {
		a := bind(keys, does, func() (cmd tea.Cmd) {
			m.Move(by)
			for _, next := range then {
				cmd = tea.Batch(cmd, next())
			}
			return cmd
		})
		a.moves = by
		return a.quietly()
	}
	return []action{
		move("up k", "up", -1), move("down j", "down", 1),
		move("pgup", "page up", -m.Page()), move("pgdown", "page down", m.Page()),
		move("g home", "first", -all), move("G end", "last", all),
	}
}

// arrowActions are the keys of [moveActions] that do not also move in a text field.
func arrowActions(m scroller) []action { return moveActions(m)[:4] }

// press routes a key. Fast typing arrives as one message, which is taken apart;
// a paste goes whole to a field or nowhere, and never acts as keys.
func (m *model) press(msg tea.KeyMsg) tea.Cmd {
	if msg.Type != tea.KeyRunes || msg.Paste || len(msg.Runes) < 2 {
		return m.route(msg)
	}
	var cmds []tea.Cmd
	for _, r := range msg.Runes {
		cmds = append(cmds, m.route(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}))
	}
	return tea.Batch(cmds...)
}

// changeListener is a textInput that reacts to each change of its text.
type changeListener interface {
	typed() tea.Cmd
}

func (m *model) route(msg tea.KeyMsg) tea.Cmd {
	m.notice = notice{}
	field := m.typing()
	text := msg.Type == tea.KeyRunes || msg.Type == tea.KeySpace
	if !msg.Paste && (field == nil || !text) {
		for _, a := range m.actions() {
			switch {
			case !key.Matches(msg, a.Binding):
			case a.disabled != "":
				m.hint(a.disabled)
				return nil
			default:
				return a.run()
			}
		}
	}
	if field != nil {
		field.Type(msg)
		top := m.top()
		if f, ok := top.(filtered); ok {
			f.passToCommandLine(m)
		}
		if l, ok := top.(changeListener); ok {
			return l.typed()
		}
	}
	return nil
}

// typing is the field that has the caret, or nil.
func (m *model) typing() *widget.Field {
	if t, ok := m.top().(textInput); ok {
		return t.field()
	}
	return nil
}

// inPane reports whether keys go to a pane that is not taking text.
func (m *model) inPane() bool { return m.top() == m.focus && m.typing() == nil }

// actions are all the keys that work now; the first to match wins.
func (m *model) actions() []action {
	switch {
	case !m.loaded:
		return m.globalActions()
	case m.inPane():
		return slices.Concat(m.focus.actions(), m.paneActions(), m.globalActions())
	}
	return slices.Concat(m.top().actions(), m.commandActions(), m.globalActions())
}

// commandActions lets a command be begun over dialogs that hold nothing unsaved.
// Otherwise the letters of "/email" would act as their keys.
func (m *model) commandActions() []action {
	if len(m.dialogs) == 0 || slices.ContainsFunc(m.dialogs, func(d view) bool { _, form := d.(*formDialog); return form }) {
		return nil
	}
	begin := func(text string) func() tea.Cmd {
		return func() tea.Cmd {
			m.dialogs = nil
			return m.line.start(text)
		}
	}
	return []action{bind(":", "command", begin("")).quietly(), bind("/", "command", begin("/")).quietly()}
}

// paneActions work in every pane, unless it is taking text.
func (m *model) paneActions() []action {
	var panes []view
	var screens []action
	for i, s := range m.screens {
		panes = append(panes, slices.DeleteFunc(slices.Clone(s.panes), func(v view) bool { return v == m.drops && m.drops.empty() })...)
		pane := s.panes[0]
		if pane == m.config {
			pane = m.feed
		}
		screens = append(screens, bind(strconv.Itoa(i+1), "go to "+s.name, func() tea.Cmd { return m.setFocus(pane) }).quietly())
	}
	turn := func(by int) func() tea.Cmd {
		return func() tea.Cmd { return m.setFocus(panes[(slices.Index(panes, m.focus)+by+len(panes))%len(panes)]) }
	}
	write := bind("w", "write a mail", func() tea.Cmd { return m.demo.write() }).
		unless(m.demo == nil, "Only the demo can write as a sender. To ask an agent yourself, press : and type.")
	return slices.Concat([]action{
		write,
		bind("n", "needs you", m.showNeeds).unless(len(m.needs) == 0, "Nothing needs you."),
		bind("f", "find", m.find),
		bind("tab", "next pane", turn(1)),
		bind("shift+tab", "previous pane", turn(-1)).quietly(),
		bind(":", "command", func() tea.Cmd { return m.line.start("") }),
		bind("/", "command, if no filter", func() tea.Cmd { return m.line.start("/") }).quietly(),
		bind(",", "settings", func() tea.Cmd { return m.showSettings("") }).quietly(),
		m.pauseAllAction().quietly(),
		bind("A", "alerts", m.askAboutAlerts).quietly(),
		bind("+", "zoom the pane", do(func() { m.zoomed = !m.zoomed })).quietly(),
		bind("!", "check everything", m.checkEverything).quietly(),
		bind("f2", "mouse on or off", m.toggleMouse).quietly(),
		bind("f3", "bell on or off", do(m.toggleBell)).quietly(),
	}, screens)
}

// globalActions work everywhere, though a field takes the letters for itself.
func (m *model) globalActions() []action {
	_, inForm := m.top().(*formDialog)
	return []action{
		bind("? f1", "help", m.showHelp).quietly(),
		bind("q", "quit", m.quit).unless(inForm, "Esc leaves this form, and ctrl+c quits.").quietly(),
		bind("ctrl+c", "quit at once", func() tea.Cmd { return tea.Quit }).quietly(),
		bind("ctrl+z", "suspend", m.suspend).quietly(),
	}
}
