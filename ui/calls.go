package ui

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
	"correo/mail/control"
	"correo/mail/feed"
)

// How often the console does things by itself.
const (
	updatePause  = 100 * time.Millisecond // between snapshots, however fast mail comes
	redialPause  = 500 * time.Millisecond
	spinnerPause = 150 * time.Millisecond
	clockPause   = time.Second // for countdowns and presence
)

// result is the message of a finished call: a function that Update runs to apply it.
type result func() tea.Cmd

// call runs work away from Update, and passes its result to then, inside Update.
func call[T any](ctx context.Context, work func(context.Context) (T, error), then func(T, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		value, err := work(ctx)
		return result(func() tea.Cmd { return then(value, err) })
	}
}

// with binds the argument of an operator's action.
func with[A, T any](action func(context.Context, A) (T, error), arg A) func(context.Context) (T, error) {
	return func(ctx context.Context) (T, error) { return action(ctx, arg) }
}

func after(pause time.Duration, then result) tea.Cmd {
	return tea.Tick(pause, func(time.Time) tea.Msg { return then })
}

// wait is [call] for something that the operator asked for: a spinner shows meanwhile.
func wait[T any](m *model, work func(context.Context) (T, error), then func(T, error) tea.Cmd) tea.Cmd {
	m.pending++
	return call(m.ctx, work, func(value T, err error) tea.Cmd {
		m.pending--
		return then(value, err)
	})
}

// act runs an action and shows its outcome in the engine's words.
func (m *model) act(work func(context.Context) (control.Outcome, error)) tea.Cmd {
	return wait(m, work, func(outcome control.Outcome, err error) tea.Cmd {
		m.report(outcome.Text, err)
		return m.reload()
	})
}

// follow keeps the snapshot current. The engine is asked for what has changed
// only once the last change is drawn, so it never waits for the screen.
func (m *model) follow(from feed.Cursor) tea.Cmd {
	return call(m.ctx, with(m.Operator.Next, from), func(update control.Update, err error) tea.Cmd {
		m.lost = err
		if err != nil {
			return after(redialPause, func() tea.Cmd { return m.follow(feed.Cursor{}) })
		}
		return tea.Batch(m.apply(update), after(updatePause, func() tea.Cmd { return m.follow(update.Cursor) }))
	})
}

func (m *model) apply(update control.Update) tea.Cmd {
	first := !m.loaded
	m.status, m.loaded = update.Status, true
	m.config.refresh()
	m.senders.refresh()
	m.agents.refresh()
	m.drops.refresh()
	m.feed.merge(update)
	m.gatherNeeds()
	switch {
	case first && m.Demo == nil && m.status.Mailbox.Address == "":
		m.startWizard().askAddress()
	case first && len(m.status.Agents) == 0 && m.status.Intake == "":
		m.hint("There is no agent to answer mail yet. Press 2, then a.")
	case m.wizard != nil:
		m.wizard.finishIfPaired()
	}
	return tea.Batch(m.reload(), m.line.reload(), m.sumUpAbsence())
}

// requestsShown is how many of the latest requests the feed has.
const requestsShown = 200

// reload refreshes the requests, which the header counts from, and every visible view.
func (m *model) reload() tea.Cmd {
	cmds := []tea.Cmd{reloadView(m.preview.view), load(m, &m.requestsLoader, with(m.Operator.Requests, requestsShown), func(all []history.Request) {
		m.requests = all
		m.shortenNames()
		m.gatherNeeds()
		m.feed.applyFilter()
	})}
	for _, v := range slices.Concat(m.screen().panes, m.dialogs) {
		cmds = append(cmds, reloadView(v))
	}
	return tea.Batch(cmds...)
}

// loader keeps one call in flight, so that answers cannot cross or pile up.
type loader struct {
	busy, done bool
	next       func() tea.Cmd
	err        error
}

func load[T any](m *model, l *loader, work func(context.Context) (T, error), then func(T)) tea.Cmd {
	if l.busy {
		l.next = func() tea.Cmd { return load(m, l, work, then) }
		return nil
	}
	l.busy = true
	return call(m.ctx, work, func(value T, err error) tea.Cmd {
		next := l.next
		*l = (loader{done: true, err: err})
		if err == nil {
			then(value)
		}
		if next != nil {
			return next()
		}
		return nil
	})
}

// animate keeps a tick going while something on the screen moves, and only then.
func (m *model) animate() tea.Cmd {
	if m.ticking {
		return nil
	}
	spinning := m.pending > 0 || slices.ContainsFunc(m.status.Agents, isWorking) && m.lost == nil
	pause := spinnerPause
	if !spinning {
		if !slices.Contains(m.screen().panes, view(m.directory)) && m.focus != m.receipts && !slices.ContainsFunc(m.status.DropTotals, m.drops.rising) {
			return nil
		}
		pause = clockPause
	}
	m.ticking = true
	return after(pause, func() tea.Cmd {
		m.ticking = false
		if m.frame++; !spinning && m.frame%5 == 0 {
			return m.reload() // an instance goes offline without any event
		}
		return nil
	})
}

// waitForOne fetches a list and goes on with the item that matches, or reports that it is gone.
func waitForOne[T any](m *model, list func(context.Context) ([]T, error), matches func(T) bool, gone string, then func(T) tea.Cmd) tea.Cmd {
	return wait(m, list, func(all []T, err error) tea.Cmd {
		if i := slices.IndexFunc(all, matches); i >= 0 {
			return then(all[i])
		}
		m.report(gone, err)
		return nil
	})
}
