package operator

import (
	"context"

	"correo/agents/question"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/post"
)

// Review decides on what waits for a person: drafts, and calls that need permission.
type Review struct {
	db      *store.DB
	work    *work.Service
	post    *post.Mailer
	feed    *feed.Feed
	running Running
}

// NewReview joins those actions to their parts.
func NewReview(db *store.DB, requests *work.Service, mailer *post.Mailer, events *feed.Feed, running Running) *Review {
	return &Review{db, requests, mailer, events, running}
}

func (o *Review) Drafts(ctx context.Context) ([]control.Draft, error) {
	answers, err := o.work.Drafts(ctx)
	if err != nil {
		return nil, err
	}
	drafts := make([]control.Draft, len(answers))
	for i, d := range answers {
		outline, err := o.post.OutlineOf(ctx, o.db, d.InReplyTo)
		if err != nil {
			return nil, err
		}
		drafts[i] = control.Draft{DraftAnswer: d, Recipients: outline.Recipients, Bookings: outline.Bookings}
	}
	return drafts, nil
}

func (o *Review) SendDraft(ctx context.Context, id int64) (control.Outcome, error) {
	err := o.db.Write(ctx, func(tx *store.Tx) error { return o.work.SendDraft(tx, id) })
	return done(o.feed, err, "Draft %d is approved, and will be mailed%s.", id, o.running.when())
}

func (o *Review) EditDraft(ctx context.Context, edit control.DraftText) (control.Outcome, error) {
	err := o.db.Write(ctx, func(tx *store.Tx) error { return o.work.EditDraft(tx, edit.Draft, edit.Text) })
	return done(o.feed, err, "Draft %d has your text, and still waits to be sent.", edit.Draft)
}

func (o *Review) RedoDraft(ctx context.Context, note control.DraftText) (control.Outcome, error) {
	err := o.db.Write(ctx, func(tx *store.Tx) error { return o.work.RedoDraft(tx, note.Draft, "", note.Text) })
	return done(o.feed, err, "Draft %d goes back with your note, and a new one will come%s. Nothing is mailed.", note.Draft, o.running.when())
}

func (o *Review) DiscardDraft(ctx context.Context, id int64) (control.Outcome, error) {
	err := o.db.Write(ctx, func(tx *store.Tx) error { return o.work.DiscardDraft(tx, id) })
	return done(o.feed, err, "Draft %d is discarded, and nothing is mailed. Retry its turn for a new one.", id)
}

func (o *Review) Questions(ctx context.Context) ([]question.Question, error) {
	return question.Open(ctx, o.db, question.Permission)
}

func (o *Review) AnswerQuestion(ctx context.Context, d control.Decision) (control.Outcome, error) {
	verdict := "refused"
	decide := func(tx *store.Tx) error { return o.work.Decide(tx, d.Question, d.Allow, d.Note) }
	switch {
	case d.Allow && d.Always:
		verdict = "allowed for the rest of its conversation"
		decide = func(tx *store.Tx) error { return o.work.AllowAlways(tx, d.Question, "") }
	case d.Allow:
		verdict = "allowed, once"
	}
	return done(o.feed, o.db.Write(ctx, decide), "The call is %s, and the agent goes on%s.", verdict, o.running.when())
}
