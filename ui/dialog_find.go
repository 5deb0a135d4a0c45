package ui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
	"correo/mail/address"
	"correo/theme"
	"correo/ui/widget"
)

// findDialog searches the conversations as the words are typed. Given an address, it leads to that person's mail.
type findDialog struct {
	m      *model
	query  widget.Field
	list   widget.List[history.Found] // one without a thread stands for the address
	loader loader
}

func (m *model) find() tea.Cmd {
	return m.open(&findDialog{m: m, query: widget.Field{Placeholder: "words from any conversation, or someone's address"}})
}

func (d *findDialog) fullWindow()          {}
func (d *findDialog) field() *widget.Field { return &d.query }

func (d *findDialog) typed() tea.Cmd {
	show := func(found []history.Found) {
		if from, err := address.Parse(d.query.Text()); err == nil {
			found = append([]history.Found{{Sender: from.String()}}, found...)
		}
		d.list = widget.List[history.Found]{Items: found}
	}
	show(slices.DeleteFunc(d.list.Items, func(f history.Found) bool { return f.Thread == "" }))
	return load(d.m, &d.loader, with(d.m.Operator.SearchConversations, d.query.Text()), show)
}

func (d *findDialog) actions() []action {
	found, ok := d.list.Selected()
	return append([]action{
		bind("enter", "open", func() tea.Cmd {
			if found.Thread == "" {
				return d.m.showMailFrom(found.Sender)
			}
			return d.m.openConversation(found.Agent, found.Thread)
		}).unless(!ok, "Nothing has been found."),
		d.m.back(),
	}, arrowActions(&d.list)...)
}

func (d *findDialog) draw(width, height int, _ bool) theme.Box {
	rows := d.list.Draw(width, height-2, true, func(f history.Found, width int) []string {
		if f.Thread == "" {
			return []string{theme.Text.Render("All mail from "+f.Sender) + theme.Muted.Render(", admitted or not")}
		}
		heading := theme.Text.Render(f.Sender) + theme.Faint.Render(" → ") + theme.Agent.Render(f.Agent) + "  " + theme.Strong.Render(f.Subject)
		return append([]string{widget.Spread(heading, theme.Muted.Render(d.m.minute(f.At)), width)}, clip(widget.Wrap(theme.Muted, f.Snippet, width), 2, width)...)
	})
	if len(rows) == 0 && d.query.Text() != "" && !d.loader.busy {
		rows = emptyBox(width, d.loader.err, "No conversation holds those words.")
	}
	prompt := " " + theme.Accent.Render("› ") + d.query.Draw(width-4, true)
	return theme.Box{Title: "Find", Lines: widget.Paragraphs([]string{prompt}, rows), Place: d.list.Place()}
}
