package work

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
)

// reason is why a request is given up.
type reason struct {
	cause  string // for the operator
	notice string // for those who asked; none is sent if it is empty
	by     string // the person who ends it, and so needs no notice
}

var endEvents = map[State]EventKind{Failed: TurnFailed, Cancelled: TurnCancelled, Expired: TurnExpired}

// end gives up a request, those that are merged into it, and whatever colleagues were asked for it.
func (s *Service) end(tx *store.Tx, r Request, state State, why reason) error {
	s.announce(tx, r, endEvents[state], why.cause)
	s.processes.stopAfterCommit(tx, r.ID)
	if state == Cancelled {
		tx.AfterFault(func() { s.processes.cancelUnstored(r.Turn, func(string) reason { return why }) })
		if err := s.deleteDrafts(tx, r.ID); err != nil {
			return err
		}
	}
	if err := s.passOverTurns(tx, r); err != nil {
		return err
	}
	answered, err := hasAnswer(tx, r)
	if err != nil {
		return err
	}
	if answered {
		err = s.endLateTurn(tx, r, state, why)
	} else {
		err = s.giveUp(tx, r, state, why)
	}
	if err != nil {
		return err
	}
	return s.abandonAll(tx, "", inbox.StemmingFrom(r.ID))
}

// passOverTurns keeps the messages that no turn will now see out of the agent's unread count.
func (s *Service) passOverTurns(tx *store.Tx, r Request) error {
	later, err := laterTurns(tx, r)
	if err != nil {
		return err
	}
	for _, turn := range append(later, r.Turn) {
		if err := s.messages.Acknowledge(tx, turn); err != nil {
			return err
		}
	}
	return nil
}

// endLateTurn ends a turn for a colleague's late answer. The answer that its request has had stands,
// also for those that are merged into it. A failure is shown and told all the same, so that it can be retried.
func (s *Service) endLateTurn(tx *store.Tx, r Request, state State, why reason) error {
	if err := s.messages.Mark(tx, r.ID, inbox.Completed, ""); err != nil {
		return err
	}
	if err := s.endUnannounced(tx, r); err != nil {
		return err
	}
	if state == Cancelled {
		return s.markAnswered(tx, &r)
	}
	if err := s.move(tx, &r, state, why.cause); err != nil {
		return err
	}
	return s.notify(tx, r, "", why.notice)
}

// giveUp moves a request and all that share its outcome, and tells each person once, under their latest mail.
func (s *Service) giveUp(tx *store.Tx, r Request, state State, why reason) error {
	merged, err := mergedInto(tx, r.ID)
	if err != nil {
		return err
	}
	slices.Reverse(merged)
	told := []string{why.by}
	for _, one := range append([]Request{r}, merged...) {
		one.Left, one.RefusedHosts = r.Left, r.RefusedHosts
		if one.State == Undelivered { // an interim answer's mail
			if err := s.move(tx, &one, Merged, ""); err != nil {
				return err
			}
		}
		if err := s.move(tx, &one, state, why.cause); err != nil {
			return err
		}
		if err := s.post.GiveUp(tx, one.ID); err != nil {
			return err
		}
		notice := why.notice
		if slices.Contains(told, one.From.ID) {
			notice = ""
		}
		told = append(told, one.From.ID)
		if err := s.cancelMessage(tx, one, notice); err != nil {
			return err
		}
	}
	return nil
}

// ErrCancelNotStored means that a running turn was stopped, but the database cannot record that yet.
var ErrCancelNotStored = errors.New("the turn is stopped, but that is not stored yet")

func byOperator(agent string) reason {
	return reason{cause: "by the operator", notice: "The operator cancelled this, so " + agent + " will not answer it."}
}

// Cancel stops the request that a turn belongs to, and tells those who asked.
func (s *Service) Cancel(ctx context.Context, turn int64) error {
	err := s.db.Write(ctx, func(tx *store.Tx) error {
		r, err := OfTurn(store.InTx, tx, turn)
		if err != nil {
			return err
		}
		if !r.State.Stoppable() {
			return refusal.Conflict.Errorf("turn %d is over already: %s", turn, r.State)
		}
		return s.end(tx, r, Cancelled, byOperator(r.Agent))
	})
	// The fault may have come before the request was even read.
	if store.IsFault(err) && s.processes.cancelUnstored(turn, byOperator) {
		return ErrCancelNotStored
	}
	return err
}

const inThreads = `agent = ? AND thread IN (SELECT value FROM json_each(?))`

// Stopped is a request that a sender has stopped.
type Stopped struct {
	Opening string // its first words, or else its subject
	Was     State
}

// Stop ends all that is open in some of an agent's conversations, drafts included. Those
// who asked are told, apart from the person who stopped it.
func (s *Service) Stop(tx *store.Tx, agent string, threads []string, by string) (stopped []Stopped, err error) {
	why := reason{cause: "stopped by " + by, notice: by + " stopped this, so " + agent + " will not answer it.", by: by}
	err = each(tx, func(r Request) error {
		excerpts, err := inbox.Excerpts(store.InTx, tx, []int64{r.ID}, OpeningChars)
		if err != nil {
			return err
		}
		opening := cmp.Or(Label(excerpts[r.ID].Text), r.Subject)
		if !r.State.Stoppable() { // all that is left of it is an interim draft
			stopped = append(stopped, Stopped{Opening: opening, Was: Draft})
			return s.deleteDrafts(tx, r.ID)
		}
		stopped = append(stopped, Stopped{Opening: opening, Was: r.State})
		return s.end(tx, r, Cancelled, why)
	}, inThreads+` AND (+`+isStoppable+` OR +id IN (SELECT request FROM drafts))`, agent, store.JSON(&threads))
	return stopped, err
}

// Dismiss notes that the operator has seen a request's failure, or with 0 all
// failures, and says how many that was.
func (s *Service) Dismiss(ctx context.Context, id int64) (n int, err error) {
	err = s.db.Write(ctx, func(tx *store.Tx) error {
		return each(tx, func(r Request) error {
			if id == 0 && !r.NeedsOperator(s.now()) {
				return nil
			}
			n++
			r.dismissed = true
			return s.save(tx, r)
		}, isFailure+` AND (id = ?1 OR ?1 = 0 AND NOT dismissed)`, id)
	})
	if err == nil && id != 0 && n == 0 {
		return 0, refusal.NotFound.Errorf("there is no failed request %d; `correo requests` lists them", id)
	}
	return n, err
}
