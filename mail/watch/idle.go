package watch

import (
	"context"
	"errors"
	"time"

	"github.com/emersion/go-imap/v2/imapclient"
)

// idleQuirks are what has been learned of a server's IDLE. They outlast a connection.
type idleQuirks struct {
	// losesCommands is set for one that overlooks a command which comes in the same packet as DONE.
	losesCommands bool
	// unannounced counts the times in a row that a sweep has found mail of which it had said nothing.
	unannounced int
}

// isSilent takes two such times, since a mail can arrive just as a sweep begins.
func (q idleQuirks) isSilent() bool { return q.unannounced >= 2 }

// polls reports whether mail is noticed only by looking for it.
func (w *Watcher) polls(s *session) bool { return !s.canIdle || w.quirks.isSilent() }

func (w *Watcher) interval(s *session) time.Duration {
	if w.polls(s) || s.filesByTag {
		return w.Intervals.Poll
	}
	return w.Intervals.Sweep
}

// wait idles until there is something to do, and does it if it is a job.
func (w *Watcher) wait(ctx context.Context, s *session, until time.Time) error {
	next, err := w.ledger.nextDeferred(ctx)
	if err != nil {
		return err
	}
	if !next.IsZero() && next.Before(until) {
		until = next
	}
	idle, err := s.beginIdle()
	if err != nil {
		return err
	}
	began := time.Now()
	s.heardNothing = false
	select {
	case j := <-w.jobs:
		if err = w.endIdle(s, idle); err != nil {
			j.result <- err
			return err
		}
		j.result <- j.run(ctx, s)
		return nil
	case <-w.wake:
		if s.announced.Load() && time.Since(began) > w.Intervals.Poll/10 { // and so not merely in answer to the last command
			w.quirks.unannounced = 0
		}
	case <-time.After(time.Until(until)):
		s.heardNothing = idle != nil
	case <-s.client.Closed():
	}
	return w.endIdle(s, idle)
}

// beginIdle asks to be told of new mail in the inbox. On a server that cannot, it returns nil.
func (s *session) beginIdle() (idle *imapclient.IdleCommand, err error) {
	if !s.canIdle {
		return nil, nil
	}
	err = s.run("wait for mail", func() (err error) {
		idle, err = s.client.Idle()
		return err
	})
	if declined(err) {
		s.canIdle = false
		return nil, nil
	}
	return idle, err
}

// endIdle lets the next command follow DONE at once, which saves a round trip, unless the server has lost one that did.
func (w *Watcher) endIdle(s *session, idle *imapclient.IdleCommand) error {
	if idle == nil {
		return nil
	}
	if err := s.run("wait for mail", idle.Close); err != nil {
		return err
	}
	if w.quirks.losesCommands {
		return s.run("wait for mail", idle.Wait)
	}
	s.lastIdle = idle
	return nil
}

// learnFromStall looks at a session that has been closed. A server that answered DONE, and then nothing, was still there.
func (w *Watcher) learnFromStall(s *session, err error) {
	if errors.Is(err, errNoAnswer) && s.lastIdle != nil && s.lastIdle.Wait() == nil {
		w.quirks.losesCommands = true
	}
}

// noteArrival counts the mail that has just been found in the inbox, if IDLE had said nothing of it.
func (w *Watcher) noteArrival(s *session) {
	if s.heardNothing {
		s.heardNothing = false
		w.quirks.unannounced++
		w.report(func(h *Health) { h.Polling = w.polls(s) })
	}
}
