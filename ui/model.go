package ui

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/theme"
	"correo/ui/widget"
)

// view is a pane or a dialog.
type view interface {
	// actions are its keys as of this moment.
	actions() []action
	// draw fills a box whose inside has the given size.
	draw(width, height int, focused bool) theme.Box
}

// textInput is a view that at times takes text.
type textInput interface {
	// field is where typing goes now, or nil.
	field() *widget.Field
}

// reloader is a view that shows more than the snapshot holds.
type reloader interface {
	// reload fetches its data. It is called after every change, while the view is visible.
	reload() tea.Cmd
}

// model is the root of the console.
type model struct {
	Options
	ctx     context.Context
	desktop desktop
	now     func() time.Time

	width, height int
	status        control.Status
	loaded        bool  // a first snapshot has come
	lost          error // why the engine does not answer

	requests       []history.Request // newest first
	requestsLoader loader
	needs          []need // the most urgent first
	names          shortNames
	attention      attention
	attendance     attendance
	offeredAlerts  string // the address that the wizard proposes, until that is answered
	saveFolder     string // where a file was last saved

	config        *configPane
	senders       *sendersPane
	feed          *feedPane
	drops         *dropsPane
	agents        *agentsPane
	conversations *conversationsPane
	directory     *directoryPane
	schedules     *schedulesPane
	receipts      *receiptsPane
	demo          *demoPane
	screens       []screen
	focus         view
	dialogs       []view // the last is on top
	line          *commandLine
	wizard        *wizard
	preview       preview
	tiles         []tile // as they were last drawn
	zoomed        bool   // only the pane in focus shows

	notice    notice
	pending   int // calls that the operator is waiting for
	frame     int // of the spinner
	ticking   bool
	wantsDemo bool
	suspended bool
}

func newModel(ctx context.Context, options Options) *model {
	m := &model{Options: options, ctx: ctx, desktop: systemDesktop{}, now: time.Now}
	m.config, m.senders, m.feed = &configPane{m: m, carriers: map[string]config.Carrier{}}, &sendersPane{m: m}, &feedPane{m: m, following: true}
	m.agents, m.conversations, m.directory = &agentsPane{m: m}, &conversationsPane{m: m}, &directoryPane{m: m}
	m.drops, m.receipts, m.line = &dropsPane{m: m}, &receiptsPane{m: m}, newCommandLine(m)
	m.schedules = &schedulesPane{m: m}
	m.screens = []screen{
		{"Mail", []view{m.config, m.senders, m.feed, m.drops}, m.arrangeMail},
		{"Agents", []view{m.agents, m.conversations, m.directory, m.schedules}, m.arrangeAgents},
		{"Receipts", []view{m.receipts}, nil},
	}
	m.focus = m.feed
	if options.Demo != nil {
		m.demo = &demoPane{m: m}
		m.screens = append(m.screens, screen{"Demo", []view{m.demo}, nil})
		m.hint("This is a demo, on a mail provider of its own. Press w to write to an agent.")
	}
	return m
}

func (m *model) Init() tea.Cmd {
	if m.Warning != "" {
		m.warn(m.Warning)
	}
	if m.demo != nil {
		return tea.Batch(m.follow(feed.Cursor{}), m.demo.await(), m.captureMouse())
	}
	return tea.Batch(m.follow(feed.Cursor{}), m.captureMouse())
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyMsg:
		cmd = tea.Batch(m.noteKey(), m.press(msg))
	case tea.MouseMsg:
		cmd = m.point(msg)
	case tea.ResumeMsg:
		cmd = m.resume()
	case result:
		cmd = msg()
	}
	return m, tea.Batch(cmd, m.followSelection(), m.callOperator(), m.animate())
}

// top is the view that keys go to.
func (m *model) top() view {
	switch {
	case len(m.dialogs) > 0:
		return m.dialogs[len(m.dialogs)-1]
	case m.line.open:
		return m.line
	}
	return m.focus
}

func (m *model) open(dialog view) tea.Cmd {
	m.dialogs = append(m.dialogs, dialog)
	return reloadView(dialog)
}

// agentNamed is zero if there is no such agent.
func (m *model) agentNamed(name string) control.AgentStatus {
	for _, a := range m.status.Agents {
		if a.Name == name {
			return a
		}
	}
	return control.AgentStatus{}
}

func reloadView(v view) tea.Cmd {
	if r, ok := v.(reloader); ok {
		return r.reload()
	}
	return nil
}

// close removes a dialog, wherever it lies: its work may end while another is on top.
func (m *model) close(dialog view) {
	m.dialogs = slices.DeleteFunc(m.dialogs, func(d view) bool { return d == dialog })
}

// back is the key that closes the dialog on top.
func (m *model) back() action {
	return bind("esc", "back", do(func() { m.close(m.top()) }))
}

func (m *model) setFocus(pane view) tea.Cmd {
	m.focus = pane
	return m.reload()
}

func (m *model) quit() tea.Cmd {
	if !m.Owned || m.Demo != nil || !slices.ContainsFunc(m.status.Agents, isWorking) {
		return tea.Quit
	}
	return m.confirm("Quit while an agent is at work?",
		"The engine stops with this console. The turn will run again at the next start, and new mail will wait.",
		func() tea.Cmd { return tea.Quit })
}

// suspend leaves a line in the shell if the engine stops with the console, since mail then waits.
func (m *model) suspend() tea.Cmd {
	if !m.Owned || m.Demo != nil {
		return tea.Suspend
	}
	m.suspended = true
	return tea.Sequence(tea.ExitAltScreen, tea.Println("Correo is suspended, and its engine with it. Mail will wait until you resume it with fg."), tea.Suspend)
}

func (m *model) resume() tea.Cmd {
	m.suspended = false
	m.attention.title = "" // the shell has set its own
	return tea.Batch(tea.EnterAltScreen, m.captureMouse(), m.setTitle())
}
