package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/store"
	"correo/agents/store/storetest"
	"correo/mail/carrier"
	"correo/mail/reply"
)

// rig is an outbox with its default intervals, on a real database and the fake
// clock of synctest. It is its own carrier.
type rig struct {
	*Outbox
	t     *testing.T
	start time.Time
	stop  func()

	mu      sync.Mutex
	way     carrier.Carrier
	answer  func(ctx context.Context, m reply.Mail) error
	fate    func() (carrier.Delivery, error)
	saving  error
	journal []string // what happened, each with the time since the start
}

func scenario(t *testing.T, test func(r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, start: time.Now()}
		r.way, r.answer = plain{r}, func(context.Context, reply.Mail) error { return nil }
		r.run(storetest.Open(t, Schema))
		defer func() { r.stop() }()
		test(r)
	})
}

func (r *rig) run(db *store.DB) {
	r.Outbox = New(Options{
		DB: db,
		Carrier: func() (carrier.Carrier, error) {
			if way := get(r, &r.way); way != nil {
				return way, nil
			}
			return nil, errors.New("no mailbox is connected")
		},
		Changed: func(e Entry) { r.note("state", string(e.State)) },
		Renamed: func(_ *store.Tx, ours, theirs string) error { r.note("renamed", ours+">"+theirs); return nil },
		SaveSent: func(_ context.Context, id string, raw []byte) error {
			r.note("copy", fmt.Sprint(id, ":", strings.Contains(string(raw), "From: agents@example.com")))
			return get(r, &r.saving)
		},
	})
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
}

func (r *rig) restart() { r.stop(); r.run(r.db) }

func get[T any](r *rig, field *T) T { r.mu.Lock(); defer r.mu.Unlock(); return *field }

func set[T any](r *rig, field *T, value T) { r.mu.Lock(); defer r.mu.Unlock(); *field = value }

func (r *rig) note(kind, what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.journal = append(r.journal, fmt.Sprintf("%s %s@%v", kind, what, time.Since(r.start)))
}

// after lets time pass on the fake clock, and the outbox come to rest.
func (r *rig) after(d time.Duration) { time.Sleep(d); synctest.Wait() }

func (r *rig) saw(kind string) (events []string) {
	for _, line := range get(r, &r.journal) {
		if event, ok := strings.CutPrefix(line, kind+" "); ok {
			events = append(events, event)
		}
	}
	return events
}

func (r *rig) expect(kind, want string) {
	r.t.Helper()
	if got := strings.Join(r.saw(kind), " "); got != want {
		r.t.Errorf("%s:\n got %s\nwant %s", kind, got, want)
	}
}

func (r *rig) write(f func(*store.Tx) error) {
	r.t.Helper()
	if err := r.db.Write(r.t.Context(), f); err != nil {
		r.t.Fatal(err)
	}
	synctest.Wait()
}

func item(id string) Item {
	return Item{Agent: "scout", Thread: "t-" + id, Mail: reply.Mail{
		MessageID: id, From: "agents+scout@example.com", To: []string{"ana@example.net"}, Subject: "Budget", Date: time.Now(), Markdown: "Done.",
	}}
}

func (r *rig) enqueue(tx *store.Tx, item Item) error {
	_, err := r.Enqueue(tx, item)
	return err
}

func (r *rig) retry(id int64) error {
	return r.db.Write(r.t.Context(), func(tx *store.Tx) error { return r.Retry(tx, id) })
}

func (r *rig) queue(ids ...string) {
	r.t.Helper()
	r.write(func(tx *store.Tx) (err error) {
		for _, id := range ids {
			err = errors.Join(err, r.enqueue(tx, item(id)))
		}
		return err
	})
}

func (r *rig) is(id string, state State, detail string) Entry {
	r.t.Helper()
	entries, err := r.Thread(r.t.Context(), "t-"+id)
	if err != nil || len(entries) != 1 || entries[0].State != state || !strings.Contains(entries[0].Detail, detail) {
		r.t.Fatalf("%s is %+v, %v; want %s with %q", id, entries, err, state, detail)
	}
	return entries[0]
}

// refuse makes sends of the given ids, or of all, fail.
func (r *rig) refuse(kind carrier.Kind, wait time.Duration, ids ...string) {
	set(r, &r.answer, func(_ context.Context, m reply.Mail) error {
		if len(ids) > 0 && !slices.Contains(ids, m.MessageID) {
			return nil
		}
		return &carrier.Error{Kind: kind, Wait: wait, Err: errors.New("the carrier's words")}
	})
}

func (r *rig) relent() { r.refuse(carrier.Later, 0, "none") }

type plain struct{ *rig }

func (plain) Name() string { return carrier.NameSMTP }

func (plain) Check(context.Context) (carrier.Report, error) { return carrier.Report{}, nil }

func (p plain) Send(ctx context.Context, m reply.Mail) (carrier.Sent, error) {
	p.note("send", m.MessageID)
	return carrier.Sent{ID: "id-" + m.MessageID, From: "agents@example.com"}, get(p.rig, &p.answer)(ctx, m)
}

func TestBacklogGoesInOrder(t *testing.T) {
	scenario(t, func(r *rig) {
		r.queue("a", "b", "c")
		r.after(time.Hour)
		r.expect("send", "a@0s b@0s c@0s")
		r.expect("copy", "a:true@2s b:true@2s c:true@2s")
		r.expect("state", "queued@0s queued@0s queued@0s accepted@0s accepted@0s accepted@0s")
		if counts, err := r.Counts(r.t.Context()); err != nil || len(counts) != 1 || counts[Accepted] != 3 {
			t.Errorf("counts = %v, %v", counts, err)
		}
	})
}

func TestRolledBackReplyIsNeverSent(t *testing.T) {
	scenario(t, func(r *rig) {
		_ = r.db.Write(r.t.Context(), func(tx *store.Tx) error { return errors.Join(r.enqueue(tx, item("a")), errors.New("undo")) })
		r.after(time.Hour)
		r.expect("send", "")
		r.expect("state", "")
	})
}

func TestDeferredReplyBacksOffAcrossRestartsAndBlocksNobody(t *testing.T) {
	scenario(t, func(r *rig) {
		r.refuse(carrier.Later, 0, "a")
		r.queue("a", "b")
		r.after(4 * time.Second)
		r.is("a", Queued, "the carrier's words")
		r.restart()
		r.relent()
		r.after(time.Hour)
		r.expect("send", "a@0s b@0s a@1s a@3s a@7s")
		r.is("a", Accepted, "")
	})
}

func TestReplyDeferredForDaysFails(t *testing.T) {
	scenario(t, func(r *rig) {
		r.refuse(carrier.Later, 0)
		r.queue("a")
		r.write(func(tx *store.Tx) error {
			_, err := tx.Exec(`UPDATE outbox SET attempts = ?`, maxAttempts-1)
			return err
		})
		r.after(time.Second)
		r.is("a", Failed, "the carrier's words")
	})
}

func TestHungSendIsOvertaken(t *testing.T) {
	scenario(t, func(r *rig) {
		set(r, &r.answer, func(ctx context.Context, m reply.Mail) error {
			if m.MessageID == "a" {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		r.queue("a", "b")
		r.after(time.Minute)
		r.relent()
		r.restart()
		r.after(time.Minute)
		r.expect("send", "a@0s b@5s a@1m3s")
	})
}

func TestShutdownLetsASendFinish(t *testing.T) {
	scenario(t, func(r *rig) {
		set(r, &r.answer, func(ctx context.Context, _ reply.Mail) error { return backoff.Sleep(ctx, time.Second) })
		r.queue("a", "b")
		r.stop()
		r.is("a", Accepted, "")
		r.is("b", Queued, "")
	})
}

func TestCarriersWaitHoldsTheQueue(t *testing.T) {
	scenario(t, func(r *rig) {
		r.refuse(carrier.Unavailable, 30*time.Second)
		r.queue("a", "b")
		if r.Health().Failing {
			t.Error("one 429 is no failure")
		}
		r.relent()
		r.after(time.Hour)
		r.expect("send", "a@0s a@30s b@30s")
	})
}

func TestReplyThatLooksLikeAnOutageLetsOthersPass(t *testing.T) {
	scenario(t, func(r *rig) {
		r.refuse(carrier.Unavailable, 0, "a")
		r.queue("a", "b", "c")
		r.after(3 * time.Second)
		if !r.Health().Failing {
			t.Error("a lasting outage should show")
		}
		r.after(4 * time.Second)
		r.expect("send", "a@0s a@1s a@3s b@7s c@7s a@7s")
	})
}

func TestBrokenAccountHoldsMailUntilFixed(t *testing.T) {
	scenario(t, func(r *rig) {
		r.refuse(carrier.Broken, 0)
		r.queue("a", "b")
		r.after(time.Minute)
		r.queue("c")
		r.after(2 * time.Minute)
		if h := r.Health(); !h.Failing || h.Error != "the carrier's words" {
			t.Errorf("health = %+v", h)
		}
		r.relent()
		r.RetryNow()
		r.after(0)
		r.expect("send", "a@0s a@2m0s a@3m0s b@3m0s c@3m0s")
		if h := r.Health(); h != (Health{}) {
			t.Errorf("health = %+v", h)
		}
	})
}

func TestKeyFixedWhileStoppedIsTriedAtOnce(t *testing.T) {
	scenario(t, func(r *rig) {
		r.refuse(carrier.Broken, 0)
		r.queue("a")
		r.after(time.Hour)
		r.relent()
		r.restart()
		r.after(0)
		r.is("a", Accepted, "")
	})
}

func TestAFixDuringADoomedSendCounts(t *testing.T) {
	scenario(t, func(r *rig) {
		set(r, &r.answer, func(context.Context, reply.Mail) error {
			r.relent()
			r.RetryNow()
			return &carrier.Error{Kind: carrier.Broken, Err: errors.New("the old key")}
		})
		r.queue("a")
		r.is("a", Accepted, "")
	})
}

func TestMailWaitsForACarrier(t *testing.T) {
	scenario(t, func(r *rig) {
		set(r, &r.way, nil)
		r.queue("a")
		r.after(30 * 24 * time.Hour)
		if err := r.Prune(r.t.Context(), time.Now()); err != nil || r.Health().Error != "no mailbox is connected" {
			t.Errorf("health = %+v, %v", r.Health(), err)
		}
		set[carrier.Carrier](r, &r.way, plain{r})
		r.RetryNow()
		r.after(time.Minute)
		r.is("a", Accepted, "")
		err := r.Prune(r.t.Context(), time.Now())
		if left, _ := r.Recent(r.t.Context(), 10); err != nil || len(left) > 0 {
			t.Errorf("after pruning: %v, %v", left, err)
		}
	})
}

func TestRefusedReplyStaysVisibleUntilRetried(t *testing.T) {
	scenario(t, func(r *rig) {
		r.refuse(carrier.Rejected, 0, "a")
		r.queue("a", "b")
		r.after(time.Hour)
		failed, err := r.Failed(r.t.Context(), 10)
		if err != nil || len(failed) != 1 || failed[0].Detail != "the carrier's words" || r.Health().Failing {
			t.Fatalf("failed = %+v, %v", failed, err)
		}
		r.relent()
		if err := r.retry(failed[0].ID); err != nil {
			t.Fatal(err)
		}
		r.after(0)
		r.expect("send", "a@0s b@0s a@1h0m0s")
		if err := r.retry(failed[0].ID); err == nil || !strings.Contains(err.Error(), "twice") {
			t.Errorf("retrying a sent reply: %v", err)
		}
		if err := r.retry(99); !errors.Is(err, ErrNotFound) {
			t.Errorf("retrying nothing: %v", err)
		}
	})
}

func TestReplyIsNotResentWhileItsAcceptanceCannotBeStored(t *testing.T) {
	scenario(t, func(r *rig) {
		exec := func(sql string) { r.write(func(tx *store.Tx) error { _, err := tx.Exec(sql); return err }) }
		exec(`CREATE TRIGGER full BEFORE UPDATE ON outbox BEGIN SELECT raise(FAIL, 'disk full'); END`)
		r.queue("a")
		r.after(20 * time.Second)
		exec(`DROP TRIGGER full`)
		r.after(time.Minute)
		r.expect("send", "a@0s")
		r.is("a", Accepted, "")
	})
}

func TestCopyToSentIsRetriedAcrossRestarts(t *testing.T) {
	scenario(t, func(r *rig) {
		set(r, &r.saving, errors.New("IMAP is down"))
		r.queue("a")
		r.after(5 * time.Second)
		r.restart()
		set(r, &r.saving, nil)
		r.after(time.Hour)
		r.expect("copy", "a:true@2s a:true@4s a:true@8s")
		r.expect("send", "a@0s")
	})
}

func TestBounceInTheMailboxFindsItsReply(t *testing.T) {
	scenario(t, func(r *rig) {
		bounce := func(want, delayed bool, reason string, ids ...string) {
			r.write(func(tx *store.Tx) error {
				matched, err := r.Bounced(tx, Report{MessageIDs: ids, Reason: reason, Delayed: delayed})
				if matched != want {
					t.Errorf("%q matched: %v", ids, matched)
				}
				return err
			})
		}
		if r.AwaitsBounce(r.t.Context()) {
			t.Error("nothing was sent")
		}
		r.queue("a", "b")
		bounce(false, false, "not ours", "", "z")
		bounce(false, false, "no ids")
		bounce(true, true, "greylisted", "a", "<b>")
		r.is("b", Delayed, "greylisted")
		bounce(true, false, "no such user", "b")
		bounce(true, true, "a late warning", "b")
		r.is("b", Bounced, "no such user")
		r.is("a", Accepted, "")
		fresh := r.AwaitsBounce(r.t.Context())
		r.after(7 * 24 * time.Hour)
		if !fresh || r.AwaitsBounce(r.t.Context()) {
			t.Error("bounces are awaited for some days, and no longer")
		}
	})
}
