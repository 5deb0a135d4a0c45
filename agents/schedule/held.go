package schedule

import (
	"context"
	"slices"

	"correo/agents/store"
)

// An edit of config.yaml ends nothing. While a schedule, or a booking's agent or owner, is missing
// from it, that one does not run. When it is back, one late run makes up for what was missed.

// isRemoved reports whether r is, or follows up, a schedule that is not in config.yaml.
func (s *Service) isRemoved(r row) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return r.Owner == "" && !s.configured[r.root]
}

// whyHeld says what keeps r from running, or is "".
func (s *Service) whyHeld(r row) string {
	switch {
	case s.isRemoved(r):
		return r.root + " is not in config.yaml"
	case !s.Roster.Has(r.Agent):
		return r.Agent + " is not in config.yaml"
	case !slices.ContainsFunc(r.To, s.Listed):
		return "none of its recipients is on the list"
	}
	return ""
}

// Held is what is kept for things that are missing from config.yaml.
type Held struct {
	// These count the bookings of each person who is off the list, and of each missing agent.
	OfOwner, OfAgent map[string]int
	// Schedules names those that an edit has removed.
	Schedules []string
}

// Held returns what edits are holding, given who is on the list.
func (s *Service) Held(ctx context.Context, q store.Querier, listed func(address string) bool) (Held, error) {
	held := Held{OfOwner: map[string]int{}, OfAgent: map[string]int{}}
	rows, err := selectRows(ctx, q, `booked_by = 0 OR next_at > 0`)
	for _, r := range rows {
		if s.isRemoved(r) {
			held.Schedules = append(held.Schedules, r.root)
			continue
		}
		if r.Owner != "" && !listed(r.Owner) {
			held.OfOwner[r.Owner]++
		}
		if r.Booked && !s.Roster.Has(r.Agent) {
			held.OfAgent[r.Agent]++
		}
	}
	return held, err
}

// EndBookingsOf ends a person's bookings, and does not write to them.
func (s *Service) EndBookingsOf(tx *store.Tx, owner string) error {
	s.changed(tx, "")
	_, err := tx.Exec(`DELETE FROM schedules WHERE booked_by > 0 AND owner = ?`, owner)
	return err
}

// EndBookingsWith ends a removed agent's bookings, and tells their owners.
func (s *Service) EndBookingsWith(tx *store.Tx, agent string) error {
	rows, err := selectRows(store.InTx, tx, `booked_by > 0 AND next_at > 0 AND spec ->> 'agent' = ?`, agent)
	if err != nil {
		return err
	}
	for _, r := range rows {
		if _, err := tx.Exec(`DELETE FROM schedules WHERE name = ?`, r.Name); err != nil {
			return err
		}
		s.changed(tx, "")
		if r.Owner == "" || !s.Listed(r.Owner) {
			continue
		}
		if err := s.Post.Tell(tx, "", "Ended: "+r.Title(), agent+" has been removed, so this booking has ended.", r.To); err != nil {
			return err
		}
	}
	return nil
}

// Forget drops what is kept of a schedule that is not in config.yaml, with its follow-ups.
func (s *Service) Forget(tx *store.Tx, name string) error {
	_, err := tx.Exec(`DELETE FROM schedules WHERE owner = '' AND root = ?`, name)
	return err
}
