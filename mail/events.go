package mail

import (
	"context"

	"correo/agents/work"
	"correo/mail/feed"
	"correo/mail/feed/lines"
	"correo/mail/outbox"
	"correo/mail/receipt"
)

func (e *Engine) turnEvent(event work.Event) {
	if event.Kind == work.PermissionUsed || event.Kind == work.DraftSent {
		// No copy of the database from before now knows of this, so none may pass for the latest.
		_ = e.restore.Advance(context.Background()) // the next start does so too
	}
	if !lines.Turn(e.feed, event) {
		e.feed.Touch()
		return
	}
	if event.Kind == work.TurnStarted && event.From.Kind.Mailed() {
		e.sending.Warm()
	}
	e.schedules.Wake()
	e.alerts.Wake()
}

func (e *Engine) deliveryChanged(entry outbox.Entry) {
	e.schedules.Wake() // a report may have failed
	if entry.State == outbox.Accepted || entry.State == outbox.Delivered {
		e.sending.Sent()
	}
	aboutToLeave := entry.State == outbox.Queued && entry.Detail == "" && !e.outbox.Health().Failing && e.running()
	if aboutToLeave {
		e.feed.Touch() // its line comes when it has left, under the answer's
		return
	}
	lines.Delivery(e.feed, entry)
}

func (e *Engine) receiptEvent(event receipt.Event) { lines.Receipt(e.feed, event) }

func (e *Engine) apiFault(err error) {
	e.feed.Update("api fault", feed.Event{Source: "correo", Kind: feed.Note, Level: feed.Bad, Count: 1, Text: "an agent's call failed: " + err.Error()})
}
