package post

import (
	"context"
	"slices"
	"strings"

	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/thread"
)

// audience is who gets the answer to a request, as the list now stands.
type audience struct {
	original thread.Original // of the newest mail, under which the answer comes
	askers   []asker
	cc       []string // who were only written to, and are on the list
	leftOff  []string // who were written to, and are not
}

// asker is one recipient who is owed the answer.
type asker struct {
	request  int64
	original thread.Original
}

func (m *Mailer) audienceOf(ctx context.Context, q store.Querier, request int64) (a audience, err error) {
	together, err := work.Together(ctx, q, request)
	if err != nil {
		return a, err
	}
	var others []string
	for _, r := range together {
		o, err := originalOf(ctx, q, r.ID)
		if err != nil {
			return a, err
		}
		if r.ID == request {
			a.original, a.leftOff = o, slices.Clone(o.LeftOff)
		}
		for _, each := range m.perRecipient(o) {
			if !a.has(each.Sender) {
				a.askers = append(a.askers, asker{r.ID, each})
			}
		}
		others = append(others, o.Others...)
	}
	for _, other := range others {
		switch {
		case a.has(other):
		case m.settings.Lists(other):
			a.cc = append(a.cc, other)
		default:
			a.leftOff = append(a.leftOff, other)
		}
	}
	return a, nil
}

// recipients are the askers, the newest first, and then those in Cc.
func (a audience) recipients() (all []string) {
	for _, one := range a.askers {
		all = append(all, one.original.Sender)
	}
	return append(all, a.cc...)
}

func (a audience) has(address string) bool {
	return slices.ContainsFunc(slices.Concat(a.recipients(), a.leftOff), func(known string) bool { return strings.EqualFold(known, address) })
}

// Outline is how an answer would be mailed just now.
type Outline struct {
	Recipients []string // those who asked, then those in Cc
	Bookings   []string // Correo's lines under it, on what has been booked
}

// OutlineOf returns that for the answer to a request, so that a reviewer sees all that would go out.
func (m *Mailer) OutlineOf(ctx context.Context, q store.Querier, request int64) (Outline, error) {
	a, err := m.audienceOf(ctx, q, request)
	if err != nil {
		return Outline{}, err
	}
	bookings, err := newBookings(ctx, q, request)
	return Outline{Recipients: a.recipients(), Bookings: bookings}, err
}
