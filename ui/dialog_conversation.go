package ui

import (
	"cmp"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
	"correo/agents/work"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/markdown"
	"correo/ui/widget"
)

// readableWidth keeps lines of prose short in a wide window.
const readableWidth = 110

// conversationDialog is one thread of one agent, with what can be done about it.
type conversationDialog struct {
	m      *model
	key    control.Thread
	lines  []control.Line
	loader loader
	pager  widget.Pager
	bodies map[body][]string // drawn once for each width
	width  int
}

// body is a message's text, and whether it is the agent's Markdown.
type body struct {
	text string
	own  bool
}

func (m *model) conversation(agent, thread string) *conversationDialog {
	return &conversationDialog{m: m, key: control.Thread{Agent: agent, Thread: thread}, pager: widget.Pager{Tail: true}}
}

func (m *model) openConversation(agent, thread string) tea.Cmd {
	return m.open(m.conversation(agent, thread))
}

func (d *conversationDialog) fullWindow() {}

func (d *conversationDialog) reload() tea.Cmd {
	return load(d.m, &d.loader, with(d.m.Operator.Conversation, d.key), func(lines []control.Line) { d.lines = lines })
}

// targets are the messages that the keys act on: the first that waits, and the
// last that went wrong. Each shows its key, so there is no doubt which is meant.
type targets struct{ cancel, release, draft, retry, resend, asking int64 }

func (d *conversationDialog) targets() (t targets) {
	for _, line := range d.lines {
		turn := cmp.Or(line.Turn, &history.Turn{State: history.TurnAnswered})
		switch {
		case line.Draft:
			t.draft = cmp.Or(t.draft, line.ID)
		case turn.State.Retryable():
			t.retry = line.ID
		case !turn.State.Over():
			if t.cancel = cmp.Or(t.cancel, line.ID); turn.State == history.TurnHeld {
				t.release = cmp.Or(t.release, line.ID)
			} else if turn.Question != 0 {
				t.asking = line.ID
			}
		case line.Delivery != nil && isStuck(*line.Delivery):
			t.resend = line.ID
		}
	}
	return t
}

func (d *conversationDialog) actions() []action {
	m, t := d.m, d.targets()
	var resend, asked int64
	var answer string
	var draft control.Line
	for _, line := range d.lines {
		if line.Own {
			answer = line.Text
		}
		if line.ID == t.draft {
			draft = line
		}
		if line.ID == t.asking {
			asked = line.Turn.Question
		}
		if line.ID == t.resend {
			resend = line.Delivery.ID
		}
	}
	const noDraft = "No draft waits here."
	return append([]action{
		bind("s", "send draft", func() tea.Cmd { return m.sendDraft(t.draft) }).unless(t.draft == 0, noDraft),
		bind("e", "edit", func() tea.Cmd { return m.editDraft(t.draft, draft.Text) }).unless(t.draft == 0, noDraft),
		bind("b", "send back", func() tea.Cmd { return m.redoDraft(t.draft, d.key.Agent) }).unless(t.draft == 0, noDraft),
		bind("d", "discard", func() tea.Cmd {
			return m.confirm("Discard the draft to "+draft.ToName+"?", "Nothing is mailed. The turn can then be retried.", func() tea.Cmd {
				return m.act(with(m.Operator.DiscardDraft, t.draft))
			})
		}).unless(t.draft == 0, noDraft),
		bind("a", "answer", func() tea.Cmd { return m.showQuestion(asked) }).unless(t.asking == 0, "No question is open here."),
		bind("u", "release", func() tea.Cmd { return m.act(with(m.Operator.Release, work.Selection{Turn: t.release})) }).
			unless(t.release == 0, "No limit is holding a request here."),
		bind("c", "cancel turn", func() tea.Cmd { return m.cancelTurn(d.key.Agent, t.cancel) }).unless(t.cancel == 0, "Every turn here is over."),
		bind("r", "retry turn", func() tea.Cmd { return m.act(with(m.Operator.RetryTurn, t.retry)) }).
			unless(t.retry == 0, "No turn here ended without an answer. R retries a failed send."),
		bind("R", "retry send", func() tea.Cmd { return m.act(with(m.Operator.RetrySend, resend)) }).unless(t.resend == 0, "No send here has failed."),
		bind("y", "copy answer", func() tea.Cmd { return m.copy("the last answer", answer) }).unless(answer == "", "There is no answer yet."),
		m.back(),
	}, moveActions(&d.pager)...)
}

func (d *conversationDialog) draw(width, height int, focused bool) theme.Box {
	box := theme.Box{Title: "Conversation", Note: theme.Agent.Render(d.key.Agent)}
	if d.width != width {
		d.width, d.bodies = width, map[body][]string{}
	}
	var blocks [][]string
	var t targets
	if focused { // a preview takes no keys
		t = d.targets()
	}
	for _, line := range d.lines {
		blocks = append(blocks, indent(d.drawLine(line, t, min(width-margins, readableWidth))))
	}
	if len(d.lines) > 0 {
		box.Title = cmp.Or(d.lines[0].Subject, box.Title)
	} else if d.loader.done {
		blocks = append(blocks, emptyBox(width, d.loader.err, "This conversation is no longer kept."))
	}
	box.Lines, box.Place = d.pager.Draw(widget.Paragraphs(blocks...), height), d.pager.Place()
	return box
}

func (d *conversationDialog) drawLine(line control.Line, t targets, width int) []string {
	width -= 2
	role := theme.Accent
	if line.Own {
		role = theme.Agent
	}
	key := body{line.Text, line.Own}
	if d.bodies[key] == nil {
		if d.bodies[key] = widget.Wrap(theme.Text, line.Text, width); line.Own {
			d.bodies[key] = markdown.Render(line.Text, width)
		}
	}
	heading := role.Render(line.FromName) + theme.Muted.Render(" → "+line.ToName)
	if line.Notice {
		heading += theme.Muted.Render(", a notice")
	}
	lines := append([]string{widget.Spread(heading, theme.Muted.Render(d.m.stamp(line.CreatedAt)), width)}, d.bodies[key]...)
	for _, file := range line.Files {
		lines = append(lines, theme.Muted.Render("attached: ")+theme.Code.Render(file.Name))
	}
	return widget.Prefix(role.Render("▎")+" ", append(lines, d.drawProgress(line, t, width)...))
}

// drawProgress is what became of a message: its turn, its review or its delivery.
func (d *conversationDialog) drawProgress(line control.Line, t targets, width int) (lines []string) {
	offer := func(target int64, key, does string) string {
		if target != line.ID {
			return ""
		}
		return theme.Accent.Render(key) + theme.Muted.Render(" "+does)
	}
	if line.Draft {
		return []string{dotted(theme.Warning.Render(theme.Alert+" draft"), offer(t.draft, "s", "sends"), offer(t.draft, "e", "edits"), offer(t.draft, "b", "sends back"), offer(t.draft, "d", "discards"))}
	}
	if sent := line.Delivery; sent != nil {
		return append([]string{dotted(drawDelivery(sent.State), offer(t.resend, "R", "sends again"))}, widget.Wrap(theme.Warning, sent.Detail, width)...)
	}
	turn := line.Turn
	if turn == nil {
		return nil
	}
	lines = []string{dotted(drawState(line.State, *turn), turn.Usage.String(), offer(t.asking, "a", "answers"),
		offer(t.release, "u", "releases"), offer(t.cancel, "c", "cancels"), offer(t.retry, "r", "retries"))}
	for _, a := range d.m.status.Agents {
		if a.Turn == turn.ID && isWorking(a) {
			lines = d.m.progress(a, 10, width)
			lines[0] = dotted(lines[0], offer(t.cancel, "c", "cancels"))
		}
	}
	lines = append(lines, widget.Wrap(theme.Warning, turn.Cause, width)...)
	if len(turn.Denied) > 0 {
		lines = append(lines, widget.Wrap(theme.Warning, "It was denied: "+strings.Join(turn.Denied, ", "), width)...)
	}
	return lines
}
