package turns_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/store"
	"correo/agents/work"
)

// Whatever agents, operator, clock and crashes do, each mail gets exactly one last word.
func TestEveryMailEndsOnce(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			agents := []roster.Agent{run("scout"), run("clerk"), pull("desk")}
			w := &weather{
				rig: newRig(t, roster.Limits{TurnsPerDay: 15, ThreadTurnsPerHour: 4}, agents...), Rand: rand.New(rand.NewPCG(seed, 0)),
				agents: agents,
			}
			for range 150 {
				w.disturb()
				w.work()
			}
			w.must(w.Configure(t.Context(), agents, roster.Limits{}))
			for deadline := time.Now().Add(time.Minute); w.busy(); w.work() {
				if time.Now().After(deadline) {
					all, _ := work.Latest(t.Context(), w.DB, 1000)
					t.Fatalf("stranded: %+v", slices.DeleteFunc(all, func(r work.Request) bool { return !r.State.InHand() }))
				}
			}
			w.stop()
			endings := map[int64]int{}
			for _, m := range w.mailed {
				// A colleague who was blocked may still deliver, and the person hears what came of that too.
				late := endings[m.InReplyTo] > 0 && w.anyoneWasBlocked(m.InReplyTo)
				if m.Status.Closed() && !late {
					endings[m.InReplyTo]++
				}
			}
			for _, id := range w.admitted {
				if endings[id] != 1 {
					t.Errorf("mail %d got %d last words:\n%s", id, endings[id], w.story(id))
				}
			}
			equal(t, w.count(`messages WHERE type = 'request' AND status NOT IN ('completed', 'cancelled')`), 0)
		})
	}
}

type weather struct {
	*rig
	*rand.Rand
	agents   []roster.Agent
	admitted []int64
}

func (w *weather) count(rows string) int {
	n, err := store.Column[int](w.DB.QueryRow(`SELECT count(*) FROM ` + rows))
	w.must(err)
	return n
}

// withWork names a request and all that stems from it, at any number of hops.
const withWork = `WITH RECURSIVE work (id) AS (SELECT ? UNION SELECT m.id FROM messages m JOIN work ON m.stems_from = work.id) `

func (w *weather) anyoneWasBlocked(request int64) bool {
	blocked, err := store.Column[bool](w.DB.QueryRow(withWork+
		`SELECT EXISTS (SELECT 1 FROM messages WHERE type = 'reply' AND status = 'blocked' AND stems_from IN work)`, request))
	w.must(err)
	return blocked
}

// story lists the messages of that work. The turns race, so a failure cannot be played again from its seed.
func (w *weather) story(request int64) string {
	story, err := store.Column[string](w.DB.QueryRow(withWork+
		`SELECT group_concat(format('%d: %s to %d, for %d, %s: %.80s', id, type, in_reply_to, stems_from, status, text), char(10) ORDER BY id)
		FROM messages WHERE id IN work OR in_reply_to IN work`, request))
	w.must(err)
	return story
}

func (w *weather) busy() bool {
	busy, err := work.AnyInHand(w.t.Context(), w.DB)
	w.must(err)
	return busy
}

func (w *weather) anyone() string { return w.agents[w.IntN(len(w.agents))].Name }

// allowed lets an action be refused, since the request may have moved on, but not fail.
func (w *weather) allowed(err error) {
	if refusal.KindOf(err) == 0 {
		w.must(err)
	}
}

func (w *weather) disturb() {
	switch ctx := w.t.Context(); w.IntN(20) {
	case 0:
		w.restart(`UPDATE requests SET state = 'running' WHERE state = 'queued' AND again`)
	case 1:
		w.pass([]time.Duration{remindAfter, time.Hour, -day, day, holdLife}[w.IntN(5)])
	case 2:
		w.allowed(w.Work.Cancel(ctx, int64(w.count(`messages`)-w.IntN(9))))
	case 3:
		_, err := w.Work.Release(ctx, work.Selection{Agent: w.anyone()})
		w.must(err)
	case 4:
		w.must(w.Configure(ctx, w.agents[w.IntN(2):], w.Roster.Limits()))
	case 5, 6, 7, 8, 9, 10:
		w.admitted = append(w.admitted, w.mail(w.anyone(), fmt.Sprint(w.IntN(5)), "go").ID)
	}
}

// work plays the agents.
func (w *weather) work() {
	select {
	case c := <-w.calls:
		if caller, err := w.Directory.Authenticate(c.Token); err == nil && w.IntN(2) == 0 {
			_, err := w.Inbox.Send(w.t.Context(), inbox.Letter{From: caller.ID, To: directory.AgentID(w.anyone()), Text: "help", Turn: caller.Turn})
			w.allowed(err)
		}
		c.end <- []ending{
			{result: runner.Result{Answer: "a"}}, {failure: &runner.Error{Kind: runner.NoAnswer}}, {failure: &runner.Error{Cause: "failed"}},
		}[w.IntN(3)]
	default:
		page, err := w.Inbox.Received(w.t.Context(), directory.AgentID("desk"), inbox.Filter{Limit: 1000})
		open := slices.DeleteFunc(page.Messages, func(m inbox.Message) bool { return m.Type != inbox.Request || m.Status.Closed() })
		w.must(err)
		if len(open) > 0 {
			w.allowed(w.reply(open[w.IntN(len(open))], []inbox.Status{inbox.InProgress, inbox.Blocked, inbox.Completed}[w.IntN(3)], "b"))
		}
	}
}
