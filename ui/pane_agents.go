package ui

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"

	"correo/agents/turns"
	"correo/agents/work"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/outbox"
	"correo/theme"
	"correo/ui/widget"
)

// agentsPane is the agents of config.yaml. The one selected here is the one that
// the conversations and the command line speak of.
type agentsPane struct {
	m      *model
	list   widget.List[control.AgentStatus]
	wanted string // to select as soon as the snapshot has it
}

func isWorking(a control.AgentStatus) bool { return a.State == turns.Working }

func (p *agentsPane) refresh() {
	p.list.Set(p.m.status.Agents, func(a, b control.AgentStatus) bool { return a.Name == b.Name })
	p.choose(p.wanted)
}

func (p *agentsPane) selected() control.AgentStatus {
	agent, _ := p.list.Selected()
	return agent
}

func (p *agentsPane) choose(name string) {
	p.wanted = name
	for i, a := range p.list.Items {
		if a.Name == name {
			p.list.At, p.wanted = i, ""
		}
	}
}

func (p *agentsPane) actions() []action {
	m, a := p.m, p.selected()
	ofAgent := func(keys, does string, run func() tea.Cmd) action {
		return bind(keys, does, run).unless(a.Name == "", "There is no agent yet. Press a to add one.")
	}
	return append([]action{
		ofAgent("enter", "open", func() tea.Cmd { return m.setFocus(m.conversations) }),
		ofAgent("u", "release held", func() tea.Cmd { return m.act(with(m.Operator.Release, work.Selection{Agent: a.Name})) }).
			unless(a.Held == 0, "No limit is holding a request."),
		ofAgent("c", "cancel turn", func() tea.Cmd { return m.cancelTurn(a.Name, a.Turn) }).unless(!isWorking(a), "No turn is running."),
		m.pauseAction(a).unless(a.Name == "", "There is no agent yet. Press a to add one."),
		bind("a", "add", func() tea.Cmd { return m.editAgent(config.Agent{}, newAgent) }),
		ofAgent("e", "edit", func() tea.Cmd { return m.editAgent(a.Agent, existingAgent) }),
		ofAgent(",", "its settings", func() tea.Cmd { return m.showSettings("agents." + a.Name + ".") }),
		ofAgent("d", "remove", func() tea.Cmd {
			return m.confirm("Remove the agent "+a.Name+"?", "Its address stops working, and what waits for it is cancelled.", func() tea.Cmd {
				return m.act(with(m.Operator.RemoveAgent, a.Name))
			})
		}),
		ofAgent("m", "make default", func() tea.Cmd { return m.act(with(m.Operator.SetDefault, a.Name)) }).
			unless(a.Default, "Untagged mail already goes to this agent. M sends it to no one."),
		ofAgent("M", "have no default", func() tea.Cmd { return m.act(with(m.Operator.SetDefault, config.NoAgent)) }).quietly(),
		ofAgent("y", "copy address", func() tea.Cmd { return m.copy(a.Address, a.Address) }).
			unless(a.Address == "", "It has no address until a mailbox is connected."),
		ofAgent("t", "new token", func() tea.Cmd { return m.renewToken(a.Name) }).unless(!a.Pull, "Only a pull agent has a token to keep."),
		bind("s", "schedules", func() tea.Cmd { return m.setFocus(m.schedules) }),
		bind("o", "outbox", m.showOutbox),
		bind("p", "protections", func() tea.Cmd {
			c := m.status.Confinement
			return m.open(&textDialog{
				m: m, title: "Protections", body: prose(c.Detail, c.Remedy, "A pull agent runs elsewhere, and nothing here confines it."),
			})
		}),
	}, moveActions(&p.list, m.conversations.reload)...)
}

func (m *model) pauseAction(a control.AgentStatus) action {
	if a.Paused {
		return bind("P", "resume", func() tea.Cmd { return m.act(with(m.Operator.Resume, a.Name)) })
	}
	return bind("P", "pause", func() tea.Cmd { return m.pause(a.Name) })
}

func (m *model) pauseAllAction() action {
	if paused := len(m.status.Paused); paused > 0 && paused == len(m.status.Agents) {
		return bind("P", "resume all agents", func() tea.Cmd { return m.act(with(m.Operator.Resume, work.AllAgents)) })
	}
	return bind("P", "pause all agents", func() tea.Cmd { return m.pause(work.AllAgents) })
}

// pause asks first if it is for all.
func (m *model) pause(agent string) tea.Cmd {
	pause := func() tea.Cmd { return m.act(with(m.Operator.Pause, agent)) }
	if agent != work.AllAgents {
		return pause()
	}
	return m.confirm("Pause all agents?", "Running turns finish. Mail is still read and waits, and each sender is told once.", pause)
}

func (m *model) editAgent(a config.Agent, why purpose) tea.Cmd {
	return wait(m, m.Operator.Presets, func(presets []control.Preset, err error) tea.Cmd {
		if err != nil {
			m.report("", err)
			return nil
		}
		form := newAgentForm(m, presets, a, why)
		return tea.Batch(m.open(form.formDialog), form.inspectFolder())
	})
}

func (m *model) renewToken(agent string) tea.Cmd {
	return m.confirm("Give "+agent+" a new token?", "The old one stops working.", func() tea.Cmd {
		return wait(m, with(m.Operator.RenewToken, agent), func(added control.AgentAdded, err error) tea.Cmd {
			if m.report(added.Text, err); err != nil {
				return nil
			}
			return m.showToken(added)
		})
	})
}

func (m *model) cancelTurn(agent string, turn int64) tea.Cmd {
	return m.confirm("Cancel this turn of "+agent+"?", "The sender is told. It can be retried from its conversation.", func() tea.Cmd {
		return m.act(with(m.Operator.CancelTurn, turn))
	})
}

func (p *agentsPane) draw(width, height int, _ bool) theme.Box {
	box := theme.Box{Title: "Agents", Status: markWarning() + theme.Warning.Render("turns are not sandboxed") + theme.Muted.Render(" (p)")}
	if p.m.status.Confinement.Sandboxed {
		box.Status = markGood() + theme.Muted.Render("turns are sandboxed")
	}
	if stuck := p.m.status.Sending.Counts[outbox.Failed] + p.m.status.Sending.Counts[outbox.Bounced]; stuck > 0 {
		box.Note = markBad() + theme.Bad.Render(number(stuck)+" not delivered") + theme.Muted.Render(" (o)")
	}
	if len(p.list.Items) == 0 {
		box.Lines = emptyBox(width, nil, "No agent yet. Press a to add one.")
		return box
	}
	if width < roomyWidth-2 {
		box.Lines, box.Place = p.list.Draw(width, height, true, p.drawCard), p.place()
		return box
	}
	rows := [][]string{{"agent", "address", "state", "queue", "today"}}
	for i, heading := range rows[0] {
		rows[0][i] = theme.Muted.Render(heading)
	}
	for _, a := range p.list.Items {
		rows = append(rows, p.cells(a))
	}
	layout := columns(rows, width-margins, 1)
	box.Lines = append([]string{"  " + layout(rows[0])}, p.list.Draw(width, height-1, true, func(a control.AgentStatus, _ int) []string {
		return []string{layout(p.cells(a))}
	})...)
	box.Place = p.place()
	return box
}

func (p *agentsPane) place() string {
	legend := theme.Accent.Render("*") + theme.Muted.Render(" default")
	if p.m.status.DefaultAgent == "" {
		legend = theme.Muted.Render("no default")
	}
	return dotted(legend, p.list.Place())
}

func (p *agentsPane) drawCard(a control.AgentStatus, width int) []string {
	cells := p.cells(a)
	return []string{widget.Spread(cells[0], cells[2], width), cells[1], dotted(theme.Muted.Render("queue ")+cells[3], cells[4]+theme.Muted.Render(" today"))}
}

func (p *agentsPane) cells(a control.AgentStatus) []string {
	name := theme.Agent.Render(a.Name)
	if a.Default {
		name += theme.Accent.Render("*")
	}
	state := theme.Muted.Render(theme.Off + " " + string(a.State))
	switch a.State {
	case turns.Working:
		state = theme.Spinner(p.m.frame) + theme.Accent.Render(" working")
		if a.Running > 1 {
			state += theme.Accent.Render(" ×" + number(a.Running))
		}
	case turns.Online:
		state = theme.Good.Render(theme.On + " online")
	}
	switch {
	case a.Paused:
		state = theme.Warning.Render(theme.Off + " " + a.Label())
	case a.Asking > 0 && isWorking(a):
		state += theme.Warning.Render(", asks")
	case a.Asking > 0:
		state = drawAsks()
	}
	queue := number(a.Queue)
	if a.Held > 0 {
		queue += theme.Warning.Render(" +" + number(a.Held) + " held")
	}
	if a.Drafts > 0 {
		queue += theme.Warning.Render(" +" + count(a.Drafts, "draft"))
	}
	return []string{name, theme.Text.Render(a.Address), state, queue, dotted(count(a.Today.Turns, "turn"), a.Today.String())}
}

// columns returns a function that lines up a row's drawn cells with those of all
// the rows. The column at elastic gives way when they do not fit.
func columns(rows [][]string, width, elastic int) func(cells []string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], lipgloss.Width(cell))
		}
	}
	spare := width - 2*(len(widths)-1)
	for _, w := range widths {
		spare -= w
	}
	widths[elastic] = max(8, widths[elastic]+min(spare, 0))
	gutter := strings.Repeat(" ", 2+min(max(spare, 0)/len(widths), 2))
	return func(cells []string) string {
		fitted := make([]string, len(cells))
		for i, cell := range cells {
			fitted[i] = theme.Fit(cell, widths[i])
		}
		return strings.Join(fitted, gutter)
	}
}
