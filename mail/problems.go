package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"correo/agents/base/textutil"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/account"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/health"
	"correo/mail/watch"
)

// findProblems asks each part what is wrong with it now.
func (e *Engine) findProblems(ctx context.Context) (found []health.Problem) {
	add := func(kind health.Kind, subject string, err error) {
		if err != nil && ctx.Err() == nil {
			found = append(found, health.Of(kind, subject, err))
		}
	}
	s := e.settings.Get()
	if e.run.Load() == nil {
		add(health.Stopped, "", control.ErrNoEngine)
	}
	if s.Mailbox.Address == "" {
		add(health.NoMailbox, "", account.ErrNoMailbox)
	} else if w, err := e.mailbox.watcher(); err == nil {
		if reading := w.Health(); reading.Err != nil {
			add(health.Reading, "", fmt.Errorf("cannot read mail: %w", account.Explain(reading.Err)))
		} else if !reading.Connected && reading.LastSuccess.IsZero() {
			add(health.Connecting, "", errors.New("still connecting to the mailbox"))
		}
	}
	if _, err := e.sending.Health(ctx); err != nil && s.CanSend() {
		add(health.Sending, "", fmt.Errorf("cannot send: %w", err))
	}
	for _, a := range s.Agents {
		if err := s.Unready(a, e.credentials.Peek); err != nil {
			add(health.Unready, a.Name, fmt.Errorf("%s cannot take a turn: %w", a.Name, err))
		}
	}
	stored, err := e.storedProblems(ctx)
	if err = cmp.Or(e.db.Explain(err), e.schedules.Fault(), e.turns.Fault()); !store.IsFault(err) {
		add(health.Queue, "", err)
	}
	add(health.Database, "", e.db.Fault())
	return slices.Concat(found, stored, unlistedProblems(s))
}

// storedProblems are those that are read from the database. The error is the first that it gave.
func (e *Engine) storedProblems(ctx context.Context) (found []health.Problem, first error) {
	for _, find := range []func(context.Context) ([]health.Problem, error){
		e.stuckMail, e.pausedAll, e.standstill, e.usedUpPlans, e.agentProblems, e.absent.Problems, e.scheduleProblems,
	} {
		more, err := find(ctx)
		found = append(found, more...)
		first = cmp.Or(first, err)
	}
	return found, first
}

// stuckMail is one problem for all the mail that cannot be taken in.
func (e *Engine) stuckMail(ctx context.Context) ([]health.Problem, error) {
	deferred, err := watch.Deferrals(ctx, e.db, e.settings.Get().CursorName())
	stuck := slices.DeleteFunc(deferred, func(d watch.Deferral) bool { return d.Stuck == "" })
	if len(stuck) == 0 {
		return nil, err
	}
	return []health.Problem{{
		Kind:   health.Deferred,
		Cause:  fmt.Sprintf("%s cannot be taken in (message %d of %s: %s)", textutil.Count(len(stuck), "mail"), stuck[0].UID, stuck[0].Folder, stuck[0].Stuck),
		Remedy: "other mail is read, and this is tried again until it works or is moved out of that folder",
	}}, nil
}

// pausedAll is a problem although the operator chose it, so that a forgotten pause does not pass for health.
func (e *Engine) pausedAll(ctx context.Context) ([]health.Problem, error) {
	agents := e.settings.Get().Agents
	for _, a := range agents {
		if paused, err := work.IsPaused(ctx, e.db, a.Name); err != nil || !paused {
			return nil, err
		}
	}
	if len(agents) == 0 {
		return nil, nil
	}
	return []health.Problem{{Kind: health.Paused, Cause: "every agent is paused, so mail is read and waits", Remedy: "go on with `correo resume`"}}, nil
}

func (e *Engine) standstill(ctx context.Context) ([]health.Problem, error) {
	still, err := e.meter.Standstill(ctx, e.db)
	if still == nil {
		return nil, err
	}
	return []health.Problem{{
		Kind:   health.Limit,
		Cause:  fmt.Sprintf("the limit %s is holding every new request, and lifts at midnight (%s)", still.Limit, still.Lifts.Format("Mon 2 Jan 15:04 MST")),
		Remedy: "raise it with `correo set`, or run what is held with `correo release`",
	}}, nil
}

func (e *Engine) usedUpPlans(ctx context.Context) (found []health.Problem, err error) {
	for _, a := range e.settings.Get().Agents {
		plan, err := work.PlanOf(ctx, e.db, a.Name, time.Now())
		if err != nil {
			return nil, err
		}
		if plan != nil {
			found = append(found, health.Problem{
				Kind: health.Limit, Subject: a.Name, Cause: a.Name + " has used up its plan, so its requests are held " + plan.Outlook(),
				Remedy: fmt.Sprintf("wait, or change its plan or its model and run `correo agent try %s`", a.Name),
			})
		}
	}
	return found, nil
}

func (e *Engine) agentProblems(ctx context.Context) (found []health.Problem, err error) {
	failing, err := e.turns.Failing(ctx)
	for _, f := range failing {
		p := health.Problem{
			Kind: health.Failing, Subject: f.Agent, Detail: f.Detail, Since: f.Since,
			Cause:  fmt.Sprintf("%s has failed its last %d turns: it %s", f.Agent, f.Failures, f.Cause),
			Remedy: fmt.Sprintf("`correo agent try %s` shows why, and one good turn clears this", f.Agent),
		}
		if f.SignedOut {
			p.Cause, p.Remedy = f.Agent+" is not signed in", fmt.Sprintf("sign its tool in, or fix its key, and run `correo agent try %s`", f.Agent)
		}
		found = append(found, p)
	}
	return found, err
}

// unlistedProblems are the settings whose mail can go to nobody.
func unlistedProblems(s *settings.Snapshot) (found []health.Problem) {
	unlisted := func(setting string, addresses ...string) {
		if addresses[0] != "" && !slices.ContainsFunc(addresses, s.Lists) {
			found = append(found, health.Problem{
				Kind: health.Unlisted, Subject: setting, Cause: fmt.Sprintf("%s is %s, who is not on the list and so gets no mail", setting, addresses[0]),
				Remedy: "allow them, or change it",
			})
		}
	}
	unlisted("the address for alerts", s.Alerts)
	for _, a := range s.Agents {
		unlisted(a.Name+"'s reviewer", a.Reviewer)
	}
	for _, each := range s.Schedules {
		unlisted("the recipient of "+each.Name, each.To...)
	}
	return found
}

// scheduleProblems are the schedules that have paused themselves.
func (e *Engine) scheduleProblems(ctx context.Context) (found []health.Problem, err error) {
	paused, err := e.schedules.Failing(ctx)
	for _, p := range paused {
		found = append(found, health.Problem{
			Kind: health.Schedule, Subject: p.Name, Detail: p.Cause, Since: p.LastAt, Cause: fmt.Sprintf("the schedule %s is paused, %s", p.Name, p.Paused),
			Remedy: fmt.Sprintf("`correo schedule ls` shows why, and `correo schedule resume %s` goes on", p.Name),
		})
	}
	return found, err
}
