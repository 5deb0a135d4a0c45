package schedule

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"correo/agents/refusal"
	"correo/agents/store"
)

// Configure applies the schedules of config.yaml. One whose times have not changed keeps its
// next run, also if that was missed. One that is missing is kept, out of sight: see [Service.Held].
func (s *Service) Configure(ctx context.Context, specs []Spec) error {
	defer s.Wake() // what was held may be free to run
	rows, err := selectRows(ctx, s.DB, `booked_by = 0`)
	if err != nil {
		return err
	}
	stored := map[string]Spec{}
	for _, r := range rows {
		stored[r.Name] = r.Spec
	}
	configured := map[string]bool{}
	var changed []Spec
	for _, spec := range specs {
		configured[spec.Name] = true
		if !reflect.DeepEqual(stored[spec.Name], spec) {
			changed = append(changed, spec)
		}
	}
	s.mu.Lock()
	s.configured = configured
	s.mu.Unlock()
	s.stopChecks(func(checking Spec) bool {
		return !slices.ContainsFunc(specs, func(spec Spec) bool { return reflect.DeepEqual(spec, checking) })
	})
	if len(changed) == 0 {
		return nil
	}
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		s.changed(tx, "")
		for _, spec := range changed {
			if err := s.apply(tx, spec); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Service) apply(tx *store.Tx, spec Spec) error {
	r, err := load(tx, spec.Name)
	if err != nil && refusal.KindOf(err) != refusal.NotFound {
		return err
	}
	retimed := r.Cron != spec.Cron || r.Zone != spec.Zone
	r.Spec, r.root = spec, spec.Name
	if retimed {
		r.Next = r.after(s.Now())
	}
	// A follow-up of it goes to its readers as they are now.
	_, err = tx.Exec(`UPDATE schedules SET spec = json_set(spec, '$.to', json(?)) WHERE booked_by > 0 AND root = ?`, store.JSON(&spec.To), spec.Name)
	if err != nil {
		return err
	}
	return r.save(tx)
}

// All lists the schedules and the bookings, by name.
func (s *Service) All(ctx context.Context) ([]Schedule, error) {
	return s.inSight(ctx, `true ORDER BY booked_by, name`)
}

// Failing lists those that have paused themselves.
func (s *Service) Failing(ctx context.Context) ([]Schedule, error) {
	return s.inSight(ctx, `failures > 0 AND failures >= ? AND paused != ''`, maxFailures)
}

// inSight lists those that match, apart from what is over, and the schedules that an edit has removed.
func (s *Service) inSight(ctx context.Context, where string, args ...any) ([]Schedule, error) {
	rows, err := selectRows(ctx, s.DB, where, args...)
	rows = slices.DeleteFunc(rows, func(r row) bool { return !r.active() || s.isRemoved(r) })
	for i := range rows {
		r := &rows[i]
		r.Held, r.Checking = s.whyHeld(*r), s.isChecking(r.Name)
		if r.Held == "" && !r.Checking && s.awaitsRoomToCheck(*r) {
			r.Held = fmt.Sprintf("%d other checks are running", maxChecks)
		}
	}
	return shown(rows, err)
}

func (s *Service) change(ctx context.Context, name string, edit func(*row) error) (changed Schedule, err error) {
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		r, err := load(tx, name)
		if err != nil {
			return err
		}
		if s.isRemoved(r) {
			return errNoSuch(name)
		}
		if err := edit(&r); err != nil {
			return err
		}
		changed = r.shown()
		s.changed(tx, "")
		return r.save(tx)
	})
	return changed, err
}

// RunNow runs one as soon as may be, even if it is paused. One that repeats keeps its times,
// and one that was to run once is spent.
func (s *Service) RunNow(ctx context.Context, name string) (Schedule, error) {
	return s.change(ctx, name, func(r *row) error {
		if r.run.InHand() || s.isChecking(name) {
			return refusal.Conflict.Errorf("%s is running already, and its runs never overlap", name)
		}
		if why := s.whyHeld(*r); why != "" {
			return refusal.Conflict.Errorf("%s cannot run, since %s; mend that first", name, why)
		}
		r.forced = true
		return nil
	})
}

// Pause keeps one from running until it is resumed.
func (s *Service) Pause(ctx context.Context, name string) (Schedule, error) {
	defer s.stopChecks(func(checking Spec) bool { return checking.Name == name })
	return s.change(ctx, name, func(r *row) error {
		r.Paused, r.forced = "by the operator", false
		r.failures, r.counted = 0, !r.run.InHand()
		return nil
	})
}

// Resume goes on with its next time. What was missed while it was paused is not made up.
func (s *Service) Resume(ctx context.Context, name string) (Schedule, error) {
	return s.change(ctx, name, func(r *row) error {
		if r.Cron != "" && r.Paused != "" {
			r.Next = r.after(s.Now())
		}
		r.Paused = ""
		r.failures, r.counted = 0, !r.run.InHand()
		return nil
	})
}

// EndBooking ends a booking, and any follow-up that it has booked.
func (s *Service) EndBooking(ctx context.Context, name string) error {
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		if _, err := load(tx, name); err != nil {
			return err
		}
		s.changed(tx, "")
		_, err := tx.Exec(`DELETE FROM schedules WHERE booked_by > 0 AND ? IN (name, root)`, name)
		return err
	})
}
