package feed

import (
	"maps"
	"strconv"
	"time"

	"correo/mail/gate"
)

// Today is what has happened since midnight, through any restart.
type Today struct {
	Admitted int `json:"admitted"`
	Answered int `json:"answered"`
	Dropped  int `json:"dropped"`
}

// Total is the drops for one reason, today and in the seven days that end with it.
type Total struct {
	Reason     gate.Reason `json:"reason"`
	Today      int         `json:"today"`
	Week       int         `json:"week"`
	Listed     int         `json:"listed"` // how many of today's came from an address on the list
	ListedWeek int         `json:"listed_week"`
	Last       time.Time   `json:"last_at"`
	Tag        string      `json:"tag,omitempty"` // of the latest, for no_agent
}

// Label words the reason, with the latest tag if it has one.
func (t Total) Label() string {
	if t.Tag == "" || t.Tag == otherTags {
		return t.Reason.Label()
	}
	return t.Reason.Label() + " " + strconv.Quote(t.Tag)
}

// day is one day's counts, as they are stored.
type day struct {
	Admitted int                   `json:"admitted"`
	Answered int                   `json:"answered"`
	Drops    map[gate.Reason]tally `json:"drops"`
}

type tally struct {
	Count  int       `json:"count"`
	Listed int       `json:"listed"`
	Last   time.Time `json:"last_at"`
	Tag    string    `json:"tag,omitempty"`
}

func date(t time.Time) string { return t.Format(time.DateOnly) }

// today returns the counts to add to, and forgets the days that have left the week.
func (f *Feed) today(now time.Time) *day {
	d := f.days[date(now)]
	if d == nil {
		d = &day{Drops: map[gate.Reason]tally{}}
		maps.DeleteFunc(f.days, func(other string, _ *day) bool { return other <= date(now.AddDate(0, 0, -7)) })
		f.days[date(now)] = d
	}
	return d
}

func (d *day) countDrop(s Sample) {
	t := d.Drops[s.Key.Reason]
	t.Count, t.Last, t.Tag = t.Count+1, s.At, s.Key.Detail
	if s.Listed {
		t.Listed++
	}
	d.Drops[s.Key.Reason] = t
}

func (f *Feed) totals(now time.Time) (today Today, totals []Total) {
	if d := f.days[date(now)]; d != nil {
		today.Admitted, today.Answered = d.Admitted, d.Answered
	}
	totals = []Total{}
	for _, reason := range gate.Reasons {
		total := Total{Reason: reason}
		for back := 6; back >= 0; back-- {
			d := f.days[date(now.AddDate(0, 0, -back))]
			if d == nil || d.Drops[reason].Count == 0 {
				continue
			}
			t := d.Drops[reason]
			total.Week, total.Last, total.Tag = total.Week+t.Count, t.Last, t.Tag
			total.ListedWeek += t.Listed
			if back == 0 {
				total.Today, total.Listed = t.Count, t.Listed
			}
		}
		today.Dropped += total.Today
		if total.Week > 0 {
			totals = append(totals, total)
		}
	}
	return today, totals
}
