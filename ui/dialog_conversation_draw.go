package ui

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"correo/agents/inbox"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/markdown"
	"correo/ui/widget"
)

// transcript is a conversation while it is being drawn.
type transcript struct {
	lines    []string
	targets  targets
	selected item
	from, to int // the lines of that
}

func (d *conversationDialog) draw(width, height int, focused bool) theme.Box {
	box := theme.Box{Title: "Conversation", Note: theme.Agent.Render(d.key.Agent)}
	if d.width != width {
		d.width, d.bodies = width, map[body][]string{}
	}
	var t transcript
	if all, at := d.items(); focused { // a preview takes no keys
		t.targets = d.targets()
		if at >= 0 {
			t.selected = all[at]
		}
	}
	for _, line := range d.lines {
		d.drawMessage(&t, line, min(width-margins, readableWidth))
	}
	if len(d.lines) > 0 {
		box.Title = cmp.Or(d.lines[0].Subject, box.Title)
	} else if d.loader.done {
		t.lines = emptyBox(width, d.loader.err, "This conversation is no longer kept.")
	}
	if d.seek && t.to > 0 {
		d.pager.Show(t.from, t.to, height)
		steps := d.unfolded[t.selected.turn]
		d.seek = steps != nil && !steps.loader.done
	}
	box.Lines = d.pager.Draw(t.lines, height)
	box.Status, box.Place = d.drawBranch(focused), d.pager.Place()
	return box
}

func (d *conversationDialog) drawBranch(focused bool) string {
	w := d.workspace
	if w.Branch == "" {
		return ""
	}
	state := theme.Warning.Render("not pushed")
	if w.Pushed {
		state = theme.Good.Render("pushed")
	} else if w.Files == 0 {
		state = ""
	}
	var keys []string
	for _, a := range d.branchActions() {
		if focused && a.disabled == "" {
			keys = append(keys, theme.Accent.Render(a.Help().Key)+" "+theme.Muted.Render(a.Help().Desc))
		}
	}
	return dotted(theme.Code.Render(w.Branch), theme.Muted.Render(count(w.Files, "file")), state, dotted(keys...))
}

func (d *conversationDialog) drawMessage(t *transcript, line control.Line, width int) {
	width -= 2
	role := theme.Accent
	if line.Own && !line.ByOperator {
		role = theme.Agent
	}
	bar := role.Render("▎") + " "
	add := func(lines []string) { t.lines = append(t.lines, widget.Prefix("  "+bar, lines)...) }
	if len(t.lines) > 0 {
		t.lines = append(t.lines, "")
	}
	add(d.drawHeading(line, role, width))
	add(d.drawBody(line, width))
	for _, it := range d.itemsOf(line) {
		from := len(t.lines)
		add(d.drawItem(it, line, width))
		if it == t.selected {
			t.from, t.to = from, len(t.lines)
			t.lines[from] = widget.Row([]string{t.lines[from][2:]}, width+margins+2, true)[0]
		}
	}
	add(d.drawProgress(line, t.targets, width))
}

func (d *conversationDialog) drawHeading(line control.Line, role theme.Role, width int) []string {
	name := func(address string) string { return address }
	if width < minWidth { // as in the preview
		name = d.m.names.of
	}
	from, to := name(line.FromName), " → "+name(line.ToName)
	switch {
	case line.ByOperator:
		from = "you, for " + line.FromName
	case line.From.Kind == inbox.Operator:
		from = "you"
	case line.To.Kind == inbox.Operator:
		to = " → you"
	case line.Notice:
		to += ", a notice"
	case len(line.Cc) > 0:
		to += ", cc"
		for _, address := range line.Cc {
			to += " " + name(address)
		}
	}
	stamp := theme.Muted.Render(d.m.formatTime(line.CreatedAt, "15:04", "Jan 2 15:04"))
	lines := widget.Flow(width, widget.Span{Role: role, Text: from}, widget.Span{Role: theme.Muted, Text: to})
	last := len(lines) - 1
	if lipgloss.Width(lines[last]+stamp) >= width {
		return append(lines, stamp)
	}
	lines[last] = widget.Spread(lines[last], stamp, width)
	return lines
}

func (d *conversationDialog) drawBody(line control.Line, width int) []string {
	key := body{line.Text, line.Own}
	switch {
	case d.bodies[key] != nil:
	case line.Own:
		d.bodies[key] = markdown.Render(line.Text, width)
	default:
		d.bodies[key] = widget.Wrap(theme.Text, line.Text, width)
	}
	return d.bodies[key]
}

// drawProgress is what became of a message: its turn, its review or its delivery.
func (d *conversationDialog) drawProgress(line control.Line, t targets, width int) (lines []string) {
	offer := func(target int64, key, does string) string {
		if target != line.ID {
			return ""
		}
		return theme.Accent.Render(key) + theme.Muted.Render(" "+does)
	}
	if line.Draft {
		return []string{dotted(theme.Warning.Render(theme.Alert+" draft"), offer(t.draft, "s", "sends"), offer(t.draft, "e", "edits"),
			offer(t.draft, "b", "sends back"), offer(t.draft, "d", "discards"))}
	}
	if sent := line.Delivery; sent != nil {
		return append([]string{dotted(drawDelivery(sent.State), offer(t.resend, "R", "sends again"))}, widget.Wrap(theme.Warning, sent.Detail, width)...)
	}
	turn := line.Turn
	if turn == nil {
		return nil
	}
	lines = []string{dotted(drawState(line.State, *turn), turn.Usage.String(), offer(t.asking, "a", "answers"),
		offer(t.release, "u", "releases"), offer(t.cancel, "c", "cancels"), offer(t.retry, "r", "retries"))}
	for _, a := range d.m.status.Agents {
		if a.Turn == turn.ID && isWorking(a) {
			lines = d.m.progress(a, 10, width)
			lines[0] = dotted(lines[0], offer(t.cancel, "c", "cancels"))
		}
	}
	lines = append(lines, widget.Wrap(theme.Warning, withKeys(turn.Cause), width)...)
	if len(turn.Denied) > 0 {
		lines = append(lines, widget.Wrap(theme.Warning, "It was denied: "+strings.Join(turn.Denied, ", "), width)...)
	}
	return lines
}
