package turns

import (
	"cmp"
	"context"
	"slices"

	"correo/agents/store"
)

// An agent that goes missing from config.yaml may only have been mistyped. Its
// requests are held until it is back, a week has passed, or the operator removes it on purpose.

// Removed lists the agents that have unfinished requests and are not configured.
func (s *Scheduler) Removed(ctx context.Context) ([]string, error) {
	names, err := store.All(ctx, s.db, store.Column[string], `SELECT DISTINCT agent FROM turns WHERE `+unfinished+` ORDER BY 1`)
	return slices.DeleteFunc(names, func(name string) bool {
		_, configured := s.current().named(name)
		return configured
	}), err
}

// CancelFor cancels a removed agent's requests, tells their senders, and counts them.
func (s *Scheduler) CancelFor(ctx context.Context, agent string) (n int, err error) {
	err = s.db.Write(ctx, func(tx *store.Tx) error {
		if err := cmp.Or(closeAnswered(tx), clearFailures(tx, agent)); err != nil {
			return err
		}
		return eachJob(tx, func(j job) error {
			n++
			return s.end(tx, j, Cancelled, "was removed", agent+" was removed before it could answer.")
		}, unfinished+` AND agent = ?`, agent)
	})
	return n, err
}

// holdForRemoved holds the queue of an agent that is not configured. Its senders
// are told only if that lasts: see [Scheduler.remind].
func (s *Scheduler) holdForRemoved(tx *store.Tx, agent string) error {
	err := eachJob(tx, func(j job) error {
		return s.end(tx, j, Expired, "held for a week for an agent that is not in config.yaml", agent+" is no longer here, so this will not be answered.")
	}, `state = 'held' AND agent = ? AND since <= ?`, agent, store.At(s.now().Add(-holdLife)))
	if err != nil {
		return err
	}
	return eachJob(tx, func(j job) error {
		j.Cause = agent + " is not in config.yaml"
		s.announce(tx, s.about(j, TurnHeld, j.Cause))
		return s.move(tx, j, Held)
	}, `state = 'queued' AND agent = ?`, agent)
}
