package operator

import (
	"context"
	"fmt"

	"correo/agents/base/textutil"
	"correo/agents/turns"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/request"
)

// searchResults is how many conversations a search returns.
const searchResults = 50

// History looks through the requests: their states, their words and their cost.
type History struct {
	requests *request.Tracker
	turns    *turns.Scheduler
	feed     *feed.Feed
}

// NewHistory joins those actions to their parts.
func NewHistory(requests *request.Tracker, scheduler *turns.Scheduler, events *feed.Feed) *History {
	return &History{requests, scheduler, events}
}

func (o *History) Requests(ctx context.Context, limit int) ([]request.Request, error) {
	return o.requests.Latest(ctx, max(limit, 0))
}

func (o *History) Dismiss(ctx context.Context, id int64) (control.Outcome, error) {
	n, err := o.requests.Dismiss(ctx, id)
	return done(o.feed, err, "Dismissed %s. A dismissed request can still be tried again.", textutil.Count(n, "failure"))
}

func (o *History) SearchConversations(ctx context.Context, words string) ([]turns.Found, error) {
	return o.turns.Search(ctx, words, searchResults)
}

func (o *History) Usage(ctx context.Context, days int) (turns.Usage, error) {
	const century = 36500
	if days < 1 {
		return turns.Usage{}, fmt.Errorf("usage is counted over 1 day or more, and not %d", days)
	}
	return o.turns.Usage(ctx, min(days, century))
}
