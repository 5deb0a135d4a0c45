package work

import (
	"context"
	"strings"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
)

// quotedDraft bounds how much of a draft its author is shown again with a note.
const quotedDraft = 16 << 10

// DraftAnswer is an answer that waits for review. A final one puts its request in the state [Draft].
type DraftAnswer struct {
	inbox.Message
	Agent string `json:"agent"`
}

func (s *Service) keepDraft(tx *store.Tx, r Request, answer inbox.Message) error {
	if _, err := tx.Exec(`INSERT INTO drafts VALUES (?, ?, ?)`, answer.ID, r.ID, answer.Status.Closed()); err != nil {
		return err
	}
	return s.askReviewer(tx, r, answer.ID)
}

func hasFinalDraft(tx *store.Tx, request int64) (bool, error) {
	return store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM drafts WHERE request = ? AND final)`, request))
}

// DraftIDs lists the drafts, oldest first.
func DraftIDs(ctx context.Context, q store.Querier) ([]int64, error) {
	return store.All(ctx, q, store.Column[int64], `SELECT id FROM drafts ORDER BY id`)
}

// Drafts lists the answers that wait for review, oldest first.
func (s *Service) Drafts(ctx context.Context) ([]DraftAnswer, error) {
	waiting, err := store.All(ctx, s.db, func(row store.Row) (d DraftAnswer, err error) {
		err = row.Scan(&d.ID, &d.Agent)
		return d, err
	}, `SELECT drafts.id, agent FROM drafts CROSS JOIN requests ON requests.id = request ORDER BY 1`)
	if err != nil {
		return nil, err
	}
	drafts := []DraftAnswer{}
	for _, d := range waiting {
		d.Message, err = inbox.Load(ctx, s.db, d.ID)
		if refusal.KindOf(err) == refusal.NotFound {
			continue // it has just been discarded
		} else if err != nil {
			return nil, err
		}
		drafts = append(drafts, d)
	}
	return drafts, nil
}

// loadDraft returns a draft and its request, or a NotFound refusal if it has been decided.
func loadDraft(tx *store.Tx, id int64) (inbox.Message, Request, error) {
	r, found, err := find(tx, `id = (SELECT request FROM drafts WHERE id = ?)`, id)
	if err != nil {
		return inbox.Message{}, r, err
	}
	if !found {
		return inbox.Message{}, r, refusal.NotFound.Errorf("there is no draft %d; it may have been sent or discarded already", id)
	}
	draft, err := inbox.Load(store.InTx, tx, id)
	return draft, r, err
}

// closeDraft ends an answer's time as a draft.
func closeDraft(tx *store.Tx, id int64) error {
	if _, err := tx.Exec(`DELETE FROM drafts WHERE id = ?`, id); err != nil {
		return err
	}
	return withdrawReview(tx, id)
}

func (s *Service) deleteDraft(tx *store.Tx, id int64) error {
	if err := closeDraft(tx, id); err != nil {
		return err
	}
	return s.messages.Delete(tx, id)
}

func (s *Service) deleteDrafts(tx *store.Tx, request int64) error {
	ids, err := store.All(store.InTx, tx, store.Column[int64], `SELECT id FROM drafts WHERE request = ?`, request)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := s.deleteDraft(tx, id); err != nil {
			return err
		}
	}
	return nil
}

// SendDraft mails a draft, once.
func (s *Service) SendDraft(tx *store.Tx, id int64) error {
	draft, r, err := loadDraft(tx, id)
	if err != nil {
		return err
	}
	s.announce(tx, r, DraftSent, "")
	if err := closeDraft(tx, id); err != nil {
		return err
	}
	if err := s.deliverAnswer(tx, &r, draft); err != nil {
		return err
	}
	switch {
	case r.State == Draft:
		return s.markAnswered(tx, &r)
	case r.State.mailed():
		return s.followMail(tx, &r)
	}
	return nil
}

// EditDraft replaces a draft's text. It keeps its files, and still waits.
func (s *Service) EditDraft(tx *store.Tx, id int64, text string) error {
	_, r, err := loadDraft(tx, id)
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		return refusal.Invalid.Errorf("the new text is empty, so draft %d is unchanged; discard it to send nothing", id)
	}
	if err := s.messages.Rewrite(tx, id, strings.ToValidUTF8(text, "\uFFFD")); err != nil {
		return err
	}
	// The reviewer is asked again, so that "send" never sends words that they have not seen.
	if err := withdrawReview(tx, id); err != nil {
		return err
	}
	return s.askReviewer(tx, r, id)
}

// DiscardDraft deletes a draft, and nothing is mailed. If it was the final answer, its request can be retried.
func (s *Service) DiscardDraft(tx *store.Tx, id int64) error {
	draft, r, err := loadDraft(tx, id)
	if err != nil {
		return err
	}
	if err := s.deleteDraft(tx, id); err != nil {
		return err
	}
	answered, err := hasAnswer(tx, r)
	if err != nil {
		return err
	}
	if draft.Status.Closed() && !answered && r.State.Stoppable() {
		return s.end(tx, r, Cancelled, reason{cause: "its draft was discarded"})
	}
	if r.State != Draft {
		return nil
	}
	if err := s.endUnannounced(tx, r); err != nil {
		return err
	}
	return s.markAnswered(tx, &r)
}

// endUnannounced ends what was booked for a request that has had its last turn, unless a draft will still tell of it.
func (s *Service) endUnannounced(tx *store.Tx, r Request) error {
	drafted, err := store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM drafts WHERE request = ?)`, r.ID))
	if err != nil || drafted {
		return err
	}
	return s.post.GiveUp(tx, r.ID)
}

// RedoDraft deletes a draft and has its agent answer again, with a reviewer's note and the draft before
// it. An empty reviewer is the operator. No limit holds that turn, and the sender hears nothing of it.
func (s *Service) RedoDraft(tx *store.Tx, id int64, reviewer, note string) error {
	draft, r, err := loadDraft(tx, id)
	if err != nil {
		return err
	}
	if err := refusal.Blank("a note that says what to change", note); err != nil {
		return err
	}
	if r.State == Running || r.State == Asking {
		return refusal.Conflict.Errorf("%s is still working on that request; send draft %d back when it has finished", r.Agent, id)
	}
	if err := s.checkMayRun(tx, r); err != nil {
		return err
	}
	if err := s.deleteDraft(tx, id); err != nil {
		return err
	}
	if err := s.addReviewNote(tx, draft, reviewer, note); err != nil {
		return err
	}
	s.announce(tx, r, DraftReturned, note)
	r.exempt = true
	return s.reopen(tx, r)
}

func (s *Service) addReviewNote(tx *store.Tx, draft inbox.Message, reviewer, note string) error {
	from := operator
	if reviewer != "" {
		from = inbox.Party{Kind: inbox.Email, ID: reviewer}
	}
	text := strings.TrimSpace(note) + "\n\nThe draft, which was not sent:\n" + textutil.Quote(textutil.Clip(draft.Text, quotedDraft))
	m, err := s.messages.Add(tx, inbox.Message{
		From: from, To: draft.From, Type: inbox.Note, Status: inbox.Completed,
		InReplyTo: draft.InReplyTo, Thread: draft.Thread, Subject: draft.Subject, Text: strings.ToValidUTF8(text, "\uFFFD"),
	}, nil)
	if err != nil {
		return err
	}
	_, err = s.messages.DeliverNew(tx, m)
	return err
}
