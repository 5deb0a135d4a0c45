package outbox

import (
	"context"
	"fmt"
	"time"

	"correo/agents/store"
)

const (
	// refusedInARow is how many replies must be refused or deferred before sending is a problem.
	refusedInARow = 3
	// longestWait is how long one reply may wait before it is.
	longestWait = 10 * time.Minute
)

// Stalled says why replies are not getting out, or is "" if they are. It judges by what became of
// them, whatever the carrier called it, and so it outlasts a restart. One accepted reply ends it.
func (o *Outbox) Stalled(ctx context.Context, now time.Time) (string, error) {
	// An alert does not count, or the alert about a stuck reply would end the problem that it reports.
	var accepted time.Time
	err := o.db.QueryRowContext(ctx, `SELECT (SELECT accepted_at FROM outbox
		WHERE accepted_at > 0 AND +state NOT IN ('queued', 'failed', 'bounced') AND agent != '' ORDER BY accepted_at DESC LIMIT 1)`).Scan(store.Time(&accepted))
	if err != nil {
		return "", err
	}
	refused, err := o.list(ctx, `WHERE state IN ('queued', 'failed', 'bounced') AND attempts > 0 AND detail NOT IN (?, ?, ?)
		AND iif(state = 'bounced', accepted_at, updated_at) > ? ORDER BY updated_at DESC LIMIT ?`,
		heldUnlisted, failedUnlisted, failedAtRestore, store.At(accepted), refusedInARow)
	if err != nil {
		return "", err
	}
	if len(refused) == refusedInARow {
		return "the last three replies were refused or deferred, the latest with: " + refused[0].Detail, nil
	}
	return o.overdue(ctx, now, accepted)
}

// overdue describes the oldest reply that has waited too long. A reply that is accepted
// after that silences it, until nothing has been accepted for as long again.
func (o *Outbox) overdue(ctx context.Context, now, accepted time.Time) (string, error) {
	var queuedAfter time.Time
	if now.Sub(accepted) < longestWait {
		queuedAfter = accepted.Add(-longestWait)
	}
	oldest, err := o.list(ctx, `WHERE send_at > 0 AND attempts > 0 AND queued_at > ? AND queued_at <= ? ORDER BY id LIMIT 1`,
		store.At(queuedAfter), store.At(now.Add(-longestWait)))
	if err != nil || len(oldest) == 0 {
		return "", err
	}
	return fmt.Sprintf("a reply to %s has waited for over ten minutes: %s", oldest[0].To[0], oldest[0].Detail), nil
}
