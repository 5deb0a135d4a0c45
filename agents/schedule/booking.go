package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
	"correo/agents/work"
)

// What bounds an agent that would book without end.
const (
	maxBookings = 10 // for each person
	maxChain    = 5  // follow-ups, each booked by the one before
	leastGap    = 15 * time.Minute
	maxPrompt   = 4000
	furthest    = 2 * 366 * 24 * time.Hour
)

// BookingPrefix begins the name of every booking, and of no schedule in config.yaml.
const BookingPrefix = "booking-"

// Booking is what an agent asks for.
type Booking struct {
	Cron   string `json:"cron,omitempty" jsonschema:"to repeat: minute, hour, day, month and weekday, like 0 8 * * 1-5"`
	At     string `json:"at,omitempty" jsonschema:"to run once: a time like 2027-01-15T09:00, in the zone, or with an offset"`
	Zone   string `json:"zone,omitempty" jsonschema:"the person's time zone, like Europe/Madrid; the operator's if left out"`
	For    string `json:"for,omitempty" jsonschema:"the address of the person who asked for it; needed only when you answer several people's mail at once"`
	Prompt string `json:"prompt" jsonschema:"all that you will be told then, in a new conversation, so make it complete"`
}

// Book books a run for the person who made a request, or for another whose mail is merged into it.
func (s *Service) Book(ctx context.Context, request int64, b Booking) (booked Schedule, err error) {
	var r row
	r.Name = BookingPrefix + strings.ToLower(rand.Text()[:6])
	r.Cron, r.Zone, r.Prompt, r.root, r.Booked = strings.TrimSpace(b.Cron), strings.TrimSpace(b.Zone), strings.TrimSpace(b.Prompt), r.Name, true
	if err := cmp.Or(refusal.Blank("a prompt", r.Prompt), refusal.Longer("prompt", r.Prompt, maxPrompt)); err != nil {
		return booked, err
	}
	if r.Next, err = s.firstRun(r.Spec, strings.TrimSpace(b.At)); err != nil {
		return booked, err
	}
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		asker, err := askerFor(ctx, tx, request, b.For)
		if err != nil {
			return err
		}
		if err := s.adopt(tx, &r, asker); err != nil {
			return err
		}
		if err := checkBounds(tx, r); err != nil {
			return err
		}
		booked = r.shown()
		s.changed(tx, r.Agent+" booked a run for "+strings.Join(r.To, ", ")+", "+booked.When)
		return r.save(tx)
	})
	return booked, err
}

func (s *Service) firstRun(spec Spec, at string) (first time.Time, err error) {
	now := s.Now()
	if (spec.Cron == "") == (at == "") {
		return first, refusal.Invalid.Errorf("give either cron, to repeat, or at, to run once")
	}
	if spec.Cron != "" {
		c, err := ParseCron(spec.Cron, spec.Zone)
		if err != nil {
			return first, err
		} else if c.shortestGap() < leastGap {
			return first, refusal.Invalid.Errorf("a booking runs every 15 minutes at most")
		}
		return c.Next(now), nil
	}
	zone, err := Zone(spec.Zone)
	if err != nil {
		return first, err
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if first, err = time.ParseInLocation(layout, strings.Replace(at, " ", "T", 1), zone); err == nil {
			break
		}
	}
	if err != nil || !first.After(now) || first.Sub(now) > furthest {
		return first, refusal.Invalid.Errorf("at must be a time in the next two years, like 2027-01-15T09:00; it is now %s",
			now.In(zone).Format("Monday 2006-01-02T15:04Z07:00"))
	}
	return first, nil
}

// askerFor returns the request of the person whom the agent has named, among those that its turn answers.
func askerFor(ctx context.Context, q store.Querier, request int64, person string) (work.Request, error) {
	askers, err := work.Askers(ctx, q, request)
	if err != nil {
		return work.Request{}, err
	}
	person = strings.TrimSpace(person)
	var addresses []string
	for _, asker := range askers {
		if strings.EqualFold(asker.From.ID, person) || person == "" && len(askers) == 1 {
			return asker, nil
		}
		addresses = append(addresses, asker.From.ID)
	}
	return work.Request{}, refusal.Invalid.Errorf("this turn answers %s; say whose booking it is, with that address in for", textutil.And(addresses))
}

// adopt gives a booking the agent and the reader of the request that makes it, and no others.
func (s *Service) adopt(tx *store.Tx, r *row, request work.Request) error {
	r.bookedBy, r.Agent, r.thread = request.ID, request.Agent, request.Thread
	switch {
	case request.State.GivenUp():
		return refusal.Conflict.Errorf("that request was stopped, so nothing can be booked for it")
	case request.From.Kind == inbox.Email:
		r.Owner, r.To = request.From.ID, []string{request.From.ID}
		return nil
	case !request.From.Kind.Timed():
		return refusal.Forbidden.Errorf("only a person's mail can make a booking, and this request is none")
	}
	parents, err := selectRows(store.InTx, tx, `name = (SELECT name FROM schedule_runs WHERE request = ?)`, request.ID)
	switch {
	case err != nil:
		return err
	case len(parents) == 0:
		return refusal.Conflict.Errorf("the schedule behind this run has been ended")
	case r.Cron != "":
		return refusal.Forbidden.Errorf("a scheduled turn can book only a single follow-up, with at")
	case r.Next.Sub(s.Now()) < leastGap-time.Minute: // times are given to the minute
		return refusal.Invalid.Errorf("a follow-up must be at least 15 minutes away")
	case parents[0].depth >= maxChain:
		return refusal.Conflict.Errorf("this task has had %d follow-ups already; report what you have", maxChain)
	}
	parent := parents[0]
	r.Owner, r.To = parent.Owner, parent.To
	r.root, r.depth = parent.root, parent.depth+1
	r.Note, r.Prompt = r.Prompt, parent.Prompt
	return nil
}

func checkBounds(tx *store.Tx, r row) error {
	var ofRequest, ofOwner, followUps int
	err := tx.QueryRow(`SELECT count(*) FILTER (WHERE booked_by = ?), count(*) FILTER (WHERE owner = ? AND owner != '' AND next_at > 0),
		count(*) FILTER (WHERE root = ? AND depth > 0 AND next_at > 0) FROM schedules WHERE booked_by > 0`, r.bookedBy, r.Owner, r.root).
		Scan(&ofRequest, &ofOwner, &followUps)
	switch {
	case ofRequest > 0:
		return refusal.Conflict.Errorf("this turn has made its one booking")
	case ofOwner >= maxBookings:
		return refusal.Conflict.Errorf("this person has %d bookings already; one must be cancelled first", maxBookings)
	case followUps > 0:
		return refusal.Conflict.Errorf("a follow-up of this task is booked already")
	}
	return err
}

// BookingsOf lists a person's bookings, the next first.
func BookingsOf(ctx context.Context, q store.Querier, owner string) ([]Schedule, error) {
	return shown(selectRows(ctx, q, `booked_by > 0 AND owner = ? AND owner != '' AND next_at > 0 ORDER BY next_at`, owner))
}

// Unannounced lists what has been booked for some requests, and not yet said under an answer.
func Unannounced(ctx context.Context, q store.Querier, requests []int64) ([]Schedule, error) {
	return shown(selectRows(ctx, q, `booked_by > 0 AND booked_by IN (SELECT value FROM json_each(?)) AND NOT announced ORDER BY booked_by`,
		store.JSON(&requests)))
}

// MarkAnnounced notes that the answer to some requests says what was booked for them.
func MarkAnnounced(tx *store.Tx, requests []int64) error {
	_, err := tx.Exec(`UPDATE schedules SET announced = true WHERE booked_by > 0 AND booked_by IN (SELECT value FROM json_each(?))`, store.JSON(&requests))
	return err
}

// EndUnannounced ends what a request has booked, unless an answer has said so.
func EndUnannounced(tx *store.Tx, request int64) error {
	_, err := tx.Exec(`DELETE FROM schedules WHERE booked_by > 0 AND booked_by = ? AND NOT announced`, request)
	return err
}

// BookingForRun returns the booking that a request is a run of, if it has more runs to come.
func BookingForRun(ctx context.Context, q store.Querier, request int64) ([]Schedule, error) {
	return shown(selectRows(ctx, q, `name = (SELECT root FROM schedule_runs WHERE request = ?) AND owner != '' AND next_at > 0`, request))
}

// Stop ends a person's bookings that were made in some conversations, or have reported in them.
// It also returns the conversations of their runs that can still be stopped.
func (s *Service) Stop(tx *store.Tx, owner string, threads []string) (ended []Schedule, running []string, err error) {
	rows, err := selectRows(store.InTx, tx, `booked_by > 0 AND owner = ?1 AND root IN (
		SELECT root FROM schedules WHERE booked_by > 0 AND thread IN (SELECT value FROM json_each(?2))
		UNION SELECT root FROM schedule_runs WHERE thread IN (SELECT value FROM json_each(?2)))`, owner, store.JSON(&threads))
	if err != nil {
		return nil, nil, err
	}
	for _, r := range rows {
		if r.run.Stoppable() {
			run, err := work.Load(tx, r.request)
			if err != nil {
				return nil, nil, err
			}
			running = append(running, run.Thread)
		}
		if !r.active() {
			continue
		}
		if _, err := tx.Exec(`DELETE FROM schedules WHERE name = ?`, r.Name); err != nil {
			return nil, nil, err
		}
		ended = append(ended, r.shown())
		s.changed(tx, "")
	}
	return ended, running, nil
}

// BookedThreads lists, by agent, the conversations in which a person has a booking.
func BookedThreads(tx *store.Tx, owner string) (map[string][]string, error) {
	rows, err := selectRows(store.InTx, tx, `booked_by > 0 AND owner = ?`, owner)
	threads := map[string][]string{}
	for _, r := range rows {
		threads[r.Agent] = append(threads[r.Agent], r.thread)
	}
	return threads, err
}
