package watch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/base/bug"
	"correo/agents/base/textutil"
	"correo/agents/store"
)

// patientAttempts is about ten minutes of deferrals. A fault outside Correo may pass in that time.
const patientAttempts = 9

// commit stores the batch's outcomes, and moves the cursor past them.
func (b *batch) commit(ctx context.Context) error {
	if !b.dirty {
		return nil
	}
	err := bug.Catch(func() error { return b.DB.Write(ctx, b.store) })
	if err == nil && b.old > 0 {
		b.History(b.old)
	}
	b.dirty, b.judged, b.old = false, nil, 0
	return err
}

func (b *batch) store(tx *store.Tx) error {
	if err := b.passOver(tx); err != nil {
		return err
	}
	var seen []seenMail
	for _, m := range b.judged {
		stored, err := b.storeOne(tx, m)
		if err != nil {
			return err
		}
		if stored && m.Seen != Unseen {
			seen = append(seen, seenMail{m.fingerprint, m.Seen})
		}
	}
	return remember(tx, seen)
}

// passOver moves the cursor, or ends the deferral that is being tried again.
func (b *batch) passOver(tx *store.Tx) error {
	if b.again != nil {
		return b.ledger.settle(tx, b.again.Place)
	}
	return b.ledger.advance(tx, b.session.selected, b.at)
}

// storeOne stores a message's outcome. If that fails, nothing of it stays, and that message alone is deferred.
func (b *batch) storeOne(tx *store.Tx, m judged) (stored bool, err error) {
	if m.failure != nil {
		_, panicked := errors.AsType[*bug.Error](m.failure)
		return false, b.deferOne(tx, m.deferral, m.failure, panicked || m.deferral.Attempts >= patientAttempts)
	}
	if m.Commit != nil {
		failure, err := tx.Try(func() error { return m.Commit(tx) })
		if err != nil {
			return false, err
		}
		if failure != nil {
			return false, b.deferUnstored(tx, m, failure)
		}
	}
	if m.Committed != nil {
		tx.AfterCommit(m.Committed)
	}
	return true, nil
}

func (b *batch) deferUnstored(tx *store.Tx, m judged, failure error) error {
	if m.Failed != nil {
		if _, err := tx.Try(func() error { return m.Failed(tx) }); err != nil {
			return err
		}
	}
	return b.deferOne(tx, m.deferral, failure, true)
}

// deferOne has a message tried again later. One that is stuck needs the operator meanwhile.
func (b *batch) deferOne(tx *store.Tx, d deferral, cause error, stuck bool) error {
	next := time.Now().Add(backoff.Delay(b.Intervals.Retry, 900*b.Intervals.Retry, d.Attempts))
	d.Attempts++
	if stuck {
		d.Stuck = textutil.Clip(textutil.OneLine(cause.Error()), 400)
	}
	tx.AfterCommit(func() { b.Deferred(fmt.Errorf("message %d of %s: %w", d.UID, d.Folder, cause), d.Attempts) })
	return b.ledger.postpone(tx, d, next)
}
