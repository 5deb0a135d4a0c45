package turns

import (
	"cmp"

	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
)

// route is the inbox's router: it queues the messages that need a turn, and
// keeps back the answers that need a review.
func (s *Scheduler) route(tx *store.Tx, m inbox.Message) (withhold bool, err error) {
	r := s.current()
	if from, ok := r.withID(m.From.ID); ok && !m.Notice {
		if withhold, err = s.outgoing(tx, from, m); withhold || err != nil {
			return withhold, err
		}
	}
	to, ours := r.withID(m.To.ID)
	if !ours && r != nil { // what comes for an agent that has just been removed is queued too, to be held
		to.Name, ours = r.names[m.To.ID]
	}
	switch {
	case m.Type == inbox.Request && ours:
		j, err := s.enqueue(tx, to, m, m)
		if err != nil || !to.Pull {
			return true, err
		}
		offered, err := s.offerAtOnce(tx, r, to, j)
		return !offered, err
	case m.Type == inbox.Reply && ours && !to.Pull:
		return s.resume(tx, to, m)
	}
	return false, nil
}

// outgoing sees what an agent of ours sends.
func (s *Scheduler) outgoing(tx *store.Tx, from Agent, m inbox.Message) (withhold bool, err error) {
	consults := m.Type == inbox.Request && m.StemsFrom != 0
	mailed := m.To.Kind.Mailed()
	if !consults && m.Type != inbox.Reply {
		return false, nil
	}
	request := m.InReplyTo
	if consults {
		request = m.StemsFrom
	}
	jobs, err := selectJobs(inTx, tx, `id = ? AND agent = ?`, request, from.Name)
	if err != nil || len(jobs) == 0 {
		return mailed && from.Review, err
	}
	switch j := jobs[0]; {
	case consults:
		s.announce(tx, s.about(j, Consulted, s.sender(m.To).Name))
	case from.Pull && j.State != Running:
		s.announce(tx, s.answered(j, m, mailed && from.Review))
		if mailed && from.Review {
			return true, s.askReviewer(tx, from.Name, m)
		}
		return false, nil
	}
	return mailed, nil // the end of the turn decides whether it is a draft
}

func (s *Scheduler) answered(j job, reply inbox.Message, draft bool) Event {
	e := s.about(j, TurnAnswered, reply.Text)
	if draft {
		e.Kind, e.Turn = TurnDrafted, reply.ID
	}
	return e
}

// resume queues a turn for a colleague's last word on something that a turn asked.
// Its output goes to whoever made the first request, and never to the colleague.
func (s *Scheduler) resume(tx *store.Tx, a Agent, reply inbox.Message) (queued bool, err error) {
	if reply.StemsFrom != 0 && (reply.Status.Closed() || reply.Status == inbox.Blocked) {
		request, err := inbox.Load(inTx, tx, reply.StemsFrom)
		if err != nil && refusal.KindOf(err) != refusal.NotFound {
			return false, err
		}
		if request.To == reply.To && request.Status != inbox.Cancelled {
			_, err := s.enqueue(tx, a, reply, request)
			return true, err
		}
	}
	return false, s.inbox.Acknowledge(tx, reply.ID)
}

func (s *Scheduler) enqueue(tx *store.Tx, a Agent, m, request inbox.Message) (job, error) {
	j := job{
		Turn: Turn{ID: m.ID, State: Queued, Since: s.now()}, request: request.ID, agent: a.Name, thread: request.Thread,
		from: request.From, entry: cmp.Or(request.Entry, request.From.ID), subject: label(request.Subject),
		exempt: m.From.Kind == inbox.Operator, silentSince: s.now(),
	}
	tx.AfterCommit(s.wakeUp.Raise)
	if m.ID == request.ID {
		if err := s.recordSender(tx, j.from, j.Since, Spending{}); err != nil {
			return j, err
		}
	}
	_, err := tx.Exec(`INSERT INTO turns (id, request_id, agent, thread, from_kind, from_id, entry, subject, state, since, exempt, silent_since)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?10)`,
		j.ID, j.request, j.agent, j.thread, j.from.Kind, j.from.ID, j.entry, j.subject, j.State, store.At(j.Since), j.exempt)
	return j, err
}

// offerAtOnce spares a pull agent's request the queue, if nothing stands in its way.
func (s *Scheduler) offerAtOnce(tx *store.Tx, r *roster, a Agent, j job) (bool, error) {
	var behind bool
	err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM turns WHERE state IN ('queued', 'held') AND agent = ? AND id < ?)`, a.Name, j.ID).Scan(&behind)
	if err != nil || behind {
		return false, err
	}
	person, err := personBehind(tx, j)
	if err != nil || s.unlisted(person) || s.awaitsMailbox(person) {
		return false, err
	}
	if limit, err := s.meter(tx, r, a).limitOn(j); err != nil || limit != "" {
		return false, err
	}
	return true, s.begin(tx, &j, Offered)
}
