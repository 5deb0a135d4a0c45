package absent

import (
	"context"
	"slices"

	"correo/agents/base/textutil"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/post/notice"
)

// Tally counts what is held, or has been ended.
type Tally struct {
	Requests int `json:"requests"`
	Drafts   int `json:"drafts"`
	Bookings int `json:"bookings"`
	Mails    int `json:"mails"`
}

func (t Tally) plus(more Tally) Tally {
	return Tally{t.Requests + more.Requests, t.Drafts + more.Drafts, t.Bookings + more.Bookings, t.Mails + more.Mails}
}

// String is such as "2 requests and 1 booking", or "" for none.
func (t Tally) String() string {
	var parts []string
	count := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, textutil.Count(n, noun))
		}
	}
	count(t.Requests, "request")
	count(t.Drafts, "draft")
	count(t.Bookings, "booking")
	count(t.Mails, "unsent mail")
	return textutil.And(parts)
}

// held asks each part what it keeps. Something of which only settings or tokens are kept has no Tally.
func (k *Keeper) held(ctx context.Context, q store.Querier) (map[key]Tally, error) {
	return k.heldWith(ctx, q, k.Listed)
}

// IfUnlisted counts what would be held for the people who match, were they off the list.
func (k *Keeper) IfUnlisted(ctx context.Context, match func(address string) bool) (sum Tally, err error) {
	held, err := k.heldWith(ctx, k.DB, func(address string) bool { return !match(address) })
	for gone, tally := range held {
		if gone.kind == aPerson {
			sum = sum.plus(tally)
		}
	}
	return sum, err
}

func (k *Keeper) heldWith(ctx context.Context, q store.Querier, listed func(address string) bool) (map[key]Tally, error) {
	all := map[key]Tally{}
	add := func(kind kind, name string, more Tally) {
		all[key{kind, name}] = all[key{kind, name}].plus(more)
	}

	owed, err := work.OwedToUnlisted(ctx, q, listed)
	if err != nil {
		return nil, err
	}
	for person, o := range owed {
		add(aPerson, person, Tally{Requests: o.Requests, Drafts: o.Drafts})
	}
	removed, err := k.Work.OwedByMissing(ctx, q)
	if err != nil {
		return nil, err
	}
	for agent, n := range removed {
		add(anAgent, agent, Tally{Requests: n})
	}
	for _, agent := range k.Directory.Absent() {
		add(anAgent, agent, Tally{})
	}

	timed, err := k.Schedules.Held(ctx, q, listed)
	if err != nil {
		return nil, err
	}
	for person, n := range timed.OfOwner {
		add(aPerson, person, Tally{Bookings: n})
	}
	for agent, n := range timed.OfAgent {
		add(anAgent, agent, Tally{Bookings: n})
	}
	for _, name := range timed.Schedules {
		add(aSchedule, name, Tally{})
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
		if !listed(person) {
			add(aPerson, person, Tally{Mails: 1})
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
