package ui

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/lipgloss"

	"correo/agents/history"
	"correo/agents/work"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/theme"
	"correo/ui/widget"
)

// causeLines is how much of a cause a row shows. The whole is in the conversation.
const causeLines = 3

// Colour is for what is wrong or waiting. Finished work is quiet.
var levelRoles = map[feed.Level]theme.Role{feed.Info: theme.Muted, feed.Good: theme.Muted, feed.Warning: theme.Warning, feed.Bad: theme.Bad}

func (p *feedPane) draw(width, height int, focused bool) theme.Box {
	box := theme.Box{Title: "Feed", Status: p.totals(width)}
	drawRows := func(height int) []string { return p.list.Draw(width, height, focused, p.drawRow) }
	box.Lines = drawRows(height)
	if pinned := p.pinned(width - margins); len(pinned) > 0 && len(pinned) < height {
		box.Lines = append(indent(pinned), drawRows(height-len(pinned))...)
	}
	if len(p.list.Items) == 0 {
		box.Lines = append(box.Lines, p.empty(width, nil, p.invitation())...)
	}
	box.Note = p.corner(width)
	if below := p.list.Below(); !p.following {
		box.Place = dotted(drawHidden("↓", below), theme.Warning.Render("G follows"))
	}
	if box.Place != "" && lipgloss.Width(box.Status+box.Place)+6 > width {
		box.Status = ""
	}
	return box
}

// pinned stays above the rows: what a filter does not reach, or an absence that has scrolled away.
func (p *feedPane) pinned(width int) []string {
	if p.active() && len(p.m.requests) >= requestsShown {
		return widget.Wrap(theme.Muted, "Only the latest "+number(requestsShown)+" requests are filtered. Enter and then f searches them all.", width)
	}
	if slices.ContainsFunc(p.list.Above(), func(row feedRow) bool { return row.absence }) {
		return p.m.drawAbsence(width)
	}
	return nil
}

// corner is the filter and what is cut off at the top, and the graph if there is room.
func (p *feedPane) corner(width int) string {
	above := drawHidden("↑", p.list.Above())
	room := width - lipgloss.Width(above) - 18
	if p.active() || p.editing {
		return dotted(strings.TrimRight(p.note(min(width, 2*room), ""), " "), above)
	}
	if room < 20 {
		return above
	}
	return dotted(p.graph(min(room-8, 30)), above)
}

// drawHidden counts the rows that are out of view, and the failures among them that need the operator.
func drawHidden(arrow string, rows []feedRow) string {
	if len(rows) == 0 {
		return ""
	}
	failed := 0
	for i := range rows {
		if r := &rows[i].request; r.State == history.Failed && r.NeedsOperator {
			failed++
		}
	}
	text := theme.Muted.Render(arrow + " " + number(len(rows)) + " more")
	if failed > 0 {
		text += theme.Bad.Render(", " + number(failed) + " failed")
	}
	return text
}

func (p *feedPane) drawRow(row feedRow, width int) []string {
	switch {
	case row.absence:
		return p.m.drawAbsence(width)
	case row.request.ID != 0:
		return p.m.drawRequest(row, p.parties, width)
	}
	return p.drawEvent(row.event, width)
}

// usualPartiesWidth fits three rows in four, so that one long name does not pad them all.
func (p *feedPane) usualPartiesWidth(rows []feedRow) int {
	widths := []int{0}
	for _, row := range rows {
		widths = append(widths, len(p.m.names.of(row.request.From.Name))+len(" > ")+len(row.request.Agent))
	}
	slices.Sort(widths)
	return widths[len(widths)*3/4]
}

func (p *feedPane) invitation() string {
	switch status := p.m.status; {
	case status.Mailbox.Address == "":
		return "No mailbox is connected. Press tab until Config is in focus, then enter on its mailbox row."
	case len(status.Agents) == 0:
		return "There is no agent to write to yet. Press 2, then a."
	default:
		return "Nothing yet. Mail " + status.Agents[0].Address + " and watch it arrive."
	}
}

// drawRequest is one row, and under it the progress or the cause. The subject gets a line of its own rather than little room.
func (m *model) drawRequest(row feedRow, partiesWidth, width int) []string {
	const leastSubject = 24
	r := row.request
	when, state, parties := m.drawWhen(r.At), m.drawRequestState(r), m.drawParties(r)
	subject := theme.Text.Render(r.Subject)
	if !r.State.Open() && !r.NeedsOperator {
		subject = theme.Muted.Render(r.Subject)
	}
	under := strings.Repeat(" ", lipgloss.Width(when))
	before := when + theme.Fit(parties, max(partiesWidth, lipgloss.Width(parties))) + "  "
	lines := []string{widget.Spread(before+subject, state, width)}
	if room := width - lipgloss.Width(before+state) - 1; room < min(leastSubject, lipgloss.Width(subject)) {
		lines = []string{widget.Spread(when+parties, state, width), under + subject}
	}
	return append(lines, widget.Prefix(under, drawCause(row, width-len(under)))...)
}

// drawWhen is a row's first column.
func (m *model) drawWhen(t time.Time) string {
	return theme.Muted.Render(fmt.Sprintf("%-5s", m.day(t))) + " "
}

func drawCause(row feedRow, width int) []string {
	r := row.request
	if r.Progress != "" {
		return []string{theme.Muted.Render(r.Progress)}
	}
	if row.sharing == 0 {
		return nil
	}
	cause := []widget.Span{{Role: theme.Warning, Text: withKeys(gistOf(r))}}
	if r.State == history.Failed {
		cause[0].Role = theme.Bad
	}
	if row.sharing > 1 {
		cause = append(cause, widget.Span{Role: theme.Muted, Text: ", like " + number(row.sharing-1) + " above"})
	}
	return clip(widget.Flow(width, cause...), causeLines, width)
}

func (m *model) drawRequestState(r history.Request) string {
	switch {
	case r.State == history.Working:
		return theme.Spinner(m.frame) + theme.Accent.Render(" "+elapsed(m.now().Sub(r.Since)))
	case r.State == history.Failed && !r.NeedsOperator:
		return theme.Muted.Render(theme.Cross + " failed")
	case r.Hold == work.ByPause:
		return theme.Warning.Render(theme.Off + " paused")
	case r.State == history.Waiting && r.NeedsOperator:
		return drawAsks()
	}
	return drawMailState(r.State)
}

func drawAsks() string { return theme.Warning.Render(theme.Alert + " asks") }

func drawMailState(state history.State) string {
	switch state {
	case history.Failed:
		return theme.Bad.Render(theme.Cross + " failed")
	case history.Draft, history.Held, control.MailDropped, control.MailUnread:
		return theme.Warning.Render(theme.Alert + " " + string(state))
	case history.Cancelled, history.Merged:
		return theme.Muted.Render(theme.Off + " " + string(state))
	case history.Sent, history.Delivered, history.Answered, control.MailRead:
		return theme.Good.Render(theme.Tick) + theme.Muted.Render(" "+string(state))
	}
	return theme.Accent.Render(theme.Half + " " + string(state))
}

func (p *feedPane) drawEvent(e feed.Event, width int) []string {
	when, tally := p.m.drawWhen(e.At), ""
	e.Text = withKeys(e.Text)
	if e.Source == "verify" {
		e.Text = "verify " + e.Text
	}
	if e.Count > 1 {
		tally = " ×" + strconv.Itoa(e.Count)
	}
	if e.Level == feed.Warning || e.Level == feed.Bad {
		return clip(widget.Item(when, levelRoles[e.Level], e.Text+tally, width), causeLines, width)
	}
	return []string{theme.Cut(when+theme.Muted.Render(e.Text), width-lipgloss.Width(tally)) + theme.Muted.Render(tally)}
}

func (p *feedPane) totals(width int) string {
	today := p.m.status.Today
	total := func(n int, what string) string { return theme.Strong.Render(number(n)) + theme.Muted.Render(" "+what) }
	all := dotted(total(today.Admitted, "admitted"), total(today.Answered, "answered"), total(today.Dropped, "dropped"))
	if lipgloss.Width(all)+4 > width {
		return dotted(total(today.Admitted, "in"), total(today.Answered, "out"), total(today.Dropped, "dropped"))
	}
	return all
}

// graph has a bar for each recent minute, green where mail was admitted. The
// scale is logarithmic, so that a flood does not flatten everything else.
func (p *feedPane) graph(minutes int) string {
	traffic := p.m.status.Traffic
	traffic = traffic[max(0, len(traffic)-minutes):]
	peak := 0
	for _, minute := range traffic {
		peak = max(peak, minute.Admitted+minute.Dropped)
	}
	if peak == 0 {
		return ""
	}
	bars, line := []rune("▁▂▃▄▅▆▇"), theme.Muted.Render(strconv.Itoa(len(traffic))+" min ")
	for _, minute := range traffic {
		role, mails := theme.Faint, minute.Admitted+minute.Dropped
		if minute.Admitted > 0 {
			role = theme.Good
		} else if mails > 0 {
			role = theme.Muted
		}
		height := math.Log1p(float64(mails)) / math.Log1p(float64(max(peak, 8)))
		line += role.Render(string(bars[int(math.Ceil(height*float64(len(bars)-1)))]))
	}
	return line
}
