package turns

import (
	"cmp"
	"slices"

	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
)

// These are what a sender can do from their mail. Each runs in the transaction that admits it.

const (
	inThreads = `agent = ? AND thread IN (SELECT value FROM json_each(?))`
	// maxMerged bounds the mails that one turn answers together.
	maxMerged = 50
)

// Stopped is a request that was given up.
type Stopped struct {
	Subject string
	From    inbox.Party
	Running bool
}

// Stop ends an agent's running turn in some conversations, and all that waits in them. Those
// who asked are told, apart from the person who stopped it.
func (s *Scheduler) Stop(tx *store.Tx, agent string, threads []string, by string) (stopped []Stopped, err error) {
	if err := closeAnswered(tx); err != nil {
		return nil, err
	}
	err = eachJob(tx, func(j job) error {
		excerpts, err := inbox.Excerpts(inTx, tx, []int64{j.request}, openingChars)
		stopped = append(stopped, Stopped{cmp.Or(label(excerpts[j.request].Text), j.subject), j.from, j.State == Running})
		notice := by + " stopped this, so " + agent + " will not answer it."
		if j.stoppedBy = by; j.from.ID == by {
			notice = ""
		}
		return cmp.Or(err, s.end(tx, j, Cancelled, "stopped by "+by, notice))
	}, inThreads+` AND +`+unfinished, agent, store.JSON(&threads))
	return stopped, err
}

// RetryLatest queues again, under the limits, the latest failed turn in some conversations that was to answer a sender.
func (s *Scheduler) RetryLatest(tx *store.Tx, agent string, threads []string, sender string) (found bool, err error) {
	failed, err := selectJobs(inTx, tx, inThreads+` AND +state IN ('failed', 'expired') AND ? IN (
		SELECT from_id UNION SELECT merged.from_id FROM json_each(turns.handover, '$.earlier') JOIN turns AS merged ON merged.id = value)
		ORDER BY id DESC LIMIT 1`,
		agent, store.JSON(&threads), sender)
	if err != nil || len(failed) == 0 {
		return false, err
	}
	j := failed[0]
	if s.fromUnlisted(j) {
		return true, refusal.Conflict.Errorf("that request was to be answered together with a mail from someone who is no longer on the list, " +
			"so it cannot be run again; send it anew")
	}
	j.exempt, j.told = false, false
	return true, s.runAgain(tx, j)
}

// Absorb lets the turn for a new mail take over unanswered mail in its conversation, and returns
// those requests. It takes over all of it if the agent is steered, and otherwise only the turn at
// the question which that mail refuses, if it refuses one.
func (s *Scheduler) Absorb(tx *store.Tx, request, refuses int64) (absorbed []int64, err error) {
	newest, err := loadJob(tx, request)
	if err != nil {
		return nil, err
	}
	a, _ := s.current().named(newest.agent)
	steered := a.Steer && !a.Pull
	if !steered && refuses == 0 {
		return nil, nil
	}
	h := &newest.handover
	err = eachJob(tx, func(j job) error {
		refused := j.State == Asking && j.Question == refuses
		// Somebody else's mail does not take a question away from the person who was asked.
		if !refused && (!steered || j.State == Asking || j.from.Kind != inbox.Email || len(h.Earlier)+len(j.handover.Earlier) >= maxMerged) {
			return nil
		}
		absorbed = append(absorbed, j.request)
		h.Earlier = slices.Concat(h.Earlier, j.handover.Earlier, []int64{j.request, j.ID}) // which differ for a colleague's answer
		h.Interrupted = h.Interrupted || j.handover.Interrupted || j.State == Running
		if j.handover.Asked != nil { // even one that was allowed, since these words came before it could run
			h.Asked, h.Decided = j.handover.Asked, true
		}
		return s.merge(tx, j)
	}, `agent = ? AND thread = ? AND id < ? AND +state IN ('queued', 'running', 'asking')`, newest.agent, newest.thread, newest.ID)
	slices.Sort(h.Earlier)
	h.Earlier = slices.Compact(h.Earlier)
	return absorbed, cmp.Or(err, save(tx, newest))
}

// merge ends a turn whose request a later one answers.
func (s *Scheduler) merge(tx *store.Tx, j job) error {
	j.Cause = ""
	if err := cmp.Or(s.move(tx, j, Merged), s.inbox.Deliver(tx, j.ID), s.inbox.Acknowledge(tx, j.ID),
		s.inbox.Mark(tx, j.request, inbox.Completed, "answered with a later mail")); err != nil {
		return err
	}
	tx.AfterCommit(func() { s.interrupt(j) })
	s.announce(tx, s.about(j, TurnMerged, ""))
	return s.abandonAll(tx, "", inbox.StemmingFrom(j.request))
}

// tellMerged tells the other people whose mail j had taken over that it gets no answer, once each.
func (s *Scheduler) tellMerged(tx *store.Tx, j job, notice string) error {
	notice = cmp.Or(notice, j.agent+" was to answer this together with a later mail, which has been cancelled. Send it again if you still need it.")
	told := []string{j.from.ID, j.stoppedBy}
	for _, id := range slices.Backward(j.handover.Earlier) {
		m, err := inbox.Load(inTx, tx, id)
		if err == nil && m.From.Kind == inbox.Email && s.listed(m.From.ID) && !slices.Contains(told, m.From.ID) {
			told, err = append(told, m.From.ID), s.notify(tx, m, m.Status, notice)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dropMerged takes the turns that match out of those that j has taken over, and returns them.
func dropMerged(tx *store.Tx, j *job, match func(job) bool) ([]job, error) {
	if len(j.handover.Earlier) == 0 {
		return nil, nil
	}
	merged, err := selectJobs(inTx, tx, `id IN (SELECT value FROM json_each(?)) ORDER BY id`, store.JSON(&j.handover.Earlier))
	if err != nil {
		return nil, err
	}
	var dropped []job
	for _, earlier := range merged {
		if match(earlier) {
			dropped = append(dropped, earlier)
			j.handover.Earlier = slices.DeleteFunc(j.handover.Earlier, func(id int64) bool { return id == earlier.ID })
		}
	}
	return dropped, nil
}

// unmerge gives the turns that match, among those that j has taken over, their own place in the queue again.
func (s *Scheduler) unmerge(tx *store.Tx, j *job, match func(job) bool) error {
	dropped, err := dropMerged(tx, j, match)
	if err != nil || len(dropped) == 0 {
		return err
	}
	for _, earlier := range dropped {
		if earlier.State != Merged { // it had asked a colleague, and the turn for that answer is what was merged
			continue
		}
		earlier.handover = handover{Interrupted: earlier.header != ""}
		if err := s.reopen(tx, earlier); err != nil {
			return err
		}
	}
	return save(tx, *j)
}
