// Package backoff says how long to wait before trying something again.
package backoff

import (
	"context"
	"time"
)

// Delay doubles first for each earlier try, up to limit.
func Delay(first, limit time.Duration, tries int) time.Duration {
	for ; tries > 0 && first < limit; tries-- {
		first *= 2
	}
	return min(first, limit)
}

// Sleep waits for d, or returns the error of ctx if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
