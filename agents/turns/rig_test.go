package turns_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/store"
	"correo/agents/store/storetest"
	"correo/agents/turns"
	"correo/agents/work"
	"correo/agents/work/worktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ana = "ana@example.com"

// What the manual promises.
const (
	holdLife    = 7 * 24 * time.Hour
	remindAfter = 10 * time.Minute
	maxHeld     = 100
	maxCrashes  = 2
)

func person(address string) inbox.Party { return inbox.Party{Kind: inbox.Email, ID: address} }

// ending is how the test ends a turn.
type ending struct {
	result  runner.Result
	failure error
}

// rig is a dispatcher and its requests on a real database, whose agents the test plays by hand.
type rig struct {
	*turns.Dispatcher
	*worktest.Parts
	markers string
	t       testing.TB
	clock   atomic.Int64
	calls   chan *call
	events  chan work.Event
	stop    func()
	denied  sync.Map     // the addresses that are off the list
	behind  atomic.Int64 // how many more times the mailbox is said to be unread

	mu        sync.Mutex
	mailed    []inbox.Message
	mailFault func(*store.Tx) error
}

// call is a turn that waits for the test to end it.
type call struct {
	runner.Turn
	agent string
	ctx   context.Context
	end   chan ending
}

func (c *call) answer(text string) { c.end <- ending{result: runner.Result{Answer: text}} }
func (c *call) saysNothing() {
	c.end <- ending{failure: &runner.Error{Cause: "gave no answer", Kind: runner.NoAnswer}}
}

type runnerFunc func(context.Context, runner.Spec, runner.Turn) (runner.Result, error)

func (f runnerFunc) Run(ctx context.Context, s runner.Spec, t runner.Turn) (runner.Result, error) {
	return f(ctx, s, t)
}

func run(name string) roster.Agent  { return roster.Agent{Spec: runner.Spec{Name: name}} }
func pull(name string) roster.Agent { return roster.Agent{Spec: runner.Spec{Name: name}, Pull: true} }

func newRig(t testing.TB, limits roster.Limits, agents ...roster.Agent) *rig {
	r := &rig{t: t, markers: t.TempDir(), calls: make(chan *call), events: make(chan work.Event, 1<<16)}
	r.clock.Store(time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC).UnixNano())
	r.open(storetest.Open(t, worktest.Migrations...), limits, agents)
	r.start()
	return r
}

func (r *rig) now() time.Time { return time.Unix(0, r.clock.Load()).UTC() }

func (r *rig) catchingUp() bool {
	left := r.behind.Add(-1)
	if left == 0 {
		r.Work.HoldsMayLift()
	}
	return left >= 0
}

func (r *rig) open(db *store.DB, limits roster.Limits, agents []roster.Agent) {
	r.Parts = worktest.Join(r.t, db, worktest.Options{
		Now: r.now, Mail: r.mailer, Markers: r.markers, Event: func(e work.Event) { r.events <- e },
		CatchingUp: r.catchingUp,
		Listed:     func(address string) bool { _, denied := r.denied.Load(address); return !denied },
	})
	r.Dispatcher = r.Parts.Dispatcher(runnerFunc(r.play), "http://api.test")
	r.SetPace(time.Hour, time.Millisecond) // nothing may depend on the sweep to start
	r.must(r.Configure(r.t.Context(), agents, limits))
}

func (r *rig) write(f func(*store.Tx) error) error { return r.DB.Write(r.t.Context(), f) }

func (r *rig) sendDraft(id int64) error {
	return r.write(func(tx *store.Tx) error { return r.Work.SendDraft(tx, id) })
}

func (r *rig) discardDraft(id int64) error {
	return r.write(func(tx *store.Tx) error { return r.Work.DiscardDraft(tx, id) })
}

func (r *rig) editDraft(id int64, text string) error {
	return r.write(func(tx *store.Tx) error { return r.Work.EditDraft(tx, id, text) })
}

func (r *rig) redoDraft(id int64, note string) error {
	return r.write(func(tx *store.Tx) error { return r.Work.RedoDraft(tx, id, "", note) })
}

func (r *rig) decide(id int64, allow bool, note string) error {
	return r.write(func(tx *store.Tx) error { return r.Work.Decide(tx, id, allow, note) })
}

// awaitDraft waits for the next draft, and returns its id.
func (r *rig) awaitDraft() int64 {
	r.t.Helper()
	r.await(work.TurnDrafted)
	ids, err := work.DraftIDs(r.t.Context(), r.DB)
	r.must(err)
	return ids[len(ids)-1]
}

func (r *rig) prune(before time.Time) {
	r.must(r.Work.Prune(r.t.Context(), before))
	r.must(r.Prune(r.t.Context(), before))
}

func (r *rig) play(ctx context.Context, spec runner.Spec, turn runner.Turn) (runner.Result, error) {
	if turn.Thread == "panics" {
		panic("a parser trips")
	}
	c := &call{Turn: turn, agent: spec.Name, ctx: ctx, end: make(chan ending, 1)}
	for calls := r.calls; ; calls = nil {
		select {
		case calls <- c:
		case end := <-c.end:
			return end.result, end.failure
		case <-ctx.Done():
			return runner.Result{}, ctx.Err()
		}
	}
}

func (r *rig) mailer(tx *store.Tx, reply inbox.Message) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.mailFault != nil {
		if err := r.mailFault(tx); err != nil {
			return err
		}
	}
	tx.AfterCommit(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.mailed = append(r.mailed, reply)
	})
	return nil
}

func (r *rig) start() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
	r.t.Cleanup(r.stop)
}

// restart stops the dispatcher, lets meanwhile change the database, and starts a new one.
func (r *rig) restart(meanwhile ...string) {
	r.stop()
	for _, statement := range meanwhile {
		_, err := r.DB.Exec(statement)
		r.must(err)
	}
	r.open(r.DB, r.Roster.Limits(), r.Roster.Agents())
	r.start()
}

// moveClock does so between transactions, so that none begins on one day and ends on another.
func (r *rig) moveClock(d time.Duration) {
	r.must(r.write(func(*store.Tx) error {
		r.clock.Add(int64(d))
		return nil
	}))
}

// pass moves the wall clock, and does what Run does when it next looks at it.
func (r *rig) pass(d time.Duration) {
	r.moveClock(d)
	r.must(r.DB.Write(r.t.Context(), r.Work.Sweep))
	r.Work.HoldsMayLift()
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// deny takes a person off the list, and cancels their work.
func (r *rig) deny(person string) {
	r.t.Helper()
	r.denied.Store(person, true)
	r.must(r.DB.Write(r.t.Context(), func(tx *store.Tx) error { return r.Work.CancelFrom(tx, person) }))
}

func (r *rig) admit(mails ...work.Incoming) (last inbox.Message) {
	r.t.Helper()
	r.must(r.DB.Write(r.t.Context(), func(tx *store.Tx) (err error) {
		for _, mail := range mails {
			last, err = r.Work.Admit(tx, mail)
			if err != nil {
				return err
			}
		}
		return nil
	}))
	return last
}

func (r *rig) mail(agent, thread, text string) inbox.Message {
	r.t.Helper()
	return r.admit(work.Incoming{Agent: agent, From: person(ana), Entry: ana, Thread: thread, Subject: "Budget", Text: text})
}

func receive[T any](t testing.TB, from <-chan T, what string) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(30 * time.Second):
		t.Fatalf("gave up waiting for %s", what)
	}
	return v
}

// turn waits for the next turn to start, which must be agent's and hold these words.
func (r *rig) turn(agent string, words ...string) *call {
	r.t.Helper()
	c := receive(r.t, r.calls, agent+"'s turn")
	contains(r.t, c.agent+"\n"+c.Prompt, append(words, agent+"\n[Correo]")...)
	return c
}

// await skips to the next event of a kind.
func (r *rig) await(kind work.EventKind) work.Event {
	r.t.Helper()
	for {
		if e := receive(r.t, r.events, string(kind)); e.Kind == kind {
			return e
		}
	}
}

// wantMail checks everything mailed so far, once every transaction has had its effect.
func (r *rig) wantMail(want ...string) {
	r.t.Helper()
	r.stop()
	defer r.start()
	if len(r.mailed) != len(want) {
		r.t.Fatalf("mailed %+v, want %q", r.mailed, want)
	}
	for i, m := range r.mailed {
		text, notice := strings.CutPrefix(want[i], "notice: ")
		if m.Notice != notice || !strings.Contains(m.Text, text) {
			r.t.Errorf("mail %d is %q (notice: %v), want %q", i, m.Text, m.Notice, want[i])
		}
	}
}

func (r *rig) status(agent string) turns.Status {
	r.t.Helper()
	all, err := r.Status(r.t.Context())
	r.must(err)
	return all[agent]
}

func (r *rig) states(agent, thread string) string {
	r.t.Helper()
	lines, err := r.History.Conversation(r.t.Context(), agent, thread)
	r.must(err)
	var states []string
	for _, line := range lines {
		if line.Turn != nil {
			states = append(states, string(line.Turn.State))
		}
	}
	return strings.Join(states, " ")
}

// consult asks a colleague with the turn's own token.
func (r *rig) consult(c *call, to, text string) (inbox.Message, error) {
	caller, err := r.Directory.Authenticate(c.Token)
	r.must(err)
	return r.Inbox.Send(r.t.Context(), inbox.Letter{From: caller.ID, To: to, Text: text, Turn: caller.Turn})
}

func (r *rig) asks(c *call, agent, text string) inbox.Message {
	r.t.Helper()
	m, err := r.consult(c, directory.AgentID(agent), text)
	r.must(err)
	return m
}

func (r *rig) reply(to inbox.Message, status inbox.Status, text string) error {
	_, _, err := r.Inbox.Reply(r.t.Context(), inbox.BoundReply{
		From: to.To.ID, Request: to.ID, Fingerprint: to.Fingerprint, Answer: inbox.Answer{Text: text, Status: status},
	})
	return err
}

func (r *rig) unread(agent string) int {
	n, err := r.Inbox.Unread(r.t.Context(), directory.AgentID(agent))
	r.must(err)
	return n
}

func contains(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("missing %q in:\n%s", want, text)
		}
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
