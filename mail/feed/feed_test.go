package feed

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"correo/agents/store/storetest"
	"correo/mail/gate"
)

func never() bool       { return false }
func every(Sample) bool { return true }

func TestAFloodOfInventedTagsIsCountedInBoundedMemory(t *testing.T) {
	f := newFeed()
	forged := DropKey{Reason: gate.Unsigned}
	f.Drop(Sample{Key: forged, Dropped: Dropped{From: "ana@example.com"}}, never)
	for i := range 10_000 {
		f.Drop(Sample{Key: DropKey{Reason: gate.NoAgent, Detail: fmt.Sprint(i, strings.Repeat("x", 500))}}, never)
	}
	status := f.Counts()
	if status.Dropped != 10_001 || len(status.Drops) != maxCounters+1 || len(f.lines) != len(status.Drops) || len(f.Samples(every)) > 2*mailsKept {
		t.Errorf("%d drops in %d counters, %d lines and %d samples", status.Dropped, len(status.Drops), len(f.lines), len(f.Samples(every)))
	}
	if got := f.Senders(forged.Reason); len(got) != 1 || got[0].From != "ana@example.com" {
		t.Errorf("the flood pushed out the forgery: %v", got)
	}
}

func TestFollowersGetChangesAndHistorySurvives(t *testing.T) {
	db, stranger := storetest.Open(t, Schema, DaysSchema), Sample{Key: DropKey{Reason: gate.NotListed}}
	f := newFeed()
	f.Drop(stranger, never)
	f.Add(Event{Text: "hello"})
	first, _ := f.Next(t.Context(), Cursor{})
	go f.Drop(stranger, never)
	next, _ := f.Next(t.Context(), first.Cursor)
	if len(next.Events) != 1 || next.Reset || next.Events[0].ID != first.Events[0].ID || next.Events[0].Count != 2 {
		t.Fatalf("after %+v came %+v", first.Events, next.Events)
	}

	for _, c := range []struct {
		after          time.Time
		lines, samples int
	}{{time.Time{}, 2, 2}, {time.Now().Add(time.Hour), 0, 0}, {time.Time{}, 0, 0}} {
		err := f.Save(t.Context(), db)
		if err == nil {
			f, err = Open(t.Context(), db)
		}
		if err != nil {
			t.Fatal(err)
		}
		f.Prune(c.after)
		if all, _ := f.Next(t.Context(), next.Cursor); !all.Reset || len(all.Events) != c.lines || len(f.Samples(every)) != c.samples {
			t.Errorf("keeping what is after %v gave %+v", c.after, all.Events)
		}
	}
}

func TestPeopleOutlastBulkMailAndARestart(t *testing.T) {
	db, f := storetest.Open(t, Schema, DaysSchema), newFeed()
	from := func(address string) Sample {
		return Sample{Key: DropKey{Reason: gate.NotListed}, Dropped: Dropped{From: address}}
	}
	f.Drop(from("dana@example.com"), never)
	for i := range 3000 {
		f.Drop(from("unmarked@example.org"), never)
		f.Drop(from(fmt.Sprintf("news%d@example.org", i)), func() bool { return true })
	}
	f.Drop(from("dana@example.com"), never)
	err := f.Save(t.Context(), db)
	if err == nil {
		f, err = Open(t.Context(), db)
	}
	if err != nil {
		t.Fatal(err)
	}
	senders := f.Senders(gate.NotListed)
	if dana := senders[0]; dana.From != "dana@example.com" || dana.Count != 2 || len(senders) != 1+sendersKept {
		t.Errorf("%d senders, the first %+v", len(senders), dana)
	}
	if unmarked := senders[2]; !unmarked.Bulk || unmarked.Count != 3000 {
		t.Errorf("%+v", unmarked)
	}
	for days, want := range map[int][2]int{0: {6002, 6002}, 6: {0, 6002}} {
		if _, totals := f.totals(time.Now().AddDate(0, 0, days)); totals[0].Today != want[0] || totals[0].Week != want[1] {
			t.Errorf("after %d days: %+v", days, totals)
		}
	}
	if _, totals := f.totals(time.Now().AddDate(0, 0, 7)); len(totals) != 0 {
		t.Errorf("after a week: %+v", totals)
	}
}

// meanwhile is a context that does something when a transaction begins under it.
type meanwhile struct {
	context.Context
	do func()
}

func (m meanwhile) Done() <-chan struct{} {
	m.do()
	return m.Context.Done()
}

func TestWhatIsPrunedDuringASaveLeavesTheDisk(t *testing.T) {
	db, f := storetest.Open(t, Schema, DaysSchema), newFeed()
	f.Add(Event{Text: "mail from ana@example.com"})
	<-f.dirty
	prune := sync.OnceFunc(func() { f.Prune(time.Now().Add(time.Hour)) })
	if err := f.Save(meanwhile{t.Context(), prune}, db); err != nil {
		t.Fatal(err)
	}
	if len(f.dirty) == 0 {
		t.Error("pruning asks for no save")
	}
	if err := f.Save(t.Context(), db); err != nil {
		t.Fatal(err)
	}
	stored, err := Open(t.Context(), db)
	if err != nil || len(stored.lines) != 0 {
		t.Errorf("%d lines are on disk (%v)", len(stored.lines), err)
	}
}
