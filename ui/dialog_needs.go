package ui

import (
	"maps"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
	"correo/agents/work"
	"correo/mail/health"
	"correo/ui/widget"
)

// needsDialog is the one list of what needs the operator. A key acts on the marked requests, or else on the row.
type needsDialog struct {
	m        *model
	list     widget.List[needRow]
	unfolded map[string]bool // by a need's key
	marked   map[int64]bool  // by request
}

// needRow is a need, or one of the requests under it.
type needRow struct {
	need
	member history.Request // zero in the need's own row
}

func (r needRow) covers() []history.Request {
	if r.member.ID != 0 {
		return []history.Request{r.member}
	}
	return r.requests
}

func (m *model) showNeeds() tea.Cmd {
	d := &needsDialog{m: m, unfolded: map[string]bool{}, marked: map[int64]bool{}}
	d.refresh()
	return m.open(d)
}

func (d *needsDialog) fullWindow() {}

func (d *needsDialog) refresh() {
	var rows []needRow
	standing := map[int64]bool{}
	for _, n := range d.m.needs {
		rows = append(rows, needRow{need: n})
		for _, r := range n.requests {
			standing[r.ID] = true
			if d.unfolded[n.key()] && len(n.requests) > 1 {
				rows = append(rows, needRow{n, r})
			}
		}
	}
	maps.DeleteFunc(d.marked, func(id int64, _ bool) bool { return !standing[id] })
	d.list.Set(rows, func(a, b needRow) bool { return a.key() == b.key() && a.member.ID == b.member.ID })
}

// chosen are the requests that a key is for.
func (d *needsDialog) chosen() (chosen []history.Request) {
	row, _ := d.list.Selected()
	if len(d.marked) == 0 && row.problem.Kind == health.Limit {
		return keep(d.m.requests, func(r history.Request) bool { return r.Hold == work.ByLimit })
	}
	if len(d.marked) == 0 {
		return row.covers()
	}
	for _, n := range d.m.needs {
		for _, r := range n.requests {
			if d.marked[r.ID] {
				chosen = append(chosen, r)
			}
		}
	}
	return chosen
}

func (d *needsDialog) actions() []action {
	m := d.m
	row, ok := d.list.Selected()
	limit := m.limitKey(row.problem.Cause, "")
	if row.kind == needsReleasing {
		limit = m.limitKey(row.cause, row.requests[0].Agent)
	}
	paused := ok && (row.kind == needsResuming || row.problem.Kind == health.Paused)
	actions := []action{
		bind("enter", "open", func() tea.Cmd { return d.open(row) }).unless(!ok, "Nothing needs you."),
		bind("space", "mark", do(func() { d.mark(row) })).unless(len(row.requests) == 0, "Only requests can be marked."),
		bind("e", "raise the limit", func() tea.Cmd { return m.editSetting(limit) }).unless(limit == "", "No limit is holding this."),
		bind("P", "resume", func() tea.Cmd { return m.act(with(m.Operator.Resume, pausedAgent(row.need))) }).unless(!paused, "No pause is holding this."),
	}
	back := m.back()
	if len(d.marked) > 0 {
		back = bind("esc", "unmark all", do(func() { clear(d.marked) }))
	}
	return slices.Concat(actions, m.requestActions(d.chosen()), []action{back}, moveActions(&d.list))
}

func pausedAgent(n need) string {
	if n.kind == needsResuming {
		return n.cause
	}
	return work.AllAgents
}

func (d *needsDialog) open(row needRow) tea.Cmd {
	requests := row.covers()
	switch {
	case row.kind == needsFixing:
		return d.m.showProblem(row.problem)
	case row.kind == needsAnswer:
		return d.m.showQuestion(requests[0].Question)
	case len(requests) == 1:
		return d.m.openConversation(requests[0].Agent, requests[0].Thread)
	}
	d.unfolded[row.key()] = !d.unfolded[row.key()]
	d.refresh()
	return nil
}

// mark marks a row's requests, or unmarks them if all are, and moves on.
func (d *needsDialog) mark(row needRow) {
	unmark := d.countMarked(row) == len(row.covers())
	for _, r := range row.covers() {
		d.marked[r.ID] = true
		if unmark {
			delete(d.marked, r.ID)
		}
	}
	d.list.Move(1)
}

func (d *needsDialog) countMarked(row needRow) (n int) {
	for _, r := range row.covers() {
		if d.marked[r.ID] {
			n++
		}
	}
	return n
}
