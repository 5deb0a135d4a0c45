package turns

import (
	"context"
	"errors"
	"testing"

	"correo/agents/runner"
	"correo/agents/store"
)

// fillDisk makes every transaction that mails anything meet a full disk, until the result is called.
func (r *rig) fillDisk() (makeRoom func()) {
	set := func(fault func(*store.Tx) error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.mailFault = fault
	}
	set(func(tx *store.Tx) error {
		_, full := tx.Exec(`PRAGMA max_page_count = 1; CREATE TABLE filler AS SELECT zeroblob(1000000)`)
		_, err := tx.Exec(`PRAGMA max_page_count = 1000000`)
		return errors.Join(full, err)
	})
	return func() { set(nil) }
}

func TestATurnCanBeEndedOnAFullDisk(t *testing.T) {
	ways := map[string]func(*rig, int64) error{
		"The operator cancelled this": func(r *rig, turn int64) error { return r.Cancel(t.Context(), turn) },
		bo + " stopped this": func(r *rig, _ int64) error {
			return r.db.Write(t.Context(), func(tx *store.Tx) error {
				_, err := r.Stop(tx, "scout", []string{"t"}, bo)
				return err
			})
		},
	}
	for notice, end := range ways {
		r := newRig(t, Limits{}, run("scout"))
		request := r.mail("scout", "t", "Fill the disk.")
		c := r.turn("scout")
		makeRoom := r.fillDisk()
		if err := end(r, request.ID); !errors.Is(err, ErrCancelNotStored) && !store.IsFault(err) {
			t.Fatalf("got %v; want a full disk", err)
		}
		receive(t, c.ctx.Done(), "the turn to stop")
		makeRoom()
		r.await(TurnCancelled)
		r.wantMail("notice: " + notice)
		equal(t, r.states("scout", "t"), "cancelled")
	}
}

func TestAPanicFailsOnlyItsOwnTurn(t *testing.T) {
	r := newRig(t, Limits{}, run("scout"))
	r.stop()
	r.runner = runnerFunc(func(ctx context.Context, spec runner.Spec, turn runner.Turn) (runner.Result, error) {
		if turn.Thread == "bad" {
			panic("a parser trips")
		}
		return r.play(ctx, spec, turn)
	})
	r.start()
	r.mail("scout", "bad", "one")
	contains(t, r.await(TurnFailed).Text, "a bug in Correo: a parser trips, at end_test.go:")
	r.mail("scout", "good", "two")
	r.turn("scout", "two")
}
