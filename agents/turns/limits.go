package turns

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"correo/agents/inbox"
	"correo/agents/runner"
	"correo/agents/store"
)

const (
	maxHeld  = 100 // for each list entry
	holdLife = 7 * 24 * time.Hour
)

// Limits hold further requests once they are reached. Zero is no limit.
//
// The common limits count all agents together, and an agent's own apply beside
// them, except that its ThreadTurnsPerHour replaces the common one.
type Limits struct {
	TurnsPerDay        int
	ThreadTurnsPerHour int
	CostPerDay         float64 // US dollars
	TokensPerDay       int
	// NoteAfter holds nothing. It is how long a person hears nothing before one note, and is only a common limit.
	NoteAfter time.Duration
}

// Spending is what turns have used.
type Spending struct {
	Turns    int `json:"turns"`
	Failures int `json:"failures"`
	runner.Usage
}

// reached names the daily limit that has been used up, if any.
func (l Limits) reached(used Spending) string {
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

func (s *Scheduler) today() string { return s.now().Format(time.DateOnly) }

func spent(ctx context.Context, q store.Querier, where string, args ...any) (used Spending, err error) {
	err = q.QueryRowContext(ctx, `SELECT coalesce(sum(turns), 0), coalesce(sum(failures), 0), total(cost),
		coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0) FROM spending WHERE `+where, args...).
		Scan(&used.Turns, &used.Failures, &used.Cost, &used.InputTokens, &used.OutputTokens)
	return used, err
}

func (s *Scheduler) spend(tx *store.Tx, agent string, more Spending) error {
	_, err := tx.Exec(`INSERT INTO spending VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
		turns = turns + excluded.turns, failures = failures + excluded.failures, cost = cost + excluded.cost,
		input_tokens = input_tokens + excluded.input_tokens, output_tokens = output_tokens + excluded.output_tokens`,
		s.today(), agent, more.Turns, more.Failures, more.Cost, more.InputTokens, more.OutputTokens)
	return err
}

// meter reads an agent's limits within one transaction. It remembers the day's
// verdict, so make a new one after a turn has begun.
type meter struct {
	daily  func() (string, error)
	hourly func(thread string) (string, error)
}

func (s *Scheduler) meter(tx *store.Tx, r *roster, a Agent) meter {
	return meter{
		daily: sync.OnceValues(func() (string, error) { return s.dailyLimit(inTx, tx, r.limits, a) }),
		hourly: func(thread string) (string, error) {
			return s.threadLimit(tx, a.Name, thread, cmp.Or(a.Limits.ThreadTurnsPerHour, r.limits.ThreadTurnsPerHour))
		},
	}
}

// limitOn names the limit that keeps j from starting, if any.
func (m meter) limitOn(j job) (string, error) {
	if j.exempt {
		return "", nil
	}
	if limit, err := m.daily(); err != nil || limit != "" {
		return limit, err
	}
	return m.hourly(j.thread)
}

func (s *Scheduler) dailyLimit(ctx context.Context, q store.Querier, common Limits, a Agent) (string, error) {
	all, err := spent(ctx, q, `day = ?`, s.today())
	if limit := common.reached(all); err != nil || limit != "" {
		return limit, err
	}
	own, err := spent(ctx, q, `day = ? AND agent = ?`, s.today(), a.Name)
	if limit := a.Limits.reached(own); limit != "" {
		return a.Name + "'s " + limit, err
	}
	return "", err
}

// threadLimit looks an hour ahead as well as back, so that a clock set back
// neither forgets the last hour nor holds a thread until it has caught up.
func (s *Scheduler) threadLimit(tx *store.Tx, agent, thread string, most int) (string, error) {
	var recent int
	err := tx.QueryRow(`SELECT count(*) FROM starts WHERE agent = ? AND thread = ? AND at > ? AND at < ?`,
		agent, thread, store.At(s.now().Add(-time.Hour)), store.At(s.now().Add(time.Hour))).Scan(&recent)
	if most > 0 && recent >= most {
		return fmt.Sprintf("thread_turns_per_hour (%d)", most), err
	}
	return "", err
}

// hold keeps j back, or expires it if it is held already. Its sender is told
// unless the agent is holding something else of theirs.
func (s *Scheduler) hold(tx *store.Tx, j job, limit string) error {
	if j.State == Held && !j.isHeldUnlisted() {
		return s.end(tx, j, Expired, "held for a week by "+limit,
			fmt.Sprintf("This was held for a week by a limit, and has expired. Send it again if %s should still see it.", j.agent))
	}
	var ofEntry, ofSender int
	err := tx.QueryRow(`SELECT count(*), count(*) FILTER (WHERE from_id = ? AND agent = ?) FROM turns WHERE state = 'held' AND entry = ? AND cause != ?`,
		j.from.ID, j.agent, j.entry, heldUnlisted).Scan(&ofEntry, &ofSender)
	if err != nil {
		return err
	}
	if ofEntry >= maxHeld {
		return s.end(tx, j, Expired, fmt.Sprintf("%s is reached, and %d requests from %s are held already", limit, maxHeld, j.entry),
			fmt.Sprintf("%s has reached a limit and has too much waiting, so it will not see this. Send it again later.", j.agent))
	}
	j.Cause = limit
	if err := s.move(tx, j, Held); err != nil {
		return err
	}
	s.announce(tx, s.about(j, TurnHeld, limit))
	if ofSender > 0 {
		return nil
	}
	return s.explainDelay(tx, j, fmt.Sprintf("%s has reached a limit on its work, so this is held. It will be answered when the limit "+
		"lifts or the operator releases it, and so will anything else that you send meanwhile.", j.agent))
}

// explainDelay sends a notice that leaves the request as it is.
func (s *Scheduler) explainDelay(tx *store.Tx, j job, text string) error {
	request, err := inbox.Load(inTx, tx, j.request)
	if err != nil || request.Status.Closed() {
		return err
	}
	if _, err := tx.Exec(`UPDATE turns SET silent_since = ? WHERE id = ?`, store.At(s.now()), j.ID); err != nil {
		return err
	}
	return s.notify(tx, request, request.Status, text)
}

// Holding is a limit that keeps an agent's requests back.
type Holding struct{ Agent, Limit string }

// Holding lists the agents whose requests a limit holds.
func (s *Scheduler) Holding(ctx context.Context) ([]Holding, error) {
	all, err := store.All(ctx, s.db, func(row store.Row) (h Holding, err error) {
		err = row.Scan(&h.Agent, &h.Limit)
		return h, err
	}, `SELECT agent, min(cause) FROM turns WHERE state = 'held' AND cause != ? GROUP BY agent`, heldUnlisted)
	return slices.DeleteFunc(all, func(h Holding) bool { return !s.Has(h.Agent) }), err
}

// Standstill is a daily limit that holds every new request.
type Standstill struct {
	Limit string
	Lifts time.Time
}

// Standstill returns the common daily limit if it is reached, or one agent's own if every agent has reached its own. Otherwise it is nil.
func (s *Scheduler) Standstill(ctx context.Context) (*Standstill, error) {
	r := s.current()
	if r == nil || len(r.agents) == 0 {
		return nil, nil
	}
	var limit string
	for _, a := range r.agents {
		reached, err := s.dailyLimit(ctx, s.db, r.limits, a)
		if err != nil || reached == "" {
			return nil, err
		}
		limit = reached
	}
	now := s.now()
	return &Standstill{Limit: limit, Lifts: time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, now.Location())}, nil
}
