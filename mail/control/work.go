package control

import (
	"context"

	"correo/agents/question"
	"correo/agents/turns"
	"correo/mail/request"
)

// Draft is an answer that waits for review, and everyone who would get it now.
type Draft struct {
	turns.Draft
	Recipients []string `json:"recipients"` // the sender, then those in Cc
}

// DraftText is a draft's new text, or a note about it.
type DraftText struct {
	Draft int64  `json:"draft"`
	Text  string `json:"text"`
}

func (c Client) Drafts(ctx context.Context) ([]Draft, error) {
	return call[[]Draft](ctx, c, "Drafts", none{})
}

func (c Client) EditDraft(ctx context.Context, in DraftText) (Outcome, error) {
	return call[Outcome](ctx, c, "EditDraft", in)
}

func (c Client) RedoDraft(ctx context.Context, in DraftText) (Outcome, error) {
	return call[Outcome](ctx, c, "RedoDraft", in)
}

func (c Client) Requests(ctx context.Context, limit int) ([]request.Request, error) {
	return call[[]request.Request](ctx, c, "Requests", limit)
}

func (c Client) Dismiss(ctx context.Context, id int64) (Outcome, error) {
	return call[Outcome](ctx, c, "Dismiss", id)
}

func (c Client) SearchConversations(ctx context.Context, words string) ([]turns.Found, error) {
	return call[[]turns.Found](ctx, c, "SearchConversations", words)
}

func (c Client) Usage(ctx context.Context, days int) (turns.Usage, error) {
	return call[turns.Usage](ctx, c, "Usage", days)
}

// Decision answers a question. Its note goes to the agent.
type Decision struct {
	Question int64  `json:"question"`
	Allow    bool   `json:"allow"`
	Note     string `json:"note,omitempty"`
}

func (c Client) Questions(ctx context.Context) ([]question.Question, error) {
	return call[[]question.Question](ctx, c, "Questions", none{})
}

func (c Client) AnswerQuestion(ctx context.Context, d Decision) (Outcome, error) {
	return call[Outcome](ctx, c, "AnswerQuestion", d)
}
