package ui

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/base/textutil"
	"correo/agents/history"
	"correo/agents/inbox"
	"correo/agents/work"
	"correo/agents/workspace"
	"correo/mail/control"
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

	workspace       workspace.Workspace // zero without a clone
	workspaceLoader loader
	selected        item // zero for the last
	seek            bool // to it, at the next drawing
	unfolded        map[int64]*turnSteps
}

// body is a message's text, and whether it is the agent's Markdown.
type body struct {
	text string
	own  bool
}

func (m *model) conversation(agent, thread string) *conversationDialog {
	return &conversationDialog{m: m, key: control.Thread{Agent: agent, Thread: thread}, pager: widget.Pager{Tail: true}, unfolded: map[int64]*turnSteps{}}
}

func (m *model) openConversation(agent, thread string) tea.Cmd {
	return m.open(m.conversation(agent, thread))
}

func (d *conversationDialog) fullWindow() {}

func (d *conversationDialog) reload() tea.Cmd {
	cmds := []tea.Cmd{load(d.m, &d.loader, with(d.m.Operator.Conversation, d.key), func(lines []control.Line) { d.lines = lines })}
	if d.m.agentNamed(d.key.Agent).Clones() || !d.workspaceLoader.done {
		cmds = append(cmds, load(d.m, &d.workspaceLoader, with(d.m.Operator.Workspace, d.key), func(w workspace.Workspace) { d.workspace = w }))
	}
	for turn, steps := range d.unfolded {
		cmds = append(cmds, steps.reload(d.m, turn))
	}
	return tea.Batch(cmds...)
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
			t.cancel = cmp.Or(t.cancel, line.ID)
			if turn.State == history.TurnHeld {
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
	return slices.Concat([]action{
		bind("s", "send draft", func() tea.Cmd { return m.sendDrafts(t.draft) }).unless(t.draft == 0, noDraft),
		bind("e", "edit", func() tea.Cmd { return m.editDraft(t.draft, draft.Text) }).unless(t.draft == 0, noDraft),
		bind("b", "send back", func() tea.Cmd { return m.redoDraft(t.draft, d.key.Agent) }).unless(t.draft == 0, noDraft),
		bind("d", "discard", func() tea.Cmd {
			return m.confirm("Discard the draft to "+draft.ToName+"?", "Nothing is mailed. The turn can then be retried.", func() tea.Cmd {
				return m.act(with(m.Operator.DiscardDraft, t.draft))
			})
		}).unless(t.draft == 0, noDraft),
		bind("u", "release", func() tea.Cmd { return m.act(with(m.Operator.Release, work.Selection{Turn: t.release})) }).
			unless(t.release == 0, "No limit is holding a request here."),
		bind("c", "cancel turn", func() tea.Cmd { return m.cancelTurn(d.key.Agent, t.cancel) }).unless(t.cancel == 0, "Every turn here is over."),
		bind("r", "retry turn", func() tea.Cmd { return m.act(with(m.Operator.RetryTurn, t.retry)) }).
			unless(t.retry == 0, "No turn here ended without an answer. R retries a failed send."),
		bind("R", "retry send", func() tea.Cmd { return m.act(with(m.Operator.RetrySend, resend)) }).unless(t.resend == 0, "No send here has failed."),
	}, d.itemActions(), d.wordActions(asked), d.branchActions(), []action{
		bind("y", "copy answer", func() tea.Cmd { return m.copy("the last answer", answer) }).unless(answer == "", "There is no answer yet."),
		m.back(),
	}, moveActions(&d.pager))
}

// wordActions are the operator's own words. While the agent asks for permission, a answers that.
func (d *conversationDialog) wordActions(question int64) []action {
	turns := keep(d.lines, func(line control.Line) bool { return line.Turn != nil })
	requests := keep(turns, func(line control.Line) bool { return line.Type != inbox.Reply && line.From.Kind != inbox.Operator })
	latest, asked := mostInNeed(turns), mostInNeed(requests)
	write := func(title, verb, hint string, turn int64, send func(context.Context, control.TurnText) (control.Outcome, error)) func() tea.Cmd {
		input := widget.Input{Label: "Text", Required: true, Hint: hint + " Ctrl+j begins a new line."}
		return func() tea.Cmd {
			return d.m.askNote(title, verb, input, func(ctx context.Context, text string) (control.Outcome, error) {
				return send(ctx, control.TurnText{Turn: turn, Text: text})
			})
		}
	}
	tell := write("Tell "+d.key.Agent, "tell", "It is told that these are your words. Nothing is mailed.", latest.ID, d.m.Operator.TellAgent)
	hint := fmt.Sprintf("For “%s”. It goes to all who asked, marked as yours. %s stops work on that request, and its draft is discarded.",
		textutil.Truncate(textutil.OneLine(asked.Text), 40), d.key.Agent)
	answer := write("Answer "+asked.FromName+" yourself", "send", hint, asked.ID, d.m.Operator.AnswerSender)
	actions := []action{bind("t", "tell agent", tell).unless(latest.ID == 0, "There is no turn here.")}
	keys := "a A"
	if question != 0 {
		keys = "A"
		actions = slices.Insert(actions, 0, bind("a", "answer its question", func() tea.Cmd { return d.m.showQuestion(question) }))
	}
	return append(actions, bind(keys, "answer yourself", answer).unless(asked.ID == 0, "Nobody but you has asked anything here."))
}

// mostInNeed is the latest that still lacks its answer, or else the latest of all.
func mostInNeed(lines []control.Line) (chosen control.Line) {
	lacksAnswer := func(line control.Line) bool { return line.State.Open() || line.State == history.Failed }
	for _, line := range lines {
		if lacksAnswer(line) || !lacksAnswer(chosen) {
			chosen = line
		}
	}
	return chosen
}

func (d *conversationDialog) branchActions() []action {
	m, w := d.m, d.workspace
	remote := m.agentNamed(d.key.Agent).Push
	ofBranch := func(a action) action {
		return a.unless(w.Branch == "", "This conversation has no branch.").unless(w.Files == 0, "Its branch has no change.")
	}
	push := func() tea.Cmd {
		return m.confirm("Push "+w.Branch+" to "+remote+"?", "It goes with your credentials. Work that waits for review stays behind.", func() tea.Cmd {
			return m.act(with(m.Operator.PushWorkspace, w.Branch))
		})
	}
	return []action{
		ofBranch(bind("D", "diff", func() tea.Cmd { return m.showFile(m.diffOf(w)) })),
		ofBranch(bind("P", "push", push)).unless(remote == "", "The agent has no remote to push to. Set its push in Settings (,)."),
	}
}
