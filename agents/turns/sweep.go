package turns

import (
	"cmp"
	"fmt"

	"correo/agents/inbox"
	"correo/agents/store"
)

// sweep does what the passing of time calls for. It compares the wall clock with
// stored times and keeps no timer, so a sleep or a jump strands nothing.
func (s *Scheduler) sweep(tx *store.Tx) error {
	now := s.now()
	if _, err := tx.Exec(`UPDATE turns SET since = ?1 WHERE `+unfinished+` AND since > ?1`, store.At(now)); err != nil {
		return err
	}
	if err := cmp.Or(closeAnswered(tx), s.expireQuestions(tx), s.sendNotes(tx)); err != nil {
		return err
	}
	err := eachJob(tx, func(j job) error { return s.remind(tx, j) },
		`state IN ('offered', 'waiting', 'held') AND from_kind = 'email' AND NOT told AND since <= ?`, store.At(now.Add(-remindAfter)))
	if err != nil {
		return err
	}
	return eachJob(tx, func(j job) error {
		return s.abandonAll(tx, "There was no answer within a week.", inbox.StemmingFrom(j.request))
	}, `state = 'waiting' AND since <= ?`, store.At(now.Add(-holdLife)))
}

// remind tells a person, once, why there is no answer yet.
func (s *Scheduler) remind(tx *store.Tx, j job) error {
	if s.fromUnlisted(j) {
		return nil
	}
	if s.Has(j.agent) && j.State == Held {
		return nil // the limit's own notice has said why
	}
	why := "is waiting for a colleague"
	switch j.State {
	case Held:
		why = "is not available just now"
	case Offered:
		why = "has not picked this up in ten minutes"
		request, err := inbox.Load(inTx, tx, j.request)
		if err != nil || request.Status != inbox.Queued || !request.AcknowledgedAt.IsZero() {
			return err
		}
	}
	j.told = true
	s.announce(tx, s.about(j, TurnUnclaimed, why))
	return cmp.Or(save(tx, j), s.explainDelay(tx, j, fmt.Sprintf("%s %s. Your message is kept, and the answer will come in this thread.", j.agent, why)))
}

// sendNotes tells each person who has heard nothing for the set time, once, that their mail has not been lost.
func (s *Scheduler) sendNotes(tx *store.Tx) error {
	after := s.current().limits.NoteAfter
	if after <= 0 || s.catchingUp() {
		return nil
	}
	return eachJob(tx, func(j job) error {
		if s.fromUnlisted(j) {
			return nil
		}
		request, err := inbox.Load(inTx, tx, j.request)
		if err != nil {
			return err
		}
		state := "is still working on this"
		if j.State == Queued || j.State == Offered && request.Status == inbox.Queued && request.AcknowledgedAt.IsZero() {
			state = "has this queued, and has not begun yet"
		}
		j.told = true
		return cmp.Or(save(tx, j), s.post.Note(tx, request, j.agent+" "+state+". The answer will come in this thread. Reply /stop to stop it."))
	}, `state IN ('queued', 'running', 'offered', 'waiting') AND from_kind = 'email' AND id = request_id AND NOT told AND silent_since <= ?`,
		store.At(s.now().Add(-after)))
}
