package turns

import (
	"context"
	"maps"

	"correo/agents/store"
)

// An agent that goes missing from config.yaml may only have been mistyped. Its
// requests are held until it is back, a week has passed, or the operator removes it on purpose.

// Removed counts the unfinished requests of each agent that is not configured.
func (s *Scheduler) Removed(ctx context.Context, q store.Querier) (map[string]int, error) {
	agents, err := store.All(ctx, q, store.Column[string], `SELECT agent FROM turns WHERE `+unfinished+` GROUP BY request_id`)
	counts := map[string]int{}
	for _, agent := range agents {
		counts[agent]++
	}
	maps.DeleteFunc(counts, func(agent string, _ int) bool { return s.Has(agent) })
	return counts, err
}

// CancelFor cancels a removed agent's requests, and tells their senders.
func (s *Scheduler) CancelFor(tx *store.Tx, agent string) error {
	if err := closeAnswered(tx); err != nil {
		return err
	}
	if err := clearFailures(tx, agent); err != nil {
		return err
	}
	return eachJob(tx, func(j job) error {
		notice := agent + " was removed before it could answer."
		if s.fromUnlisted(j) {
			notice = ""
		}
		return s.end(tx, j, Cancelled, "was removed", notice)
	}, unfinished+` AND agent = ?`, agent)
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
