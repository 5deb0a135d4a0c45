package ui

import (
	"cmp"
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/question"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/widget"
)

// showQuestion shows the whole of what an agent wants to run, to be allowed or refused.
func (m *model) showQuestion(id int64) tea.Cmd {
	isIt := func(q question.Question) bool { return q.ID == id }
	return waitForOne(m, m.Operator.Questions, isIt, "That question has been answered meanwhile.", func(q question.Question) tea.Cmd {
		d := &textDialog{m: m, title: q.Agent + " asks for permission", note: "put to " + cmp.Or(q.Addressee, "you"), body: func(width int) []string {
			var reason []string
			if q.Reason != "" {
				reason = widget.Wrap(theme.Muted, "Its reason: "+q.Reason, width)
			}
			return widget.Paragraphs(widget.Wrap(theme.Text, q.Intro()+":", width), widget.Wrap(theme.Code, q.Shown(), width), reason)
		}}
		d.more = []action{
			bind("y", "allow", func() tea.Cmd {
				m.close(d)
				return m.act(with(m.Operator.AnswerQuestion, control.Decision{Question: id, Allow: true}))
			}),
			bind("n", "refuse", func() tea.Cmd {
				m.close(d)
				return m.askNote("Refuse it", "refuse", widget.Input{Hint: "Anything that " + q.Agent + " should know. It may be empty."},
					func(ctx context.Context, note string) (control.Outcome, error) {
						return m.Operator.AnswerQuestion(ctx, control.Decision{Question: id, Note: note})
					})
			}),
			bind("a", "always", func() tea.Cmd {
				m.close(d)
				return m.act(with(m.Operator.AnswerQuestion, control.Decision{Question: id, Allow: true, Always: true}))
			}),
		}
		return m.open(d)
	})
}

// askNote takes some words for an agent, and hands them to an action.
func (m *model) askNote(title, verb string, note widget.Input, send func(context.Context, string) (control.Outcome, error)) tea.Cmd {
	note.Label, note.Separator = cmp.Or(note.Label, "Note"), "\n"
	s := &formDialog{m: m, title: title, verb: verb, form: widget.Form{Inputs: []*widget.Input{&note}}}
	s.submit = func() tea.Cmd {
		return attempt(s, "Working…", with(send, note.Text()), func(outcome control.Outcome) tea.Cmd {
			m.close(s)
			m.report(outcome.Text, nil)
			return m.reload()
		})
	}
	return m.open(s)
}
