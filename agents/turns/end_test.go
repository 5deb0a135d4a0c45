package turns_test

import (
	"errors"
	"testing"

	"correo/agents/roster"
	"correo/agents/store"
	"correo/agents/work"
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
		"The operator cancelled this": func(r *rig, turn int64) error { return r.Work.Cancel(t.Context(), turn) },
		bo + " stopped this": func(r *rig, _ int64) error {
			return r.DB.Write(t.Context(), func(tx *store.Tx) error {
				_, err := r.Work.Stop(tx, "scout", []string{"t"}, bo)
				return err
			})
		},
	}
	for notice, end := range ways {
		r := newRig(t, roster.Limits{}, run("scout"))
		request := r.mail("scout", "t", "Fill the disk.")
		c := r.turn("scout")
		makeRoom := r.fillDisk()
		if err := end(r, request.ID); !errors.Is(err, work.ErrCancelNotStored) && !store.IsFault(err) {
			t.Fatalf("got %v; want a full disk", err)
		}
		receive(t, c.ctx.Done(), "the turn to stop")
		makeRoom()
		r.await(work.TurnCancelled)
		r.wantMail("notice: " + notice)
		equal(t, r.states("scout", "t"), "cancelled")
	}
}

func TestAPanicFailsOnlyItsOwnTurn(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	r.mail("scout", "panics", "one")
	contains(t, r.await(work.TurnFailed).Text, "a bug in Correo: a parser trips, at rig_test.go:")
	r.mail("scout", "good", "two")
	r.turn("scout", "two")
}

func TestACancellationOnAFullDiskOutlastsARestart(t *testing.T) {
	r := newRig(t, roster.Limits{}, run("scout"))
	request := r.mail("scout", "t", "Fill the disk.")
	r.turn("scout")
	makeRoom := r.fillDisk()
	equal(t, r.Work.Cancel(t.Context(), request.ID), work.ErrCancelNotStored)
	r.stop()
	makeRoom()
	r.restart()
	r.await(work.TurnCancelled)
	r.wantMail("notice: This was stopped")

	r.must(r.Work.Retry(t.Context(), request.ID))
	r.turn("scout")
	r.restart(`UPDATE requests SET state = 'running'`)
	r.turn("scout", "cut short")
}
