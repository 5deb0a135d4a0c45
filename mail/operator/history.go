package operator

import (
	"context"
	"fmt"

	"correo/agents/history"
	"correo/agents/turns"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/outbox"
)

// searchResults is how many conversations a search returns.
const searchResults = 50

// History looks through the requests: their states, their words and their cost.
type History struct {
	settings *settings.Live
	history  *history.Reader
	turns    *turns.Dispatcher
	outbox   *outbox.Outbox
}

// NewHistory joins those actions to their parts.
func NewHistory(live *settings.Live, reader *history.Reader, dispatcher *turns.Dispatcher, queue *outbox.Outbox) *History {
	return &History{live, reader, dispatcher, queue}
}

func (o *History) Requests(ctx context.Context, limit int) ([]history.Request, error) {
	requests, err := o.history.Latest(ctx, max(limit, 0))
	for i, r := range requests {
		requests[i].Progress = o.turns.Progress(r.ID)
	}
	return requests, err
}

func (o *History) Conversations(ctx context.Context, agent string) ([]history.Summary, error) {
	if _, err := agentIn(o.settings.Fresh(ctx).Config, agent); err != nil {
		return nil, err
	}
	return o.history.Conversations(ctx, agent)
}

func (o *History) Conversation(ctx context.Context, t control.Thread) ([]control.Line, error) {
	messages, err := o.history.Conversation(ctx, t.Agent, t.Thread)
	if err != nil {
		return nil, err
	}
	mailed, err := o.outbox.Thread(ctx, t.Thread)
	if err != nil {
		return nil, err
	}
	deliveries := outbox.ByReply(mailed)
	lines := make([]control.Line, len(messages))
	for i, m := range messages {
		lines[i] = control.Line{Line: m, Delivery: deliveries[m.ID]}
	}
	return lines, nil
}

func (o *History) SearchConversations(ctx context.Context, words string) ([]history.Found, error) {
	return o.history.Search(ctx, words, searchResults)
}

func (o *History) Usage(ctx context.Context, days int) (history.Usage, error) {
	const century = 36500
	if days < 1 {
		return history.Usage{}, fmt.Errorf("usage is counted over 1 day or more, and not %d", days)
	}
	return o.history.Usage(ctx, min(days, century))
}
