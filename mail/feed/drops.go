package feed

import (
	"slices"
	"strconv"
	"time"

	"correo/agents/base/textutil"
	"correo/mail/gate"
)

const (
	maxCounters = 32 // before unknown tags share one
	maxTag      = 40
	otherTags   = "…"
)

type counter struct {
	Drop
	topic string
}

type minute struct {
	Minute
	number int64
}

// Drop counts a dropped message, updates its line, and returns the id that it is kept under.
// bulk is asked only about a new sender, so that a flood costs little.
func (f *Feed) Drop(s Sample, bulk func() bool) int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := f.counter(DropKey{Reason: s.Key.Reason, Detail: textutil.Clip(s.Key.Detail, maxTag)})
	s.Key, s.ID, s.At = c.DropKey, f.nextID(), time.Now()
	s.Subject, s.Why = textutil.Clip(s.Subject, maxSubject), textutil.Clip(s.Why, 2*maxText)
	c.Count, c.Last, c.Why = c.Count+1, s.At, s.Why
	f.thisMinute().Dropped++
	f.today(s.At).countDrop(s)
	f.samples.add(s, bulk)
	f.put(c.topic, Event{Source: "email", Kind: Drops, Level: Info, Text: "dropped " + c.Label, Drop: c.DropKey, Count: c.Count})
	return s.ID
}

func (f *Feed) counter(key DropKey) *counter {
	if i := slices.IndexFunc(f.drops, func(c *counter) bool { return c.DropKey == key }); i >= 0 {
		return f.drops[i]
	}
	label := key.Reason.Label()
	switch {
	case key.Detail == "":
	case key.Detail == otherTags:
		label += " (other tags)"
	case len(f.drops) >= maxCounters:
		return f.counter(DropKey{Reason: key.Reason, Detail: otherTags})
	default:
		label += " " + strconv.Quote(key.Detail)
	}
	c := &counter{Drop{DropKey: key, Label: label}, "drop " + label}
	f.drops = append(f.drops, c)
	return c
}

func (f *Feed) thisMinute() *minute {
	now := time.Now().Unix() / 60
	m := &f.traffic[now%int64(len(f.traffic))]
	if m.number != now {
		*m = minute{number: now}
	}
	return m
}

// Counts are the counters since the engine started, the last hour's traffic, and the totals by day.
type Counts struct {
	Admitted, Answered, Dropped int
	Drops                       []Drop
	Traffic                     []Minute
	Today                       Today
	Totals                      []Total
}

// Counts returns the counters and the traffic.
func (f *Feed) Counts() (counts Counts) {
	f.mu.Lock()
	defer f.mu.Unlock()
	counts.Admitted, counts.Answered, counts.Drops = f.admitted, f.answered, make([]Drop, len(f.drops))
	for i, c := range f.drops {
		counts.Drops[i] = c.Drop
		counts.Dropped += c.Count
	}
	slices.SortStableFunc(counts.Drops, func(a, b Drop) int {
		return slices.Index(gate.Reasons, a.Reason) - slices.Index(gate.Reasons, b.Reason)
	})
	now, span := time.Now().Unix()/60, int64(len(f.traffic))
	counts.Traffic = make([]Minute, span)
	for _, m := range f.traffic {
		if age := now - m.number; age >= 0 && age < span {
			counts.Traffic[span-1-age] = m.Minute
		}
	}
	counts.Today, counts.Totals = f.totals(time.Now())
	return counts
}
