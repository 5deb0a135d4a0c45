package work

import (
	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/refusal"
	"correo/agents/store"
)

// reviewerOf returns who decides an agent's drafts by mail just now, or "".
func (s *Service) reviewerOf(agent string) string {
	a, _ := s.roster.Named(agent)
	if a.Reviewer == "" || !s.listed(a.Reviewer) {
		return ""
	}
	return a.Reviewer
}

// askReviewer puts a draft to its agent's reviewer, if it has one, and tells the senders once that it waits.
func (s *Service) askReviewer(tx *store.Tx, r Request, draft int64) error {
	reviewer := s.reviewerOf(r.Agent)
	if reviewer == "" {
		return nil
	}
	told, err := question.AskedBefore(tx, question.Review, r.ID)
	if err != nil {
		return err
	}
	q, err := question.Ask(tx, question.Question{
		Kind: question.Review, About: draft, Request: r.ID, Agent: r.Agent, Thread: r.Thread, Addressee: reviewer,
	}, s.now())
	if err != nil {
		return err
	}
	if err := s.post.Ask(tx, q); err != nil {
		return err
	}
	if told || r.From.Kind != inbox.Email {
		return nil
	}
	return s.noteAskers(tx, r, r.Agent+" has written an answer, which awaits review. It will come in this thread.", reviewer)
}

func withdrawReview(tx *store.Tx, draft int64) error {
	return question.Close(tx, question.Review, draft, question.Withdrawn)
}

// updateReviews takes each draft from a reviewer who has been replaced or is off the list,
// and puts it to the present one. A missing agent's drafts stay with the reviewer that it had.
func (s *Service) updateReviews(tx *store.Tx) error {
	drafts, err := DraftIDs(store.InTx, tx)
	if err != nil {
		return err
	}
	for _, id := range drafts {
		if err := s.updateReview(tx, id); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) updateReview(tx *store.Tx, draft int64) error {
	_, r, err := loadDraft(tx, draft)
	if err != nil || !s.roster.Has(r.Agent) {
		return err
	}
	latest, err := question.Latest(tx, question.Review, draft)
	if err != nil {
		return err
	}
	// One who has let it expire is not asked again.
	if latest.Addressee == s.reviewerOf(r.Agent) && latest.Outcome != question.Withdrawn {
		return nil
	}
	if err := withdrawReview(tx, draft); err != nil {
		return err
	}
	return s.askReviewer(tx, r, draft)
}

// CheckReviewer refuses someone who was asked about a draft, and has been replaced since.
func (s *Service) CheckReviewer(q question.Question) error {
	if s.roster.Has(q.Agent) && s.reviewerOf(q.Agent) != q.Addressee {
		return refusal.Forbidden.Errorf("you are no longer the reviewer of %s", q.Agent)
	}
	return nil
}
