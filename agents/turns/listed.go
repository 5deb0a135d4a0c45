package turns

import (
	"context"
	"maps"

	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
)

// An address that goes missing from the list may only have been mistyped. That person's
// requests are held, in silence, until they are back or [Scheduler.CancelFrom] ends them.

const (
	heldUnlisted      = "its sender is not on the list"
	cancelledUnlisted = "its sender is no longer on the list"
)

// personBehind returns the person whom j works for, perhaps through colleagues, or "".
func personBehind(tx *store.Tx, j job) (string, error) {
	from := j.from
	for id := j.request; from.Kind == inbox.Instance && id != 0; {
		request, err := inbox.Load(inTx, tx, id)
		if refusal.KindOf(err) == refusal.NotFound {
			break
		} else if err != nil {
			return "", err
		}
		from, id = request.From, request.StemsFrom
	}
	if !from.Kind.Person() {
		return "", nil
	}
	return from.ID, nil
}

// unlisted reports whether what [personBehind] returned is someone who is off the list.
func (s *Scheduler) unlisted(person string) bool { return person != "" && !s.listed(person) }

// fromUnlisted reports whether j answers directly to someone who is off the list.
func (s *Scheduler) fromUnlisted(j job) bool { return j.from.Kind.Person() && !s.listed(j.from.ID) }

func (j job) isHeldUnlisted() bool { return j.State == Held && j.Cause == heldUnlisted }

// holdUnlisted keeps j back. Other people's mail that it had taken over goes on without it.
func (s *Scheduler) holdUnlisted(tx *store.Tx, j job) error {
	if j.isHeldUnlisted() {
		if s.now().Sub(j.Since) < holdLife {
			return nil
		}
		return s.end(tx, j, Cancelled, cancelledUnlisted, "")
	}
	err := s.unmerge(tx, &j, func(merged job) bool { return merged.from != j.from })
	if err != nil {
		return err
	}
	j.Cause = heldUnlisted
	s.announce(tx, s.about(j, TurnHeld, j.Cause))
	tx.AfterCommit(s.wakeUp.Raise) // more may lie beyond this batch
	return s.move(tx, j, Held)
}

// Owed is what one person is waiting for.
type Owed struct{ Requests, Drafts int }

// OwedToUnlisted returns, by address, what people who are off the list are waiting for.
func (s *Scheduler) OwedToUnlisted(ctx context.Context, q store.Querier) (map[string]Owed, error) {
	askers, err := store.All(ctx, q, store.Column[string], `SELECT from_id FROM turns WHERE from_kind IN ('email', 'booking') AND id IN (
		SELECT id FROM turns WHERE `+unfinished+`
		UNION SELECT value FROM turns, json_each(handover, '$.earlier') WHERE `+unfinished+`) GROUP BY request_id`)
	if err != nil {
		return nil, err
	}
	drafts, err := inbox.Drafts(ctx, q)
	if err != nil {
		return nil, err
	}
	all := map[string]Owed{}
	for _, person := range askers {
		owed := all[person]
		owed.Requests++
		all[person] = owed
	}
	for _, draft := range drafts {
		if draft.To.Kind.Person() {
			owed := all[draft.To.ID]
			owed.Drafts++
			all[draft.To.ID] = owed
		}
	}
	maps.DeleteFunc(all, func(person string, _ Owed) bool { return s.listed(person) })
	return all, nil
}

// CancelFrom cancels a person's unfinished requests, and discards the drafts to them. They are not written to.
func (s *Scheduler) CancelFrom(tx *store.Tx, person string) error {
	if err := closeAnswered(tx); err != nil {
		return err
	}
	err := eachJob(tx, func(j job) error {
		return s.unmerge(tx, &j, func(merged job) bool { return merged.from.ID == person })
	}, unfinished+` AND from_id != ? AND handover ->> 'earlier' IS NOT NULL`, person)
	if err != nil {
		return err
	}
	err = eachJob(tx, func(j job) error {
		if behind, err := personBehind(tx, j); err != nil || behind != person {
			return err
		}
		return s.end(tx, j, Cancelled, cancelledUnlisted, "")
	}, unfinished+` AND (from_id = ? OR from_kind = 'instance')`, person)
	if err != nil {
		return err
	}
	return s.discardDraftsTo(tx, person)
}

func (s *Scheduler) discardDraftsTo(tx *store.Tx, person string) error {
	drafts, err := inbox.Drafts(inTx, tx)
	if err != nil {
		return err
	}
	for _, draft := range drafts {
		if !draft.To.Kind.Person() || draft.To.ID != person {
			continue
		}
		err := eachJob(tx, func(j job) error { return s.tellMerged(tx, j, "") }, `request_id = ? AND reply_id = ?`, draft.InReplyTo, draft.ID)
		if err != nil {
			return err
		}
		if err := s.DiscardDraftTx(tx, draft.ID); err != nil {
			return err
		}
	}
	return nil
}
