package ui

import (
	"fmt"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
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
	parties   int // the width of that column
}

// feedRow has a request, an event or the operator's absence, and the others are zero.
type feedRow struct {
	at      time.Time
	request history.Request
	event   feed.Event
	absence bool
	// sharing counts the rows with its cause, in the latest of them. The cause stands only there.
	sharing int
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
	countSharedCauses(rows)
	p.parties = p.usualPartiesWidth(rows)
	if since := p.m.attendance.missed.Since; !since.IsZero() && !p.active() {
		rows = append(rows, feedRow{at: since, absence: true})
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

func countSharedCauses(rows []feedRow) {
	latest := map[string]int{}
	for i, row := range rows {
		r := row.request
		if r.Cause == "" || !r.NeedsOperator && !r.State.Open() {
			continue
		}
		cause := gistOf(r)
		rows[i].sharing = 1
		if earlier, shared := latest[cause]; shared {
			rows[i].sharing += rows[earlier].sharing
			rows[earlier].sharing = 0
		}
		latest[cause] = i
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

func (p *feedPane) actions() []action {
	m := p.m
	row, ok := p.list.Selected()
	r := row.request
	const noRequest = "Select a request first."
	actions := []action{
		bind("enter", "open", func() tea.Cmd { return p.open(row) }).unless(!ok || row.absence, "There is nothing to open."),
		bind("a", "answer", func() tea.Cmd { return m.showQuestion(r.Question) }).unless(r.ID == 0, noRequest).unless(r.Question == 0, "It asks nothing."),
	}
	for _, a := range []requestAction{m.retrying(), m.dismissing(), m.releasing(), m.cancelling()} {
		actions = append(actions, m.bindRequests(a, []history.Request{r}))
	}
	actions = append(actions,
		bind("s", "steps", func() tea.Cmd { return m.showSteps(r) }).unless(r.ID == 0, noRequest).quietly(),
		bind("e", "events", func() tea.Cmd { return p.showEvents(r) }).unless(r.ID == 0, noRequest).quietly(),
		bind("d", "drops", func() tea.Cmd { return m.setFocus(m.drops) }).unless(m.drops.empty(), "Nothing has been dropped this week."),
		bind("y", "copy line", func() tea.Cmd { return m.copy("the line", row.text()) }).unless(!ok || row.absence, "There is no line to copy.").quietly())
	return append(p.filter.actions(m, p.typed, p, actions...), moveActions(p)...)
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
		return &textDialog{m: p.m, title: e.Source, note: p.m.stamp(e.At), body: prose(withKeys(e.Text))}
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

func (p *feedPane) showEvents(r history.Request) tea.Cmd {
	return p.m.open(&textDialog{m: p.m, title: "Events", note: r.Agent, body: func(width int) (lines []string) {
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
