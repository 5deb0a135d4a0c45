package request

import (
	"context"
	"slices"
	"time"

	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
	"correo/agents/turns"
	"correo/mail/outbox"
)

// Schema keeps the failures that the operator has seen. One that comes again has a later time, and counts anew.
const Schema = `CREATE TABLE dismissed_failures (request INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE, failed_at INTEGER NOT NULL) STRICT`

// maxPending bounds the search for what needs the operator, among turns and again among replies.
const maxPending = 500

// Tracker lists requests with their states. It is safe for concurrent use.
type Tracker struct {
	db     *store.DB
	turns  *turns.Scheduler
	outbox *outbox.Outbox
}

// NewTracker returns a tracker over a database that has [Schema].
func NewTracker(db *store.DB, scheduler *turns.Scheduler, queue *outbox.Outbox) *Tracker {
	return &Tracker{db, scheduler, queue}
}

// Latest lists the newest requests, and after them the older ones that need the operator.
func (t *Tracker) Latest(ctx context.Context, limit int) ([]Request, error) {
	latest, err := t.turns.LatestRequests(ctx, "", limit)
	if err != nil {
		return nil, err
	}
	pending, err := t.pending(ctx)
	if err != nil {
		return nil, err
	}
	all, err := t.Get(ctx, slices.Concat(latest, pending)...)
	return slices.DeleteFunc(all, func(r Request) bool { return !r.NeedsOperator && !slices.Contains(latest, r.ID) }), err
}

// pending returns the ids of the requests that may need the operator.
func (t *Tracker) pending(ctx context.Context) ([]int64, error) {
	stuck, err := t.turns.RequestsIn(ctx, stalled, maxPending)
	if err != nil {
		return nil, err
	}
	failed, err := t.outbox.Failed(ctx, maxPending)
	if err != nil {
		return nil, err
	}
	replies := make([]int64, len(failed))
	for i, entry := range failed {
		replies[i] = entry.Reply
	}
	unsent, err := inbox.RequestsOf(ctx, t.db, replies)
	return append(stuck, unsent...), err
}

// From lists one sender's newest requests. An address must be in the form that address.Address gives.
func (t *Tracker) From(ctx context.Context, sender string, limit int) ([]Request, error) {
	ids, err := t.turns.LatestRequests(ctx, sender, limit)
	if err != nil {
		return nil, err
	}
	return t.Get(ctx, ids...)
}

// Get returns those of the requests that are still kept, newest first.
func (t *Tracker) Get(ctx context.Context, ids ...int64) ([]Request, error) {
	asked, err := t.turns.Requests(ctx, ids)
	if err != nil {
		return nil, err
	}
	mailed, err := t.deliveries(ctx, asked)
	if err != nil {
		return nil, err
	}
	dismissed := map[int64]int64{}
	_, err = store.All(ctx, t.db, func(row store.Row) (id int64, err error) {
		var failedAt int64
		err = row.Scan(&id, &failedAt)
		dismissed[id] = failedAt
		return id, err
	}, `SELECT request, failed_at FROM dismissed_failures WHERE request IN (SELECT value FROM json_each(?))`, store.JSON(&ids))
	all, now := make([]Request, len(asked)), time.Now()
	for i, r := range asked {
		if all[i] = derive(r, mailed[r.Answer], now); all[i].State == Failed && dismissed[r.ID] == store.At(all[i].Since) {
			all[i].NeedsOperator = false
		}
	}
	return all, err
}

// deliveries returns the outbox's entry for each answer.
func (t *Tracker) deliveries(ctx context.Context, asked []turns.Request) (map[int64]*outbox.Entry, error) {
	var threads []string
	var answers []int64
	for _, r := range asked {
		if r.Answer != 0 {
			threads, answers = append(threads, r.Thread), append(answers, r.Answer)
		}
	}
	entries, err := t.outbox.Carrying(ctx, threads, answers)
	return ByReply(entries), err
}

// ByReply picks the entry that stands for each reply's delivery. Of several copies, one that failed counts.
func ByReply(entries []outbox.Entry) map[int64]*outbox.Entry {
	mailed := map[int64]*outbox.Entry{}
	for i, entry := range entries {
		if other := mailed[entry.Reply]; other == nil || deliveryState(other.State) != Failed {
			mailed[entry.Reply] = &entries[i]
		}
	}
	return mailed
}

// Dismiss notes that the operator has seen a request's failure, or with 0 all
// failures, and says how many that was.
func (t *Tracker) Dismiss(ctx context.Context, id int64) (n int, err error) {
	ids := []int64{id}
	if id == 0 {
		if ids, err = t.pending(ctx); err != nil {
			return 0, err
		}
	}
	failures, err := t.Get(ctx, ids...)
	if err != nil {
		return 0, err
	}
	failures = slices.DeleteFunc(failures, func(r Request) bool { return r.State != Failed || id == 0 && !r.NeedsOperator })
	if id != 0 && len(failures) == 0 {
		return 0, refusal.NotFound.Errorf("there is no failed request %d; `correo requests` lists them", id)
	}
	return len(failures), t.db.Write(ctx, func(tx *store.Tx) error {
		for _, r := range failures {
			if _, err := tx.Exec(`REPLACE INTO dismissed_failures VALUES (?, ?)`, r.ID, store.At(r.Since)); err != nil {
				return err
			}
		}
		return nil
	})
}
