package exchange

import (
	"correo/agents/inbox"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/config/settings"
	"correo/mail/post"
)

// Starter makes the requests that come by no mail, and whose answers are mailed: for schedules, bookings and scripts.
type Starter struct {
	Settings *settings.Live
	Work     *work.Service
}

// Begin makes a request whose answer starts a thread with each recipient.
func (s Starter) Begin(tx *store.Tx, in work.Incoming, to []string) (inbox.Message, error) {
	request, err := s.Work.Admit(tx, in)
	if err != nil {
		return request, err
	}
	return request, post.NewThread(s.Settings.Get(), in.Agent, in.Subject, to).Save(tx, request.ID)
}
