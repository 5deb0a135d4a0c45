package work

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"correo/agents/inbox"
	"correo/agents/store"
)

// LineSchema gives each request its round. An agent's line is its queued and its held requests. It is worked round
// by round, and a sender has one request in each. So senders are served in rotation, and the next request is found without reading the line.
const LineSchema = `
ALTER TABLE requests ADD COLUMN round INTEGER NOT NULL DEFAULT 0;
UPDATE requests SET round = waiting.round
FROM (SELECT id, row_number() OVER (PARTITION BY agent, from_id ORDER BY turn) AS round FROM requests WHERE state IN ('queued', 'held')) AS waiting
WHERE waiting.id = requests.id;
CREATE INDEX requests_line ON requests (agent, round, turn, state, thread) WHERE state IN ('queued', 'held');
CREATE INDEX requests_thread_line ON requests (agent, thread, turn) WHERE state IN ('queued', 'held');
CREATE INDEX requests_sender_line ON requests (agent, from_id, round) WHERE state IN ('queued', 'held');
CREATE TABLE present_rounds (agent TEXT PRIMARY KEY, round INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO present_rounds SELECT DISTINCT agent, 1 FROM requests WHERE round > 0;`

const (
	theLine    = `requests INDEXED BY requests_line WHERE state IN ('queued', 'held') AND agent = ?1`
	threadLine = `requests INDEXED BY requests_thread_line WHERE state IN ('queued', 'held') AND agent = ?1 AND thread = ?2`
	senderLine = `requests INDEXED BY requests_sender_line WHERE state IN ('queued', 'held') AND agent = ?1 AND from_id = ?2`
	linePage   = 32
)

// roundFor places a new request: in the present round, unless its sender has one there already.
func (s *Service) roundFor(tx *store.Tx, agent string, m inbox.Message) (int64, error) {
	if a, _ := s.roster.Named(agent); a.Pull { // which is offered its mail as that comes
		return m.ID, nil
	}
	present, err := presentRound(tx, agent, m.ID)
	if err != nil {
		return 0, err
	}
	// A request that has left the line, as by a /stop, keeps no place in a later round.
	last, err := store.Column[int64](tx.QueryRow(`SELECT max(
		coalesce((SELECT max(round) FROM `+senderLine+`), 0),
		coalesce((SELECT min(round, ?3) FROM requests WHERE from_id = ?2 AND +agent = ?1 ORDER BY id DESC LIMIT 1), 0))`, agent, m.From.ID, present))
	return max(present, last+1), err
}

// presentRound is the latest round in which an agent has started a turn. An idle agent begins
// anew at the id of its next message, which lies beyond every earlier round.
func presentRound(tx *store.Tx, agent string, next int64) (int64, error) {
	busy, err := store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM `+theLine+`)
		OR EXISTS (SELECT 1 FROM requests WHERE state = 'running' AND agent = ?1)`, agent))
	if err != nil {
		return 0, err
	}
	if !busy {
		_, err := tx.Exec(`REPLACE INTO present_rounds VALUES (?, ?)`, agent, next)
		return next, err
	}
	return store.Column[int64](tx.QueryRow(`SELECT coalesce((SELECT round FROM present_rounds WHERE agent = ?), 1)`, agent))
}

// enterRound makes the round of a request that starts the present one. One from an earlier round, such as a retry, turns nothing back.
func enterRound(tx *store.Tx, r Request) error {
	round, err := store.Column[int64](tx.QueryRow(`SELECT round FROM requests WHERE id = ?`, r.ID))
	if err != nil {
		return err
	}
	_, err = tx.Exec(`INSERT INTO present_rounds VALUES (?1, ?2) ON CONFLICT DO UPDATE SET round = ?2 WHERE ?2 > round`, r.Agent, round)
	if err != nil {
		return err
	}
	// Its sender has had this round, so what they have waiting behind a busy conversation moves on to the next.
	_, err = tx.Exec(`UPDATE requests SET round = ?3 + 1 WHERE id IN (SELECT id FROM `+senderLine+` AND round < ?3 AND +state = 'queued')`,
		r.Agent, r.From.ID, round)
	return err
}

// InLine is a request that is queued or held.
type InLine struct {
	ID     int64
	Thread string

	round, turn int64
}

func scanInLine(row store.Row) (r InLine, err error) {
	err = row.Scan(&r.ID, &r.Thread, &r.round, &r.turn)
	return r, err
}

const inLineColumns = `SELECT id, thread, round, turn FROM `

// Line gives an agent's queued requests by rounds, with or without those that are held. It reads only as far as it is asked.
func Line(ctx context.Context, q store.Querier, agent string, withHeld bool) iter.Seq2[InLine, error] {
	return func(yield func(InLine, error) bool) {
		last := InLine{round: -1}
		for {
			page, err := store.All(ctx, q, scanInLine, inLineColumns+theLine+` AND (?2 OR +state = 'queued') AND (round, turn) > (?3, ?4)
				ORDER BY round, turn LIMIT ?5`, agent, withHeld, last.round, last.turn, linePage)
			if err != nil {
				yield(InLine{}, err)
				return
			}
			for _, last = range page {
				if !yield(last, nil) {
					return
				}
			}
			if len(page) < linePage {
				return
			}
		}
	}
}

// NextInThread returns a conversation's first request in line after a turn, if there is one.
func NextInThread(tx *store.Tx, agent, thread string, after int64) (Request, bool, error) {
	return find(tx, `id = (SELECT id FROM `+threadLine+` AND turn > ?3 ORDER BY turn LIMIT 1)`, agent, thread, after)
}

// Places returns the place, from 1, of each request that is queued for an agent. A conversation
// keeps its own order, so each place that it has goes to its oldest request.
func Places(ctx context.Context, q store.Querier, agent string) (map[int64]int, error) {
	line, err := store.All(ctx, q, scanInLine, inLineColumns+theLine+` AND +state = 'queued' ORDER BY round, turn`, agent)
	threads := map[string][]InLine{}
	for _, r := range slices.SortedFunc(slices.Values(line), func(a, b InLine) int { return cmp.Compare(a.turn, b.turn) }) {
		threads[r.Thread] = append(threads[r.Thread], r)
	}
	places := map[int64]int{}
	for i, r := range line {
		places[threads[r.Thread][0].ID] = i + 1
		threads[r.Thread] = threads[r.Thread][1:]
	}
	return places, err
}

// AgentsWith names the agents that have a request in a state, the one that has waited longest
// first. It skips through the index from agent to agent.
func AgentsWith(ctx context.Context, q store.Querier, state State) ([]string, error) {
	return store.All(ctx, q, store.Column[string], `WITH RECURSIVE agents (name) AS (
			SELECT min(agent) FROM requests WHERE state = ?1
			UNION ALL SELECT (SELECT min(agent) FROM requests WHERE state = ?1 AND agent > name) FROM agents WHERE name IS NOT NULL)
		SELECT name FROM agents WHERE name IS NOT NULL ORDER BY (SELECT min(id) FROM requests WHERE state = ?1 AND agent = name)`, state)
}
