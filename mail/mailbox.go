package mail

import (
	"context"
	"sync"

	"correo/mail/account"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/watch"
)

// mailbox is the way to whichever watcher is running. The reader puts each new one here.
type mailbox struct {
	settings *settings.Live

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
	return w.SaveSent(ctx, messageID, raw)
}
