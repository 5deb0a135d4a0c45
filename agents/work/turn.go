package work

import (
	"context"
	"time"

	"correo/agents/inbox"
	"correo/agents/runner/tool"
	"correo/agents/store"
)

// Turn is the record of an agent's work on one message: a request, or a colleague's answer
// to something that it asked for that request. It has no state of its own.
type Turn struct {
	ID      int64 // the message's
	Request int64
	Since   time.Time // when it was queued, or last ended
	Header  string    // what Correo said above the message; empty until it has started
	Reply   int64     // what it answered
	Usage   tool.Usage
	Denied  []string // the tools that the agent asked for and was refused
}

func selectTurns(ctx context.Context, q store.Querier, where string, args ...any) ([]Turn, error) {
	return store.All(ctx, q, func(row store.Row) (t Turn, err error) {
		err = row.Scan(&t.ID, &t.Request, store.Time(&t.Since), &t.Header, &t.Reply, store.JSON(&t.Usage), store.JSON(&t.Denied))
		return t, err
	}, `SELECT id, request, since, header, reply, usage, denied FROM turns WHERE `+where, args...)
}

// TurnsOf lists the turns of some requests, oldest first.
func TurnsOf(ctx context.Context, q store.Querier, requests []Request) ([]Turn, error) {
	ids := IDs(requests)
	return selectTurns(ctx, q, `request IN (SELECT value FROM json_each(?)) ORDER BY id`, store.JSON(&ids))
}

// EarlierTurns lists the latest turns that have run to their end in r's conversation, newest first.
// One that was stopped or merged, or whose draft was discarded, is left out.
func EarlierTurns(tx *store.Tx, r Request, limit int) ([]Turn, error) {
	return selectTurns(store.InTx, tx, `id IN (SELECT turns.id FROM requests JOIN turns ON request = requests.id
		WHERE agent = ? AND thread = ? AND merged_into = 0 AND state NOT IN ('cancelled', 'expired')
		AND (turns.id < turn OR turns.id = turn AND (state = 'waiting' OR NOT `+isInHand+`))) ORDER BY id DESC LIMIT ?`, r.Agent, r.Thread, limit)
}

func (l *Ledger) addTurn(tx *store.Tx, request, message int64) error {
	_, err := tx.Exec(`INSERT INTO turns (id, request, since) VALUES (?, ?, ?)`, message, request, store.At(l.now()))
	return err
}

// laterTurns lists the colleagues' answers that have come for r since its present turn.
func laterTurns(tx *store.Tx, r Request) ([]int64, error) {
	return store.All(store.InTx, tx, store.Column[int64], `SELECT id FROM turns WHERE request = ? AND id > ? ORDER BY id`, r.ID, r.Turn)
}

// Awaited counts the colleagues' answers for r that no turn has seen yet.
func Awaited(tx *store.Tx, r Request) (int, error) {
	unanswered, err := inbox.Unanswered(store.InTx, tx, r.ID)
	if err != nil {
		return 0, err
	}
	later, err := laterTurns(tx, r)
	return unanswered + len(later), err
}

// queueTurn makes a colleague's answer r's next turn.
func (l *Ledger) queueTurn(tx *store.Tx, r *Request, turn int64) error {
	r.Turn, r.Handover = turn, Handover{}
	r.Again, r.crashes, r.exempt = false, 0, false
	return l.move(tx, r, Queued, "")
}
