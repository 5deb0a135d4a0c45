package turns

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"correo/agents/roster"
	"correo/agents/store"
	"correo/agents/work"
)

// Limits returns the limits on an agent. The day's are read once, so ask again after a turn has begun.
func (m *Meter) Limits(tx *store.Tx, agent string) work.LimitOn {
	a, _ := m.roster.Named(agent)
	onAll := sync.OnceValues(func() (string, error) { return m.agentLimit(store.InTx, tx, a) })
	perHour := cmp.Or(a.Limits.ThreadTurnsPerHour, m.roster.Limits().ThreadTurnsPerHour)
	return func(thread string) (string, error) {
		if limit, err := onAll(); err != nil || limit != "" {
			return limit, err
		}
		return m.threadLimit(tx, agent, thread, perHour)
	}
}

// agentLimit names the limit that holds all of an agent's conversations, if any.
func (m *Meter) agentLimit(ctx context.Context, q store.Querier, a roster.Agent) (string, error) {
	plan, err := work.PlanOf(ctx, q, a.Name, m.now())
	if err != nil {
		return "", err
	}
	if plan != nil {
		return plan.Limit(), nil
	}
	return m.dailyLimit(ctx, q, a)
}

// WouldHold reports whether a pause or a limit would hold a new request to an agent.
func (m *Meter) WouldHold(ctx context.Context, q store.Querier, agent string) (bool, error) {
	paused, err := work.IsPaused(ctx, q, agent)
	if err != nil || paused {
		return paused, err
	}
	a, _ := m.roster.Named(agent)
	limit, err := m.agentLimit(ctx, q, a)
	return limit != "", err
}

// reached names the daily limit that has been used up, if any.
func reached(l roster.Limits, used Spending) string {
	switch {
	case l.TurnsPerDay > 0 && used.Turns >= l.TurnsPerDay:
		return fmt.Sprintf("turns_per_day (%d)", l.TurnsPerDay)
	case l.CostPerDay > 0 && used.Cost >= l.CostPerDay:
		return fmt.Sprintf("cost_per_day ($%g)", l.CostPerDay)
	case l.TokensPerDay > 0 && used.InputTokens+used.OutputTokens >= l.TokensPerDay:
		return fmt.Sprintf("tokens_per_day (%d)", l.TokensPerDay)
	}
	return ""
}

func (m *Meter) dailyLimit(ctx context.Context, q store.Querier, a roster.Agent) (string, error) {
	all, err := spent(ctx, q, `day = ?`, m.today())
	if err != nil {
		return "", err
	}
	if limit := reached(m.roster.Limits(), all); limit != "" {
		return limit, nil
	}
	own, err := spent(ctx, q, `day = ? AND agent = ?`, m.today(), a.Name)
	if err != nil {
		return "", err
	}
	if limit := reached(a.Limits, own); limit != "" {
		return a.Name + "'s " + limit, nil
	}
	return "", nil
}

// threadLimit looks an hour ahead as well as back, so that a clock set back
// neither forgets the last hour nor holds a thread until it has caught up.
func (m *Meter) threadLimit(tx *store.Tx, agent, thread string, most int) (string, error) {
	recent, err := store.Column[int](tx.QueryRow(`SELECT count(*) FROM starts WHERE agent = ? AND thread = ? AND at > ? AND at < ?`,
		agent, thread, store.At(m.now().Add(-time.Hour)), store.At(m.now().Add(time.Hour))))
	if err != nil || most == 0 || recent < most {
		return "", err
	}
	return fmt.Sprintf("thread_turns_per_hour (%d)", most), nil
}

// Standstill is a daily limit that holds every new request.
type Standstill struct {
	Limit string
	Lifts time.Time
}

// Standstill returns the common daily limit if it is reached, or one agent's own if every agent has reached its own. Otherwise it is nil.
func (m *Meter) Standstill(ctx context.Context, q store.Querier) (*Standstill, error) {
	var limit string
	for _, a := range m.roster.Agents() {
		own, err := m.dailyLimit(ctx, q, a)
		if err != nil || own == "" {
			return nil, err
		}
		limit = own
	}
	if limit == "" {
		return nil, nil
	}
	now := m.now()
	return &Standstill{Limit: limit, Lifts: time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, now.Location())}, nil
}
