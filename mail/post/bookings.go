package post

import (
	"context"
	"fmt"
	"slices"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/schedule"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/reply"
)

// newBookings says what has been booked for a request and those merged into it. These are
// Correo's words, and not the agent's. Where several people asked, each line names its owner.
func newBookings(ctx context.Context, q store.Querier, request int64) (lines []string, err error) {
	together, err := work.Together(ctx, q, request)
	if err != nil {
		return nil, err
	}
	several := slices.ContainsFunc(together, func(r work.Request) bool { return r.From != together[0].From })
	booked, err := schedule.Unannounced(ctx, q, work.IDs(together))
	for _, b := range booked {
		switch {
		case several:
			lines = append(lines, fmt.Sprintf("Booked for %s: %s. They can reply /stop to this mail, or to any of its reports, to end it.",
				reply.Literal(b.Owner), DescribeBooking(b)))
		case b.Owner != "":
			lines = append(lines, "Booked: "+DescribeBooking(b)+". Reply /stop to this mail, or to any of its reports, to end it.")
		default:
			lines = append(lines, "Booked: "+DescribeBooking(b)+".")
		}
	}
	return lines, err
}

// withBookings adds to an answer what has been booked for its request, and notes that as said.
func withBookings(tx *store.Tx, r work.Request, text string) (string, error) {
	lines, err := newBookings(store.InTx, tx, r.ID)
	if err != nil {
		return "", err
	}
	if len(lines) == 0 {
		return withWayToEnd(tx, r, text)
	}
	for _, line := range lines {
		text = reply.WithFooter(text, line)
	}
	together, err := work.Together(store.InTx, tx, r.ID)
	if err != nil {
		return "", err
	}
	return text, schedule.MarkAnnounced(tx, work.IDs(together))
}

// withWayToEnd adds to what a booking's run mails how that booking is ended.
func withWayToEnd(tx *store.Tx, r work.Request, text string) (string, error) {
	if r.From.Kind != inbox.Booking {
		return text, nil
	}
	behind, err := schedule.BookingForRun(store.InTx, tx, r.ID)
	for _, b := range behind {
		text = reply.WithFooter(text, "You booked this "+b.When+". Reply /stop to end it.")
	}
	return text, err
}

// GiveUp ends what was booked for a request, since only its answer would have said so,
// and forgets any note that the answer is still to come.
func (m *Mailer) GiveUp(tx *store.Tx, request int64) error {
	if err := m.Withdraw(tx, request); err != nil {
		return err
	}
	return schedule.EndUnannounced(tx, request)
}

// DescribeBooking is a booking's task and times, for a mail.
func DescribeBooking(b schedule.Schedule) string {
	return fmt.Sprintf("%s, %s", reply.Literal(textutil.Truncate(b.Prompt, 200)), b.When)
}
