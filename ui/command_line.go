package ui

import (
	"cmp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/inbox"
	"correo/mail/config"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/markdown"
	"correo/ui/slash"
	"correo/ui/widget"
)

// transcriptLength bounds the transcript and the history, which live only in memory.
const transcriptLength = 100

// maxSuggestions is more completions than fit under the line.
const maxSuggestions = 12

// commandLine is the line under the panes: a palette of all that matches it, and the transcript of what was said there.
type commandLine struct {
	m       *model
	open    bool
	session slash.Session
	input   widget.Field

	matches        widget.List[offer] // empty while the line is empty, or is for package slash
	settings       []config.Setting
	settingsLoader loader
	fromWizard     bool // its first screen is to come back, unless a mailbox gets connected here

	transcript []*drawnOnce
	pager      widget.Pager
	history    []string
	recalled   int    // how far back in the history the line is
	completing string // what tab is completing
	threads    map[control.Thread]*openThread
}

// openThread is a conversation begun on the command line.
type openThread struct {
	loader
	waiting bool
	shown   map[int64]bool
}

func newCommandLine(m *model) *commandLine {
	return &commandLine{m: m, session: slash.Session{Operator: m.Operator, Finder: m.Finder}, threads: map[control.Thread]*openThread{}}
}

func (c *commandLine) begin(text string) {
	c.open, c.recalled, c.completing, c.pager.Tail = true, 0, text, true
	c.input.Set(text)
	c.match()
}

// start opens the line, and fetches the settings that it offers.
func (c *commandLine) start(text string) tea.Cmd {
	c.begin(text)
	return load(c.m, &c.settingsLoader, c.m.Operator.Settings, func(all []config.Setting) {
		c.settings = all
		if c.matches.At == 0 {
			c.match()
		}
	})
}

func (c *commandLine) match() {
	c.matches = widget.List[offer]{}
	if c.input.Text() != "" && !c.session.Takes(c.input.Value()) {
		c.matches.Items = c.offers()
	}
}

func (c *commandLine) close() {
	c.begin("") // half a password is not kept
	c.open = false
	if c.fromWizard && c.m.status.Mailbox.Address == "" {
		c.session.Forget()
		c.m.startWizard().askAddress()
	}
	c.fromWizard = false
}

func (c *commandLine) record(draw func(width int) []string) {
	c.transcript = append(c.transcript[max(0, len(c.transcript)+1-transcriptLength):], &drawnOnce{draw: draw})
	c.pager.Tail = true
}

func (c *commandLine) field() *widget.Field { return &c.input }

func (c *commandLine) typed() tea.Cmd {
	c.completing = c.input.Value()
	c.match()
	return nil
}

func (c *commandLine) actions() []action {
	up := bind("up", "history", do(func() { c.recall(1) }))
	down := bind("down", "later in the history", do(func() { c.recall(-1) })).quietly()
	switch {
	case len(c.matches.Items) > 0 && c.recalled == 0:
		up = bind("up", "previous match", do(func() { c.choose(-1) }))
		down = bind("down", "next match", do(func() { c.choose(1) }))
	case c.input.Value() == "" && c.session.Awaiting() == "":
		down = bind("down", "list everything", do(func() { c.matches.Items = c.offers() }))
	}
	return []action{
		bind("enter", "run", c.submit), bind("tab", "complete", do(c.complete)), up, down, bind("esc", "close", do(c.close)),
		bind("pgup", "scroll up", do(func() { c.pager.Move(-c.pager.Page()) })).quietly(),
		bind("pgdown", "scroll down", do(func() { c.pager.Move(c.pager.Page()) })).quietly(),
	}
}

// choose goes round, so that one key up from the first match asks the agent.
func (c *commandLine) choose(by int) {
	c.matches.At = (c.matches.At + by + len(c.matches.Items)) % len(c.matches.Items)
}

// complete fills in the match that is selected, or goes round the slash commands that begin with what was typed.
func (c *commandLine) complete() {
	if chosen, ok := c.matches.Selected(); ok && !chosen.asks() {
		c.input.Set(chosen.name + " ")
		c.typed()
		return
	}
	lines := c.session.Complete(c.completing, c.m.status)
	if len(lines) == 0 {
		return
	}
	if c.input.Set(lines[(slices.Index(lines, c.input.Value())+1)%len(lines)]); len(lines) == 1 {
		c.typed()
	}
}

func (c *commandLine) recall(back int) {
	c.recalled = max(0, min(c.recalled+back, len(c.history)))
	if c.recalled == 0 {
		c.input.Set("")
	} else {
		c.input.Set(c.history[len(c.history)-c.recalled])
	}
	c.typed()
}

func (c *commandLine) submit() tea.Cmd {
	line := c.input.Value()
	chosen, matched := c.matches.Selected()
	c.begin("")
	if matched && !chosen.asks() {
		c.open, c.fromWizard = false, false
		return chosen.run()
	}
	if strings.TrimSpace(line) == "" {
		return nil
	}
	return c.runLine(line)
}

// runLine runs a slash command, or asks the agent.
func (c *commandLine) runLine(line string) tea.Cmd {
	agent := c.m.agents.selected().Name
	command := c.session.Parse(line, agent, c.m.status)
	if command.Recall != "" {
		c.history = slices.Compact(append(c.history[max(0, len(c.history)+1-transcriptLength):], command.Recall))
	}
	c.record(notice{theme.Accent.Render("› "), command.Shown, theme.Strong}.draw)
	return c.m.confirm(command.Confirm.Ask, command.Confirm.Detail, func() tea.Cmd {
		return wait(c.m, command.Run, func(answer slash.Answer, err error) tea.Cmd {
			if err != nil {
				c.say(notice{markBad(), err.Error(), theme.Bad})
				return nil
			}
			return c.settle(answer, agent)
		})
	})
}

// say adds to the transcript, and is also a notice if that is out of sight.
func (c *commandLine) say(n notice) {
	if c.record(n.draw); !c.open {
		c.m.notice = n
	}
}

func (c *commandLine) settle(answer slash.Answer, agent string) tea.Cmd {
	if answer.Quit {
		return c.m.quit()
	}
	c.session.Settle(answer)
	c.m.agents.choose(answer.Select)
	if answer.Markdown {
		c.record(func(width int) []string { return indent(markdown.Render(answer.Text, width-2)) })
	} else if answer.Text != "" {
		c.say(notice{"  ", answer.Text, theme.Text})
	}
	if answer.Link != "" {
		c.record(func(width int) []string { return indent(drawLink(answer.Link, width-2)) })
	}
	if answer.Thread != "" {
		key := control.Thread{Agent: agent, Thread: answer.Thread}
		c.threads[key] = cmp.Or(c.threads[key], &openThread{shown: map[int64]bool{}})
		c.threads[key].waiting = true
	}
	if answer.Allowed != "" {
		return c.m.offerWaiting(answer.Allowed)
	}
	return tea.Batch(c.reload(), c.m.reload())
}

// reload looks for the answers that are still due.
func (c *commandLine) reload() tea.Cmd {
	var cmds []tea.Cmd
	for key, q := range c.threads {
		if q.waiting {
			cmds = append(cmds, load(c.m, &q.loader, with(c.m.Operator.Conversation, key), func(all []control.Line) { c.showAnswers(key.Agent, q, all) }))
		}
	}
	return tea.Batch(cmds...)
}

func (c *commandLine) showAnswers(agent string, q *openThread, all []control.Line) {
	q.waiting = false
	for _, line := range all {
		switch turn := line.Turn; {
		case q.shown[line.ID]:
		case turn != nil && !turn.State.Over():
			q.waiting = true
		case turn != nil && turn.State.Retryable():
			q.shown[line.ID] = true
			c.say(notice{markBad(), agent + "'s turn is " + string(turn.State) + ": " + turn.Cause, theme.Bad})
		case line.Own && !line.Notice && line.To.Kind == inbox.Operator:
			q.shown[line.ID] = true
			c.record(func(width int) []string {
				return widget.Prefix(theme.Agent.Render("▎")+" ", markdown.Render(line.Text, width-2))
			})
			if !c.open {
				c.m.hint(agent + " has answered. Press : to read it.")
			}
		}
	}
}
