package work

import (
	"correo/agents/question"
	"correo/agents/store"
)

// ExplainQuestion tells each sender, once, whose mail waits behind a question that it does not answer.
func (s *Service) ExplainQuestion(tx *store.Tx, agent, thread string) error {
	asking, found, err := find(tx, `agent = ? AND thread = ? AND +state = 'asking'`, agent, thread)
	if err != nil || !found {
		return err
	}
	q, err := question.Get(tx, asking.Question)
	if err != nil {
		return err
	}
	knows := map[string]bool{}
	return each(tx, func(r Request) error {
		wasAsked := r.From.ID == q.Addressee
		knows[r.From.ID] = knows[r.From.ID] || r.questionTold
		if knows[r.From.ID] || s.fromUnlisted(r) || wasAsked && r.Expects != AnswerIfAny {
			return nil
		}
		knows[r.From.ID], r.questionTold = true, true
		whom := q.Addressee
		if wasAsked {
			whom = "you"
		} else if whom == "" {
			whom = "its operator"
		}
		return s.explainDelay(tx, r, agent+" has asked "+whom+" a question in this thread, and waits for the reply. "+
			"It will read your mail once that question is answered, or has expired after a day.")
	}, `agent = ? AND thread = ? AND +state = 'queued' AND from_kind = 'email'`, agent, thread)
}
