package ui

import (
	"cmp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"

	"correo/agents/inbox"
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

// commandLine is the line under the panes, and the transcript of what was said there.
type commandLine struct {
	m       *model
	open    bool
	session slash.Session
	input   widget.Field

	transcript []*transcriptEntry
	pager      widget.Pager
	history    []string
	recalled   int    // how far back in the history the line is
	completing string // what tab is completing
	threads    map[control.Thread]*openThread
}

// transcriptEntry is one entry of the transcript, drawn once for each width.
type transcriptEntry struct {
	draw  func(width int) []string
	width int
	lines []string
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
}

func (c *commandLine) record(draw func(width int) []string) {
	c.transcript = append(c.transcript[max(0, len(c.transcript)+1-transcriptLength):], &transcriptEntry{draw: draw})
	c.pager.Tail = true
}

func (c *commandLine) field() *widget.Field { return &c.input }

func (c *commandLine) typed() tea.Cmd {
	c.completing = c.input.Value()
	return nil
}

func (c *commandLine) actions() []action {
	return []action{
		bind("enter", "run", c.submit),
		bind("tab", "complete", do(c.complete)),
		bind("up", "history", do(func() { c.recall(1) })),
		bind("down", "later in the history", do(func() { c.recall(-1) })).quietly(),
		bind("esc", "close", do(func() {
			c.begin("") // half a password is not kept
			c.open = false
		})),
		bind("pgup", "scroll up", do(func() { c.pager.Move(-c.pager.Page()) })).quietly(),
		bind("pgdown", "scroll down", do(func() { c.pager.Move(c.pager.Page()) })).quietly(),
	}
}

// complete goes round the lines that begin with what was typed.
func (c *commandLine) complete() {
	lines := c.session.Complete(c.completing, c.m.status)
	if len(lines) == 0 {
		return
	}
	if c.input.Set(lines[(slices.Index(lines, c.input.Value())+1)%len(lines)]); len(lines) == 1 {
		c.typed()
	}
}

func (c *commandLine) recall(back int) {
	if c.recalled = max(0, min(c.recalled+back, len(c.history))); c.recalled == 0 {
		c.input.Set("")
	} else {
		c.input.Set(c.history[len(c.history)-c.recalled])
	}
	c.typed()
}

func (c *commandLine) submit() tea.Cmd {
	line, agent := c.input.Value(), c.m.agents.selected().Name
	if c.begin(""); strings.TrimSpace(line) == "" {
		return nil
	}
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

// room is how much of the body the command line may take.
func (c *commandLine) room(height int) int {
	if height < roomyHeight {
		return height
	}
	return height * 2 / 3
}

func (c *commandLine) draw(width, height int, focused bool) theme.Box {
	width -= 2
	var lines []string
	for _, r := range c.transcript {
		if r.width != width {
			r.width, r.lines = width, r.draw(width)
		}
		lines = append(lines, r.lines...)
	}
	if len(lines) == 0 {
		lines = widget.Wrap(theme.Muted, "/email says where things stand, help lists the commands, and q quits. Other text starts a turn.", width)
	}
	agent := c.m.agents.selected()
	lines = append(lines, c.m.progress(agent, 3, width)...)
	box := theme.Box{Title: "Command line", Lines: c.pager.Draw(lines, height-1), Place: c.pager.Place()}

	prompt := theme.Cut(theme.Agent.Render(agent.Name), width/3) + theme.Accent.Render(" › ")
	if c.m.pending > 0 {
		box.Note = theme.Spinner(c.m.frame)
	}
	if mailbox := c.session.Awaiting(); mailbox != "" {
		box.Status = theme.Warning.Render("next: the password of " + mailbox)
	} else if c.completing != "" {
		var words []string
		lines := c.session.Complete(c.completing, c.m.status)
		for _, whole := range lines[:min(len(lines), maxSuggestions)] {
			words = append(words, theme.Muted.Render(strings.TrimSpace(whole[strings.LastIndex(c.completing, " ")+1:])))
		}
		box.Status = dotted(words...)
	}
	prompt += c.input.DrawMasked(width-lipgloss.Width(prompt), focused, c.session.SecretFrom(c.input.Value()))
	box.Lines = widget.Prefix(" ", append(slices.Clone(box.Lines), prompt))
	return box
}
