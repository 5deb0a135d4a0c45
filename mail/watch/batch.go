package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/emersion/go-imap/v2"

	"correo/agents/base/bug"
)

// MaxAttempts is about a day of deferrals.
const MaxAttempts = 100

// batch gathers outcomes in the selected folder, and commits them together with
// the cursor, or with the end of a deferral.
type batch struct {
	*Watcher
	session *session
	at      cursor
	again   *deferral // the one message being tried again, in place of a cursor

	judge  Judge
	dirty  bool
	judged []judged
	old    int
}

// judged is what became of one message.
type judged struct {
	Outcome
	deferral    deferral // should it have to be tried again
	fingerprint int64
	failure     error // why it could not be judged, if it could not
}

// fetch asks for the headers of some messages, and returns the way to wait for them.
func (b *batch) fetch(ctx context.Context, uids []imap.UID) func() (map[imap.UID]*Message, error) {
	var fields []string
	if len(uids) > 16 { // fewer are not worth a second round trip for the rest
		fields = b.Fields(ctx)
	}
	if fields != nil {
		fields = slices.Compact(slices.Sorted(slices.Values(slices.Concat(fields, identityFields))))
	}
	var fetched map[imap.UID]*Message
	var err error
	// A date or a size costs the server a look at each file. Only a rescan needs them all.
	dated := fields == nil || uids[0] <= b.at.rescan
	b.session.fetching.Go(func() { fetched, err = b.session.headers(imap.UIDSetNum(uids...), fields, dated) })
	return func() (map[imap.UID]*Message, error) {
		b.session.fetching.Wait()
		return fetched, err
	}
}

// judgeAll judges messages in order. The server works on the next batch while
// this one is judged.
func (b *batch) judgeAll(ctx context.Context, uids []imap.UID) error {
	defer b.session.fetching.Wait()
	chunks := slices.Collect(slices.Chunk(uids, batchSize))
	var next func() (map[imap.UID]*Message, error)
	for i, chunk := range chunks {
		if i == 0 {
			next = b.fetch(ctx, chunk)
		}
		fetched, err := next()
		if i+1 < len(chunks) {
			next = b.fetch(ctx, chunks[i+1])
		}
		if err := b.judgeFetched(ctx, chunk, fetched, err); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) judgeFetched(ctx context.Context, uids []imap.UID, fetched map[imap.UID]*Message, fetchErr error) error {
	lost := fetchErr != nil && !declined(fetchErr)
	known, err := b.ledger.recall(ctx, fetched)
	if err != nil {
		return err
	}
	b.judge = b.NewJudge(ctx)
	for _, uid := range uids {
		b.at.last, b.dirty = uid, true
		m := fetched[uid]
		if m == nil {
			// It may be what broke the connection, so it must not be first in line next time.
			b.postpone(deferral{Place: Place{b.session.selected, b.session.validity, uint32(uid)}}, cmp.Or(fetchErr, errNoHeader))
			if lost {
				break
			}
			continue
		}
		if err := b.judgeOne(ctx, m, known[m.fingerprint]); err != nil {
			return err
		}
	}
	if err := b.commit(ctx); err != nil || !lost {
		return err
	}
	return fetchErr
}

var errNoHeader = errors.New("the server listed a message and then sent no header for it")

func (b *batch) judgeAgain(ctx context.Context) error {
	d, uid := *b.again, imap.UID(b.again.UID)
	b.dirty = true
	if b.session.selected != d.Folder {
		if gone := fmt.Errorf("the folder %s does not open", d.Folder); d.Attempts < MaxAttempts {
			b.postpone(d, gone)
		} else {
			b.Deferred(fmt.Errorf("gave up on message %d: %w", uid, gone), 0)
		}
		return b.commit(ctx)
	} else if b.session.validity != d.Validity {
		return b.commit(ctx) // a rescan finds it unjudged
	}
	fetched, err := b.session.headers(imap.UIDSetNum(uid), nil, true)
	if m := fetched[uid]; m != nil {
		known, err := b.ledger.recall(ctx, fetched)
		if err != nil {
			return err
		}
		b.judge, m.Forced, m.Attempts = b.NewJudge(ctx), d.Forced, d.Attempts
		if err := b.judgeOne(ctx, m, known[m.fingerprint]); err != nil {
			return err
		}
		return b.commit(ctx)
	}
	var present []imap.UID
	if err == nil {
		present, err = b.session.search(&imap.SearchCriteria{UID: []imap.UIDSet{imap.UIDSetNum(uid)}})
	}
	if err != nil || len(present) > 0 {
		b.postpone(d, cmp.Or(err, errNoHeader))
	} else if d.Forced {
		b.Deferred(fmt.Errorf("message %d is no longer in %s, so it cannot be tried again", uid, d.Folder), 0)
	}
	if declined(err) {
		err = nil
	}
	return errors.Join(err, b.commit(ctx))
}

// judgeOne adds one message's outcome to the batch. It fails only if the
// connection or the database has.
func (b *batch) judgeOne(ctx context.Context, m *Message, known SeenState) error {
	rescanned := b.again == nil && imap.UID(m.UID) <= b.at.rescan
	old := known == history || m.old()
	switch {
	case m.Forced:
	case rescanned && (old || known != Unseen):
		return nil
	case old:
		b.old++
		return nil
	}
	m.Barred = known == Barred
	if i := slices.IndexFunc(b.session.watched, func(f folder) bool { return f.name == m.Folder }); i >= 0 {
		m.Tag, m.Junk = b.session.watched[i].tag, b.session.watched[i].role == junk
	}
	var outcome Outcome
	err := bug.Catch(func() (err error) {
		outcome, err = b.judge(m)
		return err
	})
	if ctx.Err() != nil {
		b.dirty = false
		return ctx.Err()
	}
	if errors.Is(err, errHistory) {
		b.old++
		return nil
	}
	again := deferral{Place: m.Place, Attempts: m.Attempts, Forced: m.Forced}
	if err != nil {
		b.postpone(again, err)
		if m.broken != nil {
			return errors.Join(m.broken, b.commit(ctx))
		}
		return nil
	}
	b.judged = append(b.judged, judged{Outcome: outcome, deferral: again, fingerprint: m.fingerprint})
	if outcome.Urgent {
		return b.commit(ctx)
	}
	return nil
}

// postpone adds a message that could not be judged to the batch.
func (b *batch) postpone(d deferral, cause error) {
	b.judged = append(b.judged, judged{deferral: d, failure: cause})
}
