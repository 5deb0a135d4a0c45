package turns

import (
	"cmp"
	"context"
	"strings"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/refusal"
	"correo/agents/store"
)

// quotedDraft bounds how much of a draft its author is shown again with a note.
const quotedDraft = 16 << 10

// Draft is an answer that waits for review.
type Draft struct {
	inbox.Message
	Agent string `json:"agent"`
}

func draftOf(ctx context.Context, q store.Querier, reply inbox.Message) (Draft, error) {
	agent, err := store.Column[string](q.QueryRowContext(ctx, `SELECT coalesce((SELECT agent FROM turns WHERE id = ?), '')`, reply.InReplyTo))
	return Draft{reply, agent}, err
}

// Drafts lists the answers that wait for review, oldest first.
func (s *Scheduler) Drafts(ctx context.Context) ([]Draft, error) {
	replies, err := inbox.Drafts(ctx, s.db)
	drafts := make([]Draft, len(replies))
	for i := 0; err == nil && i < len(replies); i++ {
		drafts[i], err = draftOf(ctx, s.db, replies[i])
	}
	return drafts, err
}

// LoadDraft returns a draft, or a NotFound refusal if it has been decided.
func LoadDraft(ctx context.Context, q store.Querier, id int64) (Draft, error) {
	reply, err := inbox.Load(ctx, q, id)
	if refusal.KindOf(err) == refusal.NotFound || err == nil && !reply.IsDraft() {
		return Draft{}, refusal.NotFound.Errorf("there is no draft %d; it may have been sent or discarded already", id)
	} else if err != nil {
		return Draft{}, err
	}
	return draftOf(ctx, q, reply)
}

// SendDraft mails a draft, once.
func (s *Scheduler) SendDraft(ctx context.Context, id int64) error {
	return s.db.Write(ctx, func(tx *store.Tx) error { return s.SendDraftTx(tx, id) })
}

// SendDraftTx is [Scheduler.SendDraft] in the caller's transaction.
func (s *Scheduler) SendDraftTx(tx *store.Tx, id int64) error {
	d, err := LoadDraft(inTx, tx, id)
	if err != nil {
		return err
	}
	s.announce(tx, s.aboutDraft(d, DraftSent, ""))
	return cmp.Or(closeReview(tx, id), s.inbox.Deliver(tx, id))
}

// EditDraft replaces a draft's text. It keeps its files, and still waits.
func (s *Scheduler) EditDraft(ctx context.Context, id int64, text string) error {
	return s.db.Write(ctx, func(tx *store.Tx) error {
		d, err := LoadDraft(inTx, tx, id)
		if err != nil {
			return err
		}
		if strings.TrimSpace(text) == "" {
			return refusal.Invalid.Errorf("the new text is empty, so draft %d is unchanged; discard it to send nothing", id)
		}
		// The reviewer is asked again, so that "send" never sends words that they have not seen.
		return cmp.Or(s.inbox.Rewrite(tx, id, strings.ToValidUTF8(text, "\uFFFD")), closeReview(tx, id), s.askReviewer(tx, d.Agent, d.Message))
	})
}

// DiscardDraft deletes a draft, and nothing is mailed. The turn that wrote it can
// then be retried.
func (s *Scheduler) DiscardDraft(ctx context.Context, id int64) error {
	return s.db.Write(ctx, func(tx *store.Tx) error { return s.DiscardDraftTx(tx, id) })
}

// DiscardDraftTx is [Scheduler.DiscardDraft] in the caller's transaction.
func (s *Scheduler) DiscardDraftTx(tx *store.Tx, id int64) error {
	d, err := LoadDraft(inTx, tx, id)
	if err != nil {
		return err
	}
	if err := closeAnswered(tx); err != nil {
		return err
	}
	err = eachJob(tx, func(j job) error {
		j.Cause = "its draft was discarded"
		return s.move(tx, j, Cancelled)
	}, `request_id = ? AND +state = 'answered' AND (reply_id = ? OR header = '' AND ?)`, d.InReplyTo, id, d.Status.Closed())
	if err != nil {
		return err
	}
	return cmp.Or(closeReview(tx, id), s.inbox.Discard(tx, id), s.post.Discarded(tx, d.InReplyTo))
}

// RedoDraft deletes a draft and has its agent answer again, with the operator's
// note and the draft before it. No limit holds that turn, and the sender hears nothing of it.
func (s *Scheduler) RedoDraft(ctx context.Context, id int64, note string) error {
	operator := inbox.Party{Kind: inbox.Operator, ID: string(inbox.Operator)}
	return s.db.Write(ctx, func(tx *store.Tx) error { return s.RedoDraftTx(tx, id, operator, note) })
}

// RedoDraftTx is [Scheduler.RedoDraft] in the caller's transaction, for any reviewer.
func (s *Scheduler) RedoDraftTx(tx *store.Tx, id int64, reviewer inbox.Party, note string) error {
	d, err := LoadDraft(inTx, tx, id)
	if err != nil {
		return err
	}
	if err := refusal.Blank("a note that says what to change", note); err != nil {
		return err
	}
	// A pull agent's turn has no reply_id, and is the request's own.
	authors, err := selectJobs(inTx, tx, `request_id = ?1 AND (reply_id = ?2 OR id = ?1) ORDER BY reply_id = ?2 DESC LIMIT 1`, d.InReplyTo, id)
	if err != nil {
		return err
	}
	if len(authors) == 0 || authors[0].State == Running {
		return refusal.Conflict.Errorf("%s is still working on that request; send draft %d back when it has finished", d.Agent, id)
	}
	text := strings.TrimSpace(note) + "\n\nThe draft, which was not sent:\n" + textutil.Quote(textutil.Clip(d.Text, quotedDraft))
	if _, err := s.inbox.SendBack(tx, d.Message, reviewer, strings.ToValidUTF8(text, "\uFFFD")); err != nil {
		return err
	}
	s.announce(tx, s.aboutDraft(d, DraftReturned, note))
	authors[0].exempt = true
	return cmp.Or(closeReview(tx, id), s.runAgain(tx, authors[0]))
}

func (s *Scheduler) aboutDraft(d Draft, kind EventKind, text string) Event {
	return Event{Kind: kind, Agent: d.Agent, Thread: d.Thread, Turn: d.ID, From: s.sender(d.To), Subject: label(d.Subject), Text: text}
}

// reviewNotes are the lines of a turn's header that tell how its earlier drafts were received.
func (s *Scheduler) reviewNotes(tx *store.Tx, j job) (lines []string, err error) {
	notes, err := inbox.ReviewNotes(inTx, tx, j.request)
	for _, note := range notes {
		lines = append(lines, "Your earlier answer was sent back by its reviewer, "+s.describe(note.From)+
			". Write the whole answer again, and do not mention the review. The note:")
		for line := range strings.Lines(note.Text) {
			lines = append(lines, "  "+strings.TrimRight(line, "\r\n"))
		}
		if err == nil {
			err = s.inbox.Acknowledge(tx, note.ID)
		}
	}
	return lines, err
}

// askReviewer puts a draft to its agent's reviewer, if it has one, and tells the sender once that it waits.
func (s *Scheduler) askReviewer(tx *store.Tx, agent string, draft inbox.Message) error {
	a, _ := s.current().named(agent)
	if a.Reviewer == "" || !s.listed(a.Reviewer) {
		return nil
	}
	told, err := question.AskedBefore(tx, question.Review, draft.InReplyTo)
	if err != nil {
		return err
	}
	q, err := question.Ask(tx, question.Question{
		Kind: question.Review, About: draft.ID, Request: draft.InReplyTo, Agent: agent, Thread: draft.Thread, Addressee: a.Reviewer,
	}, s.now())
	if err == nil {
		err = s.post.Ask(tx, q)
	}
	if err != nil || told || draft.To.Kind != inbox.Email || draft.To.ID == a.Reviewer {
		return err
	}
	request, err := inbox.Load(inTx, tx, draft.InReplyTo)
	if err != nil {
		return err
	}
	return s.post.Note(tx, request, agent+" has written an answer, which awaits review. It will come in this thread.")
}

func closeReview(tx *store.Tx, draft int64) error {
	return question.Close(tx, question.Review, draft, question.Withdrawn)
}
