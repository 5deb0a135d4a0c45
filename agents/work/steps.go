package work

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"correo/agents/runner"
	"correo/agents/store"
)

// StepsSchema keeps what each turn reported while it ran.
const StepsSchema = `CREATE TABLE steps (
	turn  INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE,
	count INTEGER NOT NULL,
	took  INTEGER NOT NULL, -- nanoseconds
	kept  TEXT NOT NULL
) STRICT`

// maxSteps bounds what is kept of one turn. The runner bounds each step, and takes secrets out of it.
const maxSteps = 200

// Step is one line of a turn's progress: a tool's call, or a line of stderr.
type Step struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

// Steps are those of a turn, over all its tries.
type Steps struct {
	Kept  []Step // the latest
	Count int
	Took  time.Duration
}

// Plus returns s followed by more. It shares no memory with s.
func (s Steps) Plus(more Steps) Steps {
	all := slices.Concat(s.Kept, more.Kept)
	return Steps{Kept: all[max(0, len(all)-maxSteps):], Count: s.Count + more.Count, Took: s.Took + more.Took}
}

// StepsOf returns what is stored of a turn's steps.
func StepsOf(ctx context.Context, q store.Querier, turn int64) (steps Steps, err error) {
	err = q.QueryRowContext(ctx, `SELECT count, took, kept FROM steps WHERE turn = ?`, turn).Scan(&steps.Count, &steps.Took, store.JSON(&steps.Kept))
	if errors.Is(err, sql.ErrNoRows) {
		return Steps{}, nil
	}
	return steps, err
}

func recordSteps(tx *store.Tx, turn int64, try Steps) error {
	steps, err := StepsOf(store.InTx, tx, turn)
	if err != nil {
		return err
	}
	steps = steps.Plus(try)
	_, err = tx.Exec(`REPLACE INTO steps VALUES (?, ?, ?, ?)`, turn, steps.Count, steps.Took, store.JSON(&steps.Kept))
	return err
}

// Done is what a turn did, short of the steps themselves.
type Done struct {
	Steps    int
	Took     time.Duration
	Activity runner.Activity
}

// DoneIn returns that for one turn.
func DoneIn(ctx context.Context, q store.Querier, turn int64) (done Done, err error) {
	err = q.QueryRowContext(ctx, `SELECT coalesce(count, 0), coalesce(took, 0), activity FROM turns LEFT JOIN steps ON turn = id WHERE id = ?`, turn).
		Scan(&done.Steps, &done.Took, store.JSON(&done.Activity))
	return done, err
}
