package ui

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
	"correo/agents/schedule"
	"correo/mail/config"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/widget"
)

// schedulesPane is the schedules of config.yaml, and what agents have booked.
type schedulesPane struct {
	m      *model
	list   widget.List[schedule.Schedule]
	loader loader
}

func (p *schedulesPane) reload() tea.Cmd {
	return load(p.m, &p.loader, p.m.Operator.Schedules, func(all []schedule.Schedule) {
		p.list.Set(all, func(a, b schedule.Schedule) bool { return a.Name == b.Name })
	})
}

func (p *schedulesPane) actions() []action {
	m := p.m
	s, ok := p.list.Selected()
	on := func(keys, does string, run func() tea.Cmd) action {
		return bind(keys, does, run).unless(!ok, "There is no schedule yet. Press a to add one.")
	}
	pause := on("p", "pause", func() tea.Cmd { return m.act(with(m.Operator.PauseSchedule, s.Name)) })
	if s.Paused != "" {
		pause = on("p", "resume", func() tea.Cmd { return m.act(with(m.Operator.ResumeSchedule, s.Name)) })
	}
	return append([]action{
		on("r", "run now", func() tea.Cmd { return m.act(with(m.Operator.RunSchedule, s.Name)) }), pause,
		bind("a", "add", func() tea.Cmd { return p.edit(config.Schedule{Agent: m.agents.selected().Name}) }).
			unless(len(m.status.Agents) == 0, "A schedule needs an agent. Add one first."),
		on("e enter", "edit", func() tea.Cmd { return p.edit(config.ScheduleOf(s.Spec)) }).
			unless(s.Booked, "A booking is its sender's, so it can only be run, paused or ended."),
		on("d", "remove", func() tea.Cmd {
			return m.confirm("End "+s.Title()+"?", "It runs "+s.When+".", func() tea.Cmd { return m.act(with(m.Operator.RemoveSchedule, s.Name)) })
		}),
	}, moveActions(&p.list)...)
}

func (p *schedulesPane) edit(s config.Schedule) tea.Cmd {
	m, isNew := p.m, s.Name == ""
	f := &formDialog{m: m, title: "New schedule", verb: "save"}
	save := m.Operator.AddSchedule
	if !isNew {
		f.title, save = "Edit "+s.Name, m.Operator.EditSchedule
	}
	add := func(value string, in widget.Input) *widget.Input {
		f.form.Inputs = append(f.form.Inputs, in.With(value))
		return &in
	}
	var agents []string
	for _, a := range m.status.Agents {
		agents = append(agents, a.Name)
	}
	name := add(s.Name, widget.Input{Label: "Name", Required: true, When: func() bool { return isNew }, Hint: "It begins the subject of each report."})
	agent := add(s.Agent, widget.Input{Label: "Agent", Options: agents})
	cron := add(s.Cron, widget.Input{
		Label: "Cron", Required: true, Field: widget.Field{Placeholder: "0 8 * * 1-5"}, Hint: "Minute, hour, day, month and weekday.",
	})
	zone := add(s.Zone, widget.Input{Label: "Zone", Field: widget.Field{Placeholder: "this machine's"}, Hint: "Such as Europe/Madrid."})
	to := add(strings.Join(s.To, ", "), widget.Input{Label: "To", Required: true, Field: widget.Field{Separator: ", "}, Hint: "Addresses on the list."})
	prompt := add(s.Prompt, widget.Input{Label: "Prompt", Required: true, Field: widget.Field{Separator: "\n"}})
	check := add(joinCommand(s.Check), widget.Input{Label: "Check", Hint: "A command that runs first. If it succeeds and prints nothing, no turn is spent."})
	f.intro = func(width int) []string {
		if c, err := schedule.ParseCron(cron.Text(), zone.Text()); err == nil {
			return widget.Wrap(theme.Text, "It runs "+c.String()+".", width)
		}
		return widget.Wrap(theme.Muted, "The times show here in words.", width)
	}
	f.submit = func() tea.Cmd {
		s.Name, s.Agent, s.Cron, s.Zone, s.To, s.Prompt = name.Text(), agent.Choice(), cron.Text(), zone.Text(), splitList(to.Text()), prompt.Text()
		words, err := splitCommand(check, s.Check)
		if err != nil {
			f.fail(err.Error())
			return nil
		}
		s.Check = words
		return attempt(f, "Saving…", with(save, s), func(outcome control.Outcome) tea.Cmd {
			m.close(f)
			m.report(outcome.Text, nil)
			return m.reload()
		})
	}
	return m.open(f)
}

func (p *schedulesPane) draw(width, height int, focused bool) theme.Box {
	lines := p.list.Draw(width, height, focused, func(s schedule.Schedule, width int) []string { return p.drawRow(s, focused, width) })
	if len(lines) == 0 {
		lines = emptyBox(width, p.loader.err, "None yet. Press a to have an agent write to someone at set times. What people book by mail shows here too.")
	}
	return theme.Box{Title: "Schedules", Lines: lines, Place: p.list.Place()}
}

func (p *schedulesPane) drawRow(s schedule.Schedule, focused bool, width int) []string {
	next := theme.Muted.Render("next " + p.m.stamp(s.Next))
	switch {
	case s.Paused != "":
		next = theme.Warning.Render("paused")
	case s.Checking:
		next = theme.Accent.Render("checking")
	case s.Held != "":
		next = theme.Warning.Render("held")
	case s.Next.IsZero():
		next = ""
	}
	last := map[schedule.Result]string{
		schedule.Running: drawMailState(history.Working), schedule.Failed: drawMailState(history.Failed), schedule.Cancelled: drawMailState(history.Cancelled),
		schedule.Drafted:  drawMailState(history.Draft),
		schedule.Reported: markGood() + theme.Muted.Render(string(s.Last)), schedule.Quiet: markGood() + theme.Muted.Render(string(s.Last)),
	}[s.Last]
	who := theme.Agent.Render(s.Agent) + theme.Faint.Render(" → ") + theme.Text.Render(strings.Join(s.To, ", "))
	lines := []string{widget.Spread(theme.Strong.Render(s.Title())+"  "+who, last, width), widget.Spread(theme.Muted.Render(s.When), next, width)}
	if selected, _ := p.list.Selected(); focused && selected.Name == s.Name {
		lines = append(lines, clip(widget.Wrap(theme.Warning, s.Cause, width), causeLines, width)...)
	}
	return lines
}
