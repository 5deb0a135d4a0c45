package inbox

import (
	"context"
	"sync"

	"correo/agents/refusal"
)

const (
	maxWaitersEach = 4
	maxWaiters     = 1024
)

// waiters are the calls that are blocked on an inbox, each with a one-slot bell.
type waiters struct {
	mu    sync.Mutex
	bells map[chan struct{}]string // to the instance
}

func (w *waiters) add(instance string) (chan struct{}, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	own := 0
	for _, id := range w.bells {
		if id == instance {
			own++
		}
	}
	if own >= maxWaitersEach || len(w.bells) >= maxWaiters {
		return nil, refusal.Busy.Errorf("too many calls are waiting already; let one of them return first")
	}
	if w.bells == nil {
		w.bells = map[chan struct{}]string{}
	}
	bell := make(chan struct{}, 1)
	w.bells[bell] = instance
	return bell, nil
}

func (w *waiters) remove(bell chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.bells, bell)
}

func (w *waiters) wake(instance string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for bell, id := range w.bells {
		if id == instance {
			select {
			case bell <- struct{}{}:
			default:
			}
		}
	}
}

// Wait returns an instance's first unread message placed after the cursor,
// blocking until there is one or ctx ends.
func (in *Inbox) Wait(ctx context.Context, caller string, after int64) (Message, error) {
	bell, err := in.waiters.add(caller)
	if err != nil {
		return Message{}, err
	}
	defer in.waiters.remove(bell)
	for {
		page, err := in.Received(context.WithoutCancel(ctx), caller, Filter{After: after, Unread: true, Limit: 1})
		if err != nil {
			return Message{}, err
		}
		if len(page.Messages) > 0 {
			return page.Messages[0], nil
		}
		select {
		case <-bell:
		case <-ctx.Done():
			return Message{}, ctx.Err()
		}
	}
}
