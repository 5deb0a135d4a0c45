package mail

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"correo/agents/base/remedy"
	"correo/mail/account"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/health"
	"correo/mail/watch"
)

// mailbox is the way to whichever watcher is running. The reader puts each new one here.
type mailbox struct {
	settings *settings.Live
	problems *health.List

	mu      sync.Mutex
	started bool
	current *watch.Watcher // nil without a mailbox
}

func (m *mailbox) set(w *watch.Watcher) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.started, m.current = true, w
}

// watcher returns the watcher, or why there is none.
func (m *mailbox) watcher() (*watch.Watcher, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case !m.started:
		return nil, control.ErrNoEngine
	case m.current == nil:
		return nil, account.ErrNoMailbox
	}
	return m.current, nil
}

func (m *mailbox) sweep(ctx context.Context) error {
	w, err := m.watcher()
	if err != nil {
		return err
	}
	return w.Sweep(ctx)
}

func (m *mailbox) saveSent(ctx context.Context, messageID string, raw []byte) error {
	if s := m.settings.Get(); s.Mailbox.Address == "" || s.Provider.SavesSent && s.SendsBySMTP() {
		return nil
	}
	w, err := m.watcher()
	if err != nil {
		return err
	}
	err = w.SaveSent(ctx, messageID, raw)
	switch {
	case err == nil:
		m.problems.Set(health.Copying, nil)
	case w.Health().Connected && !errors.Is(err, context.Canceled): // or else reading is the problem
		m.problems.Set(health.Copying, remedy.Wrap(fmt.Errorf("replies are sent, but cannot be copied to Sent: %w", err),
			"check the mailbox's quota, and that it has a Sent folder that it may write to; Correo keeps trying, at least once an hour"))
	}
	return err
}

// polls reports whether the running watcher has to look for new mail.
func (m *mailbox) polls() bool {
	w, err := m.watcher()
	return err == nil && w.Health().Polling
}
