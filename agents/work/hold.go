package work

import (
	"context"
	"fmt"
	"time"

	"correo/agents/refusal"
	"correo/agents/store"
)

const (
	maxHeld  = 100 // by a limit, for each list entry
	holdLife = 7 * 24 * time.Hour
)

// limit names the limit that keeps r from starting, or is "".
func (r Request) limit(limitOn LimitOn) (string, error) {
	if r.exempt {
		return "", nil
	}
	return limitOn(r.Thread)
}

// MayStart reports whether a request that was queued or held may start now. If the list or a limit
// stands in its way, it holds it. Mail from unlisted people that it had taken over is left out of it.
// Ask [Service.CatchingUp] once for a whole line: if that ended halfway through, a later request would start first.
func (s *Service) MayStart(tx *store.Tx, r Request, limitOn LimitOn, catchingUp bool) (bool, error) {
	person, err := personBehind(tx, r)
	if err != nil || catchingUp && person != "" {
		return false, err
	}
	if paused, err := IsPaused(store.InTx, tx, r.Agent); err != nil || paused {
		return false, err
	}
	limit, err := r.limit(limitOn)
	if err != nil {
		return false, err
	}
	var hold Hold
	if s.unlisted(person) {
		hold = SenderUnlisted
	} else if limit != "" {
		hold = ByLimit
	}
	if hold != "" && hold == r.Hold && s.now().Sub(r.Since) < holdLife {
		return false, nil
	}
	// Ending an earlier request in the line can end this one.
	if _, unchanged, err := find(tx, `id = ? AND state = ?`, r.ID, r.State); err != nil || !unchanged {
		return false, err
	}
	tx.AfterCommit(s.queued.Raise) // the line has moved, and its caller may have looked at only a part of it
	switch hold {
	case SenderUnlisted:
		return false, s.holdUnlisted(tx, r)
	case ByLimit:
		return false, s.holdByLimit(tx, r, limit)
	}
	return true, s.unmerge(tx, r, s.fromUnlisted)
}

// CatchingUp reports whether work for people must wait, because a /stop may lie unread.
func (s *Service) CatchingUp() bool { return s.catchingUp() }

// hold keeps a request back. Its week begins anew if it was held for another reason.
func (s *Service) hold(tx *store.Tx, r *Request, why Hold, cause string) error {
	r.Hold, r.Since = why, s.now()
	s.announce(tx, *r, TurnHeld, cause)
	return s.move(tx, r, Held, cause)
}

// holdByLimit keeps a request back, or expires it if it has been held for a week.
func (s *Service) holdByLimit(tx *store.Tx, r Request, limit string) error {
	if r.Hold == ByLimit {
		return s.endWeek(tx, r, limit)
	}
	ofEntry, err := store.Column[int](tx.QueryRow(`SELECT count(*) FROM requests WHERE state = 'held' AND hold = ? AND entry = ?`, ByLimit, r.Entry))
	if err != nil {
		return err
	}
	if ofEntry >= maxHeld && !r.wasPaused {
		return s.end(tx, r, Expired, reason{
			cause:  fmt.Sprintf("%s is reached, and %d requests from %s are held already", limit, maxHeld, r.Entry),
			notice: fmt.Sprintf("%s has reached a limit and has too much waiting, so it will not see this. Send it again later.", r.Agent),
		})
	}
	if err := s.hold(tx, &r, ByLimit, limit); err != nil {
		return err
	}
	return s.explainLimit(tx, r)
}

// endWeek expires a request that has been held for a week. If its tool named a
// reset in that week or later, its sender was promised an answer, so it gets another week.
func (s *Service) endWeek(tx *store.Tx, r Request, limit string) error {
	plan, err := PlanOf(store.InTx, tx, r.Agent, r.Since)
	if err != nil {
		return err
	}
	if plan != nil && plan.stated {
		r.Since = s.now()
		return s.save(tx, r)
	}
	return s.end(tx, r, Expired, reason{
		cause:  "held for a week by " + limit,
		notice: fmt.Sprintf("This was held for a week by a limit, and has expired. Send it again if %s should still see it.", r.Agent),
	})
}

// explainLimit tells those who asked, unless the agent is holding something else of theirs.
func (s *Service) explainLimit(tx *store.Tx, r Request) error {
	if r.Answer != 0 || r.limitTold {
		return nil
	}
	askers, err := Askers(store.InTx, tx, r.ID)
	if err != nil {
		return err
	}
	text := r.Agent + " has reached a limit on its work, so this is held. It will be answered when the limit " +
		"lifts or the operator releases it, and so will anything else that you send meanwhile."
	plan, err := PlanOf(store.InTx, tx, r.Agent, s.now())
	if err != nil {
		return err
	}
	if plan != nil {
		text = r.Agent + " has used up its plan, so this is held " + plan.Outlook() + ". It then goes on by itself, " +
			"also with anything else that you send meanwhile. Reply /stop to end it."
	}
	for _, asker := range askers {
		_, knows, err := find(tx, `state = 'held' AND hold = ? AND agent = ? AND +from_id = ? AND id != ?`, ByLimit, r.Agent, asker.From.ID, r.ID)
		if err != nil {
			return err
		}
		if knows || asker.MergedInto != 0 && asker.told && plan == nil {
			continue
		}
		if err := s.explainDelay(tx, asker, text); err != nil {
			return err
		}
	}
	return nil
}

// holdBehindRunning holds a mail that would have interrupted a turn. Its sender must know that it has not.
func (s *Service) holdBehindRunning(tx *store.Tx, r Request, limit string) error {
	if err := s.hold(tx, &r, ByLimit, limit); err != nil {
		return err
	}
	return s.explainDelay(tx, r, r.Agent+" has reached a limit on its work, so this is held until the limit lifts or the operator releases it. "+
		"It is still working on the earlier mail, and has not seen this one. Reply /stop to stop both.")
}

func (s *Service) explainDelay(tx *store.Tx, r Request, text string) error {
	r.told = true
	if err := s.save(tx, r); err != nil {
		return err
	}
	return s.notify(tx, r, "", text)
}

// requeueLifted takes the requests out of hold whose limit an edit has raised, so that they no longer seem to need the operator.
func (s *Service) requeueLifted(tx *store.Tx) error {
	limits := map[string]LimitOn{}
	for _, a := range s.roster.Agents() {
		limits[a.Name] = s.meter.Limits(tx, a.Name)
	}
	return each(tx, func(r Request) error {
		if limits[r.Agent] == nil {
			return nil
		}
		limit, err := r.limit(limits[r.Agent])
		if err != nil {
			return err
		}
		if limit != "" {
			return s.move(tx, &r, Held, limit) // its number may have changed
		}
		r.limitTold = true
		s.announce(tx, r, TurnReleased, "")
		return s.move(tx, &r, Queued, "")
	}, `state = 'held' AND hold = ?`, ByLimit)
}

// Selection picks held requests. The zero Selection picks all of them.
type Selection struct {
	Agent string `json:"agent,omitempty"`
	Turn  int64  `json:"turn,omitempty"`
}

// Release lets the requests that a limit holds run, whatever the limits say, and counts them.
func (s *Service) Release(ctx context.Context, which Selection) (n int, err error) {
	err = s.db.Write(ctx, func(tx *store.Tx) error {
		return each(tx, func(r Request) error {
			if !s.roster.Has(r.Agent) || s.fromUnlisted(r) {
				return nil // more than a limit holds it
			}
			n++
			r.exempt = true
			s.announce(tx, r, TurnReleased, "")
			return s.move(tx, &r, Queued, "")
		}, `state = 'held' AND hold = ?3 AND ?1 IN ('', agent) AND ?2 IN (0, id, turn)`, which.Agent, which.Turn, ByLimit)
	})
	if err == nil && n == 0 && which.Turn != 0 {
		return 0, refusal.NotFound.Errorf("request %d is not held by a limit", which.Turn)
	}
	return n, err
}
