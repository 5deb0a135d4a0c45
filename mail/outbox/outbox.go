// Package outbox is the durable queue of replies, and the record of what became
// of each.
//
// A reply is queued in its caller's transaction and stays until a carrier takes
// or refuses it. One that may have gone out is retried under the same
// Message-ID. A reply that is stuck never holds up the others; a broken account
// holds them all, without being hammered, until it is fixed.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"correo/agents/base/timing"
	"correo/agents/base/wake"
	"correo/agents/store"
	"correo/mail/carrier"
	"correo/mail/reply"
)

// Options are an outbox's connections to the engine. DB and Carrier are required.
type Options struct {
	DB *store.DB
	// Carrier is asked afresh for each run of sends. An error, such as that none
	// is set up, holds the queue.
	Carrier func() (carrier.Carrier, error)
	// Listed, if set, is asked about each recipient as a mail leaves.
	Listed func(address string) bool
	// Record, if set, hears of each new state or detail in the transaction that stores it.
	Record func(*store.Tx, Entry) error
	// Changed hears of each new state or detail, once committed. It must not block.
	Changed func(Entry)
	// Renamed hears that a carrier delivered a reply under another Message-ID.
	Renamed func(tx *store.Tx, ours, delivered string) error
	// SaveSent puts a copy in Sent unless one is there. It is retried for up to a week.
	SaveSent  func(ctx context.Context, messageID string, raw []byte) error
	Intervals timing.Intervals
}

// Outbox sends replies while [Outbox.Run] runs. Its other methods work without that.
type Outbox struct {
	opts  Options
	db    *store.DB
	every timing.Intervals

	toSend, toTrack, toCopy wake.Signal
	sends                   sync.WaitGroup
	copyPause               copyPause

	mu         sync.Mutex
	inFlight   map[int64]bool
	hold       hold
	generation int // counts calls of RetryNow, so that a failure under older settings is ignored
}

// New returns an outbox over a database that has [Schema].
func New(opts Options) *Outbox {
	return &Outbox{
		opts: opts, db: opts.DB, every: opts.Intervals.OrDefaults(),
		toSend: wake.NewSignal(), toTrack: wake.NewSignal(), toCopy: wake.NewSignal(),
		inFlight: map[int64]bool{},
	}
}

// Item is a mail to queue.
type Item struct {
	Mail   reply.Mail
	Agent  string
	Thread string
	Reply  int64 // the inbox message that it carries
	Notice bool  // from Correo rather than from the agent
}

// Enqueue queues a mail, which leaves once tx commits, and returns its entry's id.
func (o *Outbox) Enqueue(tx *store.Tx, item Item) (int64, error) {
	m := item.Mail
	to := m.Recipients()[:1]
	e, err := scanEntry(tx.QueryRow(`
		INSERT INTO outbox (message_id, agent, thread, reply, notice, recipients, subject, state, queued_at, updated_at, send_at)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?9, ?9) RETURNING `+entryColumns,
		m.MessageID, item.Agent, item.Thread, item.Reply, item.Notice, store.JSON(&to), m.ReplySubject(), Queued, store.At(time.Now())))
	if err != nil {
		return 0, fmt.Errorf("queue a reply: %w", err)
	}
	if _, err := tx.Exec(`INSERT INTO outbox_mail (id, mail) VALUES (?, ?)`, e.ID, store.JSON(&m)); err != nil {
		return 0, fmt.Errorf("queue a reply: %w", err)
	}
	o.announce(tx, e)
	tx.AfterCommit(o.toSend.Raise)
	return e.ID, nil
}

// Run sends, tracks and files copies until ctx ends. A send in flight then gets
// a few seconds to finish.
func (o *Outbox) Run(ctx context.Context) {
	sendCtx, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()
	var loops sync.WaitGroup
	loops.Go(func() { repeat(ctx, o.toSend, func() (time.Time, error) { return o.sendDue(ctx, sendCtx) }) })
	loops.Go(func() { repeat(ctx, o.toTrack, func() (time.Time, error) { return o.trackDue(ctx) }) })
	loops.Go(func() { repeat(ctx, o.toCopy, func() (time.Time, error) { return o.copyDue(ctx) }) })
	<-ctx.Done()
	defer time.AfterFunc(o.every.Drain, cutOff).Stop()
	loops.Wait()
	o.sends.Wait()
}

// Prune forgets replies that have not changed since before, unless they are still queued.
func (o *Outbox) Prune(ctx context.Context, before time.Time) error {
	return o.db.DeleteInSteps(ctx, "outbox", "id", `updated_at < ? AND +state != ?`, store.At(before), Queued)
}

// failureOf reads any error as a carrier's.
func failureOf(err error) *carrier.Error {
	if failure, ok := errors.AsType[*carrier.Error](err); ok {
		return failure
	}
	return &carrier.Error{Kind: carrier.Later, Err: err}
}
