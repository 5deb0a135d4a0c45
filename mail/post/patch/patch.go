// Package patch answers /diff and /push.
//
// Both need git, and a push needs the network, so neither can be done in the transaction that takes the
// mail in. They are stored as errands, and one that a crash cuts short is done again. Neither takes a turn.
package patch

import (
	"context"
	"sync"
	"time"

	"correo/agents/base/backoff"
	"correo/agents/base/bug"
	"correo/agents/base/textutil"
	"correo/agents/base/wake"
	"correo/agents/refusal"
	"correo/agents/roster"
	"correo/agents/store"
	"correo/agents/workspace"
	"correo/mail/feed"
	"correo/mail/post"
	"correo/mail/post/notice"
	"correo/mail/reply"
	"correo/mail/thread"
)

// Schema creates the package's table.
const Schema = `CREATE TABLE errands (id INTEGER PRIMARY KEY AUTOINCREMENT, errand TEXT NOT NULL) STRICT`

// maxRunning lets the others go on while a remote does not answer.
const maxRunning = 8

// Options are a service's parts.
type Options struct {
	DB         *store.DB
	Roster     *roster.Roster
	Workspaces *workspace.Manager
	Post       *post.Mailer
	Feed       *feed.Feed
	Listed     func(address string) bool
}

// Service is safe for concurrent use.
type Service struct {
	Options
	added wake.Signal
}

// New returns a service over a database that has [Schema].
func New(o Options) *Service { return &Service{Options: o, added: wake.NewSignal()} }

// errand is a /diff, or a /push of one revision.
type errand struct {
	id     int64
	Mail   thread.Original    `json:"mail"`
	Thread string             `json:"thread"`
	Push   workspace.Revision `json:"push,omitzero"`
}

func (e errand) conversation() workspace.Conversation {
	return workspace.Conversation{Agent: e.Mail.Agent, Thread: e.Thread}
}

// AskDiff takes a /diff.
func (s *Service) AskDiff(tx *store.Tx, mail thread.Original, conversation string) error {
	return s.add(tx, errand{Mail: mail, Thread: conversation})
}

// AskPush takes a /push. It is for what its sender has been shown by now, whatever a turn adds before it is done.
func (s *Service) AskPush(tx *store.Tx, mail thread.Original, conversation string) (err error) {
	e := errand{Mail: mail, Thread: conversation}
	if e.Push, err = post.LastShown(store.InTx, tx, e.conversation(), mail.Sender); err != nil {
		return err
	}
	if e.Push.Commit == "" {
		return s.tell(tx, e, "Nothing was pushed, since you have been shown no change in this thread. /diff shows what there is.")
	}
	return s.add(tx, e)
}

func (s *Service) add(tx *store.Tx, e errand) error {
	tx.AfterCommit(s.added.Raise)
	_, err := tx.Exec(`INSERT INTO errands (errand) VALUES (?)`, store.JSON(&e))
	return err
}

func (s *Service) tell(tx *store.Tx, e errand, text string) error {
	return s.Post.Notify(tx, notice.Notice{Original: e.Mail, Thread: e.Thread, Text: text, Class: notice.Routine})
}

// Run does the errands until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	slots := make(chan struct{}, maxRunning)
	var started int64
	for {
		errands, err := store.All(ctx, s.DB, func(row store.Row) (e errand, err error) {
			err = row.Scan(&e.id, store.JSON(&e))
			return e, err
		}, `SELECT id, errand FROM errands WHERE id > ? ORDER BY id`, started)
		for _, e := range errands {
			started = e.id
			slots <- struct{}{}
			running.Go(func() {
				defer func() { <-slots }()
				s.do(ctx, e)
			})
		}
		var retry <-chan time.Time
		if err != nil { // the database reports its own faults
			retry = time.After(time.Second)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.added:
		case <-retry:
		}
	}
}

// do leaves an errand in place if ctx ends first.
func (s *Service) do(ctx context.Context, e errand) {
	var answer func(*store.Tx) error
	err := bug.Catch(func() (err error) {
		answer, err = s.carryOut(ctx, e)
		return err
	})
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		s.Feed.Say(feed.Warning, "could not do as %s asked with %s's change: %v", e.Mail.Sender, e.Mail.Agent, err)
		answer = func(tx *store.Tx) error { return s.tell(tx, e, describeFailure(e, err)) }
	}
	finish := func(tx *store.Tx) error {
		if _, err := tx.Exec(`DELETE FROM errands WHERE id = ?`, e.id); err != nil {
			return err
		}
		return answer(tx)
	}
	for s.DB.Write(ctx, finish) != nil && ctx.Err() == nil {
		_ = backoff.Sleep(ctx, 5*time.Second)
	}
}

// carryOut returns the way to tell the sender what came of an errand.
func (s *Service) carryOut(ctx context.Context, e errand) (func(*store.Tx) error, error) {
	if !s.Listed(e.Mail.Sender) {
		return func(*store.Tx) error { return nil }, nil
	}
	if e.Push.Commit == "" {
		change, err := s.diff(ctx, e)
		return func(tx *store.Tx) error { return s.Post.Show(tx, e.Mail, e.Thread, change) }, err
	}
	pushed, err := s.push(ctx, e.conversation(), e.Push, e.Mail.Sender)
	return func(tx *store.Tx) error { return s.tell(tx, e, Describe(pushed, reply.Literal)) }, err
}

func describeFailure(e errand, err error) string {
	outcome := "Nothing was pushed"
	if e.Push.Commit == "" {
		outcome = "There is no change to show"
	}
	if refusal.KindOf(err) != 0 {
		return outcome + ": " + err.Error() + "."
	}
	if e.Push.Commit == "" {
		return "The change could not be shown. The operator can see why."
	}
	return outcome + ", and the work is kept. Reply /push to try again once this is mended:\n\n" + reply.LiteralBlock(textutil.Visible(err.Error()))
}
