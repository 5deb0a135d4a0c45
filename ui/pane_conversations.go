package ui

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"correo/agents/history"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/widget"
)

// conversationsPane is the selected agent's conversations, under what it is doing now.
type conversationsPane struct {
	m *model
	filter
	all    []history.Summary
	list   widget.List[history.Summary]
	loader loader
}

func (p *conversationsPane) reload() tea.Cmd {
	p.applyFilter()
	agent := p.m.agents.selected()
	if agent.Name == "" {
		return nil
	}
	return load(p.m, &p.loader, with(p.m.Operator.Conversations, agent.Name), func(all []history.Summary) {
		p.all = all
		p.applyFilter()
	})
}

// applyFilter also hides the previous agent's conversations until the next one's have come.
func (p *conversationsPane) applyFilter() {
	shown := slices.DeleteFunc(slices.Clone(p.all), func(s history.Summary) bool {
		return s.Agent != p.m.agents.selected().Name || !p.matches(s.Subject, s.From.Name, ansi.Strip(drawState(s.State, s.Last)))
	})
	if p.list.Set(shown, func(a, b history.Summary) bool { return a.Thread == b.Thread }); p.m.focus != p {
		p.list.At = 0 // the latest stays in view
	}
}

func (p *conversationsPane) typed() tea.Cmd {
	p.applyFilter()
	return nil
}

func (p *conversationsPane) actions() []action {
	s, ok := p.list.Selected()
	const none = "There is no conversation here."
	actions := p.filter.actions(p.m, p.typed, &p.list,
		bind("enter", "read", func() tea.Cmd { return p.m.openConversation(s.Agent, s.Thread) }).unless(!ok, none),
		bind("c", "cancel turn", func() tea.Cmd { return p.m.cancelTurn(s.Agent, s.Last.ID) }).
			unless(!ok, none).unless(s.Last.State.Over(), "Its last turn is over."),
		bind("r", "retry turn", func() tea.Cmd { return p.m.act(with(p.m.Operator.RetryTurn, s.Last.ID)) }).
			unless(!ok, none).unless(!s.Last.State.Retryable(), "Only a turn that ended without an answer can be retried."),
	)
	back := bind("esc", "back to the agents", func() tea.Cmd { return p.m.setFocus(p.m.agents) }).quietly()
	return append(p.escapingBy(back, actions), moveActions(&p.list)...)
}

func (p *conversationsPane) draw(width, height int, focused bool) theme.Box {
	a := p.m.agents.selected()
	box := theme.Box{Title: "Conversations", Note: p.note(width, theme.Cut(theme.Muted.Render(runsAs(a)), width/3))}
	if a.Name != "" {
		box.Title += " of " + a.Name
	}
	live := indent(p.m.progress(a, height/2, width-margins))
	rows := p.list.Draw(width, height-len(live), focused, p.drawRow)
	if len(rows) == 0 && !p.loader.busy {
		rows = p.empty(width, p.loader.err, "None yet. Mail it, or press : and ask it.")
	}
	box.Lines, box.Place = slices.Concat(live, rows), p.list.Place()
	return box
}

func runsAs(a control.AgentStatus) string {
	switch way := wayOf(a.Agent); way {
	case "", byPull:
		return way
	case byCommand, byACP:
		command := slices.Concat(a.Command, a.ACP)
		return joinCommand(append([]string{filepath.Base(command[0])}, command[1:]...))
	case byModel:
		return a.Model.Name
	}
	return strings.TrimSpace(a.Preset+" "+a.ToolModel) + ", " + cmp.Or(a.Access, "read") + " access"
}

// progress is the end of what a running turn has reported, in at most height lines.
func (m *model) progress(a control.AgentStatus, height, width int) []string {
	if !isWorking(a) || height < 1 {
		return nil
	}
	lines := []string{theme.Spinner(m.frame) + theme.Accent.Render(" working for "+elapsed(m.now().Sub(a.Since)))}
	for _, line := range a.Progress[max(0, len(a.Progress)-height+1):] {
		lines = append(lines, theme.Faint.Render("│ ")+theme.Cut(theme.Muted.Render(line), width-2))
	}
	return lines
}

func (p *conversationsPane) drawRow(s history.Summary, width int) []string {
	when, subject, state := theme.Muted.Render(p.m.clock(s.Last.Since)), theme.Text.Render(s.Subject), drawState(s.State, s.Last)
	if width < 60 {
		return []string{widget.Spread(subject, state, width), when + " " + theme.Muted.Render(s.From.Name)}
	}
	return []string{widget.Spread(when+" "+theme.Fit(theme.Accent.Render(p.m.names.of(s.From.Name)), min(width/5, 18))+"  "+subject,
		theme.Fit(state, 11), width)}
}

// drawState draws a request's state. A turn that is not its request's present one has only its own.
func drawState(state history.State, turn history.Turn) string {
	if turn.Question != 0 {
		return drawAsks()
	}
	return drawMailState(cmp.Or(state, history.State(turn.State)))
}

func (p *conversationsPane) preview() preview {
	s, ok := p.list.Selected()
	if !ok {
		return preview{}
	}
	return preview{"conversation " + s.Agent + " " + s.Thread, p.m.conversation(s.Agent, s.Thread)}
}
