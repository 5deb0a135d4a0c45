package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/mail/address"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/theme"
	"correo/ui/widget"
)

// dropDialog explains one counter, groups its senders and offers the fixes.
type dropDialog struct {
	m *model
	filter
	reason  gate.Reason
	all     []control.DropSender
	list    widget.List[control.DropSender]
	loader  loader
	fetched int // how many senders the engine last gave
}

func (d *dropDialog) fullWindow() {}

func (d *dropDialog) reload() tea.Cmd {
	return load(d.m, &d.loader, with(d.m.Operator.DropSenders, d.reason), func(all []control.DropSender) {
		// During a flood the row under the cursor must not change just before a key allows it.
		flooded := len(all) >= d.fetched
		d.fetched = len(all)
		if held, ok := d.list.Selected(); ok && flooded && !slices.ContainsFunc(all, func(s control.DropSender) bool { return s.From == held.From }) {
			all = append(all, held)
		}
		d.all = all
		d.typed()
	})
}

func (d *dropDialog) typed() tea.Cmd {
	shown := slices.DeleteFunc(slices.Clone(d.all), func(s control.DropSender) bool { return !d.matches(s.From, s.Subject) })
	d.list.Set(shown, func(a, b control.DropSender) bool { return a.From == b.From })
	return nil
}

func (d *dropDialog) actions() []action {
	m := d.m
	mail, ok := d.list.Selected()
	const none, done = "No recent message is kept for this reason.", "That message has since been let in."
	actions := d.filter.actions(m, d.typed, &d.list,
		bind("a", "allow", func() tea.Cmd { return m.allowDropped(mail.ID, mail.From) }).
			unless(!ok, none).unless(d.reason != gate.NotListed, "The list is not what stopped this message."),
		bind("c", "fix", func() tea.Cmd { return m.fix(mail.ID, mail.Fix) }).
			unless(!ok, none).unless(mail.Request != 0, done).unless(mail.Fix == gate.Fix{}, "No setting would let this message in."),
		bind("r", "try again", func() tea.Cmd { return m.act(with(m.Operator.Rejudge, mail.ID)) }).unless(!ok, none).unless(mail.Request != 0, done),
		bind("enter", "their mail", func() tea.Cmd { return m.showMailFrom(mail.From) }).unless(mail.From == "", "It has no sender."),
	)
	return append(d.escapingBy(m.back(), actions), moveActions(&d.list)...)
}

// fix explains the risk, changes the setting and tries the message again.
func (m *model) fix(drop int64, fix gate.Fix) tea.Cmd {
	return m.confirm("Really "+fix.Action()+"?", fix.Risk(), func() tea.Cmd { return m.act(with(m.Operator.Cure, drop)) })
}

func (d *dropDialog) draw(width, height int, focused bool) theme.Box {
	box := theme.Box{Title: "Dropped: " + d.reason.Label()}
	if i := slices.IndexFunc(d.m.status.DropTotals, func(t feed.Total) bool { return t.Reason == d.reason }); i >= 0 {
		box.Note = theme.Strong.Render("×"+number(d.m.status.DropTotals[i].Today)) + theme.Muted.Render(" today")
	}
	box.Note = d.note(width, box.Note)
	meaning := indent(clip(widget.Wrap(theme.Muted, d.reason.Meaning(), width-margins), height/3, width-margins))
	room := height - len(meaning) - 1
	rows := d.list.DrawGrouped(width, room, focused, dropGroup, func(s control.DropSender, width int) []string { return d.drawRow(s, focused, width) })
	if len(rows) == 0 && d.loader.done {
		rows = d.empty(width, d.loader.err, "No recent message is kept for this reason. Press f to find someone's mail in the mailbox.")
	}
	box.Lines, box.Place = widget.Paragraphs(meaning, rows), d.list.Place()
	return box
}

func dropGroup(s control.DropSender) string {
	switch {
	case s.Listed:
		return "On the list"
	case s.Coworker:
		return "Coworkers of people on the list"
	case s.Bulk:
		return "Bulk mail"
	}
	return "People"
}

func (d *dropDialog) drawRow(s control.DropSender, focused bool, width int) []string {
	from, subject := theme.Text.Render(cmp.Or(s.From, "no sender")), theme.Muted.Render(s.Subject)
	if s.Tag != "" {
		subject = theme.Code.Render("+"+s.Tag) + " " + subject
	}
	count := theme.Strong.Render(fmt.Sprintf("%5s", number(s.Count)))
	lines := []string{widget.Spread(theme.Fit(from, width*2/5)+count+"  "+subject, d.remark(s), width)}
	if width < 60 {
		lines = []string{widget.Spread(from, count, width), widget.Spread("  "+subject, d.remark(s), width)}
	}
	if selected, _ := d.list.Selected(); selected.From != s.From || s.Request != 0 {
		return lines
	}
	lines = append(lines, widget.Wrap(theme.Warning, withKeys(s.Why), width)...)
	if s.Fix != (gate.Fix{}) && focused {
		lines = append(lines, widget.Flow(width, widget.Span{Text: "Press "}, widget.Span{Role: theme.Accent, Text: "c"},
			widget.Span{Text: " to " + s.Fix.Action() + "."})...)
	}
	return lines
}

// remark says what has become of a sender's mail since, or else whom they may work with.
func (d *dropDialog) remark(s control.DropSender) string {
	if s.State != "" {
		return theme.Muted.Render("since ") + drawMailState(s.State)
	}
	domain := s.From[strings.LastIndexByte(s.From, '@')+1:]
	if s.Bulk || s.Listed || address.IsPublicProvider(domain) {
		return ""
	}
	for _, entry := range d.m.status.Allow {
		if local, same := strings.CutSuffix(entry, "@"+domain); same && (entry == s.From || local == "*") {
			return theme.Muted.Render("now on the list")
		}
	}
	for _, entry := range d.m.status.Allow {
		if local, same := strings.CutSuffix(entry, "@"+domain); same {
			return theme.Accent.Render("same domain as " + local)
		}
	}
	return ""
}
