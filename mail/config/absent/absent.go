// Package absent looks after what an edit has taken out of config.yaml: a person, an agent or a schedule.
//
// The edit may be a typo, so it ends nothing. Each part holds its own share of the work. This package
// notes since when, reports it as a problem, and ends it after a week or when the operator says so.
package absent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"correo/agents/directory"
	"correo/agents/schedule"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/health"
	"correo/mail/outbox"
)

// Schema creates the package's table.
const Schema = `CREATE TABLE absent (kind TEXT NOT NULL, name TEXT NOT NULL, since INTEGER NOT NULL, PRIMARY KEY (kind, name)) STRICT`

// grace is how long work is kept for something that is absent.
const grace = 7 * 24 * time.Hour

// kind is what is absent. The values are stored.
type kind string

const (
	aPerson   kind = "person"
	anAgent   kind = "agent"
	aSchedule kind = "schedule"
)

// key names one thing that is absent.
type key struct {
	kind kind
	name string
}

// absence is a row of the table.
type absence struct {
	key
	since time.Time
}

// Keeper is safe for concurrent use. Its database must have [Schema].
type Keeper struct {
	DB        *store.DB
	Listed    func(address string) bool
	Work      *work.Service
	Schedules *schedule.Service
	Outbox    *outbox.Outbox
	Directory *directory.Directory
}

// Note takes in a change of the settings. It starts the week for what has gone, and
// lets the mail go for people who are back.
func (k *Keeper) Note(ctx context.Context, now time.Time) error {
	return k.DB.Write(ctx, func(tx *store.Tx) error {
		held, err := k.held(ctx, tx)
		if err != nil {
			return err
		}
		known, err := noted(ctx, tx)
		if err != nil {
			return err
		}
		for _, a := range known {
			if _, still := held[a.key]; still {
				continue
			}
			if err := forget(tx, a.key); err != nil {
				return err
			}
		}
		for gone := range held {
			if _, err := tx.Exec(`INSERT OR IGNORE INTO absent VALUES (?, ?, ?)`, gone.kind, gone.name, store.At(now)); err != nil {
				return err
			}
		}
		return k.Outbox.ReleaseHeld(tx)
	})
}

func noted(ctx context.Context, q store.Querier) ([]absence, error) {
	return store.All(ctx, q, func(row store.Row) (a absence, err error) {
		err = row.Scan(&a.kind, &a.name, store.Time(&a.since))
		return a, err
	}, `SELECT kind, name, since FROM absent ORDER BY kind, name`)
}

func forget(tx *store.Tx, gone key) error {
	_, err := tx.Exec(`DELETE FROM absent WHERE kind = ? AND name = ?`, gone.kind, gone.name)
	return err
}

// Problems lists the people and the agents for whom work is held.
func (k *Keeper) Problems(ctx context.Context) ([]health.Problem, error) {
	known, err := noted(ctx, k.DB)
	if err != nil {
		return nil, err
	}
	since := map[key]time.Time{}
	for _, a := range known {
		if a.kind != aSchedule {
			since[a.key] = a.since
		}
	}
	// A report can come to be held with no edit, when its run ends.
	heldMail, err := k.Outbox.AnyHeld(ctx)
	if err != nil || len(since) == 0 && !heldMail {
		return nil, err
	}
	held, err := k.held(ctx, k.DB)
	if err != nil {
		return nil, err
	}
	var problems []health.Problem
	for gone, tally := range held {
		if tally != (Tally{}) {
			problems = append(problems, absence{gone, since[gone]}.problem(tally))
		}
	}
	slices.SortFunc(problems, func(a, b health.Problem) int { return strings.Compare(a.Subject, b.Subject) })
	return problems, nil
}

func (a absence) problem(tally Tally) health.Problem {
	until := cmp.Or(a.since, time.Now()).Add(grace).Local().Format("Mon 2 Jan")
	if a.kind == anAgent {
		return health.Problem{
			Kind: health.Removed, Subject: a.name, Since: a.since,
			Cause:  fmt.Sprintf("work is held for %s, which is not in config.yaml: %s", a.name, tally),
			Remedy: fmt.Sprintf("put it back by %s, or cancel that with `correo agent rm %s`", until, a.name),
		}
	}
	return health.Problem{
		Kind: health.Unlisted, Subject: a.name, Since: a.since,
		Cause:  fmt.Sprintf("work is held for %s, who is not on the list: %s", a.name, tally),
		Remedy: fmt.Sprintf("put them back by %s, or cancel that with `correo deny %s`", until, a.name),
	}
}
