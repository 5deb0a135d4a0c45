package ui

import (
	"math"
	"strconv"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"correo/agents/history"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/theme"
	"correo/ui/widget"
)

// causeLines is how much of a cause a row shows. The rest is stderr, and in the conversation.
const causeLines = 4

// Colour is for what is wrong or waiting. Finished work is quiet.
var levelRoles = map[feed.Level]theme.Role{feed.Info: theme.Muted, feed.Good: theme.Muted, feed.Warning: theme.Warning, feed.Bad: theme.Bad}

func (p *feedPane) draw(width, height int, focused bool) theme.Box {
	box := theme.Box{Title: "Feed", Note: p.note(width, p.graph(min(width/3, 30))), Status: p.totals(width)}
	parties := 0
	for _, r := range p.m.requests {
		parties = max(parties, min(lipgloss.Width(drawParties(r)), width*2/5))
	}
	box.Lines = p.list.Draw(width, height, focused, func(row feedRow, width int) []string {
		if row.request.ID != 0 {
			return p.m.drawRequest(row.request, parties, width)
		}
		return p.drawEvent(row.event, width)
	})
	if len(box.Lines) == 0 {
		box.Lines = p.empty(width, nil, p.invitation())
	}
	if !p.following {
		box.Note = p.note(width, theme.Warning.Render("G follows"))
	}
	return box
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

func drawParties(r history.Request) string {
	name, _, _ := strings.Cut(r.From.Name, "@")
	return theme.Cut(theme.Text.Render(name), 12) + theme.Faint.Render(" → ") + theme.Agent.Render(r.Agent)
}

// drawRequest is one row, and under it the progress or the cause.
func (m *model) drawRequest(r history.Request, parties, width int) []string {
	when, state := theme.Muted.Render(m.minute(r.At))+" ", m.drawRequestState(r)
	subject := theme.Text.Render(r.Subject)
	if !r.State.Open() && !r.NeedsOperator {
		subject = theme.Muted.Render(r.Subject)
	}
	under := strings.Repeat(" ", lipgloss.Width(when))
	lines := []string{widget.Spread(when+theme.Fit(drawParties(r), parties)+"  "+subject, state, width)}
	if width < 40 {
		lines = []string{widget.Spread(when+drawParties(r), state, width), under + subject}
	}
	switch width -= len(under); {
	case r.Progress != "":
		lines = append(lines, under+theme.Muted.Render(r.Progress))
	case r.State == history.Failed && r.NeedsOperator:
		lines = append(lines, widget.Prefix(under, clip(widget.Wrap(theme.Bad, r.Cause, width), causeLines, width))...)
	case r.State.Open():
		lines = append(lines, widget.Prefix(under, clip(widget.Wrap(theme.Warning, r.Cause, width), causeLines, width))...)
	}
	return lines
}

func (m *model) drawRequestState(r history.Request) string {
	switch {
	case r.State == history.Working:
		return theme.Spinner(m.frame) + theme.Accent.Render(" "+elapsed(m.now().Sub(r.Since)))
	case r.State == history.Failed && !r.NeedsOperator:
		return theme.Muted.Render(theme.Cross + " failed")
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
	when, tally := theme.Muted.Render(p.m.minute(e.At))+" ", ""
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
