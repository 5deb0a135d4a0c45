package inbox

import (
	"context"
	"time"

	"correo/agents/store"
)

// isIdle matches the messages of a thread in which nothing has happened since ?1. A withheld reply,
// or a request that a person or an agent at work is waiting on, keeps its thread.
const isIdle = `GROUP BY thread HAVING max(updated_at) < ?1 AND NOT max(place = 0 AND type = 'reply' AND acknowledged_at = 0
	OR ` + isOpen + ` AND (from_kind != 'instance' OR stems_from != 0))`

// IdleThreads lists the threads that [Messages.Prune] would delete.
func IdleThreads(ctx context.Context, q store.Querier, before time.Time) ([]string, error) {
	return store.All(ctx, q, store.Column[string], `SELECT thread FROM messages `+isIdle+` ORDER BY min(id)`, store.At(before))
}

// Prune deletes those of the threads that are still idle, and says how many messages that was.
func (s *Messages) Prune(tx *store.Tx, threads []string, before time.Time) (int64, error) {
	done, err := tx.Exec(`DELETE FROM messages WHERE thread IN (
		SELECT thread FROM messages WHERE thread IN (SELECT value FROM json_each(?2)) `+isIdle+`)`, store.At(before), store.JSON(&threads))
	if err != nil {
		return 0, err
	}
	return done.RowsAffected()
}

// PruneKeys forgets idempotency keys, a month after their messages.
func (s *Messages) PruneKeys(tx *store.Tx, before time.Time) error {
	_, err := tx.Exec(`DELETE FROM idempotency WHERE created_at < ?`, store.At(before.AddDate(0, 0, -30)))
	return err
}
