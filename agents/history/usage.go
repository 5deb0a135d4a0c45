package history

import (
	"context"
	"time"

	"correo/agents/inbox"
	"correo/agents/store"
)

// Used is a line of [Usage]. Its JSON has every field even when it is zero.
type Used struct {
	Turns    int     `json:"turns"`
	Failures int     `json:"failures"`
	Cost     float64 `json:"cost"` // US dollars, as far as the tools report it
	Tokens   int     `json:"tokens"`
}

// SenderUsage is what one sender's requests have used.
type SenderUsage struct {
	Sender string          `json:"sender"`
	Kind   inbox.PartyKind `json:"kind"`
	Used
	Last time.Time `json:"last_at,omitzero"` // their latest request, also if it is older than the period
}

// AgentUsage is what one agent has used.
type AgentUsage struct {
	Agent string `json:"agent"`
	Used
}

// Usage is what was used in a number of days, the costliest first.
type Usage struct {
	Days    int           `json:"days"`
	Senders []SenderUsage `json:"senders"`
	Agents  []AgentUsage  `json:"agents"`
}

// Usage adds up the last days, of which today is one. Senders who used nothing in them come last.
func (h *Reader) Usage(ctx context.Context, days int) (u Usage, err error) {
	const sums = `sum(turns * (day >= ?1)), sum(failures * (day >= ?1)), total(cost * (day >= ?1)), sum((input_tokens + output_tokens) * (day >= ?1))`
	first := h.now().AddDate(0, 0, 1-days).Format(time.DateOnly)
	u.Days = days
	u.Senders, err = store.All(ctx, h.db, func(row store.Row) (line SenderUsage, err error) {
		err = row.Scan(&line.Sender, &line.Turns, &line.Failures, &line.Cost, &line.Tokens, &line.Kind, store.Time(&line.Last))
		line.Sender = h.sender(inbox.Party{Kind: line.Kind, ID: line.Sender}).Name
		return line, err
	}, `SELECT from_id, `+sums+`, from_kind, max(asked_at) FROM sender_spending GROUP BY from_kind, from_id ORDER BY 4 DESC, 2 DESC, 1`, first)
	if err != nil {
		return u, err
	}
	u.Agents, err = store.All(ctx, h.db, func(row store.Row) (line AgentUsage, err error) {
		err = row.Scan(&line.Agent, &line.Turns, &line.Failures, &line.Cost, &line.Tokens)
		return line, err
	}, `SELECT agent, `+sums+` FROM spending WHERE day >= ?1 GROUP BY agent ORDER BY 4 DESC, 2 DESC, 1`, first)
	return u, err
}
