package work

import (
	"cmp"

	"correo/agents/inbox"
	"correo/agents/store"
)

// takeAnswer passes a new answer on, or keeps it for review if it is to be mailed. It does not move the request.
func (s *Service) takeAnswer(tx *store.Tx, r *Request, answer inbox.Message, review bool) error {
	r.told = true
	if !review || !r.From.Kind.Mailed() {
		s.announce(tx, *r, TurnAnswered, answer.Text)
		return s.deliverAnswer(tx, r, answer)
	}
	s.announce(tx, *r, TurnDrafted, answer.Text)
	if err := s.save(tx, *r); err != nil {
		return err
	}
	return s.keepDraft(tx, *r, answer)
}

// deliverAnswer gives an answer to all who asked for it.
func (s *Service) deliverAnswer(tx *store.Tx, r *Request, answer inbox.Message) error {
	if answer.Status.Closed() {
		r.Answer = answer.ID
	}
	if err := s.save(tx, *r); err != nil {
		return err
	}
	if !r.From.Kind.Mailed() {
		_, err := s.deliverReply(tx, answer)
		return err
	}
	if _, err := s.messages.DeliverNew(tx, answer); err != nil {
		return err
	}
	mails, err := s.post.Answer(tx, *r, answer)
	if err != nil {
		return err
	}
	if r.Answer != 0 && r.Answer != answer.ID {
		return nil // an interim draft that was sent late says nothing of the final answer's delivery
	}
	return s.addDeliveries(tx, mails)
}

// hasAnswer reports whether a request has had its final answer, if only as a draft.
func hasAnswer(tx *store.Tx, r Request) (bool, error) {
	if r.Answer != 0 {
		return true, nil
	}
	return hasFinalDraft(tx, r.ID)
}

// notify tells a request's sender, in Correo's words, why there is no answer or none yet.
// An empty status leaves the one that its message has.
func (s *Service) notify(tx *store.Tx, r Request, status inbox.Status, text string) error {
	m, err := inbox.Load(store.InTx, tx, r.ID)
	if err != nil {
		return err
	}
	if status.Closed() {
		text = withReminder(r, m, text)
	}
	notice, err := s.messages.AddNotice(tx, m, cmp.Or(status, m.Status), text)
	if err != nil {
		return err
	}
	return s.deliverNotice(tx, r, notice)
}

// deliverNotice lets no notice that cannot be mailed stop the queue.
func (s *Service) deliverNotice(tx *store.Tx, r Request, notice inbox.Message) error {
	if !r.From.Kind.Mailed() {
		_, err := s.deliverReply(tx, notice)
		return err
	}
	if _, err := s.messages.DeliverNew(tx, notice); err != nil {
		return err
	}
	failure, err := tx.Try(func() error { return s.post.Notice(tx, r, notice) })
	if failure != nil {
		s.announce(tx, r, Trouble, "mail a notice to "+r.From.ID+": "+failure.Error())
	}
	return err
}

// cancelMessage closes a request's message, and gives its sender the notice, if there is one.
func (s *Service) cancelMessage(tx *store.Tx, r Request, notice string) error {
	if notice == "" {
		return s.messages.Mark(tx, r.ID, inbox.Cancelled, "no longer needed")
	}
	return s.notify(tx, r, inbox.Cancelled, notice)
}
