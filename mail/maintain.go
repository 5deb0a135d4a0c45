package mail

import (
	"context"
	"errors"
	"fmt"
	"time"

	"correo/agents/store"
	"correo/agents/work"
	"correo/agents/workspace"
	"correo/mail/config"
	"correo/mail/config/absent"
	"correo/mail/config/settings"
	"correo/mail/feed"
	"correo/mail/health"
	"correo/mail/post"
	"correo/mail/thread"
)

// heartbeat paces the chores. Waking for it is much of what an idle engine costs.
const heartbeat = 2 * time.Second

// maintain does the slow chores until ctx ends.
func (e *Engine) maintain(ctx context.Context, started time.Time) {
	tick := time.NewTicker(heartbeat)
	defer tick.Stop()
	for last, age := started, time.Duration(0); ; age += heartbeat {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		now := time.Now()
		e.settings.Fresh(ctx)
		e.noticeJump(ctx, now.Round(0).Sub(last.Round(0))-heartbeat)
		e.catchUp.NoteAwake()
		if age%(10*time.Second) == 0 {
			e.listeners.Sync()
		}
		if age%time.Minute == 0 {
			e.feed.Touch()                        // presence and the traffic graph change with time alone
			_ = e.post.SendPutOff(ctx, e.db, now) // the database reports its own faults, and they wait for the next try
		}
		e.checkDisk(ctx, age)
		if age%time.Hour == 0 {
			// Time that has really passed, so that a clock set years ahead prunes nothing.
			steady := started.Round(0).Add(now.Sub(started))
			if err := e.prune(ctx, steady); ctx.Err() == nil {
				e.problems.Set(health.Pruning, err)
			}
		}
		last = time.Now() // so that a slow chore is not taken for a sleep
	}
}

// noticeJump looks at the mailbox at once after a sleep, when the connection is
// most likely dead and mail is waiting.
func (e *Engine) noticeJump(ctx context.Context, jump time.Duration) {
	switch {
	case jump > time.Minute:
		e.feed.Say(feed.Info, "%v passed unseen: this machine slept or its clock was set. Catching up", config.Duration(jump.Round(time.Minute)))
		e.catchUp.Begin()
	case jump < -time.Minute:
		e.feed.Say(feed.Info, "the clock was set back by %v. Nothing is lost", config.Duration(-jump.Round(time.Minute)))
		_ = e.schedules.ClockSetBack(ctx) // the database reports its own faults
	default:
		return
	}
	e.outbox.RetryNow()
	e.schedules.Wake()
	if w, err := e.mailbox.watcher(); err == nil {
		w.Resume()
	}
}

// retention is the moment before which history is pruned.
func retention(s *settings.Snapshot, now time.Time) time.Time {
	return now.AddDate(0, 0, -s.Limits.KeepDays)
}

// prune deletes old history. What has been judged and answered is never forgotten.
func (e *Engine) prune(ctx context.Context, now time.Time) error {
	before := retention(e.settings.Get(), now)
	e.feed.Prune(before)
	standing := func(c workspace.Conversation) (workspace.Standing, error) { return work.StandingOf(ctx, e.db, c) }
	// Each step runs even if an earlier one fails.
	err := errors.Join(
		e.expireAbsent(ctx, now),
		e.schedules.Prune(ctx, before), // before the requests, since it reads those of the runs
		e.work.Prune(ctx, before),
		e.runner.Workspaces().Prune(ctx, now, standing),
		post.PruneShown(ctx, e.db),
		e.turns.Prune(ctx, before),
		e.outbox.Prune(ctx, before),
		thread.Prune(ctx, e.db, before),
		e.db.Shrink(ctx),
	)
	if err != nil {
		return fmt.Errorf("prune old history: %w", err)
	}
	return nil
}

func (e *Engine) expireAbsent(ctx context.Context, now time.Time) error {
	ended, err := e.absent.Expire(ctx, now)
	if ended != (absent.Tally{}) {
		e.feed.Say(feed.Warning, "cancelled %s, held for a week for people or agents that are not in config.yaml", ended)
	}
	return err
}

// checkDisk looks for the faults that nothing else would meet while Correo has nothing
// to write. The database keeps what it finds, for the list of problems.
func (e *Engine) checkDisk(ctx context.Context, age time.Duration) {
	before := e.db.Fault()
	if age > 0 && age%(24*time.Hour) == 0 {
		_ = e.db.Check(ctx)
	}
	if errors.Is(before, store.ErrDiskFull) || age%time.Minute == 0 && e.workWaits(ctx) {
		_ = e.db.Probe(ctx)
	}
	if (before == nil) != (e.db.Fault() == nil) {
		e.feed.Touch()
	}
}

func (e *Engine) workWaits(ctx context.Context) bool {
	busy, _ := work.AnyInHand(ctx, e.db) // a database that cannot be read is a problem already
	return busy
}
