package ui

import (
	"cmp"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
	"correo/mail/address"
	"correo/mail/control"
	"correo/mail/gate"
	"correo/theme"
	"correo/ui/widget"
)

// whyDialog is one person's mail, and what became of each.
type whyDialog struct {
	m        *model
	from     string
	found    control.Mails
	list     widget.List[control.Mail]
	loader   loader
	admitted int // mails in all, when the mailbox was last asked
}

func (m *model) showMailFrom(from string) tea.Cmd { return m.open(&whyDialog{m: m, from: from}) }

func (d *whyDialog) fullWindow() {}

// reload asks again only after a mail was admitted, since each time searches the mailbox.
func (d *whyDialog) reload() tea.Cmd {
	if d.admitted == d.m.status.Admitted && (d.loader.done || d.loader.busy) {
		return nil
	}
	d.admitted = d.m.status.Admitted
	return load(d.m, &d.loader, with(d.m.Operator.Why, d.from), func(found control.Mails) {
		d.found = found
		d.list.Set(found.Mails, func(a, b control.Mail) bool { return a.Subject == b.Subject && a.At.Equal(b.At) })
	})
}

func (d *whyDialog) actions() []action {
	m := d.m
	mail, _ := d.list.Selected()
	return append([]action{
		bind("enter", "conversation", func() tea.Cmd { return m.openConversation(mail.Agent, mail.Thread) }).unless(mail.Thread == "",
			"It has no conversation."),
		bind("a", "allow", func() tea.Cmd { return d.allow(mail) }).unless(mail.Reason != gate.NotListed, "The list is not what stopped this message."),
		bind("r", "try again", func() tea.Cmd { return m.act(with(m.Operator.Rejudge, mail.Drop)) }).unless(mail.Drop == 0,
			"Only a recent drop can be tried again."),
		m.back(),
	}, moveActions(&d.list)...)
}

func (d *whyDialog) allow(mail control.Mail) tea.Cmd {
	if mail.Drop != 0 {
		return d.m.allowDropped(mail.Drop, mail.From)
	}
	if from, err := address.FromSpec(mail.From); err != nil || !from.Plain() {
		d.m.warn("That is not one plain address. Type the one that you mean into the list.")
		return nil
	}
	return d.m.confirm("Allow "+mail.From+"?", allowingRisk, func() tea.Cmd {
		return wait(d.m, with(d.m.Operator.Allow, mail.From), func(outcome control.Outcome, err error) tea.Cmd {
			return d.m.allowed(mail.From, outcome.Text, err)
		})
	})
}

func (d *whyDialog) draw(width, height int, _ bool) theme.Box {
	incomplete := indent(widget.Wrap(theme.Warning, d.found.Incomplete, width-margins))
	rows := d.list.Draw(width, height-len(incomplete)-1, true, func(mail control.Mail, width int) []string {
		if i := slices.IndexFunc(d.m.requests, func(r history.Request) bool { return r.Thread == mail.Thread && r.At.Equal(mail.At) }); i >= 0 {
			mail.State, mail.Why = d.m.requests[i].State, gistOf(d.m.requests[i])
		}
		state := drawMailState(mail.State)
		if mail.Reason != "" {
			state = theme.Warning.Render(theme.Alert + " " + mail.Reason.Label())
		}
		when := theme.Muted.Render(d.m.clock(mail.At)) + " "
		lines := []string{widget.Spread(when+theme.Text.Render(cmp.Or(mail.Subject, "no subject")), state, width)}
		return append(lines, clip(widget.Prefix("         ", widget.Wrap(theme.Muted, withKeys(mail.Why), width-9)), causeLines, width)...)
	})
	switch {
	case !d.loader.done:
		rows = indent([]string{theme.Muted.Render("Asking the mailbox…")})
	case len(rows) == 0:
		rows = emptyBox(width, d.loader.err, "No mail from that address has come since the mailbox was connected.")
	}
	return theme.Box{Title: "Mail from " + d.from, Lines: widget.Paragraphs(rows, incomplete), Place: d.list.Place()}
}
