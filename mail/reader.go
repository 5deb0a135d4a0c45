package mail

import (
	"context"
	"fmt"
	"sync"

	"correo/agents/base/timing"
	"correo/agents/store"
	"correo/mail/account"
	"correo/mail/account/signin"
	"correo/mail/config/settings"
	"correo/mail/exchange"
	"correo/mail/feed"
	"correo/mail/watch"
)

// reader keeps one watcher running, on the mailbox that the settings name.
type reader struct {
	db          *store.DB
	settings    *settings.Live
	credentials *account.Credentials
	mailbox     *mailbox
	exchange    *exchange.Exchange
	feed        *feed.Feed
	intervals   timing.Intervals

	mu   sync.Mutex
	ctx  context.Context // nil until the engine starts
	stop context.CancelFunc
	done chan struct{}
}

func (r *reader) start(ctx context.Context) {
	r.mu.Lock()
	r.ctx = ctx
	r.mu.Unlock()
	r.restart()
}

// wait returns when the last watcher has ended. The context of start must have.
func (r *reader) wait() {
	r.mu.Lock()
	done := r.done
	r.mu.Unlock()
	<-done
}

// restart replaces the watcher. It does not wait for the old one, which may be the caller.
func (r *reader) restart() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx == nil || r.done != nil && r.ctx.Err() != nil {
		return
	}
	var next *watch.Watcher
	if s := r.settings.Get(); s.Mailbox.Address != "" {
		next = r.newWatcher(s)
	}
	stopOld, oldDone, done := r.stop, r.done, make(chan struct{})
	ctx, stop := context.WithCancel(r.ctx)
	r.stop, r.done = stop, done
	r.mailbox.set(next)
	go func() {
		defer close(done)
		if stopOld != nil {
			stopOld()
			<-oldDone
		}
		if next != nil {
			next.Run(ctx)
		}
	}()
}

func (r *reader) newWatcher(s *settings.Snapshot) *watch.Watcher {
	var last watch.Health
	return watch.New(watch.Options{
		DB:        r.db,
		Mailbox:   s.CursorName(),
		Account:   func() (signin.Account, error) { return r.credentials.Account(s.Mailbox, signin.IMAP) },
		Fields:    r.exchange.BriefFields,
		Wanted:    r.exchange.WantsFolder,
		Tags:      r.exchange.FolderTags,
		NewJudge:  r.exchange.NewJudge,
		Intervals: r.intervals,
		Changed: func(now watch.Health) {
			r.readingChanged(s.Mailbox.Address, last, now)
			last = now
		},
		Deferred: func(err error, attempts int) {
			if attempts == 0 {
				r.feed.Say(feed.Warning, "%v", err)
				return
			}
			r.feed.Update("deferred", feed.Event{
				Source: "email", Kind: feed.Note, Level: feed.Warning, Count: 1, Text: fmt.Sprintf("will try a message again: %v", err),
			})
		},
		History: func(n int) {
			r.feed.Update("history", feed.Event{Source: "email", Kind: feed.Note, Level: feed.Info, Count: n, Text: "left alone: older than the connection"})
		},
	})
}

// readingChanged tells the feed of changes only, and not of every sweep or retry.
func (r *reader) readingChanged(mailbox string, was, now watch.Health) {
	line := feed.Event{Source: "email", Kind: feed.Note}
	switch {
	case now.Connected && !was.Connected:
		line.Level, line.Text = feed.Good, "watching "+mailbox
		if now.Polling {
			line.Text += " by polling, since its server has no IDLE that works"
		}
	case now.Err != nil && (was.Err == nil || was.Err.Error() != now.Err.Error()):
		line.Level, line.Text = feed.Bad, "cannot read mail: "+account.Explain(now.Err).Error()
	default:
		r.feed.Touch()
		return
	}
	r.feed.Add(line)
}

// find searches the mailbox, whether or not it is being watched.
func (r *reader) find(ctx context.Context, from []string, visit func(*watch.Message, watch.SeenState) error) error {
	s := r.settings.Get()
	if s.Mailbox.Address == "" || s.Embedded {
		return nil
	}
	return account.Explain(r.newWatcher(s).Find(ctx, from, visit))
}
