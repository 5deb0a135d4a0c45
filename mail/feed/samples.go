package feed

import (
	"cmp"
	"container/list"
	"slices"

	"correo/mail/gate"
	"correo/mail/watch"
)

// What is kept of dropped mail. People and bulk senders have room of their own for each
// reason, so neither newsletters nor a flood of one kind push out the mail that matters.
const (
	sendersKept = 250 // for each reason, of people and again of bulk senders
	mailsKept   = 5   // of each sender
	bulkAfter   = 20  // mails from an unlisted address, whatever their headers say
	maxSubject  = 200
)

// Sample is a recently dropped message, and where to find it again.
type Sample struct {
	Dropped
	Key     DropKey     `json:"key"`
	Mailbox string      `json:"mailbox"`
	Place   watch.Place `json:"place"`
	Nth     int         `json:"nth,omitempty"` // of its sender's mails that were dropped for this reason
}

// Sender is one address behind a counter, with its latest mail.
type Sender struct {
	Dropped
	Count int `json:"count"`
}

type senderKey struct {
	reason gate.Reason
	from   string
}

type shelfKey struct {
	reason gate.Reason
	bulk   bool
}

// sender is one address's latest samples, oldest first.
type sender struct {
	key     senderKey
	samples []Sample
	shelf   *list.List
	place   *list.Element
}

func (s *sender) latest() Sample { return s.samples[len(s.samples)-1] }

// samples are guarded by the feed's lock.
type samples struct {
	senders map[senderKey]*sender
	shelves map[shelfKey]*list.List // of *sender, the one that wrote longest ago first
	changed map[int64]bool          // ids to save, beside those that are new
}

func newSamples() samples {
	return samples{map[senderKey]*sender{}, map[shelfKey]*list.List{}, map[int64]bool{}}
}

func (all *samples) add(s Sample, bulk func() bool) {
	if known := all.senders[senderKey{s.Key.Reason, s.From}]; known != nil {
		s.Nth = known.latest().Nth + 1
		s.Bulk = !s.Listed && (known.latest().Bulk || s.Nth >= bulkAfter)
	} else {
		s.Nth, s.Bulk = 1, !s.Listed && bulk()
	}
	all.put(s)
}

func (all *samples) put(s Sample) {
	s.Tag = s.Key.Detail
	key, shelf := senderKey{s.Key.Reason, s.From}, shelfKey{s.Key.Reason, s.Bulk}
	from := all.senders[key]
	if from == nil {
		from = &sender{key: key}
		all.senders[key] = from
	} else {
		from.shelf.Remove(from.place)
	}
	from.samples = append(from.samples, s)
	if len(from.samples) > mailsKept {
		from.samples = slices.Delete(from.samples, 0, 1)
	}
	if all.shelves[shelf] == nil {
		all.shelves[shelf] = list.New()
	}
	from.shelf = all.shelves[shelf]
	from.place = from.shelf.PushBack(from)
	if from.shelf.Len() > sendersKept {
		all.forget(from.shelf.Front().Value.(*sender))
	}
}

func (all *samples) forget(from *sender) {
	from.shelf.Remove(from.place)
	delete(all.senders, from.key)
}

// deleteFunc reports whether it deleted any.
func (all *samples) deleteFunc(match func(Sample) bool) (deleted bool) {
	for _, from := range all.senders {
		had := len(from.samples)
		from.samples = slices.DeleteFunc(from.samples, match)
		if len(from.samples) == 0 {
			all.forget(from)
		}
		deleted = deleted || len(from.samples) < had
	}
	return deleted
}

// where returns the samples that match, newest first.
func (all *samples) where(match func(Sample) bool) (found []Sample) {
	for _, from := range all.senders {
		for _, s := range from.samples {
			if match(s) {
				found = append(found, s)
			}
		}
	}
	slices.SortFunc(found, func(a, b Sample) int { return cmp.Compare(b.ID, a.ID) })
	return found
}

// Samples returns the dropped messages that are kept and match, newest first.
func (f *Feed) Samples(match func(Sample) bool) []Sample {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.samples.where(match)
}

// Senders groups what is kept for one reason: listed addresses, then people, then bulk
// mail, and within each the latest first.
func (f *Feed) Senders(reason gate.Reason) []Sender {
	f.mu.Lock()
	defer f.mu.Unlock()
	found := []Sender{}
	for key, from := range f.samples.senders {
		if latest := from.latest(); key.reason == reason {
			found = append(found, Sender{latest.Dropped, max(latest.Nth, len(from.samples))})
		}
	}
	rank := func(s Sender) int { return slices.Index([]bool{s.Listed, !s.Bulk, true}, true) }
	slices.SortFunc(found, func(a, b Sender) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(b.ID, a.ID)) })
	return found
}

// JudgedAgain records the second judgement of a dropped message: the request that it
// became, or with 0 that it is about to be dropped anew.
func (f *Feed) JudgedAgain(mailbox string, place watch.Place, request int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	same := func(s Sample) bool { return s.Place == place && s.Mailbox == mailbox }
	for _, from := range f.samples.senders {
		if i := slices.IndexFunc(from.samples, same); i >= 0 && request != 0 {
			from.samples[i].Request, f.samples.changed[from.samples[i].ID] = request, true
		} else if i >= 0 {
			from.samples[len(from.samples)-1].Nth--
		}
	}
	f.samples.deleteFunc(func(s Sample) bool { return same(s) && s.Request == 0 })
}
