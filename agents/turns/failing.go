package turns

import (
	"context"
	"slices"
	"time"

	"correo/agents/runner"
	"correo/agents/store"
	"correo/agents/work"
)

// failingAfter is how many failed turns in a row make an agent a problem.
const failingAfter = 3

// Failing is an agent whose turns keep failing, or whose tool is signed out.
type Failing struct {
	Agent     string
	Failures  int // in a row
	SignedOut bool
	Cause     string // of the last one
	Detail    string // may hold stderr
	Since     time.Time
}

// Failing lists the configured agents that are failing.
func (d *Dispatcher) Failing(ctx context.Context) ([]Failing, error) {
	all, err := store.All(ctx, d.db, func(row store.Row) (f Failing, err error) {
		err = row.Scan(&f.Agent, &f.Failures, &f.SignedOut, &f.Cause, &f.Detail, store.Time(&f.Since))
		return f, err
	}, `SELECT * FROM agent_failures WHERE signed_out OR failures >= ? ORDER BY agent`, failingAfter)
	return slices.DeleteFunc(all, func(f Failing) bool {
		a, ok := d.roster.Named(f.Agent)
		return !ok || a.Pull
	}), err
}

func (d *Dispatcher) countFailure(tx *store.Tx, r work.Request, failure *runner.Error) error {
	if err := d.meter.charge(tx, r, Spending{Failures: 1}); err != nil {
		return err
	}
	_, err := tx.Exec(`INSERT INTO agent_failures VALUES (?1, 1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET
		failures = failures + 1, signed_out = signed_out OR ?2, cause = ?3, detail = ?4`,
		r.Agent, failure.Kind == runner.SignedOut, failure.Cause, failure.Detail, store.At(d.meter.now()))
	return err
}

// ClearFailures forgets an agent's failures in a row.
func ClearFailures(tx *store.Tx, agent string) error {
	_, err := tx.Exec(`DELETE FROM agent_failures WHERE agent = ?`, agent)
	return err
}

// Fault returns why turns cannot be started or stored just now, or nil.
func (d *Dispatcher) Fault() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, at := range d.running {
		if at.unstored != nil {
			return at.unstored
		}
	}
	return d.fault
}
