package exchange

import (
	"cmp"
	"fmt"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/schedule"
	"correo/agents/store"
	"correo/mail/post/notice"
	"correo/mail/reply"
	"correo/mail/thread"
)

// Starter begins threads that answer no mail: for schedules, bookings, scripts and alerts.
type Starter struct {
	inbox  *inbox.Inbox
	mailer *Mailer
}

// NewStarter joins a starter to its parts.
func NewStarter(in *inbox.Inbox, mailer *Mailer) Starter { return Starter{in, mailer} }

func (s Starter) original(agent, subject string, to []string) thread.Original {
	return thread.Original{Agent: agent, Mailbox: s.mailer.settings.Get().AddressOf(agent), Sender: to[0], Entry: to[0], Subject: subject, To: to}
}

// Begin makes a request whose answer starts a thread with each recipient.
func (s Starter) Begin(tx *store.Tx, from inbox.Party, agent, subject, text string, to []string) (inbox.Message, error) {
	request, err := s.inbox.Begin(tx, from, agent, subject, text)
	if err != nil {
		return request, err
	}
	return request, s.original(agent, subject, to).Save(tx, request.ID)
}

// Tell starts a thread with each recipient, in Correo's own words.
func (s Starter) Tell(tx *store.Tx, agent, subject, text string, to []string) error {
	return s.tell(tx, s.original(agent, subject, to), text, notice.Trouble)
}

// Alert tells the operator of a problem, or of its end.
func (s Starter) Alert(tx *store.Tx, to, subject, text string) error {
	return s.tell(tx, s.original("", subject, []string{to}), text, notice.Alert)
}

func (s Starter) tell(tx *store.Tx, o thread.Original, text string, class notice.Class) (err error) {
	for _, each := range s.mailer.perRecipient(o) {
		err = cmp.Or(err, s.mailer.notify(tx, notice.Notice{Original: each, Text: text, Class: class}))
	}
	return err
}

// withBookings adds what has been booked in a request's conversation, in Correo's words and not
// the agent's, and to a booking's report how to end it.
func withBookings(tx *store.Tx, request inbox.Message, text string) (string, error) {
	booked, err := schedule.TakeUnannounced(tx, request.Thread)
	for _, b := range booked {
		line := "Booked: " + describeBooking(b) + "."
		if b.Owner != "" {
			line += " Reply /stop to this mail, or to any of its reports, to end it."
		}
		text = reply.WithFooter(text, line)
	}
	if err != nil || len(booked) > 0 || request.From.Kind != inbox.Booking {
		return text, err
	}
	behind, err := schedule.BookingForRun(tx, request.ID)
	for _, b := range behind {
		text = reply.WithFooter(text, "You booked this "+b.When+". Reply /stop to end it.")
	}
	return text, err
}

func describeBooking(b schedule.Schedule) string {
	return fmt.Sprintf("%s, %s", reply.Literal(textutil.Truncate(b.Prompt, 200)), b.When)
}
