package turns

import (
	"cmp"
	"iter"
	"slices"

	"correo/agents/store"
	"correo/agents/work"
)

// batch bounds how much of a queue one transaction holds or offers.
const batch = 64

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

// candidates gives the requests that may be next, in order, but none in a conversation that is
// running or asking. A conversation keeps its own order, so each place that it has goes to its oldest request.
func (d *Dispatcher) candidates(tx *store.Tx, agent string, withHeld bool) iter.Seq2[work.Request, error] {
	return func(yield func(work.Request, error) bool) {
		occupied, err := d.occupiedThreads(tx, agent)
		if err != nil {
			yield(work.Request{}, err)
			return
		}
		given := map[string]int64{} // the last turn of each conversation
		for place, err := range work.Line(store.InTx, tx, agent, withHeld) {
			if err != nil {
				yield(work.Request{}, err)
				return
			}
			for more := !slices.Contains(occupied, place.Thread); more; {
				request, found, err := work.NextInThread(tx, agent, place.Thread, given[place.Thread])
				if !found && err == nil {
					break
				}
				if !yield(request, err) {
					return
				}
				given[place.Thread] = request.Turn
				more = !withHeld && request.State == work.Held // which has no place of its own here
			}
		}
	}
}

func (d *Dispatcher) occupiedThreads(tx *store.Tx, agent string) ([]string, error) {
	occupied, err := work.AskingThreads(store.InTx, tx, agent)
	for _, at := range d.attemptsOf(agent) {
		occupied = append(occupied, at.request.Thread)
	}
	return occupied, err
}
