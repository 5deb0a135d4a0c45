package ui

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/mail/control"
	"correo/theme"
	"correo/ui/markdown"
	"correo/ui/widget"
)

// demoPane is the mail client of the demo's listed person.
type demoPane struct {
	m       *model
	letters []control.Letter
	unread  int
	pager   widget.Pager
	seek    bool // to the newest letter, at the next drawing
}

func (p *demoPane) await() tea.Cmd {
	return call(p.m.ctx, with(p.m.Demo.Letters, len(p.letters)), func(letters []control.Letter, err error) tea.Cmd {
		if err != nil {
			p.m.report("", err)
			return nil
		}
		for _, letter := range letters[min(len(p.letters), len(letters)):] {
			if letter.Received && p.m.focus != p {
				p.unread++
				p.m.report(letter.From+" has answered. Press 4 to read it.", nil)
			}
		}
		p.letters, p.seek = letters, true
		return p.await()
	})
}

func (p *demoPane) reload() tea.Cmd {
	p.unread = 0
	return nil
}

func (p *demoPane) actions() []action {
	var last control.Letter
	if len(p.letters) > 0 {
		last = p.letters[len(p.letters)-1]
	}
	// As in any mail client, a reply to one's own mail goes to its recipient. That is how to stop a turn.
	reply := control.Letter{To: last.To, Subject: "Re: " + strings.TrimPrefix(last.Subject, "Re: "), InReplyTo: last.ID}
	if last.Received {
		reply.To = last.From
	}
	return append([]action{
		bind("r", "reply", func() tea.Cmd { return p.compose(reply) }).unless(len(p.letters) == 0, "There is no mail to reply to yet. Press w to write."),
	}, moveActions(&p.pager)...)
}

func (p *demoPane) write() tea.Cmd {
	return p.compose(control.Letter{To: p.m.agents.selected().Address})
}

func (p *demoPane) compose(letter control.Letter) tea.Cmd {
	to := (&widget.Input{Label: "To", Required: true, Hint: "Try a tag that names no agent, too."}).With(letter.To)
	subject := (&widget.Input{Label: "Subject", Required: true}).With(letter.Subject)
	text := &widget.Input{Label: "Text", Required: true, Field: widget.Field{Separator: "\n"}}
	s := &formDialog{m: p.m, title: "Mail from " + p.m.Demo.Address(), verb: "send", form: widget.Form{Inputs: []*widget.Input{to, subject, text}}}
	s.form.Focus(s.form.Missing())
	s.submit = func() tea.Cmd {
		written := control.Letter{To: to.Text(), Subject: subject.Text(), Text: text.Text(), InReplyTo: letter.InReplyTo}
		return attempt(s, "Sending…", func(ctx context.Context) (struct{}, error) {
			return struct{}{}, p.m.Demo.Write(ctx, written)
		}, func(struct{}) tea.Cmd {
			p.m.close(s)
			return nil
		})
	}
	return p.m.open(s)
}

func (p *demoPane) draw(width, height int, _ bool) theme.Box {
	width = min(width-margins, readableWidth)
	lines := widget.Wrap(theme.Muted, "This is the mail of "+p.m.Demo.Address()+", who is on the list. Press w to write to an agent.", width)
	newest := 0
	for _, letter := range p.letters {
		role := theme.Accent
		if letter.Received {
			role = theme.Agent
		}
		heading := widget.Spread(role.Render(letter.From)+theme.Muted.Render(" → "+letter.To), theme.Muted.Render(p.m.stamp(letter.At)), width-2)
		newest = len(lines) + 1
		lines = widget.Paragraphs(lines, widget.Prefix(role.Render("▎")+" ",
			slices.Concat([]string{heading, theme.Strong.Render(letter.Subject), ""}, markdown.Render(letter.Text, width-2))))
	}
	if p.seek {
		p.pager.Show(newest, len(lines), height)
		p.seek = false
	}
	return theme.Box{Title: "Your inbox", Note: theme.Muted.Render(p.m.Demo.Address()), Lines: p.pager.Draw(indent(lines), height), Place: p.pager.Place()}
}
