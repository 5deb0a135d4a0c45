package inbox

import (
	"context"
	"sync"

	"correo/agents/base/wake"
	"correo/agents/refusal"
)

const (
	maxWaitersEach = 4
	maxWaiters     = 1024
)

// waiters are the calls that are blocked on an inbox, each with its own signal.
type waiters struct {
	mu      sync.Mutex
	signals map[wake.Signal]string // to the instance
}

func (w *waiters) add(instance string) (wake.Signal, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	own := 0
	for _, id := range w.signals {
		if id == instance {
			own++
		}
	}
	if own >= maxWaitersEach || len(w.signals) >= maxWaiters {
		return nil, refusal.Busy.Errorf("too many calls are waiting already; let one of them return first")
	}
	if w.signals == nil {
		w.signals = map[wake.Signal]string{}
	}
	signal := wake.NewSignal()
	w.signals[signal] = instance
	return signal, nil
}

func (w *waiters) remove(signal wake.Signal) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.signals, signal)
}

func (w *waiters) wake(instance string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for signal, id := range w.signals {
		if id == instance {
			signal.Raise()
		}
	}
}

// Wait returns an instance's first unread message placed after the cursor,
// blocking until there is one or ctx ends.
func (in *Inbox) Wait(ctx context.Context, caller string, after int64) (Message, error) {
	signal, err := in.messages.waiters.add(caller)
	if err != nil {
		return Message{}, err
	}
	defer in.messages.waiters.remove(signal)
	for {
		page, err := in.Received(context.WithoutCancel(ctx), caller, Filter{After: after, Unread: true, Limit: 1})
		if err != nil {
			return Message{}, err
		}
		if len(page.Messages) > 0 {
			return page.Messages[0], nil
		}
		select {
		case <-signal:
		case <-ctx.Done():
			return Message{}, ctx.Err()
		}
	}
}
