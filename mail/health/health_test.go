package health

import (
	"context"
	"testing"
)

func TestACancelledLookDoesNotMakeAProblemNew(t *testing.T) {
	list := NewList(func(ctx context.Context) []Problem {
		if ctx.Err() != nil {
			return nil
		}
		return []Problem{{Kind: Reading}}
	}, nil)
	since := list.All(t.Context())[0].Since
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	list.All(cancelled)
	if now := list.All(t.Context())[0].Since; !now.Equal(since) {
		t.Errorf("it has stood since %v; want %v", now, since)
	}
}
