package mail

import (
	"context"
	"slices"

	"correo/mail/watch"
	"correo/mail/watch/catchup"
)

func (e *Engine) newCatchUp() *catchup.Hold {
	return catchup.New(e.options.Intervals, e.readMailbox, e.caughtUp)
}

func (e *Engine) caughtUp() {
	e.ledger.HoldsMayLift()
	e.schedules.Wake()
}

func (e *Engine) readMailbox(ctx context.Context) (done bool) {
	if w, err := e.mailbox.watcher(); err == nil {
		if err := w.Sweep(ctx); err != nil {
			return false
		}
	}
	if err := e.restore.MailboxRead(ctx); err != nil {
		return false
	}
	if !e.catchUp.UnderWay() {
		return true
	}
	// A /stop is deferred if its signature cannot be checked, as when the network is only just up.
	deferred, err := watch.Deferrals(ctx, e.db, e.settings.Get().CursorName())
	return err == nil && !slices.ContainsFunc(deferred, func(d watch.Deferral) bool { return d.Stuck == "" })
}
