package operator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"correo/agents/attachment"
	"correo/agents/history"
	"correo/agents/inbox"
	"correo/agents/store"
	"correo/agents/turns"
	"correo/agents/work"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/outbox"
	"correo/mail/thread"
)

// searchResults is how many conversations a search returns.
const searchResults = 50

// History looks through the requests: their states, their words and their cost.
type History struct {
	settings *settings.Live
	history  *history.Reader
	turns    *turns.Dispatcher
	outbox   *outbox.Outbox
	db       *store.DB
	feed     *feed.Feed
}

// NewHistory joins those actions to their parts.
func NewHistory(live *settings.Live, reader *history.Reader, dispatcher *turns.Dispatcher, queue *outbox.Outbox, db *store.DB, events *feed.Feed) *History {
	return &History{live, reader, dispatcher, queue, db, events}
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
		if m.Turn != nil && m.From.Kind == inbox.Email {
			original, _ := thread.OriginalOf(ctx, o.db, m.ID) // without it, no Cc is shown
			lines[i].Cc = slices.Concat(original.Others, original.LeftOff)
		}
	}
	return lines, nil
}

func (o *History) Turn(ctx context.Context, turn int64) (history.Details, error) {
	return o.history.Details(ctx, turn, o.turns.UnstoredSteps)
}

func (o *History) File(ctx context.Context, id history.FileID) (attachment.File, error) {
	return o.history.File(ctx, id)
}

func (o *History) Absence(ctx context.Context) (absence control.Absence, err error) {
	absence.Since, absence.Dropped, err = o.feed.LastSeen(ctx, o.db)
	if err != nil || absence.Since.IsZero() {
		return absence, err
	}
	absence.Outcomes, err = work.OutcomesSince(ctx, o.db, absence.Since)
	return absence, err
}

func (o *History) MarkSeen(ctx context.Context) (control.Outcome, error) {
	return control.Outcome{}, o.feed.MarkSeen(ctx, o.db, time.Now())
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
