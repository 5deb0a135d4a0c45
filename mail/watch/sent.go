package watch

import (
	"context"
	"errors"
	"time"

	"github.com/emersion/go-imap/v2"
)

const (
	// copierLife is how long the copies' connection waits for another.
	copierLife = 30 * time.Second
	// copySearchSpan is how far back a copy is looked for: the week for which the
	// outbox retries, and two days more for the server's time zone.
	copySearchSpan = 9 * 24 * time.Hour
)

// copyToSent runs the copies on a connection of their own, because searching a large
// Sent takes seconds. Where no second one can be had, they share the reader's.
func (w *Watcher) copyToSent(ctx context.Context) {
	var s *session
	hangUp := func() {
		if s != nil {
			s.close()
			s = nil
		}
	}
	defer hangUp()
	for {
		var unused <-chan time.Time
		if s != nil {
			unused = time.After(copierLife)
		}
		select {
		case <-ctx.Done():
			return
		case <-unused:
			hangUp()
		case j := <-w.copies:
			if s == nil && w.Health().Connected { // or else the password may be wrong, and providers count each failed sign-in
				s, _ = w.signIn(ctx, func() {})
			}
			if s == nil {
				j.result <- w.do(ctx, w.jobs, j.run)
				continue
			}
			err := j.run(ctx, s)
			j.result <- err
			if err != nil && !declined(err) {
				hangUp()
			}
		}
	}
}

// SaveSent puts a reply in the Sent folder, unless the provider or an earlier
// try already has.
func (w *Watcher) SaveSent(ctx context.Context, messageID string, raw []byte) error {
	return w.do(ctx, w.copies, func(_ context.Context, s *session) error {
		name, err := s.sentFolder()
		if err != nil {
			return err
		}
		if _, err := s.examine(name); err != nil {
			return err
		}
		copies, err := s.search(&imap.SearchCriteria{
			Since: time.Now().Add(-copySearchSpan), Header: []imap.SearchCriteriaHeaderField{{Key: "Message-ID", Value: messageID}},
		})
		if err != nil || len(copies) > 0 {
			return err
		}
		// Courier takes no mail for the folder that is being examined.
		if _, err := s.examine(inbox); err != nil {
			return err
		}
		return s.appendTo(name, raw)
	})
}

func (s *session) appendTo(folder string, raw []byte) error {
	return s.run("save a copy in "+folder, func() error {
		command := s.client.Append(folder, int64(len(raw)), &imap.AppendOptions{Flags: []imap.Flag{imap.FlagSeen}})
		_, written := command.Write(raw)
		closed := command.Close()
		if _, err := command.Wait(); err != nil {
			return err
		}
		return errors.Join(written, closed)
	})
}

func (s *session) sentFolder() (string, error) {
	folders, err := s.recentFolders(nil)
	if name := named(folders, sent); name != "" || err != nil {
		return name, err
	}
	s.listedAt = time.Time{}
	name := s.namespaces.pathFor("Sent")
	return name, s.run("create "+name, func() error { return s.client.Create(name, nil).Wait() })
}
