package turns

import (
	"cmp"
	"context"

	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
)

const causeUnlisted = "its sender is no longer on the list"

// unlistedSender returns the person whom j works for, perhaps through colleagues,
// if they are no longer on the list. Every way to start a turn asks it first.
func (s *Scheduler) unlistedSender(tx *store.Tx, j job) (string, error) {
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
	if from.Kind.Person() && !s.listed(from.ID) {
		return from.ID, nil
	}
	return "", nil
}

// stillListed returns those of the messages that are not from someone who has left the list.
func (s *Scheduler) stillListed(tx *store.Tx, messages []int64) (kept []int64, err error) {
	for _, id := range messages {
		m, err := inbox.Load(inTx, tx, id)
		if err != nil {
			return nil, err
		}
		if !m.From.Kind.Person() || s.listed(m.From.ID) {
			kept = append(kept, id)
		}
	}
	return kept, nil
}

// CancelUnlisted cancels all unfinished work for people who are no longer on the
// list, discards the drafts to them, and counts both. None of those people is written to.
func (s *Scheduler) CancelUnlisted(ctx context.Context) (n int, err error) {
	err = s.db.Write(ctx, func(tx *store.Tx) error {
		if err := closeAnswered(tx); err != nil {
			return err
		}
		err := eachJob(tx, func(j job) error {
			if s.listed(j.from.ID) {
				return nil
			}
			n++
			return s.end(tx, j, Cancelled, causeUnlisted, "")
		}, unfinished+` AND from_kind IN ('email', 'booking')`)
		if err != nil {
			return err
		}
		drafts, err := inbox.Drafts(ctx, tx)
		for _, draft := range drafts {
			if err == nil && draft.To.Kind.Person() && !s.listed(draft.To.ID) {
				n++
				err = eachJob(tx, func(j job) error { return s.tellMerged(tx, j, "") }, `request_id = ? AND reply_id = ?`, draft.InReplyTo, draft.ID)
				err = cmp.Or(err, s.DiscardDraftTx(tx, draft.ID))
			}
		}
		return err
	})
	return n, err
}
