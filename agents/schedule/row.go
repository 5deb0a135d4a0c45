package schedule

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
	"correo/agents/work"
)

// row is a schedule as it is stored.
type row struct {
	Schedule
	root      string
	depth     int
	bookedBy  int64
	thread    string
	announced bool
	forced    bool
	request   int64 // of its latest run, or 0 if that made none
	failures  int   // in a row
	counted   bool  // the latest run is in that count

	run work.State // of that request, as it was read with the row; "" if there is none
}

func (r *row) fields() []any {
	return []any{&r.Name, store.JSON(&r.Spec), &r.Owner, &r.root, &r.depth, &r.bookedBy, &r.thread, &r.announced, store.Time(&r.Next),
		&r.forced, &r.Paused, &r.request, &r.failures, store.Time(&r.LastAt), &r.Last, &r.Cause, &r.counted}
}

// selectRows reads schedules, each with the state of its latest run.
func selectRows(ctx context.Context, q store.Querier, where string, args ...any) ([]row, error) {
	rows, err := store.All(ctx, q, func(stored store.Row) (r row, err error) {
		err = stored.Scan(r.fields()...)
		r.Booked = r.bookedBy != 0
		return r, err
	}, `SELECT * FROM schedules WHERE `+where, args...)
	if err != nil {
		return nil, err
	}
	return rows, readRuns(ctx, q, rows)
}

func load(tx *store.Tx, name string) (row, error) {
	found, err := selectRows(store.InTx, tx, `name = ?`, name)
	if err != nil {
		return row{}, err
	}
	if len(found) == 0 {
		return row{}, errNoSuch(name)
	}
	return found[0], nil
}

func errNoSuch(name string) error {
	return refusal.NotFound.Errorf("there is no schedule %.60q; `correo schedule ls` lists them", name)
}

// active reports whether it has a run to come or under way.
func (r row) active() bool { return !r.Next.IsZero() || r.run.InHand() }

func (r row) save(tx *store.Tx) error {
	_, err := tx.Exec(`REPLACE INTO schedules VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, r.fields()...)
	return err
}

// after returns the first run after a moment, or zero if there is no other.
func (r row) after(moment time.Time) time.Time {
	if c, err := ParseCron(r.Cron, r.Zone); err == nil {
		return c.Next(moment)
	}
	return time.Time{}
}

// shown is the row as others see it.
func (r row) shown() Schedule {
	if c, err := ParseCron(r.Cron, r.Zone); err == nil {
		r.When = c.String()
	} else if zone, err := Zone(r.Zone); err == nil {
		at := cmp.Or(r.Next, r.LastAt)
		r.When = fmt.Sprintf("once, on %s (%s)", at.In(zone).Format("Monday 2 January 2006 at 15:04"), zoneName(zone, at))
	}
	if r.Paused != "" {
		r.Next = time.Time{}
	}
	return r.Schedule
}

func shown(rows []row, err error) ([]Schedule, error) {
	all := make([]Schedule, len(rows))
	for i, r := range rows {
		all[i] = r.shown()
	}
	return all, err
}

// party is who asks, when it runs.
func (r row) party() inbox.Party {
	if r.Owner != "" {
		return inbox.Party{Kind: inbox.Booking, ID: r.Owner}
	}
	return inbox.Party{Kind: inbox.Schedule, ID: r.root}
}

// Title is what its reports are called.
func (s Schedule) Title() string {
	if s.Booked {
		return textutil.Truncate(textutil.OneLine(s.Prompt), 60)
	}
	return s.Name
}

// subject has the date, or clients would gather a schedule's reports into one conversation.
func (r row) subject(now time.Time) string {
	return r.Title() + ", " + r.inZone(now).Format("Mon 2 Jan 15:04")
}

func (r row) inZone(t time.Time) time.Time {
	if zone, err := Zone(r.Zone); err == nil {
		return t.In(zone)
	}
	return t
}
