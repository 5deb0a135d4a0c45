package turns

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"correo/agents/roster"
	"correo/agents/store"
	"correo/agents/work"
)

// batch bounds how much of a queue one transaction holds or offers.
const batch = 64

// inTx is the context for statements in a transaction, which are cancelled with it and need none of their own.
var inTx = context.Background()

// served names one sender at one agent.
type served struct{ agent, sender string }

// noteServed needs the dispatcher's lock.
func (d *Dispatcher) noteServed(r work.Request) {
	const remembered = 10_000
	d.starts++
	d.served[served{r.Agent, r.From.ID}] = d.starts
	if len(d.served) > 2*remembered {
		maps.DeleteFunc(d.served, func(_ served, at uint64) bool { return at+remembered < d.starts })
	}
}

// queueOf returns an agent's line in the order in which it will be worked. Senders take turns, the
// one who has waited longest for a turn first, and each conversation keeps its own order.
func (d *Dispatcher) queueOf(ctx context.Context, q store.Querier, a roster.Agent) ([]work.InLine, error) {
	line, err := work.Line(ctx, q, a.Name)
	if err != nil || a.Pull { // which is offered all of it at once
		return line, err
	}
	type slot struct {
		thread string
		round  int
		served uint64
	}
	slots := make([]slot, len(line))
	rounds := map[string]int{}
	threads := map[string][]work.InLine{}
	d.mu.Lock()
	for i, r := range line {
		slots[i] = slot{r.Thread, rounds[r.Sender], d.served[served{a.Name, r.Sender}]}
		threads[r.Thread] = append(threads[r.Thread], r)
		rounds[r.Sender]++
	}
	d.mu.Unlock()
	slices.SortStableFunc(slots, func(a, b slot) int { return cmp.Or(a.round-b.round, cmp.Compare(a.served, b.served)) })
	for i, slot := range slots {
		line[i] = threads[slot.thread][0]
		threads[slot.thread] = threads[slot.thread][1:]
	}
	return line, nil
}

// Places returns the place in its queue, from 1, of each request that is queued for an agent.
func (d *Dispatcher) Places(ctx context.Context, q store.Querier, agent string) (map[int64]int, error) {
	a, _ := d.roster.Named(agent)
	queue, err := d.queueOf(ctx, q, a)
	places := map[int64]int{}
	for _, r := range queue {
		if !r.Held {
			places[r.ID] = len(places) + 1
		}
	}
	return places, err
}

// attemptsOf returns an agent's running turns, the oldest first.
func (d *Dispatcher) attemptsOf(agent string) (attempts []*attempt) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, at := range d.running {
		if at.request.Agent == agent {
			attempts = append(attempts, at)
		}
	}
	slices.SortFunc(attempts, func(a, b *attempt) int {
		return cmp.Or(a.request.Since.Compare(b.request.Since), cmp.Compare(a.request.ID, b.request.ID))
	})
	return attempts
}

// candidates are the requests that one transaction looks at, in order: all that are held, and a
// batch of those that are queued, but none in a conversation that is running or asking.
func (d *Dispatcher) candidates(tx *store.Tx, a roster.Agent) ([]work.Request, error) {
	queue, err := d.queueOf(inTx, tx, a)
	if err != nil {
		return nil, err
	}
	occupied, err := work.AskingThreads(inTx, tx, a.Name)
	if err != nil {
		return nil, err
	}
	for _, at := range d.attemptsOf(a.Name) {
		occupied = append(occupied, at.request.Thread)
	}
	var ids []int64
	queued := 0
	for _, r := range queue {
		if !r.Held && queued >= batch || slices.Contains(occupied, r.Thread) {
			continue
		}
		if !r.Held {
			queued++
		}
		ids = append(ids, r.ID)
	}
	requests, err := work.Get(inTx, tx, ids...)
	place := map[int64]int{}
	for i, id := range ids {
		place[id] = i
	}
	slices.SortFunc(requests, func(a, b work.Request) int { return place[a.ID] - place[b.ID] })
	return requests, err
}
