package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/dustin/go-humanize"

	"correo/agents/history"
	"correo/agents/runner/tool"
	"correo/agents/sandbox/proxy"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/widget"
)

// item is something in a conversation that can be selected: a turn's steps, a file, or a host that was refused.
type item struct {
	turn    int64
	file    history.File
	refused proxy.Refusal
}

// turnSteps are the steps of a turn that is unfolded.
type turnSteps struct {
	history.Details
	loader loader
	drawn  drawnOnce
}

func (s *turnSteps) reload(m *model, turn int64) tea.Cmd {
	return load(m, &s.loader, with(m.Operator.Turn, turn), func(details history.Details) {
		if s.drawn.draw == nil || details.Work != s.Work {
			s.drawn = drawnOnce{draw: func(width int) []string { return m.drawSteps(details, width) }}
		}
		s.Details = details
	})
}

// showSteps opens a request's conversation at its present turn's steps.
func (m *model) showSteps(r history.Request) tea.Cmd {
	d := m.conversation(r.Agent, r.Thread)
	d.selected, d.seek = item{turn: r.Turn}, true
	d.unfolded[r.Turn] = &turnSteps{}
	return m.open(d)
}

// itemsOf are a message's files, and then the steps of the turn that it started, and the hosts that this still lacks.
func (d *conversationDialog) itemsOf(line control.Line) (items []item) {
	for _, file := range history.FilesOf(line.Message, line.Own) {
		items = append(items, item{file: file})
	}
	turn := line.Turn
	if turn == nil {
		return items
	}
	if turn.Work.Steps+turn.Work.Commands > 0 || turn.State == history.TurnRunning || d.unfolded[line.ID] != nil {
		items = append(items, item{turn: line.ID})
	}
	agent := d.m.agentNamed(d.key.Agent)
	for _, refusal := range proxy.WorthTelling(turn.RefusedHosts) {
		if agent.LimitsNetwork() && !slices.Contains(agent.Hosts, refusal.Host) {
			items = append(items, item{turn: line.ID, refused: refusal})
		}
	}
	return items
}

// items returns them all, and the place of the one that is selected. That is -1 if there is none.
func (d *conversationDialog) items() (all []item, at int) {
	for _, line := range d.lines {
		all = append(all, d.itemsOf(line)...)
	}
	at = slices.Index(all, d.selected)
	if at < 0 {
		at = len(all) - 1
	}
	return all, at
}

func (d *conversationDialog) itemActions() []action {
	all, at := d.items()
	var current item
	if at >= 0 {
		current = all[at]
	}
	move := func(by int) func() tea.Cmd {
		return do(func() { d.selected, d.seek = all[(at+by+len(all))%len(all)], true })
	}
	refused := current.refused
	for _, other := range all {
		if current.refused.Host == "" && other.refused.Host != "" { // so that one key does for the latest
			refused = other.refused
		}
	}
	const none = "There are no steps or files here."
	return []action{
		bind("h", "allow host", func() tea.Cmd { return d.allowHost(refused) }).unless(refused.Host == "", "No host was refused here."),
		bind("enter", "open", func() tea.Cmd { return d.openItem(current) }).unless(at < 0, none),
		bind("tab", "select", move(1)).unless(at < 0, none),
		bind("shift+tab", "select back", move(-1)).unless(at < 0, none).quietly(),
		bind("o", "save", func() tea.Cmd { return d.m.saveFile(d.m.attached(current.file)) }).
			unless(current.file.Message == 0, "Select a file first, with tab."),
	}
}

func (d *conversationDialog) allowHost(refused proxy.Refusal) tea.Cmd {
	entry := control.AgentHost{Agent: d.key.Agent, Host: refused.Host}
	risk := "It can then send that host anything that it can read, in every conversation."
	if refused.Private {
		risk += " That host may be on this machine, or on your own network."
	}
	return d.m.confirm("Let "+entry.Agent+" reach "+entry.Host+" for good?", risk, func() tea.Cmd { return d.m.act(with(d.m.Operator.AllowHost, entry)) })
}

func (d *conversationDialog) openItem(it item) tea.Cmd {
	if it.refused.Host != "" {
		return d.allowHost(it.refused)
	}
	if it.turn == 0 {
		return d.m.showFile(d.m.attached(it.file))
	}
	d.selected, d.seek = it, true
	if d.unfolded[it.turn] != nil {
		delete(d.unfolded, it.turn)
		return nil
	}
	d.unfolded[it.turn] = &turnSteps{}
	return d.unfolded[it.turn].reload(d.m, it.turn)
}

func (d *conversationDialog) drawItem(it item, line control.Line, width int) []string {
	if it.refused.Host != "" {
		return widget.Item(markWarning(), theme.Warning, "refused "+it.refused.Host, width)
	}
	if it.turn == 0 {
		return []string{theme.Code.Render(theme.File+" "+it.file.Name) + theme.Muted.Render(" "+humanize.Bytes(uint64(it.file.Size)))}
	}
	steps := d.unfolded[it.turn]
	if steps == nil {
		return widget.Item(theme.Accent.Render(theme.Folded)+" ", theme.Muted, d.sumUp(line), width)
	}
	lines := widget.Item(theme.Accent.Render(theme.Unfolded)+" ", theme.Muted, d.sumUp(line), width)
	if steps.drawn.draw == nil {
		return append(lines, emptyBox(width, steps.loader.err, "…")...)
	}
	return append(lines, indent(steps.drawn.at(width-2))...)
}

// sumUp says on one line what a turn did.
func (d *conversationDialog) sumUp(line control.Line) string {
	did := line.Turn.Work
	if line.Turn.State == history.TurnRunning {
		return "its steps so far"
	}
	parts := []string{count(did.Steps, "step")}
	if did.Failed > 0 {
		parts = append(parts, count(did.Commands, "command")+", "+number(did.Failed)+" failed")
	} else if did.Commands > 0 {
		parts = append(parts, count(did.Commands, "command"))
	}
	if i := slices.IndexFunc(d.lines, func(l control.Line) bool { return l.InReplyTo == line.ID && l.Change.Files > 0 }); i >= 0 {
		change := d.lines[i].Change
		parts = append(parts, fmt.Sprintf("%s +%d −%d", count(change.Files, "file"), change.Added, change.Removed))
	}
	parts = append(parts, elapsed(time.Duration(did.Seconds*float64(time.Second))))
	return strings.Join(parts, " "+theme.Dot+" ")
}

func (m *model) drawSteps(turn history.Details, width int) (lines []string) {
	if earlier := turn.Work.Steps - len(turn.Steps); earlier > 0 {
		lines = widget.Wrap(theme.Muted, "Not kept: "+count(earlier, "earlier step")+".", width)
	}
	for _, step := range turn.Steps {
		lines = append(lines, widget.Item(theme.Faint.Render(step.At.In(m.now().Location()).Format(time.TimeOnly))+" ", theme.Text, step.Text, width)...)
	}
	marks := map[tool.Ending]string{tool.Succeeded: markGood(), tool.Failed: markBad(), tool.Refused: markWarning()}
	for _, command := range turn.Ran {
		lines = append(lines, widget.Hang(cmp.Or(marks[command.Ending], "  "), widget.Flow(width-2,
			widget.Span{Role: theme.Code, Text: command.Line}, widget.Span{Role: theme.Muted, Text: " " + string(command.Ending)}))...)
	}
	if len(lines) == 0 {
		return widget.Wrap(theme.Muted, "It has reported no steps.", width)
	}
	return lines
}
