package absent

import (
	"context"
	"slices"

	"correo/agents/base/textutil"
	"correo/agents/store"
	"correo/mail/post/notice"
)

// Work counts what is held, or has been ended.
type Work struct{ Requests, Drafts, Bookings, Mails int }

func (w Work) plus(more Work) Work {
	return Work{w.Requests + more.Requests, w.Drafts + more.Drafts, w.Bookings + more.Bookings, w.Mails + more.Mails}
}

// String is such as "2 requests and 1 booking", or "" for none.
func (w Work) String() string {
	var parts []string
	count := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, textutil.Count(n, noun))
		}
	}
	count(w.Requests, "request")
	count(w.Drafts, "draft")
	count(w.Bookings, "booking")
	count(w.Mails, "unsent mail")
	return textutil.And(parts)
}

// held asks each part what it keeps. Something of which only settings or tokens are kept has no Work.
func (k *Keeper) held(ctx context.Context, q store.Querier) (map[key]Work, error) {
	all := map[key]Work{}
	add := func(kind kind, name string, more Work) {
		all[key{kind, name}] = all[key{kind, name}].plus(more)
	}

	owed, err := k.Turns.OwedToUnlisted(ctx, q)
	if err != nil {
		return nil, err
	}
	for person, o := range owed {
		add(aPerson, person, Work{Requests: o.Requests, Drafts: o.Drafts})
	}
	removed, err := k.Turns.Removed(ctx, q)
	if err != nil {
		return nil, err
	}
	for agent, n := range removed {
		add(anAgent, agent, Work{Requests: n})
	}
	for _, agent := range k.Directory.Absent() {
		add(anAgent, agent, Work{})
	}

	timed, err := k.Schedules.Held(ctx, q)
	if err != nil {
		return nil, err
	}
	for person, n := range timed.OfOwner {
		add(aPerson, person, Work{Bookings: n})
	}
	for agent, n := range timed.OfAgent {
		add(anAgent, agent, Work{Bookings: n})
	}
	for _, name := range timed.Schedules {
		add(aSchedule, name, Work{})
	}

	queued, err := k.Outbox.Recipients(ctx, q)
	if err != nil {
		return nil, err
	}
	putOff, err := notice.Recipients(ctx, q)
	if err != nil {
		return nil, err
	}
	for _, person := range slices.Concat(queued, putOff) {
		if !k.Listed(person) {
			add(aPerson, person, Work{Mails: 1})
		}
	}
	return all, nil
}

// People names those who are off the list, and for whom work is held.
func (k *Keeper) People(ctx context.Context) ([]string, error) { return k.names(ctx, aPerson) }

// Agents names the agents that are not in config.yaml, and of which anything is kept.
func (k *Keeper) Agents(ctx context.Context) ([]string, error) { return k.names(ctx, anAgent) }

func (k *Keeper) names(ctx context.Context, of kind) (names []string, err error) {
	held, err := k.held(ctx, k.DB)
	for gone := range held {
		if gone.kind == of {
			names = append(names, gone.name)
		}
	}
	return names, err
}
