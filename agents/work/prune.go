package work

import (
	"context"
	"slices"
	"time"

	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/refusal"
	"correo/agents/store"
)

// pruneStep is how many threads one transaction deletes, so that no answer waits long behind it.
const pruneStep = 50

// Prune deletes the conversations, with their attachments, in which nothing has
// happened since before, and the instances not seen since then.
//
// Drafts and requests in hand stay. Two kinds expire if they are that old: what a pull agent
// has left unanswered, and what a limit has held for a colleague.
func (s *Service) Prune(ctx context.Context, before time.Time) error {
	for _, id := range s.directory.Stale(before) {
		if err := s.Revoke(ctx, id); err != nil && refusal.KindOf(err) != refusal.NotFound {
			return err
		}
	}
	if err := s.db.Write(ctx, func(tx *store.Tx) error { return s.expire(tx, before) }); err != nil {
		return err
	}
	if err := question.Prune(ctx, s.db, before); err != nil {
		return err
	}
	idle, err := inbox.IdleThreads(ctx, s.db, before)
	if err != nil {
		return err
	}
	for threads := range slices.Chunk(idle, pruneStep) {
		err := s.db.Write(ctx, func(tx *store.Tx) error { return s.pruneThreads(tx, threads, before) })
		if err != nil {
			return err
		}
	}
	return nil
}

// pruneThreads keeps a colleague's thread for as long as a request may need to run again on the answer in it.
func (s *Service) pruneThreads(tx *store.Tx, threads []string, before time.Time) error {
	for {
		unneeded, err := store.All(store.InTx, tx, store.Column[string], `SELECT value FROM json_each(?) WHERE NOT EXISTS (
			SELECT 1 FROM messages JOIN turns USING (id) JOIN requests ON requests.id = request
			WHERE messages.thread = value AND requests.turn = turns.id AND requests.thread != value)`, store.JSON(&threads))
		if err != nil {
			return err
		}
		deleted, err := s.messages.Prune(tx, unneeded, before)
		if err != nil || deleted == 0 || len(unneeded) == len(threads) {
			return err
		}
	}
}

func (s *Service) expire(tx *store.Tx, before time.Time) error {
	if err := s.messages.PruneKeys(tx, before); err != nil {
		return err
	}
	return each(tx, func(r Request) error {
		return s.end(tx, r, Expired, reason{cause: "never answered", notice: r.Agent + " never answered this, and it has expired."})
	}, `(`+isPulled+` OR state = 'held' AND from_kind = 'instance') AND since < ?`, store.At(before))
}
