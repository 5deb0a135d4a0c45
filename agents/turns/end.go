package turns

import (
	"cmp"

	"correo/agents/inbox"
	"correo/agents/store"
)

// end gives up on j's request and on all other work for it. The cause is for the
// operator, and the notice, if there is one, for the sender.
func (s *Scheduler) end(tx *store.Tx, j job, state State, cause, notice string) error {
	request, err := inbox.Load(inTx, tx, j.request)
	if err != nil {
		return err
	}
	j.Cause = cause
	if err := s.move(tx, j, state); err != nil {
		return err
	}
	tx.AfterCommit(func() { s.interrupt(j) })
	if state == Cancelled {
		tx.AfterFault(func() { s.cancelUnstored(j.ID, cancellation{cause, notice}) })
	}
	s.announce(tx, s.about(j, map[State]EventKind{Failed: TurnFailed, Cancelled: TurnCancelled, Expired: TurnExpired}[state], cause))
	if err := cmp.Or(s.inbox.Acknowledge(tx, j.ID), s.tellMerged(tx, j, notice)); err != nil {
		return err
	}
	return s.abandon(tx, request, notice)
}

// abandon cancels a request, its turns, and whatever colleagues were asked for it.
func (s *Scheduler) abandon(tx *store.Tx, request inbox.Message, notice string) (err error) {
	switch {
	case request.Status.Closed():
	case notice == "":
		err = s.inbox.Mark(tx, request.ID, inbox.Cancelled, "no longer needed")
	default:
		err = s.notify(tx, request, inbox.Cancelled, notice)
	}
	if err != nil {
		return err
	}
	err = eachJob(tx, func(j job) error { return s.end(tx, j, Cancelled, "its request was given up", "") }, `request_id = ? AND +`+unfinished, request.ID)
	if err != nil {
		return err
	}
	return s.abandonAll(tx, "", inbox.StemmingFrom(request.ID))
}

// abandonAll abandons the open requests that match.
func (s *Scheduler) abandonAll(tx *store.Tx, notice string, match inbox.Match) error {
	open, err := inbox.OpenRequests(inTx, tx, match)
	if err != nil {
		return err
	}
	for _, id := range open {
		request, err := inbox.Load(inTx, tx, id)
		if err == nil {
			err = s.abandon(tx, request, notice)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// notify sends a notice. One that cannot be mailed must not stop the queue.
func (s *Scheduler) notify(tx *store.Tx, request inbox.Message, status inbox.Status, text string) error {
	err := s.inbox.Notify(tx, request, status, text)
	if err == nil || !request.From.Kind.Mailed() || store.IsFault(err) {
		return err
	}
	s.announce(tx, Event{Kind: Trouble, Thread: request.Thread, Text: "mail a notice to " + request.From.ID + ": " + err.Error()})
	return nil
}

// interrupt stops j's process, if it has one.
func (s *Scheduler) interrupt(j job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if turn, ok := s.running[j.ID]; ok {
		turn.stop()
	}
}

// cancellation is why a turn is cancelled: for the operator, and for its sender.
type cancellation struct{ cause, notice string }

// cancelUnstored stops a running turn whose cancellation the database has refused, since that
// turn may be what fills the disk. It is stored with the turn's result, once there is room.
func (s *Scheduler) cancelUnstored(id int64, c cancellation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if turn, ok := s.running[id]; ok {
		turn.cancelled = &c
		turn.stop()
	}
}

func (s *Scheduler) unstoredCancellation(id int64) *cancellation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running[id].cancelled
}
