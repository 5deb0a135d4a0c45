package inbox

import (
	"context"
	"time"

	"correo/agents/store"
)

// These are the engine's reads. They trust their caller, and return a message whoever it belongs to.

// Match picks requests by one of their fields.
type Match struct {
	where string
	args  []any
}

// SentBy picks the requests of one party.
func SentBy(party string) Match { return Match{`from_id = ?`, []any{party}} }

// SentTo picks the requests to one party.
func SentTo(party string) Match { return Match{`to_id = ?`, []any{party}} }

// StemmingFrom picks what colleagues were asked for the sake of a request.
func StemmingFrom(request int64) Match { return Match{`stems_from = ?`, []any{request}} }

// OpenRequests returns the ids of the requests that match and are still owed an answer.
func OpenRequests(ctx context.Context, q store.Querier, m Match) ([]int64, error) {
	return store.All(ctx, q, store.Column[int64], `SELECT id FROM messages WHERE `+isOpen+` AND `+m.where, m.args...)
}

// Unanswered counts what colleagues were asked for a request and have not yet answered.
func Unanswered(ctx context.Context, q store.Querier, request int64) (int, error) {
	return store.Column[int](q.QueryRowContext(ctx, `SELECT count(*) FROM messages asked WHERE stems_from = ?1 AND `+isOpen+` AND NOT EXISTS (
		SELECT 1 FROM messages WHERE in_reply_to = asked.id AND type = 'reply' AND stems_from = ?1 AND status IN ('blocked', 'completed'))`, request))
}

// Excerpt is when a message was made, and the beginning of its text.
type Excerpt struct {
	CreatedAt time.Time
	Text      string
}

// Excerpts returns the first chars characters of each message that exists, by id.
func Excerpts(ctx context.Context, q store.Querier, ids []int64, chars int) (map[int64]Excerpt, error) {
	found := map[int64]Excerpt{}
	_, err := store.All(ctx, q, func(row store.Row) (id int64, err error) {
		var e Excerpt
		err = row.Scan(&id, store.Time(&e.CreatedAt), &e.Text)
		found[id] = e
		return id, err
	}, `SELECT id, created_at, substr(text, 1, ?) FROM messages WHERE id IN (SELECT value FROM json_each(?))`, chars, store.JSON(&ids))
	return found, err
}

// Conversation returns what an instance sent or was sent in a thread, or for the
// sake of some requests, oldest first.
func Conversation(ctx context.Context, q store.Querier, instance, thread string, requests []int64) ([]Message, error) {
	return selectWhere(ctx, q, `(thread = ?1 OR stems_from IN (SELECT value FROM json_each(?2))) AND ?3 IN (from_id, to_id) ORDER BY id`,
		thread, store.JSON(&requests), instance)
}

// EmptyThreads returns those of the threads that have no message left.
func EmptyThreads(ctx context.Context, q store.Querier, threads []string) ([]string, error) {
	return store.All(ctx, q, store.Column[string],
		`SELECT value FROM json_each(?) WHERE type = 'text' AND NOT EXISTS (SELECT 1 FROM messages WHERE thread = value)`, store.JSON(&threads))
}

// Told is the status note of the operator's words about a request. It sets them apart from a reviewer's.
const Told = "told by the operator"

// ReviewNotes returns the notes with which a request's drafts were sent back, oldest first.
func ReviewNotes(ctx context.Context, q store.Querier, request int64) ([]Message, error) {
	return selectWhere(ctx, q, `in_reply_to = ? AND type = 'note' AND from_kind != 'instance' AND status_note != ? ORDER BY id`, request, Told)
}
