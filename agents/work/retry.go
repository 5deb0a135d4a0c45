package work

import (
	"cmp"
	"context"

	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
)

// Retry runs a request again that ended without an answer, and no limit holds it. If only
// the mailing of its answer failed, it sends that again.
func (s *Service) Retry(ctx context.Context, turn int64) error {
	return s.db.Write(ctx, func(tx *store.Tx) error {
		r, err := OfTurn(store.InTx, tx, turn)
		if err != nil {
			return err
		}
		if !r.State.GivenUp() && r.State != Undelivered {
			return refusal.Conflict.Errorf("turn %d is %s; only one that failed, expired or was cancelled can be retried", turn, r.State)
		}
		return s.retry(tx, r, true)
	})
}

// RetryLatest retries, under the limits, a sender's latest failure in some conversations.
func (s *Service) RetryLatest(tx *store.Tx, agent string, threads []string, sender string) (found bool, err error) {
	r, found, err := find(tx, inThreads+` AND +`+isFailure+` AND +from_id = ? ORDER BY id DESC`, agent, store.JSON(&threads), sender)
	if err != nil || !found {
		return false, err
	}
	return true, s.retry(tx, r, false)
}

// retry gives a request a new start, together with those that shared its end and are still listed.
func (s *Service) retry(tx *store.Tx, r Request, exempt bool) error {
	if r.State == Undelivered {
		return s.resend(tx, r)
	}
	if err := s.checkMayRun(tx, r); err != nil {
		return err
	}
	shared, err := Together(store.InTx, tx, cmp.Or(r.MergedInto, r.ID))
	if err != nil {
		return err
	}
	var newest int64
	for _, one := range shared {
		one.told, one.limitTold, one.planTold = false, false, false
		switch {
		case s.fromUnlisted(one):
			one.MergedInto = 0
			err = s.save(tx, one)
		case newest == 0:
			newest = one.ID
			one.exempt, one.Handover = exempt, Handover{}
			err = s.reopen(tx, one)
		default:
			err = s.merge(tx, one, newest)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) checkMayRun(tx *store.Tx, r Request) error {
	if !s.roster.Has(r.Agent) {
		return errAgentRemoved(r)
	}
	person, err := personBehind(tx, r)
	if err != nil {
		return err
	}
	if s.unlisted(person) {
		return refusal.Conflict.Errorf("turn %d was for %s, who is no longer on the list; allow them again first", r.Turn, person)
	}
	return nil
}

func errAgentRemoved(r Request) error {
	return refusal.Conflict.Errorf("turn %d was for %q, which has been removed; add that agent again first", r.Turn, r.Agent)
}

// reopen queues a request's present turn afresh, and on its own.
func (s *Service) reopen(tx *store.Tx, r Request) (err error) {
	if r.Turn == r.ID {
		err = s.messages.Reopen(tx, r.ID)
	} else {
		err = s.messages.Mark(tx, r.ID, inbox.InProgress, "")
	}
	if err != nil {
		return err
	}
	r.MergedInto, r.Mail = 0, 0
	r.crashes, r.Again, r.silentSince = 0, false, s.now()
	return s.move(tx, &r, Queued, "")
}

func (s *Service) resend(tx *store.Tx, r Request) error {
	mails, err := DeliveriesOf(store.InTx, tx, r.ID)
	if err != nil {
		return err
	}
	for _, d := range mails {
		if d.State != Undelivered {
			continue
		}
		if err := s.post.Resend(tx, d.Mail); err != nil {
			return err
		}
	}
	return nil
}
