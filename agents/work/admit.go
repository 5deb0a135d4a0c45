package work

import (
	"context"

	"correo/agents/attachment"
	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
)

// Incoming is a request from anyone but a colleague. No limit of size applies to it.
type Incoming struct {
	From        inbox.Party
	Agent       string // its name in config.yaml
	Entry       string // the list entry that admitted a mail
	Thread      string // "" begins a new one
	Subject     string
	Text        string
	Attachments []attachment.File
	Expects     Expectation
}

// Admit queues a request. If a limit holds it, its sender is told in a later transaction.
func (s *Service) Admit(tx *store.Tx, in Incoming) (inbox.Message, error) {
	m, err := s.messages.Add(tx, inbox.Message{
		From: in.From, To: inbox.Party{Kind: inbox.Instance, ID: directory.AgentID(in.Agent)}, Type: inbox.Request,
		Thread: in.Thread, Subject: in.Subject, Text: in.Text, Entry: in.Entry,
	}, in.Attachments)
	if err != nil {
		return m, err
	}
	return s.enqueue(tx, in.Agent, m, in.Expects)
}

var operator = inbox.Party{Kind: inbox.Operator, ID: string(inbox.Operator)}

// Ask queues the operator's own words, which no limit holds. An empty thread
// begins a conversation. The answer comes as a [TurnAnswered] event.
func (s *Service) Ask(ctx context.Context, agent, thread, text string) (m inbox.Message, err error) {
	if !s.roster.Has(agent) {
		return m, refusal.NotFound.Errorf("there is no agent %q; `correo agent ls` lists them", agent)
	}
	if err := refusal.Blank("something to ask", text); err != nil {
		return m, err
	}
	err = s.db.Write(ctx, func(tx *store.Tx) (err error) {
		m, err = s.Admit(tx, Incoming{From: operator, Agent: agent, Thread: thread, Text: text})
		return err
	})
	return m, err
}

// enqueue makes a request of a new message. A pull agent gets it at once, if nothing stands in its way.
func (s *Service) enqueue(tx *store.Tx, agent string, m inbox.Message, expects Expectation) (inbox.Message, error) {
	round, err := s.roundFor(tx, agent, m)
	if err != nil {
		return m, err
	}
	r, err := s.add(tx, agent, m, expects, round)
	if err != nil {
		return m, err
	}
	if err := s.meter.Asked(tx, r); err != nil {
		return m, err
	}
	free, err := s.mayOfferAtOnce(tx, r)
	if err != nil || !free {
		return m, err
	}
	if m, err = s.messages.DeliverNew(tx, m); err != nil {
		return m, err
	}
	return m, s.Offer(tx, r)
}

func (s *Service) mayOfferAtOnce(tx *store.Tx, r Request) (bool, error) {
	if a, _ := s.roster.Named(r.Agent); !a.Pull {
		return false, nil
	}
	_, behind, err := find(tx, `state IN ('queued', 'held') AND agent = ? AND id != ?`, r.Agent, r.ID)
	if err != nil || behind {
		return false, err
	}
	person, err := personBehind(tx, r)
	if err != nil || s.unlisted(person) || person != "" && s.catchingUp() {
		return false, err
	}
	if paused, err := IsPaused(store.InTx, tx, r.Agent); err != nil || paused {
		return false, err
	}
	limit, err := r.limit(s.meter.Limits(tx, r.Agent))
	return limit == "", err
}
