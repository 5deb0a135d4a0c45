package outbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"correo/agents/base/remedy"
	"correo/agents/store"
)

// Retried counts what [Outbox.RetryAll] found.
type Retried struct {
	Sent int
	// These were left as they are. A bounced reply was taken once, and some of its readers may have it.
	Bounced, Unlisted int
	// Withdrawn were failed on purpose, by a restore or by denying their recipient.
	Withdrawn int
}

// RetryAll sends every reply that has failed or is waiting, now.
func (o *Outbox) RetryAll(ctx context.Context) (r Retried, err error) {
	o.resumeCopies()
	err = o.db.Write(ctx, func(tx *store.Tx) error {
		entries, err := store.All(ctx, tx, scanEntry, `SELECT `+entryColumns+` FROM outbox WHERE state IN (?, ?, ?) ORDER BY id`, Queued, Failed, Bounced)
		if err != nil {
			return err
		}
		for _, e := range entries {
			switch {
			case e.State == Bounced:
				r.Bounced++
			case slices.ContainsFunc(e.To, o.unlisted):
				r.Unlisted++
			case e.Detail == failedAtRestore, e.Detail == failedUnlisted:
				r.Withdrawn++
			default:
				r.Sent++
				if err := o.Retry(tx, e.ID); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return r, err
}

// Retry sends a failed or bounced reply again, or a queued one now.
func (o *Outbox) Retry(tx *store.Tx, id int64) error {
	now := time.Now()
	return o.update(tx, id, func(e *Entry) error {
		switch {
		case e.State != Queued && e.State != Failed && e.State != Bounced:
			return fmt.Errorf("reply %d is %s, so sending it again would send it twice", id, e.State.Label())
		case slices.ContainsFunc(e.To, o.unlisted):
			return remedy.Wrap(fmt.Errorf("reply %d is to %s, who is not on the list", id, e.To[0]), "allow them first")
		case e.State != Queued:
			// A new date also makes it a new request to a carrier that drops repeats.
			if _, err := tx.Exec(`UPDATE outbox_mail SET mail = json_set(mail, '$.date', ?) WHERE id = ?`, now.Format(time.RFC3339Nano), id); err != nil {
				return err
			}
			if err := leaveOutOthers(tx, *e); err != nil {
				return err
			}
			e.State, e.Detail, e.Attempts, e.sent, e.trackAt, e.copyAt = Queued, "", 0, sending{}, time.Time{}, time.Time{}
		}
		e.RetryAt = now
		tx.AfterCommit(func() { o.release(false) })
		return nil
	})
}

// leaveOutOthers keeps a bounced mail from going again to those in Cc, who have had it.
func leaveOutOthers(tx *store.Tx, e Entry) error {
	if e.State != Bounced {
		return nil
	}
	_, err := tx.Exec(`UPDATE outbox_mail SET mail = json_set(mail, '$.only', json_array(?)) WHERE id = ?`, e.To[0], e.ID)
	return err
}

const failedAtRestore = "it was waiting when the backup was made, and may have been sent since"

// Withhold fails the queued mails that carry some of the inbox's replies, after a restore.
func (o *Outbox) Withhold(tx *store.Tx, replies []int64) error {
	return o.updateAll(tx, func(e *Entry) { e.fail(failedAtRestore) },
		`state = 'queued' AND reply IN (SELECT value FROM json_each(?))`, store.JSON(&replies))
}
