package work

import (
	"fmt"

	"correo/agents/inbox"
	"correo/agents/runner"
	"correo/agents/store"
)

// maxCrashes is how often a turn is run again after Correo has ended during it.
const maxCrashes = 2

// Offer puts a request that [Service.MayStart] into its pull agent's inbox. Such an agent gets each
// mail by itself, also those that were merged while Correo still ran it.
func (s *Service) Offer(tx *store.Tx, r Request) error {
	if err := s.unmerge(tx, r, func(Request) bool { return true }); err != nil {
		return err
	}
	if err := s.begin(tx, &r, Offered); err != nil {
		return err
	}
	s.announce(tx, r, TurnOffered, "")
	return s.messages.Deliver(tx, r.Turn)
}

// Start begins a turn for a request that [Service.MayStart], and keeps the header that its agent is given.
// It spends the handover, so that no later try makes an allowed call again.
func (s *Service) Start(tx *store.Tx, r Request, header string) (Request, error) {
	if r.Handover.Allowed {
		s.announce(tx, r, PermissionUsed, "")
	}
	r.Handover = Handover{}
	if err := s.begin(tx, &r, Running); err != nil {
		return r, err
	}
	s.announce(tx, r, TurnStarted, "")
	if _, err := tx.Exec(`UPDATE turns SET header = ? WHERE id = ?`, header, r.Turn); err != nil {
		return r, err
	}
	if r.Turn == r.ID {
		if err := s.messages.Mark(tx, r.ID, inbox.InProgress, ""); err != nil {
			return r, err
		}
	}
	return r, s.markRead(tx, r.Turn)
}

// begin counts a turn against the limits, unless an earlier try was counted.
func (s *Service) begin(tx *store.Tx, r *Request, state State) error {
	if r.State == Held {
		s.announce(tx, *r, TurnReleased, "")
	}
	r.limitTold = false
	if !r.Again {
		if err := s.meter.Began(tx, *r); err != nil {
			return err
		}
	}
	return s.move(tx, r, state, "")
}

// markRead lets an agent see a message that has been put before it, and keeps that out of its unread count.
func (s *Service) markRead(tx *store.Tx, message int64) error {
	if err := s.messages.Deliver(tx, message); err != nil {
		return err
	}
	return s.messages.Acknowledge(tx, message)
}

// Crash is a request that has failed because Correo ended during each try.
type Crash struct {
	Request Request
	Failure *runner.Error
}

// Recover deals with the turns that an earlier process left running, and returns those that it gave up.
func (s *Service) Recover(tx *store.Tx) (crashes []Crash, err error) {
	err = each(tx, func(r Request) error {
		if s.processes.takeMarker(tx, r.ID) {
			return s.end(tx, r, Cancelled, reason{cause: "while the disk was full", notice: "This was stopped, so " + r.Agent + " will not answer it."})
		}
		r.crashes++
		if r.crashes <= maxCrashes {
			return s.requeue(tx, r)
		}
		failure := &runner.Error{Cause: fmt.Sprintf("was cut short %d times", r.crashes), Detail: "Correo ended during each try"}
		crashes = append(crashes, Crash{r, failure})
		return s.fail(tx, r, failure)
	}, `state = 'running'`)
	return crashes, err
}

func (s *Service) requeue(tx *store.Tx, r Request) error {
	r.Again, r.exempt = true, true
	s.announce(tx, r, TurnCutShort, "")
	return s.move(tx, &r, Queued, "")
}
