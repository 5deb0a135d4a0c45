package notice

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/store"
	"correo/agents/store/storetest"
	"correo/mail/thread"
)

type rig struct {
	t        *testing.T
	db       *store.DB
	now      time.Time
	requests int64
}

func newRig(t *testing.T) *rig {
	return &rig{t: t, db: storetest.Open(t, directory.Schema, inbox.Schema, thread.Schema, Schema), now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}
}

func (r *rig) write(f func(*store.Tx) error) {
	r.t.Helper()
	if err := r.db.Write(r.t.Context(), f); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) about(sender, threadID string) Notice {
	r.requests++
	original := thread.Original{Sender: sender + "@example.com", Entry: "*@example.com", Subject: fmt.Sprint("Job ", r.requests)}
	return Notice{Original: original, Thread: threadID, Request: r.requests, Text: "scout failed."}
}

// submit counts the notices that may leave at once.
func (r *rig) submit(count int, next func(i int) Notice) (sent int) {
	r.write(func(tx *store.Tx) error {
		for i := range count {
			_, ok, err := Submit(tx, next(i), r.now)
			if err != nil {
				return err
			} else if ok {
				sent++
			}
		}
		return nil
	})
	return sent
}

func (r *rig) dueAfter(d time.Duration) (due []Notice) {
	r.now = r.now.Add(d)
	r.write(func(tx *store.Tx) (err error) {
		due, err = Due(tx, r.now)
		return err
	})
	return due
}

func TestCaps(t *testing.T) {
	for name, c := range map[string]struct{ senders, threads, count, want int }{
		"ten people under one entry":           {10, 10, 10, 10},
		"one thread":                           {1, 1, 5, 3},
		"one sender":                           {1, 200, 200, 10},
		"a responder that changes its address": {200, 200, 200, 60},
	} {
		r := newRig(t)
		if sent := r.submit(c.count, func(i int) Notice { return r.about(fmt.Sprint("p", i%c.senders), fmt.Sprint(i%c.threads)) }); sent != c.want {
			t.Errorf("%s: %d of %d left; want %d", name, sent, c.count, c.want)
		}
	}
}

func TestWhatIsPutOffLeavesAsOneMail(t *testing.T) {
	r := newRig(t)
	r.submit(200, func(i int) Notice { return r.about("ana", fmt.Sprint(i)) })
	r.write(func(tx *store.Tx) error { return Withdraw(tx, 11) })
	if due := r.dueAfter(59 * time.Minute); len(due) != 0 {
		t.Errorf("within the hour: %v", due)
	}
	due := r.dueAfter(time.Minute)
	if len(due) != 1 || due[0].Request != 200 {
		t.Fatalf("after an hour: %v", due)
	}
	text := due[0].Text
	if !strings.Contains(text, "189 of your mails") || !strings.Contains(text, "`Job 12`") || !strings.Contains(text, "and 169 more") ||
		strings.Contains(text, "`Job 11`") || strings.Count(text, "scout failed.") != 1 {
		t.Error(text)
	}
	if due := r.dueAfter(time.Hour); len(due) != 0 {
		t.Errorf("sent twice: %v", due)
	}
}

func TestAResponderIsBoundedOverADay(t *testing.T) {
	r := newRig(t)
	sent := r.submit(400, func(i int) Notice { return r.about(fmt.Sprint("r", i), "") })
	for range 23 {
		sent += len(r.dueAfter(time.Hour))
	}
	if sent != caps[Trouble].entryDay {
		t.Errorf("%d in a day; want %d", sent, caps[Trouble].entryDay)
	}
}

func TestRoutineNoticesKeepNoFailureBack(t *testing.T) {
	r := newRig(t)
	routine := r.submit(40, func(int) Notice {
		n := r.about("ana", "t")
		n.Class = Routine
		return n
	})
	if failures := r.submit(1, func(int) Notice { return r.about("ana", "t") }); routine != 30 || failures != 1 {
		t.Errorf("%d routine notices and %d failures left; want 30 and 1", routine, failures)
	}
}
