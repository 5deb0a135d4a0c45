package ui

import (
	"fmt"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
	"correo/agents/work"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/theme"
	"correo/ui/widget"
)

// feedPane is what is happening: a row for each request, and a line for each event that belongs to none.
type feedPane struct {
	m *model
	filter
	events    []feed.Event
	list      widget.List[feedRow] // those that pass the filter
	following bool
}

// feedRow has a request or an event, and the other is zero.
type feedRow struct {
	at      time.Time
	request history.Request
	event   feed.Event
}

func (r feedRow) same(other feedRow) bool {
	return r.request.ID == other.request.ID && r.event.ID == other.event.ID
}

func (p *feedPane) merge(update control.Update) {
	if update.Reset {
		p.events = nil
	}
	for _, event := range update.Events {
		if i := slices.IndexFunc(p.events, func(e feed.Event) bool { return e.ID == event.ID }); i >= 0 {
			if !update.Reset && event.Count > 1 {
				event.At = p.events[i].At // a line that counts keeps its place
			}
			p.events[i] = event
		} else {
			p.events = append(p.events, event)
		}
	}
	p.events = p.events[max(0, len(p.events)-feed.Length):]
	p.applyFilter()
}

// isStep reports whether the feed hides an event: a request's row shows it, or it only says that a notice was sent.
func isStep(e feed.Event) bool {
	return e.Thread != "" && e.Kind != feed.Note || e.Kind == feed.Delivery && e.Level == feed.Good
}

func (p *feedPane) applyFilter() {
	var rows []feedRow
	for _, r := range slices.Backward(p.m.requests) {
		if p.matches(r.From.Name, r.Agent, r.Subject, string(r.State), r.Cause) {
			rows = append(rows, feedRow{at: r.At, request: r})
		}
	}
	everyEvent := p.m.requestsLoader.err != nil // an older engine lists no requests, so its events stand in for their rows
	for _, e := range p.events {
		if (everyEvent || e.Kind != feed.Drops && !isStep(e)) && p.matches(e.Source, e.Text) {
			rows = append(rows, feedRow{at: e.At, event: e})
		}
	}
	slices.SortStableFunc(rows, func(a, b feedRow) int { return a.at.Compare(b.at) })
	if p.list.Set(rows, feedRow.same); p.following {
		p.list.Move(len(rows))
	}
}

func (p *feedPane) typed() tea.Cmd {
	p.applyFilter()
	return nil
}

// Move follows the tail again once the cursor is back on it.
func (p *feedPane) Move(by int) {
	p.list.Move(by)
	p.following = p.list.At >= len(p.list.Items)-1
}

func (p *feedPane) Page() int { return p.list.Page() }

// goTo selects a request, and stays on it.
func (p *feedPane) goTo(id int64) tea.Cmd {
	p.filter, p.following = filter{}, false
	p.applyFilter()
	p.list.At = max(0, slices.IndexFunc(p.list.Items, func(r feedRow) bool { return r.request.ID == id }))
	return p.m.setFocus(p)
}

func (p *feedPane) actions() []action {
	m := p.m
	row, ok := p.list.Selected()
	r := row.request
	on := func(keys, does string, applies bool, otherwise string, run func() tea.Cmd) action {
		return bind(keys, does, run).unless(r.ID == 0, "Select a request first.").unless(!applies, otherwise)
	}
	return append(p.filter.actions(m, p.typed, p,
		bind("enter", "open", func() tea.Cmd { return p.open(row) }).unless(!ok, "There is no line to open."),
		on("a", "answer", r.Question != 0, "It asks nothing.", func() tea.Cmd { return m.showQuestion(r.Question) }),
		on("r", "retry", r.State == history.Failed || r.State == history.Cancelled, "Only a request that failed or was cancelled can be retried.", func() tea.Cmd {
			if r.Reply != 0 {
				return m.act(with(m.Operator.RetrySend, r.Reply))
			}
			return m.act(with(m.Operator.RetryTurn, r.Turn))
		}),
		on("x", "dismiss", r.State == history.Failed && r.NeedsOperator, "Only a failure can be dismissed.", func() tea.Cmd {
			return m.act(with(m.Operator.Dismiss, r.ID))
		}),
		on("u", "release", r.State == history.Held, "No limit is holding it.", func() tea.Cmd {
			return m.act(with(m.Operator.Release, work.Selection{Turn: r.Turn}))
		}),
		on("c", "cancel", r.State.Open() && r.State != history.Draft && r.State != history.Sending, "Its turn is over.", func() tea.Cmd {
			return m.cancelTurn(r.Agent, r.Turn)
		}),
		on("s", "steps", true, "", func() tea.Cmd { return p.showSteps(r) }).quietly(),
		bind("d", "drops", func() tea.Cmd { return m.setFocus(m.drops) }).unless(m.drops.height() == 0, "Nothing has been dropped this week."),
		bind("y", "copy line", func() tea.Cmd { return m.copy("the line", row.text()) }).unless(!ok, "There is no line to copy.").quietly(),
	), moveActions(p)...)
}

func (r feedRow) text() string {
	if q := r.request; q.ID != 0 {
		return fmt.Sprintf("%s → %s: %s (%s) %s", q.From.Name, q.Agent, q.Subject, q.State, q.Cause)
	}
	return r.event.Text
}

func (p *feedPane) open(row feedRow) tea.Cmd {
	if row.event.Kind == feed.Receipt {
		return p.m.setFocus(p.m.receipts)
	}
	return p.m.open(p.details(row))
}

func (p *feedPane) details(row feedRow) view {
	switch e := row.event; {
	case row.request.ID != 0:
		return p.m.conversation(row.request.Agent, row.request.Thread)
	case e.Agent != "" && e.Thread != "":
		return p.m.conversation(e.Agent, e.Thread)
	default:
		return &textDialog{m: p.m, title: e.Source, note: p.m.stamp(e.At), body: prose(e.Text)}
	}
}

// preview shows the selected request, or the nearest one above a selected event.
func (p *feedPane) preview() preview {
	for _, row := range slices.Backward(p.list.Items[:min(p.list.At+1, len(p.list.Items))]) {
		if r := row.request; r.ID != 0 {
			return preview{"conversation " + r.Agent + " " + r.Thread, p.details(row)}
		}
	}
	return preview{}
}

func (p *feedPane) showSteps(r history.Request) tea.Cmd {
	return p.m.open(&textDialog{m: p.m, title: "Steps", note: r.Agent, body: func(width int) (lines []string) {
		for _, e := range p.events {
			if e.Agent == r.Agent && e.Thread == r.Thread {
				lines = append(lines, widget.Item(theme.Muted.Render(p.m.clock(e.At))+" ", levelRoles[e.Level], e.Text, width)...)
			}
		}
		if len(lines) == 0 {
			return widget.Wrap(theme.Muted, "The feed no longer has them. Its conversation is kept.", width)
		}
		return lines
	}})
}
