package exchange

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"correo/agents/base/textutil"
	"correo/agents/history"
	"correo/agents/inbox"
	"correo/agents/schedule"
	"correo/agents/work"
	"correo/mail/post"
	"correo/mail/reply"
)

// What /status looks through, and lists.
const (
	statusLooksAt  = 200
	openListed     = 20
	finishedListed = 5
)

// status lists a sender's own requests. It leaves out every cause, which may hold stderr.
func (e *Exchange) status(a *arrival) (string, error) {
	open, finished, err := e.requestLines(a)
	if err != nil {
		return "", err
	}
	booked, err := a.bookingLines()
	if err != nil {
		return "", err
	}
	return cmp.Or(section("Open", open), "Nothing of yours is open.\n\n") + section("Booked", booked) + section("Finished", finished), nil
}

func (a *arrival) bookingLines() (booked []string, err error) {
	bookings, err := schedule.BookingsOf(a.ctx, a.tx, a.From.String())
	for _, b := range bookings {
		line := post.DescribeBooking(b)
		if b.Paused != "" {
			line += ", paused " + b.Paused
		}
		booked = append(booked, line)
	}
	return booked, err
}

// requestLines describes the open requests, oldest first, and the latest that are finished.
func (e *Exchange) requestLines(a *arrival) (open, finished []string, err error) {
	all, err := work.From(a.ctx, a.tx, a.From.String(), statusLooksAt)
	if err != nil {
		return nil, nil, err
	}
	openings, err := inbox.Excerpts(a.ctx, a.tx, work.IDs(all), work.OpeningChars)
	if err != nil {
		return nil, nil, err
	}
	places := map[string]map[int64]int{}
	for _, r := range all {
		if r.State == work.Queued && places[r.Agent] == nil {
			if places[r.Agent], err = work.Places(a.ctx, a.tx, r.Agent); err != nil {
				return nil, nil, err
			}
		}
		title := reply.Literal(cmp.Or(history.Title(r, openings[r.ID]), "no subject"))
		standing, err := e.describeStanding(a, r, places[r.Agent][r.ID])
		if err != nil {
			return nil, nil, err
		}
		line := fmt.Sprintf("%s to %s, sent %s: %s", title, r.Agent, humanize.Time(openings[r.ID].CreatedAt), standing)
		isOpen, err := work.IsOpen(a.tx, r)
		if err != nil {
			return nil, nil, err
		}
		if isOpen {
			open = append(open, line)
		} else if len(finished) < finishedListed {
			finished = append(finished, line)
		}
	}
	slices.Reverse(open)
	return open, finished, nil
}

func section(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return heading + ":\n\n" + textutil.Bullets(lines, openListed) + "\n\n"
}

// describeStanding adds to a request's state how far it has come, or what it waits for.
func (e *Exchange) describeStanding(a *arrival, r work.Request, place int) (string, error) {
	state := describeState(r, place)
	switch {
	case r.State == work.Running:
		earlier, err := work.DoneIn(a.ctx, a.tx, r.Turn)
		steps := earlier.Steps + e.turns.UnstoredSteps(r.ID, r.Turn).Count
		return state + ", " + textutil.Count(steps, "step") + " so far", err
	case r.State == work.Queued:
		asking, err := work.AskingThreads(a.ctx, a.tx, r.Agent)
		if slices.Contains(asking, r.Thread) {
			return "queued behind a question in its thread", err
		}
		return state, err
	case r.Hold == work.ByLimit:
		plan, err := work.PlanOf(a.ctx, a.tx, r.Agent, time.Now())
		if plan != nil {
			return "held " + plan.Outlook(), err
		}
		return state, err
	}
	return state, nil
}

func describeState(r work.Request, place int) string {
	switch r.State {
	case work.Queued:
		return "queued, " + humanize.Ordinal(place) + " in line"
	case work.Running, work.Taken:
		return "working, for " + time.Since(r.Since).Round(time.Second).String()
	case work.Held:
		switch r.Hold {
		case work.AgentMissing:
			return "held until its agent is back"
		case work.ByPause:
			return "held while its agent is paused"
		}
		return "held until a limit lifts"
	case work.Asking:
		return "waiting for your yes or no"
	case work.Waiting:
		return "waiting for a colleague"
	case work.Blocked:
		return "waiting: its agent says that it cannot go on"
	case work.Draft:
		return "the answer awaits review"
	case work.Merged:
		return "taken together with a later mail"
	case work.Sending, work.Sent, work.Delivered:
		return "answered"
	case work.Undelivered:
		return "failed: the answer could not be delivered, and /retry in its thread sends it again"
	}
	return string(history.Name(r.State))
}
