package survey

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"correo/agents/base/textutil"
	"correo/agents/work"
	"correo/mail/health"
	"correo/mail/watch"
)

// storedProblems are those that are read from the database. The error is the first that it gave.
func (p Parts) storedProblems(ctx context.Context) (found []health.Problem, first error) {
	for _, find := range []func(context.Context) ([]health.Problem, error){
		p.stuckMail, p.pausedAll, p.standstill, p.usedUpPlans, p.agentProblems, p.Absent.Problems, p.scheduleProblems,
	} {
		more, err := find(ctx)
		found = append(found, more...)
		first = cmp.Or(first, err)
	}
	return found, first
}

// stuckMail is one problem for all the mail that cannot be taken in.
func (p Parts) stuckMail(ctx context.Context) ([]health.Problem, error) {
	deferred, err := watch.Deferrals(ctx, p.DB, p.Settings.Get().CursorName())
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
func (p Parts) pausedAll(ctx context.Context) ([]health.Problem, error) {
	agents := p.Settings.Get().Agents
	for _, a := range agents {
		if paused, err := work.IsPaused(ctx, p.DB, a.Name); err != nil || !paused {
			return nil, err
		}
	}
	if len(agents) == 0 {
		return nil, nil
	}
	return []health.Problem{{Kind: health.Paused, Cause: "every agent is paused, so mail is read and waits", Remedy: "go on with `correo resume`"}}, nil
}

func (p Parts) standstill(ctx context.Context) ([]health.Problem, error) {
	still, err := p.Meter.Standstill(ctx, p.DB)
	if still == nil {
		return nil, err
	}
	return []health.Problem{{
		Kind:   health.Limit,
		Cause:  fmt.Sprintf("the limit %s is holding every new request, and lifts at midnight (%s)", still.Limit, still.Lifts.Format("Mon 2 Jan 15:04 MST")),
		Remedy: "raise it with `correo set`, or run what is held with `correo release`",
	}}, nil
}

func (p Parts) usedUpPlans(ctx context.Context) (found []health.Problem, err error) {
	for _, a := range p.Settings.Get().Agents {
		plan, err := work.PlanOf(ctx, p.DB, a.Name, time.Now())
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

func (p Parts) agentProblems(ctx context.Context) (found []health.Problem, err error) {
	failing, err := p.Turns.Failing(ctx)
	for _, f := range failing {
		problem := health.Problem{
			Kind: health.Failing, Subject: f.Agent, Detail: f.Detail, Since: f.Since,
			Cause:  fmt.Sprintf("%s has failed its last %d turns: it %s", f.Agent, f.Failures, f.Cause),
			Remedy: fmt.Sprintf("`correo agent try %s` shows why, and one good turn clears this", f.Agent),
		}
		if f.SignedOut {
			problem.Cause = f.Agent + " is not signed in"
			problem.Remedy = fmt.Sprintf("sign its tool in, or fix its key, and run `correo agent try %s`", f.Agent)
		}
		found = append(found, problem)
	}
	return found, err
}

// scheduleProblems are the schedules that have paused themselves.
func (p Parts) scheduleProblems(ctx context.Context) (found []health.Problem, err error) {
	paused, err := p.Schedules.Failing(ctx)
	for _, s := range paused {
		found = append(found, health.Problem{
			Kind: health.Schedule, Subject: s.Name, Detail: s.Cause, Since: s.LastAt, Cause: fmt.Sprintf("the schedule %s is paused, %s", s.Name, s.Paused),
			Remedy: fmt.Sprintf("`correo schedule ls` shows why, and `correo schedule resume %s` goes on", s.Name),
		})
	}
	return found, err
}
