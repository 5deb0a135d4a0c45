package ui

import (
	"cmp"
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
	"correo/mail/address"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/widget"
)

// findDialog searches people, conversations and dropped mail as the words are typed.
type findDialog struct {
	m      *model
	query  widget.Field
	list   widget.List[findRow]
	loader loader
}

// findRow has a person, a conversation or a dropped mail, and the others are zero.
type findRow struct {
	person       string
	conversation history.Found
	dropped      control.Mail
}

func (m *model) find() tea.Cmd {
	return m.open(&findDialog{m: m, query: widget.Field{Placeholder: "part of an address, or words from any mail"}})
}

func (d *findDialog) fullWindow()          {}
func (d *findDialog) field() *widget.Field { return &d.query }

func (d *findDialog) typed() tea.Cmd {
	words := d.query.Text()
	show := func(found []findRow) {
		// A whole address may be that of someone whose mail only the mailbox still has.
		if from, err := address.Parse(d.query.Text()); err == nil {
			found = slices.DeleteFunc(found, func(row findRow) bool { return row.person == from.String() })
			found = slices.Insert(found, 0, findRow{person: from.String()})
		}
		d.list = widget.List[findRow]{Items: found}
	}
	show(keep(d.list.Items, func(row findRow) bool { return row.person == "" }))
	return load(d.m, &d.loader, func(ctx context.Context) ([]findRow, error) { return search(ctx, d.m.Operator, words) }, show)
}

func search(ctx context.Context, op control.Operator, words string) (rows []findRow, err error) {
	conversations, err := op.SearchConversations(ctx, words)
	if err != nil {
		return nil, err
	}
	mail, _ := op.SearchMail(ctx, words) // an older engine finds only conversations
	for _, person := range mail.People {
		rows = append(rows, findRow{person: person})
	}
	for _, found := range conversations {
		rows = append(rows, findRow{conversation: found})
	}
	for _, dropped := range mail.Dropped {
		rows = append(rows, findRow{dropped: dropped})
	}
	return rows, nil
}

func (d *findDialog) actions() []action {
	row, ok := d.list.Selected()
	return append([]action{
		bind("enter", "open", func() tea.Cmd {
			if found := row.conversation; found.Thread != "" {
				return d.m.openConversation(found.Agent, found.Thread)
			}
			return d.m.showMailFrom(cmp.Or(row.person, row.dropped.From))
		}).unless(!ok, "Nothing has been found."),
		d.m.back(),
	}, arrowActions(&d.list)...)
}

func (d *findDialog) draw(width, height int, _ bool) theme.Box {
	rows := d.list.Draw(width, height-2, true, d.drawRow)
	if len(rows) == 0 && d.query.Text() != "" && !d.loader.busy {
		rows = emptyBox(width, d.loader.err, "No person, conversation or dropped mail has those words.")
	}
	prompt := " " + theme.Accent.Render("› ") + d.query.Draw(width-4, true)
	box := theme.Box{Title: "Find", Lines: widget.Paragraphs([]string{prompt}, rows), Place: d.list.Place()}
	if dropped := keep(d.list.Below(), func(row findRow) bool { return row.dropped.Drop != 0 }); len(dropped) > 0 {
		box.Status = theme.Warning.Render("↓ " + count(len(dropped), "dropped mail"))
	}
	return box
}

func (d *findDialog) drawRow(row findRow, width int) []string {
	if row.person != "" {
		return []string{theme.Text.Render("All mail from "+row.person) + theme.Muted.Render(", admitted or not")}
	}
	if mail := row.dropped; mail.Drop != 0 {
		heading := theme.Text.Render(mail.From) + "  " + theme.Strong.Render(mail.Subject)
		return []string{widget.Spread(heading, theme.Muted.Render(d.m.minute(mail.At)), width), theme.Warning.Render("dropped: " + mail.Reason.Label())}
	}
	f := row.conversation
	heading := theme.Text.Render(f.Sender) + theme.Faint.Render(" → ") + theme.Agent.Render(f.Agent) + "  " + theme.Strong.Render(f.Subject)
	return append([]string{widget.Spread(heading, theme.Muted.Render(d.m.minute(f.At)), width)}, clip(widget.Wrap(theme.Muted, f.Snippet, width), 2, width)...)
}
