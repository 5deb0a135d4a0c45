package schedule

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"correo/agents/store"
	"correo/agents/work"
)

// maxFailures is how many runs in a row may fail before a schedule pauses itself.
const maxFailures = 3

// results names a run by the state of its request. Any other state is [Running].
var results = map[work.State]Result{
	work.Draft: Drafted, work.Sent: Reported, work.Delivered: Reported, work.Answered: Quiet,
	work.Undelivered: Failed, work.Failed: Failed, work.Expired: Failed, work.Cancelled: Cancelled,
}

// readRuns gives each row the result of its latest request. One that has been pruned keeps the result that was stored.
func readRuns(ctx context.Context, q store.Querier, rows []row) error {
	byRequest := map[int64]*row{}
	for i, r := range rows {
		if r.request != 0 {
			byRequest[r.request] = &rows[i]
		}
	}
	if len(byRequest) == 0 {
		return nil
	}
	requests, err := work.Get(ctx, q, slices.Collect(maps.Keys(byRequest))...)
	for _, request := range requests {
		r := byRequest[request.ID]
		r.run, r.Last, r.Cause = request.State, cmp.Or(results[request.State], Running), request.Cause
	}
	return err
}

// count adds the latest run to the failures in a row, or ends them.
func (r *row) count(tx *store.Tx) error {
	if r.counted {
		return nil
	}
	r.counted = true
	reached, err := r.reachedAReader(store.InTx, tx)
	switch {
	case reached, r.Last == Reported, r.Last == Quiet:
		r.failures = 0
	case r.Last == Failed:
		r.failures++
	}
	return err
}

// reachedAReader keeps one dead mailbox from pausing a schedule for all its other readers.
func (r row) reachedAReader(ctx context.Context, q store.Querier) (bool, error) {
	if r.run != work.Undelivered {
		return false, nil
	}
	mails, err := work.DeliveriesOf(ctx, q, r.request)
	return slices.ContainsFunc(mails, func(d work.Delivery) bool { return d.State != work.Undelivered }), err
}

// pauseFailing pauses the schedules whose latest run has become one failure too many.
func (s *Service) pauseFailing(ctx context.Context) error {
	due, err := failedOnceTooOften(ctx, s.DB)
	if err != nil || len(due) == 0 {
		return err
	}
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		due, err := failedOnceTooOften(store.InTx, tx)
		if err != nil {
			return err
		}
		for _, r := range due {
			if err := s.saveCounted(tx, r); err != nil {
				return err
			}
		}
		return nil
	})
}

// failedOnceTooOften leaves out a run whose report may yet reach a reader. That one is counted when the next begins.
func failedOnceTooOften(ctx context.Context, q store.Querier) (due []row, err error) {
	rows, err := selectRows(ctx, q, `failures > 0 AND failures >= ? AND paused = '' AND NOT counted`, maxFailures-1)
	if err != nil {
		return nil, err
	}
	for _, r := range rows {
		reached, err := r.reachedAReader(ctx, q)
		if err != nil {
			return nil, err
		}
		if r.Last == Failed && !reached {
			due = append(due, r)
		}
	}
	return due, nil
}

// saveCounted counts the latest run, and pauses a schedule that keeps failing.
func (s *Service) saveCounted(tx *store.Tx, r row) error {
	if err := r.count(tx); err != nil {
		return err
	}
	s.changed(tx, "")
	if r.failures < maxFailures || r.Paused != "" {
		return r.save(tx)
	}
	r.Paused = "after three failures in a row"
	s.changed(tx, "the schedule "+r.Name+" is paused, "+r.Paused)
	const text = "This has failed three times in a row, so it is paused. Its operator can see why, and can resume it."
	if err := s.Post.Tell(tx, r.Agent, "Paused: "+r.Title(), text, r.To); err != nil {
		return err
	}
	return r.save(tx)
}

// Prune forgets the bookings that have been over since before. It also stores the results of
// the runs from before then, so call it before their requests are pruned.
func (s *Service) Prune(ctx context.Context, before time.Time) error {
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		rows, err := selectRows(store.InTx, tx, `last_at < ? AND (next_at = 0 OR request > 0)`, store.At(before))
		if err != nil {
			return err
		}
		for _, r := range rows {
			if r.active() {
				err = r.save(tx)
			} else {
				_, err = tx.Exec(`DELETE FROM schedules WHERE name = ?`, r.Name)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
