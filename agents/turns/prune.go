package turns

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
// happened since before, and the instances not seen since then. It says how many
// messages went. Drafts and unfinished turns stay, except for what a pull agent
// has left unanswered, or a limit has held for a colleague, for all that time: that expires.
func (s *Scheduler) Prune(ctx context.Context, before time.Time) (messages int64, err error) {
	for _, id := range s.directory.Stale(before) {
		if err := s.Revoke(ctx, id); err != nil && refusal.KindOf(err) != refusal.NotFound {
			return 0, err
		}
	}
	if err := s.db.Write(ctx, func(tx *store.Tx) error { return s.expire(tx, before) }); err != nil {
		return 0, err
	}
	if err := question.Prune(ctx, s.db, before); err != nil {
		return 0, err
	}
	idle, err := inbox.IdleThreads(ctx, s.db, before)
	if err != nil {
		return 0, err
	}
	for threads := range slices.Chunk(idle, pruneStep) {
		err := s.db.Write(ctx, func(tx *store.Tx) error {
			n, err := s.inbox.Prune(tx, threads, before)
			messages += n
			return err
		})
		if err != nil {
			return messages, err
		}
	}
	return messages, s.db.DeleteInSteps(ctx, "conversations", "rowid",
		`NOT EXISTS (SELECT 1 FROM turns WHERE agent = conversations.agent AND thread = conversations.thread)`)
}

func (s *Scheduler) expire(tx *store.Tx, before time.Time) error {
	if err := closeAnswered(tx); err != nil {
		return err
	}
	if _, err := tx.Exec(`DELETE FROM starts WHERE at < ?`, store.At(s.now().Add(-time.Hour))); err != nil {
		return err
	}
	if err := s.inbox.PruneKeys(tx, before); err != nil {
		return err
	}
	return eachJob(tx, func(j job) error {
		return s.end(tx, j, Expired, "never answered", j.agent+" never answered this, and it has expired.")
	}, `(state = 'offered' OR state = 'held' AND from_kind = 'instance') AND since < ?`, store.At(before))
}
