package history

import (
	"cmp"
	"context"
	"time"

	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/runner/tool"
	"correo/agents/work"
)

// Request is one request to one agent. Its text comes from mail and from
// agents, so clean it before it reaches a terminal.
type Request struct {
	ID      int64       `json:"id"`
	At      time.Time   `json:"at"`
	From    work.Sender `json:"from"`
	Agent   string      `json:"agent"`
	Thread  string      `json:"thread"`
	Subject string      `json:"subject"`

	State State     `json:"state"`
	Since time.Time `json:"since"`
	// Cause says why it is held, waiting, stuck or failed. It may hold stderr, and so is for the operator alone.
	Cause         string     `json:"cause,omitempty"`
	Gist          string     `json:"gist,omitempty"`     // the one line of Cause that says what went wrong
	Progress      string     `json:"progress,omitempty"` // likewise
	Hold          work.Hold  `json:"hold,omitempty"`
	Expires       time.Time  `json:"expires_at,omitzero"` // of its question
	NeedsOperator bool       `json:"needs_operator"`
	Usage         tool.Usage `json:"usage,omitzero"`

	// What the operator's actions take: the turn, and the draft, the outbox's entry and the open question if there are any.
	Turn     int64 `json:"turn"`
	Draft    int64 `json:"draft,omitempty"`
	Reply    int64 `json:"reply,omitempty"`
	Question int64 `json:"question,omitempty"`
}

// maxNeeding bounds the search for what needs the operator.
const maxNeeding = 1000

// Latest lists the newest requests, and after them the older ones that need the operator.
func (h *Reader) Latest(ctx context.Context, limit int) ([]Request, error) {
	latest, err := work.Latest(ctx, h.db, limit)
	if err != nil {
		return nil, err
	}
	needing, err := work.NeedingOperator(ctx, h.db, h.now(), maxNeeding)
	if err != nil {
		return nil, err
	}
	for _, r := range needing {
		if len(latest) == 0 || r.ID < latest[len(latest)-1].ID {
			latest = append(latest, r)
		}
	}
	return h.show(ctx, latest)
}

// From lists one sender's newest requests. An address must be in the form that address.Address gives.
func (h *Reader) From(ctx context.Context, sender string, limit int) ([]Request, error) {
	requests, err := work.From(ctx, h.db, sender, limit)
	if err != nil {
		return nil, err
	}
	return h.show(ctx, requests)
}

// Get returns those of the requests that are still kept, newest first.
func (h *Reader) Get(ctx context.Context, ids ...int64) ([]Request, error) {
	requests, err := work.Get(ctx, h.db, ids...)
	if err != nil {
		return nil, err
	}
	return h.show(ctx, requests)
}

func (h *Reader) show(ctx context.Context, requests []work.Request) ([]Request, error) {
	openings, err := inbox.Excerpts(ctx, h.db, work.IDs(requests), work.OpeningChars)
	if err != nil {
		return nil, err
	}
	turns, err := work.TurnsOf(ctx, h.db, requests)
	if err != nil {
		return nil, err
	}
	used := map[int64]tool.Usage{}
	for _, turn := range turns {
		sum := used[turn.Request]
		sum.Add(turn.Usage)
		used[turn.Request] = sum
	}
	questions, err := question.Open(ctx, h.db, question.Permission)
	if err != nil {
		return nil, err
	}
	expiries := map[int64]time.Time{}
	for _, q := range questions {
		expiries[q.ID] = q.ExpiresAt
	}
	shown := make([]Request, len(requests))
	for i, r := range requests {
		shown[i] = Request{
			ID: r.ID, At: openings[r.ID].CreatedAt, From: h.sender(r.From), Agent: r.Agent, Thread: r.Thread, Subject: Title(r, openings[r.ID]),
			State: Name(r.State), Since: r.Since, Cause: r.Cause, NeedsOperator: r.NeedsOperator(h.now()), Usage: used[r.ID],
			Turn: r.Turn, Draft: r.Draft, Reply: r.Mail, Question: r.Question,
			Gist: Gist(r.Cause), Hold: r.Hold, Expires: expiries[r.Question],
		}
	}
	return shown, nil
}

// Title is a request's subject, or without one its first words.
func Title(r work.Request, opening inbox.Excerpt) string {
	return cmp.Or(r.Subject, work.Label(opening.Text))
}
