package work

import (
	"maps"
	"slices"
	"testing"

	"correo/agents/question"
	"correo/agents/store"
	"correo/agents/store/storetest"
)

func allStates() []State { return slices.Sorted(maps.Keys(transitions)) }

// ledgerWith returns a ledger, and a request in a state.
func ledgerWith(t *testing.T, db *store.DB, state State) (*Ledger, Request) {
	t.Helper()
	_, err := db.Exec(`REPLACE INTO requests (id, agent, thread, from_kind, from_id, entry, subject, state, since, turn, silent_since)
		VALUES (1, 'scout', 't', 'email', 'ana@example.com', '', '', ?, 1, 1, 1)`, state)
	if err != nil {
		t.Fatal(err)
	}
	return NewLedger(nil), Request{ID: 1, State: state}
}

// openTables has this package's tables alone, over a stand-in for the inbox's.
func openTables(t *testing.T) *store.DB {
	return storetest.Open(t, `CREATE TABLE messages (id INTEGER PRIMARY KEY); INSERT INTO messages VALUES (1); CREATE TABLE turns (id)`,
		question.Schema, tables, ExpectsSchema, LineSchema)
}

func TestTransitions(t *testing.T) {
	db := openTables(t)
	for _, c := range []struct {
		from, to State
		allowed  bool
		why      string
	}{
		{Queued, Running, true, "a turn starts"},
		{Running, Asking, true, "a turn stops at a question"},
		{Asking, Queued, true, "the question is answered"},
		{Asking, Running, false, "an answered question waits its turn"},
		{Held, Merged, true, "a later mail takes over a held one"},
		{Waiting, Merged, false, "a colleague is still working for it"},
		{Running, Sending, false, "every answer passes through Answered"},
		{Answered, Draft, true, "the answer needs review"},
		{Draft, Sending, false, "a draft is approved first"},
		{Draft, Cancelled, true, "its sender stops it"},
		{Sent, Undelivered, true, "the mail bounces"},
		{Sent, Cancelled, false, "what has been sent cannot be stopped"},
		{Undelivered, Sending, true, "the mail is sent again"},
		{Merged, Failed, true, "it shares a later request's end"},
		{Failed, Queued, true, "it is retried"},
		{Cancelled, Answered, false, "a stopped turn's late result counts for nothing"},
		{Taken, Offered, false, "what has been read stays read"},
	} {
		ledger, r := ledgerWith(t, db, c.from)
		err := db.Write(t.Context(), func(tx *store.Tx) error { return ledger.move(tx, &r, c.to, "") })
		want := c.from
		if c.allowed {
			want = c.to
		}
		if stored, _ := Get(t.Context(), db, r.ID); (err == nil) != c.allowed || stored[0].State != want {
			t.Errorf("from %s to %s (%s): it is %s, with %v", c.from, c.to, c.why, stored[0].State, err)
		}
	}
}

func TestAnOutdatedCopyCannotBeStored(t *testing.T) {
	db := openTables(t)
	ledger, outdated := ledgerWith(t, db, Running)
	ledgerWith(t, db, Cancelled)
	if err := db.Write(t.Context(), func(tx *store.Tx) error { return ledger.move(tx, &outdated, Answered, "") }); err == nil {
		t.Error("a cancelled request was answered")
	}
}

func TestEveryStateCanBeReachedAndAllThatIsOpenCanBeStopped(t *testing.T) {
	reached := []State{Queued}
	for i := 0; i < len(reached); i++ {
		for _, next := range transitions[reached[i]] {
			if !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	if slices.Sort(reached); !slices.Equal(reached, allStates()) {
		t.Errorf("a new request can reach %v, and the table has %v", reached, allStates())
	}
	for _, state := range allStates() {
		if state.Stoppable() && !slices.Contains(transitions[state], Cancelled) {
			t.Errorf("%s cannot be cancelled", state)
		}
	}
}

func TestTheGroupsOfStatesAreTheSameInSQL(t *testing.T) {
	db := openTables(t)
	for condition, holds := range map[string]func(State) bool{
		isInHand: State.InHand, isPulled: State.pulled, isStoppable: State.Stoppable, isFailure: State.Failure,
	} {
		for _, state := range allStates() {
			got, err := store.Column[bool](db.QueryRow(`SELECT `+condition+` FROM (SELECT ? AS state)`, state))
			if err != nil || got != holds(state) {
				t.Errorf("%s gives %v for %s, %v", condition, got, state, err)
			}
		}
	}
}
