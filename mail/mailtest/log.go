package mailtest

import (
	"slices"
	"sync"
	"testing"
	"time"
)

// GiveUp is how long a test waits before it calls something stuck. No passing test waits it out.
const GiveUp = 2 * time.Minute

// Log is a list that one goroutine adds to while a test waits on it.
type Log[T any] struct {
	mu    sync.Mutex
	items []T
	grown chan struct{}
}

// Add appends an item.
func (l *Log[T]) Add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
	if l.grown != nil {
		close(l.grown)
		l.grown = nil
	}
}

// All returns the items so far.
func (l *Log[T]) All() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}

// Count counts the items so far that match.
func (l *Log[T]) Count(match func(T) bool) int {
	return len(slices.DeleteFunc(l.All(), func(item T) bool { return !match(item) }))
}

// Await returns the first item that matches, waiting for it if need be.
func (l *Log[T]) Await(t testing.TB, what string, match func(T) bool) T {
	t.Helper()
	stuck := time.After(GiveUp)
	for seen := 0; ; {
		l.mu.Lock()
		if l.grown == nil {
			l.grown = make(chan struct{})
		}
		items, grown := l.items, l.grown
		l.mu.Unlock()
		if i := slices.IndexFunc(items[seen:], match); i >= 0 {
			return items[seen+i]
		}
		seen = len(items)
		select {
		case <-grown:
		case <-stuck:
			t.Fatalf("gave up waiting for %s, after %d others", what, seen)
		}
	}
}
