package work

import (
	"context"
	"fmt"
	"time"

	"correo/agents/runner"
	"correo/agents/store"
)

// PlanSchema keeps which agents have used up their tool's plan.
const PlanSchema = `CREATE TABLE used_up_plans (
	agent  TEXT PRIMARY KEY,
	runner TEXT NOT NULL, -- the agent's tool and model
	since  INTEGER NOT NULL,
	resets INTEGER NOT NULL,
	stated INTEGER NOT NULL -- the tool gave that time
) STRICT, WITHOUT ROWID`

const (
	// planRetry is how long a plan is left alone if its tool does not say when it resets.
	planRetry = time.Hour
	// leastPlanWait holds once a reset has come and brought nothing.
	leastPlanWait = 5 * time.Minute
)

// UsedUpPlan is a plan that allows its agent no more for now. It holds requests as any limit does.
type UsedUpPlan struct {
	Agent  string
	Resets time.Time
	stated bool
}

// Limit names it beside the limits of config.yaml.
func (p UsedUpPlan) Limit() string { return p.Agent + "'s plan (used up until " + p.when() + ")" }

func (p UsedUpPlan) when() string { return p.Resets.Local().Format("Mon 2 Jan 15:04 MST") }

// Outlook tells a sender when the work goes on.
func (p UsedUpPlan) Outlook() string {
	if p.stated {
		return "until its plan resets, on " + p.when()
	}
	return "until its plan resets. Its tool does not say when, so Correo tries each hour, next on " + p.when()
}

// PlanOf returns an agent's plan if that is used up at a time, or else nil.
func PlanOf(ctx context.Context, q store.Querier, agent string, at time.Time) (*UsedUpPlan, error) {
	plans, err := store.All(ctx, q, func(row store.Row) (p UsedUpPlan, err error) {
		err = row.Scan(&p.Agent, store.Time(&p.Resets), &p.stated)
		return p, err
	}, `SELECT agent, resets, stated FROM used_up_plans WHERE agent = ? AND resets > ?`, agent, store.At(at))
	if len(plans) == 0 {
		return nil, err
	}
	return &plans[0], err
}

// PlanWorks notes that a turn which began at a time has worked, and so ends a hold from before then.
func (l *Ledger) PlanWorks(tx *store.Tx, agent string, began time.Time) error {
	done, err := tx.Exec(`DELETE FROM used_up_plans WHERE agent = ? AND since <= ?`, agent, store.At(began))
	if err != nil {
		return err
	}
	if ended, _ := done.RowsAffected(); ended > 0 {
		tx.AfterCommit(l.HoldsMayLift)
	}
	return nil
}

// awaitsPlan reports whether a failure is one to wait out. Unless the tool names a distant time, that ends after a week.
func (s *Service) awaitsPlan(r Request, failure *runner.Error) bool {
	if failure == nil || failure.Kind != runner.UsedUp {
		return false
	}
	return s.now().Sub(r.silentSince) < holdLife || failure.Resets.Sub(s.now()) > planRetry
}

// runnerOf names what a plan belongs to.
func (s *Service) runnerOf(agent string) string {
	a, _ := s.roster.Named(agent)
	return fmt.Sprint(a.Preset, a.ACP, a.ToolModel)
}

// forgetChangedPlans ends the holds of agents that an edit has given another tool or model.
func (s *Service) forgetChangedPlans(tx *store.Tx) error {
	agents, err := store.All(store.InTx, tx, store.Column[string], `SELECT agent FROM used_up_plans`)
	if err != nil {
		return err
	}
	for _, agent := range agents {
		if _, err := tx.Exec(`DELETE FROM used_up_plans WHERE agent = ? AND runner != ?`, agent, s.runnerOf(agent)); err != nil {
			return err
		}
	}
	return nil
}

// awaitPlan puts a request back in the queue, where the used-up plan holds it with the agent's others.
func (s *Service) awaitPlan(tx *store.Tx, r Request, failure *runner.Error) error {
	now := s.now()
	before, err := PlanOf(store.InTx, tx, r.Agent, now)
	if err != nil {
		return err
	}
	plan := UsedUpPlan{Agent: r.Agent, Resets: failure.Resets, stated: !failure.Resets.IsZero()}
	isNews := plan.stated && before == nil
	switch {
	case !plan.stated:
		plan.Resets = now.Add(planRetry)
	case !plan.Resets.After(now), r.planTold && plan.Resets.Sub(now) < leastPlanWait:
		plan.Resets, isNews = now.Add(leastPlanWait), false
	}
	_, err = tx.Exec(`REPLACE INTO used_up_plans VALUES (?, ?, ?, ?, ?)`, r.Agent, s.runnerOf(r.Agent), store.At(now), store.At(plan.Resets), plan.stated)
	if err != nil {
		return err
	}
	tx.AfterCommit(func() { time.AfterFunc(plan.Resets.Sub(now), s.HoldsMayLift) }) // after a restart or a sleep, the sweep finds it
	if isNews {
		if err := s.requeueHeld(tx, r.Agent); err != nil {
			return err
		}
	}
	r.limitTold = r.planTold && !isNews
	r.planTold, r.Again, r.exempt = true, true, false
	return s.move(tx, &r, Queued, "")
}

// requeueHeld has an agent's requests held afresh, so that their senders are told the new time.
func (s *Service) requeueHeld(tx *store.Tx, agent string) error {
	return each(tx, func(r Request) error {
		r.limitTold = false
		return s.move(tx, &r, Queued, "")
	}, `state = 'held' AND hold = ? AND agent = ?`, ByLimit, agent)
}
