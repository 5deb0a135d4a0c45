// Package feed keeps what the operator watches: the lines of the feed, the drop
// counters and the recent traffic.
//
// Adding to it never blocks and all of it is bounded, whatever strangers send.
// Counters are exact; followers read what changed, at their own pace.
package feed

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"correo/agents/base/textutil"
	"correo/agents/base/wake"
)

// maxText bounds a line's text, and every other text that a sender chooses.
const maxText = 600

// Feed is safe for concurrent use.
type Feed struct {
	engine string
	dirty  wake.Signal // signalled when there is something to save
	saving sync.Mutex  // so that an older state is never written over a newer one

	mu      sync.Mutex
	version uint64
	changed chan struct{} // nil while nobody waits
	lastID  int64
	lines   []*line
	topics  map[string]*line // the lines that are updated in place
	saved   uint64           // the version that is on disk
	savedID int64            // the last id then
	pruned  uint64           // the version at which something was last forgotten

	drops    []*counter
	samples  samples
	days     map[string]*day // by date
	admitted int
	answered int
	traffic  [60]minute
}

type line struct {
	Event
	version uint64
	topic   string
}

func newFeed() *Feed {
	return &Feed{
		engine: rand.Text(), dirty: wake.NewSignal(), topics: map[string]*line{}, version: 1, saved: 1,
		samples: newSamples(), days: map[string]*day{},
	}
}

// Add appends a line.
func (f *Feed) Add(e Event) { f.Update("", e) }

// Say adds a line in Correo's own voice.
func (f *Feed) Say(level Level, format string, args ...any) {
	f.Add(Event{Source: "correo", Kind: Note, Level: level, Text: fmt.Sprintf(format, args...)})
}

// Update rewrites the line about a topic where it stands, adding to its count,
// or appends it if there is none. The empty topic always appends.
func (f *Feed) Update(topic string, e Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if old := f.topics[topic]; old != nil {
		e.Count += old.Count
	}
	switch e.Kind {
	case MailIn:
		f.admitted++
		f.today(time.Now()).Admitted++
		f.thisMinute().Admitted++
	case Answered:
		f.answered++
		f.today(time.Now()).Answered++
	}
	f.put(topic, e)
}

func (f *Feed) put(topic string, e Event) {
	l := f.topics[topic]
	if l == nil {
		l = &line{Event: Event{ID: f.nextID()}, topic: topic}
		f.lines = append(f.lines, l)
		if len(f.lines) > Length {
			delete(f.topics, f.lines[0].topic)
			f.lines = slices.Delete(f.lines, 0, 1)
		}
		if topic != "" {
			f.topics[topic] = l
		}
	}
	e.ID, e.At, e.Text = l.ID, time.Now(), textutil.Clip(e.Text, maxText)
	f.touch()
	l.Event, l.version = e, f.version
	f.dirty.Raise()
}

func (f *Feed) nextID() int64 {
	f.lastID++
	return f.lastID
}

// Touch wakes the followers, for a change that has no line.
func (f *Feed) Touch() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.touch()
}

func (f *Feed) touch() {
	f.version++
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

// Next blocks until anything has changed since the cursor.
func (f *Feed) Next(ctx context.Context, seen Cursor) (Changes, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	reset := seen.Engine != f.engine
	for !reset && seen.Version == f.version {
		if f.changed == nil {
			f.changed = make(chan struct{})
		}
		changed := f.changed
		f.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		f.mu.Lock()
		if ctx.Err() != nil {
			return Changes{}, ctx.Err()
		}
	}
	if reset {
		seen.Version = 0
	}
	return Changes{Cursor: Cursor{Engine: f.engine, Version: f.version}, Events: f.since(seen.Version), Reset: reset}, nil
}

func (f *Feed) since(version uint64) (events []Event) {
	for _, l := range f.lines {
		if l.version > version {
			events = append(events, l.Event)
		}
	}
	return events
}
