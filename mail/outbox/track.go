package outbox

import (
	"context"
	"errors"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/store"
	"correo/mail/carrier"
)

const (
	maxTrackWait = time.Hour
	// trackFor is how long a carrier keeps trying, and so how long it is asked.
	trackFor = 3 * 24 * time.Hour
	// lastLook follows a delivery, since a server may take a mail and then bounce it.
	lastLook = 30 * time.Minute
)

var errCarrierChanged = errors.New("the carrier was changed")

// trackDue asks about one delivery, and then keeps the carrier's pace.
func (o *Outbox) trackDue(ctx context.Context) (time.Time, error) {
	due, next, err := o.earliest(ctx, "track_at", func(e Entry) time.Time { return e.trackAt })
	if due == nil {
		return next, err
	}
	delivery, failure := o.ask(ctx, *due)
	err = o.db.Write(ctx, func(tx *store.Tx) error {
		return o.update(tx, due.ID, func(e *Entry) error {
			if e.trackAt.IsZero() {
				return nil // a bounce came meanwhile
			}
			if err := o.rename(tx, e, delivery.MessageID); err != nil {
				return err
			} else if delivery.Fate == carrier.Bounced {
				return o.bounce(tx, e, delivery.Reason)
			}
			o.follow(e, delivery, failure)
			return nil
		})
	})
	pause := o.every.TrackGap
	if failure != nil {
		pause = max(pause, failureOf(failure).Wait)
	}
	_ = backoff.Sleep(ctx, pause)
	return time.Now(), err
}

func (o *Outbox) ask(ctx context.Context, e Entry) (carrier.Delivery, error) {
	via, err := o.opts.Carrier()
	if err != nil {
		return carrier.Delivery{}, err
	}
	if tracker, ok := via.(carrier.Tracker); ok && via.Name() == e.Carrier {
		return tracker.Track(ctx, e.sent.Sent)
	}
	return carrier.Delivery{}, errCarrierChanged
}

// follow applies a carrier's answer, or its failure to give one.
func (o *Outbox) follow(e *Entry, delivery carrier.Delivery, failure error) {
	e.trackAt = nextAttempt(e.AcceptedAt, o.every.Track, maxTrackWait)
	switch {
	case e.State == Delivered:
		e.trackAt = time.Time{}
	case delivery.Fate == carrier.Delivered:
		e.State, e.Detail, e.trackAt = Delivered, e.sent.note(), time.Now().Add(lastLook)
	case errors.Is(failure, carrier.ErrUntracked) || errors.Is(failure, errCarrierChanged):
		e.State, e.Detail, e.trackAt = Unknown, failure.Error(), time.Time{}
	case time.Since(e.AcceptedAt) > trackFor:
		e.State, e.Detail, e.trackAt = Unknown, "the carrier reported no delivery in three days", time.Time{}
	case delivery.Fate == carrier.Delayed:
		e.State, e.Detail = Delayed, delivery.Reason
	}
}

func (o *Outbox) rename(tx *store.Tx, e *Entry, delivered string) error {
	if delivered == "" || delivered == e.MessageID || delivered == e.DeliveredID {
		return nil
	}
	e.DeliveredID = delivered
	if o.opts.Renamed == nil {
		return nil
	}
	return o.opts.Renamed(tx, e.MessageID, delivered)
}
