package watch

import (
	"context"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
)

// batchSize bounds the headers in memory, and is large enough that round trips
// and commits hardly count.
const batchSize = 1000

// sweep reads whatever is new in every watched folder, and ends in the inbox.
func (w *Watcher) sweep(ctx context.Context, s *session) error {
	folders, err := w.watchedFolders(s)
	if err != nil {
		return err
	}
	s.filesByTag = slices.ContainsFunc(folders, func(f folder) bool { return f.role == ordinary })
	s.watched = folders
	ends, err := s.positions(folders)
	if err != nil {
		return err
	}
	names := []string{inbox}
	for _, f := range folders {
		names = append(names, f.name)
	}
	w.report(func(h *Health) {
		h.Connected, h.Err, h.RetryAt, h.Polling, h.Folders = true, nil, time.Time{}, w.polls(s), names
	})
	for _, f := range folders {
		at, err := w.ledger.cursor(ctx, f.name)
		if end, exists := ends[f.name]; err == nil && exists && (end.validity != at.validity || end.last != at.last) {
			err = w.visit(ctx, s, f.name)
		}
		if err != nil && !declined(err) {
			return err
		}
	}
	// Opening the inbox afresh shows a new UIDVALIDITY, and mail that IDLE missed.
	if err := w.visit(ctx, s, inbox); err != nil {
		return err
	}
	s.swept = true
	w.report(func(h *Health) { h.LastSuccess = time.Now() })
	return w.retry(ctx, s)
}

// watchedFolders are those that are read beside the inbox.
func (w *Watcher) watchedFolders(s *session) ([]folder, error) {
	var tags []string
	if w.Tags != nil {
		tags = w.Tags()
	}
	folders, err := s.recentFolders(tags)
	return slices.DeleteFunc(slices.Clone(folders), func(f folder) bool { return f.role != junk && (f.role != ordinary || !w.Wanted(f.tag)) }), err
}

// catchUp reads what is new in the inbox, and what is due another try.
func (w *Watcher) catchUp(ctx context.Context, s *session) (err error) {
	if s.selected != inbox {
		err = w.visit(ctx, s, inbox)
	} else if err = w.judgeNext(ctx, s); err == nil {
		err = w.scan(ctx, s, 0)
	}
	if err != nil {
		return err
	}
	return w.retry(ctx, s)
}

// judgeNext judges the message that has the UID after the cursor. Mail that has just been
// announced nearly always does, so it need not wait a round trip for the search.
func (w *Watcher) judgeNext(ctx context.Context, s *session) error {
	if !s.announced.Swap(false) {
		return nil
	}
	at, err := w.ledger.cursor(ctx, s.selected)
	if err != nil || at.validity != s.validity {
		return err
	}
	next := at.last + 1
	fetched, err := s.headers(imap.UIDSetNum(next), nil, true)
	if declined(err) {
		return nil // the scan finds out why
	} else if err != nil || fetched[next] == nil {
		return err
	}
	b := &batch{Watcher: w, session: s, at: at}
	if err := b.judgeFetched(ctx, []imap.UID{next}, fetched, nil); err != nil {
		return err
	}
	return s.prime(next)
}

func (w *Watcher) visit(ctx context.Context, s *session, folder string) error {
	data, err := s.examine(folder)
	if err != nil {
		return err
	}
	if data.UIDNext == 0 { // as at Courier
		stored, err := w.ledger.cursor(ctx, folder)
		if err != nil {
			return err
		}
		if stored.validity != data.UIDValidity {
			if data, err = s.fixUIDs(folder); err != nil {
				return err
			}
		}
	}
	return w.scan(ctx, s, data.UIDNext)
}

// scan judges what lies past the selected folder's cursor. next is its UIDNEXT, if known.
func (w *Watcher) scan(ctx context.Context, s *session, next imap.UID) error {
	stored, err := w.ledger.cursor(ctx, s.selected)
	if err != nil {
		return err
	}
	at := stored
	if at.validity != s.validity {
		at = cursor{validity: s.validity} // every UID is new, and the ledger must tell which mail is
	} else if next != 0 && next-1 == at.last {
		return nil
	}
	// n:* always includes the last message, even when that is below n.
	uids, err := s.search(&imap.SearchCriteria{UID: []imap.UIDSet{{{Start: at.last + 1}}}})
	if err != nil {
		return err
	}
	uids = slices.DeleteFunc(uids, func(uid imap.UID) bool { return uid <= at.last })
	if stored.validity != s.validity && len(uids) > 0 {
		at.rescan = uids[len(uids)-1]
	}
	if s.selected == inbox && len(uids) > 0 {
		w.noteArrival(s)
	}
	b := &batch{Watcher: w, session: s, at: at, dirty: at != stored}
	if err := b.judgeAll(ctx, uids); err != nil {
		return err
	}
	if err := b.commit(ctx); err != nil || len(uids) == 0 {
		return err
	}
	return s.prime(uids[len(uids)-1])
}

// prime asks for the identity fields by name, once in a session. A server such
// as Dovecot then indexes them on delivery, ready for a backlog.
func (s *session) prime(uid imap.UID) error {
	if s.primed {
		return nil
	}
	if _, err := s.headers(imap.UIDSetNum(uid), identityFields, false); !declined(err) {
		return err
	}
	return nil
}

// retry judges the deferred messages that are due, and ends in the inbox.
func (w *Watcher) retry(ctx context.Context, s *session) error {
	due, err := w.ledger.due(ctx)
	if err != nil {
		return err
	}
	for _, d := range due {
		if d.Folder != s.selected {
			if _, err := s.examine(d.Folder); err != nil && !declined(err) {
				return err
			}
		}
		b := &batch{Watcher: w, session: s, again: &d}
		if err := b.judgeAgain(ctx); err != nil {
			return err
		}
	}
	if s.selected != inbox {
		return w.visit(ctx, s, inbox)
	}
	return nil
}
