package work

import (
	"time"

	"correo/agents/inbox"
	"correo/agents/store"
)

// stalledAfter is how long a request may lie with nobody working on it before its sender
// gets the note, whatever the operator has set.
const stalledAfter = 10 * time.Minute

// Sweep does what the passing of time calls for. It compares the wall clock with
// stored times and keeps no timer, so a sleep or a jump strands nothing.
func (s *Service) Sweep(tx *store.Tx) error {
	now := s.now()
	if _, err := tx.Exec(`UPDATE requests SET since = ?1 WHERE `+isInHand+` AND since > ?1`, store.At(now)); err != nil {
		return err
	}
	if err := s.expireQuestions(tx); err != nil {
		return err
	}
	if err := s.sendNotes(tx); err != nil {
		return err
	}
	return each(tx, func(r Request) error {
		return s.abandonAll(tx, "There was no answer within a week.", inbox.StemmingFrom(r.ID))
	}, `state = 'waiting' AND since <= ?`, store.At(now.Add(-holdLife)))
}

// sendNotes tells each person who has heard nothing for too long, once, that their mail has not been lost.
func (s *Service) sendNotes(tx *store.Tx) error {
	if s.catchingUp() {
		return nil
	}
	now, after := s.now(), s.roster.Limits().NoteAfter
	const (
		stalled = `since <= ?1 AND (state IN ('offered', 'waiting') OR hold = 'agent')`
		silent  = `?2 AND silent_since <= ?3 AND state NOT IN ('held', 'asking')`
	)
	return each(tx, func(r Request) error {
		if s.fromUnlisted(r) {
			return nil
		}
		r.told = true
		if err := s.save(tx, r); err != nil {
			return err
		}
		news := s.whyWaiting(r)
		if r.State.oneOf(Offered, Waiting, Held) && now.Sub(r.Since) >= stalledAfter {
			s.announce(tx, r, TurnUnclaimed, news)
		}
		return s.noteAskers(tx, r, r.Agent+" "+news+". The answer will come in this thread. Reply /stop to stop it.", "")
	}, isInHand+` AND from_kind = 'email' AND expects = '' AND NOT told AND (`+stalled+` OR `+silent+`)`,
		store.At(now.Add(-stalledAfter)), after > 0, store.At(now.Add(-after)))
}

// whyWaiting follows the agent's name in the note.
func (s *Service) whyWaiting(r Request) string {
	switch {
	case r.State == Held:
		return "is not available just now"
	case r.State == Waiting:
		return "is waiting for a colleague"
	case r.State == Offered && s.now().Sub(r.Since) >= stalledAfter:
		return "has not picked this up in ten minutes"
	case r.State == Offered, r.State == Queued:
		return "has this queued, and has not begun yet"
	}
	return "is still working on this"
}

// noteAskers mails a note to each listed person who waits for r's answer, but for one.
func (s *Service) noteAskers(tx *store.Tx, r Request, text, except string) error {
	askers, err := Askers(store.InTx, tx, r.ID)
	if err != nil {
		return err
	}
	for _, asker := range askers {
		if asker.From.ID == except || s.fromUnlisted(asker) {
			continue
		}
		if err := s.post.Note(tx, asker, text); err != nil {
			return err
		}
	}
	return nil
}
