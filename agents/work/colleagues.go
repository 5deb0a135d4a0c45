package work

import (
	"context"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/store"
)

// The service is the inbox's owner, and so hears what agents send and say.
var _ inbox.Owner = (*Service)(nil)

// Sent takes a letter from one instance to another. A request to a configured agent is queued.
func (s *Service) Sent(tx *store.Tx, letter inbox.Message) (inbox.Message, error) {
	if letter.Type == inbox.Reply {
		return s.deliverReply(tx, letter)
	}
	if letter.Type != inbox.Request {
		return s.messages.DeliverNew(tx, letter)
	}
	behind, found, err := find(tx, `id = ?`, letter.StemsFrom)
	if err != nil {
		return letter, err
	}
	if found {
		s.announce(tx, behind, Consulted, SenderOf(s.directory, letter.To).Name)
	}
	recipient, err := s.directory.Instance(letter.To.ID)
	if err != nil {
		return letter, err
	}
	if recipient.Agent == "" {
		return s.messages.DeliverNew(tx, letter)
	}
	return s.enqueue(tx, recipient.Agent, letter, "")
}

// Replied takes a pull agent's answer, and moves its request in the same transaction.
func (s *Service) Replied(tx *store.Tx, reply inbox.Message) (inbox.Message, error) {
	r, found, err := find(tx, `id = ?`, reply.InReplyTo)
	if err != nil {
		return reply, err
	}
	if !found { // it is between two instances that config.yaml does not name
		return s.deliverReply(tx, reply)
	}
	if reply.Notice {
		err = s.deliverNotice(tx, r, reply)
	} else {
		a, configured := s.roster.Named(r.Agent)
		err = s.takeAnswer(tx, &r, reply, a.Review || !configured)
	}
	if err != nil {
		return reply, err
	}
	if err := s.Updated(tx, r.ID); err != nil {
		return reply, err
	}
	return inbox.Load(store.InTx, tx, reply.ID)
}

// Updated moves a request as its pull agent says.
func (s *Service) Updated(tx *store.Tx, id int64) error {
	r, found, err := find(tx, `id = ? AND +`+isInHand+` AND state != 'running'`, id)
	if err != nil || !found {
		return err
	}
	m, err := inbox.Load(store.InTx, tx, id)
	if err != nil {
		return err
	}
	answered, err := hasAnswer(tx, r)
	if err != nil {
		return err
	}
	switch {
	case m.Status == inbox.Cancelled && !answered:
		if err := s.move(tx, &r, Cancelled, "by its agent"); err != nil {
			return err
		}
		return s.abandonAll(tx, "", inbox.StemmingFrom(r.ID))
	case m.Status.Closed():
		return s.markAnswered(tx, &r)
	case !r.State.pulled():
		return nil
	case m.Status == inbox.Blocked:
		return s.move(tx, &r, Blocked, "")
	}
	return s.move(tx, &r, Taken, "")
}

// deliverReply gives a new reply or notice to an instance, or to the operator. If it is a colleague's
// last word on something that a turn asked, it waits for a turn of its own. That turn's output goes
// to whoever made the first request, and never to the colleague.
func (s *Service) deliverReply(tx *store.Tx, reply inbox.Message) (inbox.Message, error) {
	r, found, err := find(tx, `id = ?`, reply.StemsFrom)
	if err != nil {
		return reply, err
	}
	if found && s.resumes(r, reply) {
		return reply, s.resume(tx, r, reply)
	}
	// An agent that Correo runs reads nothing but what starts a turn.
	if recipient, _ := s.directory.Instance(reply.To.ID); recipient.Wakeable {
		if err := s.messages.Acknowledge(tx, reply.ID); err != nil {
			return reply, err
		}
	}
	return s.messages.DeliverNew(tx, reply)
}

func (s *Service) resumes(r Request, reply inbox.Message) bool {
	a, _ := s.roster.Named(r.Agent)
	lastWord := reply.Status.Closed() || reply.Status == inbox.Blocked
	wanted := !r.State.GivenUp() && r.MergedInto == 0
	return lastWord && wanted && reply.To.ID == directory.AgentID(r.Agent) && !a.Pull && !r.State.pulled()
}

func (s *Service) resume(tx *store.Tx, r Request, reply inbox.Message) error {
	if err := s.addTurn(tx, r.ID, reply.ID); err != nil {
		return err
	}
	if r.State.InHand() && r.State != Waiting {
		return nil // it follows the present turn
	}
	return s.queueTurn(tx, &r, reply.ID)
}

// abandonAll cancels the open requests that match, and whatever colleagues were asked for them.
// Their senders get the notice, if there is one.
func (s *Service) abandonAll(tx *store.Tx, notice string, match inbox.Match) error {
	open, err := inbox.OpenRequests(store.InTx, tx, match)
	if err != nil {
		return err
	}
	for _, id := range open {
		if err := s.abandon(tx, id, notice); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) abandon(tx *store.Tx, id int64, notice string) error {
	m, err := inbox.Load(store.InTx, tx, id)
	if err != nil || m.Status.Closed() {
		return err
	}
	r, found, err := find(tx, `id = ?`, id)
	if err != nil {
		return err
	}
	if found {
		return s.end(tx, r, Cancelled, reason{cause: "its request was given up", notice: notice})
	}
	if err := s.cancelMessage(tx, Request{ID: id, From: m.From}, notice); err != nil {
		return err
	}
	return s.abandonAll(tx, "", inbox.StemmingFrom(id))
}

// Revoke is [directory.Directory.Revoke], and also tells those who were waiting
// on an instance that is now gone, and cancels what it had asked for.
func (s *Service) Revoke(ctx context.Context, id string) error {
	members, _, _ := s.directory.Discover(directory.Query{})
	if err := s.directory.Revoke(ctx, id); err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *store.Tx) error {
		for _, m := range members {
			if m.Agent != "" || m.ID != id && m.ProfileID != id {
				continue
			}
			if err := s.abandonAll(tx, "", inbox.SentBy(m.ID)); err != nil {
				return err
			}
			if err := s.abandonAll(tx, "The instance has left the directory.", inbox.SentTo(m.ID)); err != nil {
				return err
			}
		}
		return nil
	})
}
