package work

import (
	"context"
	"slices"
	"time"

	"correo/agents/refusal"
	"correo/agents/store"
	"correo/agents/workspace"
)

// IDs returns the ids of some requests.
func IDs(requests []Request) []int64 {
	ids := make([]int64, len(requests))
	for i, r := range requests {
		ids[i] = r.ID
	}
	return ids
}

// Get returns those of the requests that are still kept, newest first.
func Get(ctx context.Context, q store.Querier, ids ...int64) ([]Request, error) {
	return selectRequests(ctx, q, `id IN (SELECT value FROM json_each(?)) ORDER BY id DESC`, store.JSON(&ids))
}

// Latest lists the newest requests.
func Latest(ctx context.Context, q store.Querier, limit int) ([]Request, error) {
	return selectRequests(ctx, q, `true ORDER BY id DESC LIMIT ?`, limit)
}

// From lists one sender's newest requests.
func From(ctx context.Context, q store.Querier, sender string, limit int) ([]Request, error) {
	return selectRequests(ctx, q, `from_id = ? ORDER BY id DESC LIMIT ?`, sender, limit)
}

// NeedingOperator lists the newest requests that need the operator.
func NeedingOperator(ctx context.Context, q store.Querier, now time.Time, limit int) ([]Request, error) {
	return selectRequests(ctx, q, `id IN (SELECT id FROM requests WHERE state IN ('held', 'asking')
		UNION SELECT id FROM requests WHERE `+isFailure+` AND NOT dismissed AND since > ?
		UNION SELECT request FROM drafts) ORDER BY id DESC LIMIT ?`, store.At(now.Add(-attentionSpan)), limit)
}

// InThread lists the requests of one conversation, oldest first.
func InThread(ctx context.Context, q store.Querier, agent, thread string) ([]Request, error) {
	return selectRequests(ctx, q, `agent = ? AND thread = ? ORDER BY id`, agent, thread)
}

// LatestOfEachThread lists the request with the latest turn in each of an agent's conversations, the latest first.
func LatestOfEachThread(ctx context.Context, q store.Querier, agent string, limit int) ([]Request, error) {
	return selectRequests(ctx, q, `id IN (SELECT id FROM (SELECT id, max(turn) AS latest FROM requests WHERE agent = ? GROUP BY thread)
		ORDER BY latest DESC LIMIT ?) ORDER BY turn DESC`, agent, limit)
}

// CountTurns counts the turns of one conversation.
func CountTurns(ctx context.Context, q store.Querier, agent, thread string) (int, error) {
	return store.Column[int](q.QueryRowContext(ctx,
		`SELECT count(*) FROM requests JOIN turns ON request = requests.id WHERE agent = ? AND thread = ?`, agent, thread))
}

// Counts is how much an agent has waiting.
type Counts struct{ Queued, Running, Held, Asking, Drafts int }

// Count counts an agent's unfinished work. All that a pull agent has in its inbox counts as queued.
// It reads only indexes of such work, so its cost does not grow with history.
func Count(ctx context.Context, q store.Querier, agent string) (c Counts, err error) {
	err = q.QueryRowContext(ctx, `SELECT
		(SELECT count(*) FROM requests WHERE state IN ('queued', 'offered', 'taken', 'blocked') AND agent = ?1),
		(SELECT count(*) FROM requests WHERE state = 'running' AND agent = ?1),
		(SELECT count(*) FROM requests WHERE state = 'held' AND agent = ?1),
		(SELECT count(*) FROM requests WHERE state = 'asking' AND agent = ?1),
		(SELECT count(*) FROM drafts CROSS JOIN requests ON requests.id = request WHERE agent = ?1)`, agent).
		Scan(&c.Queued, &c.Running, &c.Held, &c.Asking, &c.Drafts)
	return c, err
}

// AnyInHand reports whether any agent has work to do.
func AnyInHand(ctx context.Context, q store.Querier) (bool, error) {
	return store.Column[bool](q.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM requests WHERE `+isInHand+`)`))
}

// AskingThreads lists an agent's conversations that have stopped at a question.
func AskingThreads(ctx context.Context, q store.Querier, agent string) ([]string, error) {
	return store.All(ctx, q, store.Column[string], `SELECT thread FROM requests WHERE state = 'asking' AND agent = ?`, agent)
}

// Limited is a limit that is holding an agent's requests.
type Limited struct{ Agent, Limit string }

// HeldByLimits lists the agents whose requests a limit holds.
func HeldByLimits(ctx context.Context, q store.Querier) ([]Limited, error) {
	return store.All(ctx, q, func(row store.Row) (l Limited, err error) {
		err = row.Scan(&l.Agent, &l.Limit)
		return l, err
	}, `SELECT agent, min(cause) FROM requests WHERE state = 'held' AND hold = ? GROUP BY agent`, ByLimit)
}

// StandingOf says what has become of the conversation that a folder is named for.
func StandingOf(ctx context.Context, q store.Querier, folder workspace.Conversation) (workspace.Standing, error) {
	threads, err := store.All(ctx, q, store.Column[string], `SELECT thread FROM requests WHERE agent = ? AND thread = ? LIMIT 1`, folder.Agent, folder.Thread)
	if err == nil && len(threads) == 0 { // the name may be a digest
		threads, err = store.All(ctx, q, store.Column[string], `SELECT DISTINCT thread FROM requests WHERE agent = ?`, folder.Agent)
	}
	if err != nil {
		return workspace.Busy, err
	}
	i := slices.IndexFunc(threads, func(thread string) bool { return workspace.FolderName(thread) == folder.Thread })
	if i < 0 {
		return workspace.Pruned, nil
	}
	busy, err := store.Column[bool](q.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM requests WHERE agent = ? AND thread = ? AND +`+isInHand+`)`, folder.Agent, threads[i]))
	if err != nil || busy {
		return workspace.Busy, err
	}
	return workspace.Kept, nil
}

// HasDraft reports whether an answer waits for review in a conversation.
func HasDraft(ctx context.Context, q store.Querier, c workspace.Conversation) (bool, error) {
	return store.Column[bool](q.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM drafts JOIN requests ON requests.id = request WHERE agent = ? AND thread = ?)`, c.Agent, c.Thread))
}

// Senders lists the addresses of which a request is kept.
func Senders(ctx context.Context, q store.Querier) ([]string, error) {
	return store.All(ctx, q, store.Column[string], `SELECT DISTINCT from_id FROM requests WHERE from_id LIKE '%@%'`)
}

// Outcomes counts the requests that have ended.
type Outcomes struct {
	Answered int `json:"answered"`
	Failed   int `json:"failed"`
}

// OutcomesSince counts those that have done so after a time.
func OutcomesSince(ctx context.Context, q store.Querier, since time.Time) (o Outcomes, err error) {
	err = q.QueryRowContext(ctx, `SELECT count(*) FILTER (WHERE state IN ('answered', 'sent', 'delivered')), count(*) FILTER (WHERE `+isFailure+`)
		FROM requests WHERE since > ?`, store.At(since)).Scan(&o.Answered, &o.Failed)
	return o, err
}

// OfTurn returns the request that a turn belongs to.
func OfTurn(ctx context.Context, q store.Querier, turn int64) (Request, error) {
	found, err := selectRequests(ctx, q, `id = (SELECT request FROM turns WHERE id = ?)`, turn)
	if err != nil {
		return Request{}, err
	}
	if len(found) == 0 {
		return Request{}, refusal.NotFound.Errorf("there is no turn %d; `correo requests` lists them", turn)
	}
	return found[0], nil
}

// OpenFrom lists a sender's requests of which something can still be stopped.
func OpenFrom(tx *store.Tx, sender string) ([]Request, error) {
	return selectRequests(store.InTx, tx, `from_id = ? AND (`+isStoppable+` OR id IN (SELECT request FROM drafts))`, sender)
}
