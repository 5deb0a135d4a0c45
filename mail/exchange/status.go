package exchange

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"correo/agents/base/textutil"
	"correo/agents/schedule"
	"correo/mail/reply"
	"correo/mail/request"
)

// What /status looks through, and lists.
const (
	statusLooksAt  = 200
	openListed     = 20
	finishedListed = 5
)

// status lists a sender's own requests. It leaves out every cause, which may hold stderr.
func (e *Exchange) status(a *arrival) (string, error) {
	all, err := e.requests.From(a.ctx, a.From.String(), statusLooksAt)
	if err != nil {
		return "", err
	}
	var agents []string
	for _, r := range all {
		if r.State == request.Queued && !slices.Contains(agents, r.Agent) {
			agents = append(agents, r.Agent)
		}
	}
	places, err := e.turns.Places(a.ctx, a.tx, agents)
	var open, finished []string
	for _, r := range all {
		line := fmt.Sprintf("%s to %s, sent %s: %s", reply.Literal(cmp.Or(r.Subject, "no subject")), r.Agent, humanize.Time(r.At), describeState(r, places[r.Turn]))
		if r.State.Open() && r.State != request.Sending {
			open = append(open, line)
		} else if len(finished) < finishedListed {
			finished = append(finished, line)
		}
	}
	slices.Reverse(open)
	bookings, failed := schedule.BookingsOf(a.ctx, a.tx, a.From.String())
	var booked []string
	for _, b := range bookings {
		if booked = append(booked, describeBooking(b)); b.Paused != "" {
			booked[len(booked)-1] += ", paused " + b.Paused
		}
	}
	return cmp.Or(section("Open", open), "Nothing of yours is open.\n\n") + section("Booked", booked) + section("Finished", finished), cmp.Or(err, failed)
}

func section(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return heading + ":\n\n" + textutil.Bullets(lines, openListed) + "\n\n"
}

func describeState(r request.Request, place int) string {
	switch r.State {
	case request.Queued:
		if place > 0 {
			return "queued, " + humanize.Ordinal(place) + " in line"
		}
	case request.Working:
		return "working, for " + time.Since(r.Since).Round(time.Second).String()
	case request.Held:
		return "held until a limit lifts"
	case request.Waiting:
		if r.Question != 0 {
			return "waiting for your yes or no"
		}
		return "waiting for a colleague"
	case request.Draft:
		return "the answer awaits review"
	case request.Merged:
		return "taken together with a later mail"
	case request.Sending, request.Sent, request.Delivered:
		return "answered"
	}
	return string(r.State)
}
