package turns

import (
	"context"
	"time"

	"correo/agents/inbox"
	"correo/agents/roster"
	"correo/agents/runner/tool"
	"correo/agents/store"
	"correo/agents/work"
)

// Spending is what turns have used.
type Spending struct {
	Turns    int `json:"turns"`
	Failures int `json:"failures"`
	tool.Usage
}

// Meter counts what is used, and says which limit that has reached.
type Meter struct {
	roster *roster.Roster
	now    func() time.Time
}

// NewMeter returns a meter. now's time zone decides when a day ends, and nil means [time.Now].
func NewMeter(agents *roster.Roster, now func() time.Time) *Meter {
	if now == nil {
		now = time.Now
	}
	return &Meter{agents, now}
}

func (m *Meter) today() string { return m.now().Format(time.DateOnly) }

// Asked notes when a sender last made a request.
func (m *Meter) Asked(tx *store.Tx, r work.Request) error {
	return m.chargeSender(tx, r.From, r.Since, Spending{})
}

// Began counts a turn.
func (m *Meter) Began(tx *store.Tx, r work.Request) error {
	if _, err := tx.Exec(`INSERT INTO starts VALUES (?, ?, ?)`, r.Agent, r.Thread, store.At(m.now())); err != nil {
		return err
	}
	return m.charge(tx, r, Spending{Turns: 1})
}

// charge adds to what a request's agent and its sender have used today.
func (m *Meter) charge(tx *store.Tx, r work.Request, more Spending) error {
	_, err := tx.Exec(`INSERT INTO spending VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
		turns = turns + excluded.turns, failures = failures + excluded.failures, cost = cost + excluded.cost,
		input_tokens = input_tokens + excluded.input_tokens, output_tokens = output_tokens + excluded.output_tokens`,
		m.today(), r.Agent, more.Turns, more.Failures, more.Cost, more.InputTokens, more.OutputTokens)
	if err != nil {
		return err
	}
	return m.chargeSender(tx, r.From, time.Time{}, more)
}

func (m *Meter) chargeSender(tx *store.Tx, from inbox.Party, asked time.Time, more Spending) error {
	_, err := tx.Exec(`INSERT INTO sender_spending VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
		asked_at = max(asked_at, excluded.asked_at), turns = turns + excluded.turns, failures = failures + excluded.failures,
		cost = cost + excluded.cost, input_tokens = input_tokens + excluded.input_tokens, output_tokens = output_tokens + excluded.output_tokens`,
		m.today(), from.Kind, from.ID, store.At(asked), more.Turns, more.Failures, more.Cost, more.InputTokens, more.OutputTokens)
	return err
}

func spent(ctx context.Context, q store.Querier, where string, args ...any) (used Spending, err error) {
	err = q.QueryRowContext(ctx, `SELECT coalesce(sum(turns), 0), coalesce(sum(failures), 0), total(cost),
		coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0) FROM spending WHERE `+where, args...).
		Scan(&used.Turns, &used.Failures, &used.Cost, &used.InputTokens, &used.OutputTokens)
	return used, err
}

// Totals returns what each agent has ever used, by name. Pruning leaves it alone.
func Totals(ctx context.Context, q store.Querier) (map[string]Spending, error) {
	names, err := store.All(ctx, q, store.Column[string], `SELECT DISTINCT agent FROM spending`)
	if err != nil {
		return nil, err
	}
	totals := map[string]Spending{}
	for _, name := range names {
		if totals[name], err = spent(ctx, q, `agent = ?`, name); err != nil {
			return nil, err
		}
	}
	return totals, nil
}
