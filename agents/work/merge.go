package work

import (
	"context"
	"slices"

	"correo/agents/inbox"
	"correo/agents/store"
)

// maxMerged bounds the mails that one turn answers together.
const maxMerged = 50

// mergedInto lists the requests that share one's outcome, oldest first.
func mergedInto(tx *store.Tx, id int64) ([]Request, error) {
	return selectRequests(store.InTx, tx, `merged_into = ? AND merged_into > 0 ORDER BY id`, id)
}

// Together lists a request and those that are merged into it, newest first.
func Together(ctx context.Context, q store.Querier, id int64) ([]Request, error) {
	return selectRequests(ctx, q, `(id = ?1 OR merged_into = ?1 AND merged_into > 0) ORDER BY id DESC`, id)
}

// Askers is the latest request of each sender among [Together].
func Askers(ctx context.Context, q store.Querier, id int64) ([]Request, error) {
	all, err := Together(ctx, q, id)
	var askers []Request
	for _, r := range all {
		if !slices.ContainsFunc(askers, func(a Request) bool { return a.From.ID == r.From.ID }) {
			askers = append(askers, r)
		}
	}
	return askers, err
}

// IsOpen reports whether r's answer is still to come, be it that of a request that it is merged into.
func IsOpen(tx *store.Tx, r Request) (bool, error) {
	if r.State != Merged {
		return r.State.Stoppable(), nil
	}
	newest, found, err := find(tx, `id = ?`, r.MergedInto)
	return found && newest.State.Stoppable(), err
}

// MergedMessages lists what a turn of r answers beside its own message, oldest first: the mails
// that are merged into it, and the colleagues' answers about those that no turn has dealt with.
func MergedMessages(tx *store.Tx, r Request) ([]int64, error) {
	return store.All(store.InTx, tx, store.Column[int64], `SELECT turns.id FROM requests JOIN turns ON request = requests.id
		WHERE merged_into = ? AND merged_into > 0 AND (turns.id = request OR turns.id >= turn) ORDER BY 1`, r.ID)
}

// Steer lets a new mail take over the unanswered mail in its conversation. It takes over all of
// it if the agent is steered, and otherwise only the request whose question it refuses, if any.
//
// It interrupts a running turn only if it may start in its place. Under a limit or a pause, that turn finishes.
// Mail in which the agent is only copied takes over nothing.
func (s *Service) Steer(tx *store.Tx, request, refuses int64) error {
	newest, err := Load(tx, request)
	if err != nil {
		return err
	}
	a, _ := s.roster.Named(newest.Agent)
	steered := a.Steer && !a.Pull && newest.Expects != AnswerIfAny
	if !steered && refuses == 0 {
		return nil
	}
	limit, err := newest.limit(s.meter.Limits(tx, newest.Agent))
	if err != nil {
		return err
	}
	paused, err := IsPaused(store.InTx, tx, newest.Agent)
	if err != nil {
		return err
	}
	var spared, knowsOfLimit bool
	err = each(tx, func(r Request) error {
		refused := r.State == Asking && r.Question == refuses
		if !refused {
			may, err := s.maySteer(tx, newest, r)
			if err != nil || !may || !steered {
				return err
			}
		}
		if r.State == Running && (limit != "" || paused) {
			spared = true
			return nil
		}
		knowsOfLimit = knowsOfLimit || r.Hold == ByLimit && r.From == newest.From
		newest.takeOver(r)
		s.announce(tx, r, TurnMerged, "")
		return s.merge(tx, r, newest.ID)
	}, `agent = ? AND thread = ? AND id < ? AND +state IN ('queued', 'held', 'running', 'asking')`, newest.Agent, newest.Thread, newest.ID)
	if err != nil {
		return err
	}
	switch {
	case limit == "" || newest.exempt || paused:
		return s.save(tx, newest)
	case knowsOfLimit:
		newest.told = true
		return s.hold(tx, &newest, ByLimit, limit)
	case spared:
		return s.holdBehindRunning(tx, newest, limit)
	}
	return s.save(tx, newest)
}

func (s *Service) maySteer(tx *store.Tx, newest, r Request) (bool, error) {
	// Somebody else's mail does not take a question away from the person who was asked.
	if r.State == Asking || r.From.Kind != inbox.Email || s.fromUnlisted(r) {
		return false, nil
	}
	answered, err := hasAnswer(tx, r)
	if err != nil || answered {
		return false, err
	}
	merged, err := store.Column[int](tx.QueryRow(`SELECT count(*) FROM requests WHERE merged_into IN (?, ?) AND merged_into > 0`, newest.ID, r.ID))
	return merged < maxMerged, err
}

// takeOver gives r what the next turn of an earlier request was to have.
func (r *Request) takeOver(earlier Request) {
	h := &r.Handover
	h.Interrupted = h.Interrupted || earlier.Handover.Interrupted || earlier.State == Running
	if earlier.Handover.Asked != nil { // even one that was allowed, since these words came before it could run
		h.Asked, h.Decided = earlier.Handover.Asked, true
		h.Proviso = earlier.Handover.Proviso
	}
	if earlier.State == Queued && earlier.exempt { // that turn was to run whatever the limits say
		r.exempt = true
	}
}

// merge ends a request's own work, since the turn of a later one answers it.
func (s *Service) merge(tx *store.Tx, r Request, into int64) error {
	s.processes.stopAfterCommit(tx, r.ID)
	r.MergedInto = into
	r.Handover = Handover{Interrupted: r.Handover.Interrupted || r.State == Running} // in case it comes to run alone after all
	if err := s.move(tx, &r, Merged, ""); err != nil {
		return err
	}
	if _, err := tx.Exec(`UPDATE requests SET merged_into = ? WHERE merged_into = ? AND merged_into > 0`, into, r.ID); err != nil {
		return err
	}
	if err := s.markRead(tx, r.Turn); err != nil {
		return err
	}
	if err := s.passOverTurns(tx, r); err != nil {
		return err
	}
	if err := s.messages.Mark(tx, r.ID, inbox.Completed, "answered with a later mail"); err != nil {
		return err
	}
	if err := s.deleteDrafts(tx, r.ID); err != nil {
		return err
	}
	if err := s.post.Withdraw(tx, r.ID); err != nil {
		return err
	}
	return s.abandonAll(tx, "", inbox.StemmingFrom(r.ID))
}

// unmerge gives the requests that match, among those that are merged into one, their own place in the queue again.
func (s *Service) unmerge(tx *store.Tx, from Request, match func(Request) bool) error {
	if from.Answer != 0 {
		return nil // they have had their answer
	}
	merged, err := mergedInto(tx, from.ID)
	if err != nil {
		return err
	}
	for _, r := range merged {
		if !match(r) {
			continue
		}
		if err := s.reopen(tx, r); err != nil {
			return err
		}
	}
	return nil
}
