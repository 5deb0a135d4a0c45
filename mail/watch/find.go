package watch

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
)

const (
	findMost    = 1000 // of a folder's newest matches are looked at
	sendersMost = 5000 // of its newest messages have their sender read
)

// Find shows visit the mail that has come since the mailbox was connected, and whose From
// holds one of the texts, or with no texts all of it. It changes nothing, and signs in by
// itself, so it works whether or not the watcher runs, and never holds it up.
func (w *Watcher) Find(ctx context.Context, from []string, visit func(*Message, SeenState) error) error {
	since, err := w.ledger.since(ctx)
	if err != nil || since.IsZero() {
		return err
	}
	s, err := w.signIn(ctx, func() {})
	if err != nil {
		return err
	}
	defer s.close()
	s.since = since
	folders, err := w.watchedFolders(s)
	if err != nil {
		return err
	}
	for _, f := range append(folders, folder{name: inbox}) {
		if err := w.findIn(ctx, s, f, from, visit); err != nil && (f.name == inbox || !declined(err)) {
			return err
		}
	}
	return nil
}

func (w *Watcher) findIn(ctx context.Context, s *session, f folder, from []string, visit func(*Message, SeenState) error) error {
	if _, err := s.examine(f.name); err != nil {
		return err
	}
	uids, err := s.searchFrom(from)
	if err != nil || len(uids) == 0 {
		return err
	}
	fetched, err := s.headers(imap.UIDSetNum(uids[max(0, len(uids)-findMost):]...), nil, true)
	if err != nil {
		return err
	}
	known, err := w.ledger.recall(ctx, fetched)
	for _, uid := range slices.Sorted(maps.Keys(fetched)) {
		if m := fetched[uid]; err == nil && m.Unreadable == nil && !m.old() && known[m.fingerprint] != history {
			m.Tag, m.Junk = f.tag, f.role == junk
			err = visit(m, known[m.fingerprint])
		}
	}
	return err
}

// searchFrom lists the mail since the connection whose From holds one of the texts. Exchange is
// reported to search only the display name, so the latest senders are also looked at here.
func (s *session) searchFrom(texts []string) ([]imap.UID, error) {
	// SINCE takes a date in the server's own time zone.
	criteria := &imap.SearchCriteria{Since: s.since.Add(-48 * time.Hour)}
	all, err := s.search(criteria)
	if err != nil || len(all) == 0 || len(texts) == 0 {
		return all, err
	}
	criteria.And(fromAny(texts))
	found, err := s.search(criteria)
	if err != nil {
		return nil, err
	}
	latest, err := s.headers(imap.UIDSetNum(all[max(0, len(all)-sendersMost):]...), []string{"From"}, false)
	for uid, m := range latest {
		sender := strings.ToLower(m.Header.Get("From"))
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(sender, strings.ToLower(text)) }) {
			found = append(found, uid)
		}
	}
	slices.Sort(found)
	return slices.Compact(found), err
}

func fromAny(texts []string) *imap.SearchCriteria {
	if len(texts) == 1 {
		return &imap.SearchCriteria{Header: []imap.SearchCriteriaHeaderField{{Key: "From", Value: texts[0]}}}
	}
	half := len(texts) / 2
	return &imap.SearchCriteria{Or: [][2]imap.SearchCriteria{{*fromAny(texts[:half]), *fromAny(texts[half:])}}}
}
