package work

import (
	"context"
	"maps"

	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
)

// A person or an agent that goes missing from config.yaml may only have been mistyped. Their
// requests are held until they are back, a week has passed, or the operator ends them.

const senderGone = "its sender is no longer on the list"

// personBehind returns the person whom r is for, perhaps through colleagues, or "".
func personBehind(tx *store.Tx, r Request) (string, error) {
	from := r.From
	for id := r.ID; from.Kind == inbox.Instance && id != 0; {
		m, err := inbox.Load(store.InTx, tx, id)
		if refusal.KindOf(err) == refusal.NotFound {
			break
		} else if err != nil {
			return "", err
		}
		from, id = m.From, m.StemsFrom
	}
	if !from.Kind.Person() {
		return "", nil
	}
	return from.ID, nil
}

// unlisted reports whether what [personBehind] returned is someone who is off the list.
func (s *Service) unlisted(person string) bool { return person != "" && !s.listed(person) }

// fromUnlisted reports whether r comes directly from someone who is off the list.
func (s *Service) fromUnlisted(r Request) bool { return r.From.Kind.Person() && !s.listed(r.From.ID) }

// holdUnlisted keeps a request back in silence. Other people's mail that it had taken over goes on without it.
func (s *Service) holdUnlisted(tx *store.Tx, r Request) error {
	if r.Hold == SenderUnlisted {
		return s.end(tx, r, Cancelled, reason{cause: senderGone})
	}
	if err := s.unmerge(tx, r, func(merged Request) bool { return merged.From != r.From }); err != nil {
		return err
	}
	return s.hold(tx, &r, SenderUnlisted, "its sender is not on the list")
}

// HoldForMissing holds the line of an agent that is not configured. Its senders are told only if that lasts.
func (s *Service) HoldForMissing(tx *store.Tx, agent string) error {
	err := each(tx, func(r Request) error {
		return s.end(tx, r, Expired, reason{
			cause:  "held for a week for an agent that is not in config.yaml",
			notice: agent + " is no longer here, so this will not be answered.",
		})
	}, `state = 'held' AND agent = ? AND hold = ? AND since <= ?`, agent, AgentMissing, store.At(s.now().Add(-holdLife)))
	if err != nil {
		return err
	}
	return each(tx, func(r Request) error {
		return s.hold(tx, &r, AgentMissing, agent+" is not in config.yaml")
	}, `state IN ('queued', 'held') AND agent = ? AND hold != ?`, agent, AgentMissing)
}

// Owed is what one person is waiting for.
type Owed struct{ Requests, Drafts int }

// OwedToUnlisted returns, by address, what people who are off a list are waiting for.
func OwedToUnlisted(ctx context.Context, q store.Querier, listed func(address string) bool) (map[string]Owed, error) {
	open, err := selectRequests(ctx, q, `from_kind IN ('email', 'booking') AND id IN (SELECT id FROM requests WHERE `+isStoppable+`
		UNION SELECT id FROM requests WHERE merged_into > 0 AND merged_into IN (SELECT id FROM requests WHERE `+isStoppable+` AND answer = 0)
		UNION SELECT request FROM drafts)`)
	all := map[string]Owed{}
	for _, r := range open {
		if listed(r.From.ID) {
			continue
		}
		owed := all[r.From.ID]
		if r.Draft != 0 && !r.State.InHand() {
			owed.Drafts++
		} else {
			owed.Requests++
		}
		all[r.From.ID] = owed
	}
	return all, err
}

// OwedByMissing counts the requests in hand of each agent that is not configured.
func (s *Service) OwedByMissing(ctx context.Context, q store.Querier) (map[string]int, error) {
	agents, err := store.All(ctx, q, store.Column[string], `SELECT agent FROM requests WHERE `+isInHand)
	counts := map[string]int{}
	for _, agent := range agents {
		counts[agent]++
	}
	maps.DeleteFunc(counts, func(agent string, _ int) bool { return s.roster.Has(agent) })
	return counts, err
}

// CancelFrom cancels a person's open requests and the drafts to them, and does not write to them.
// Other people's mail that was merged with theirs goes on without it.
func (s *Service) CancelFrom(tx *store.Tx, person string) error {
	err := each(tx, func(r Request) error {
		return s.unmerge(tx, r, func(merged Request) bool { return (merged.From.ID == person) != (r.From.ID == person) })
	}, isStoppable+` AND EXISTS (SELECT 1 FROM requests AS merged WHERE merged.merged_into = requests.id AND merged.merged_into > 0)`)
	if err != nil {
		return err
	}
	err = each(tx, func(r Request) error {
		if behind, err := personBehind(tx, r); err != nil || behind != person {
			return err
		}
		return s.end(tx, r, Cancelled, reason{cause: senderGone})
	}, isStoppable+` AND (+from_id = ? OR from_kind = 'instance')`, person)
	if err != nil {
		return err
	}
	return each(tx, func(r Request) error { return s.deleteDrafts(tx, r.ID) }, `id IN (SELECT request FROM drafts) AND +from_id = ?`, person)
}

// CancelFor cancels a removed agent's requests, and tells those who asked. Its drafts can still be sent.
func (s *Service) CancelFor(tx *store.Tx, agent string) error {
	if _, err := tx.Exec(`DELETE FROM pauses WHERE agent = ?`, agent); err != nil {
		return err
	}
	return each(tx, func(r Request) error {
		return s.end(tx, r, Cancelled, reason{cause: "was removed", notice: agent + " was removed before it could answer."})
	}, isInHand+` AND agent = ?`, agent)
}
