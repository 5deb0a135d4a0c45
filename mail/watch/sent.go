package watch

import (
	"context"
	"errors"

	"github.com/emersion/go-imap/v2"
)

// SaveSent puts a reply in the Sent folder, unless the provider or an earlier
// try already has.
func (w *Watcher) SaveSent(ctx context.Context, messageID string, raw []byte) error {
	return w.do(ctx, func(_ context.Context, s *session) error {
		name, err := s.sentFolder()
		if err != nil {
			return err
		}
		if _, err := s.examine(name); err != nil {
			return err
		}
		copies, err := s.search(&imap.SearchCriteria{Header: []imap.SearchCriteriaHeaderField{{Key: "Message-ID", Value: messageID}}})
		if err != nil || len(copies) > 0 {
			return err
		}
		return s.run("save a copy in "+name, func() error {
			command := s.client.Append(name, int64(len(raw)), &imap.AppendOptions{Flags: []imap.Flag{imap.FlagSeen}})
			_, written := command.Write(raw)
			closed := command.Close()
			_, err := command.Wait()
			return errors.Join(err, written, closed)
		})
	})
}

func (s *session) sentFolder() (string, error) {
	folders, err := s.folders()
	if name := named(folders, sent); name != "" || err != nil {
		return name, err
	}
	return "Sent", s.run("create Sent", func() error { return s.client.Create("Sent", nil).Wait() })
}
