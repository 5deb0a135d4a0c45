package ui

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
	"correo/mail/outbox"
	"correo/theme"
	"correo/ui/widget"
)

// outboxDialog is the latest replies and every one that failed, whichever agent wrote them.
type outboxDialog struct {
	m      *model
	list   widget.List[outbox.Entry]
	loader loader
}

func (m *model) showOutbox() tea.Cmd { return m.open(&outboxDialog{m: m}) }

// isStuck reports whether a reply can be sent again without going twice.
func isStuck(e outbox.Entry) bool {
	return e.State == outbox.Failed || e.State == outbox.Bounced || e.State == outbox.Queued && e.Detail != ""
}

func (d *outboxDialog) reload() tea.Cmd {
	return load(d.m, &d.loader, d.m.Operator.Replies, func(all []outbox.Entry) {
		d.list.Set(all, func(a, b outbox.Entry) bool { return a.ID == b.ID })
	})
}

func (d *outboxDialog) actions() []action {
	e, ok := d.list.Selected()
	const none = "No reply has been sent yet."
	return append([]action{
		bind("enter", "conversation", func() tea.Cmd { return d.m.openConversation(e.Agent, e.Thread) }).
			unless(!ok, none).unless(e.Thread == "", "This notice belongs to no conversation."),
		bind("r", "retry send", func() tea.Cmd { return d.m.act(with(d.m.Operator.RetrySend, e.ID)) }).
			unless(!ok, none).unless(!isStuck(e), "This reply has not failed, so it would go twice."),
		bind("R", "retry all", func() tea.Cmd { return d.m.act(d.m.Operator.RetryAllSends) }).unless(!ok, none),
		d.m.back(),
	}, moveActions(&d.list)...)
}

func (d *outboxDialog) draw(width, height int, _ bool) theme.Box {
	lines := d.list.Draw(width, height, true, func(e outbox.Entry, width int) []string {
		what := theme.Muted.Render(d.m.clock(e.QueuedAt)) + " " + theme.Text.Render(strings.Join(e.To, ", ")) + "  " + theme.Muted.Render(e.Subject)
		return append([]string{widget.Spread(what, drawDelivery(e.State), width)}, widget.Wrap(theme.Warning, e.Detail, width)...)
	})
	if len(lines) == 0 {
		lines = emptyBox(width, d.loader.err, "No reply has been sent yet.")
	}
	return theme.Box{Title: "Outbox", Lines: lines, Place: d.list.Place()}
}

func drawDelivery(state outbox.State) string {
	switch state {
	case outbox.Failed, outbox.Bounced:
		return theme.Bad.Render(theme.Cross + " " + state.Label())
	case outbox.Queued, outbox.Delayed:
		return theme.Warning.Render(theme.Half + " " + state.Label())
	case outbox.Delivered:
		return drawMailState(history.Delivered)
	}
	return drawMailState(history.Sent)
}
