package mail

import (
	"context"

	"correo/agents/runner"
	"correo/agents/schedule"
	"correo/mail/config"
	"correo/mail/exchange"
	"correo/mail/feed"
)

func (e *Engine) newSchedules() *schedule.Service {
	return schedule.New(schedule.Options{
		DB: e.db, Roster: e.roster, Starter: exchange.Starter{Settings: e.settings, Work: e.work}, Post: e.post,
		Listed: e.settings.Lists, CanMail: e.hasMailbox, CatchingUp: e.catchUp.UnderWay,
		Check: func(ctx context.Context, agent string, command []string) (runner.CheckResult, error) {
			s := e.settings.Get()
			if a := s.Agent(agent); a != nil {
				return e.runner.Check(ctx, s.Spec(*a, e.credentials.Key), command)
			}
			return runner.CheckResult{}, config.NoSuchAgent(agent)
		},
		Changed: e.scheduleChanged,
	})
}

func (e *Engine) scheduleChanged(line string) {
	if line == "" {
		e.feed.Touch()
		return
	}
	e.feed.Say(feed.Info, "%s", line)
	e.alerts.Wake()
}

// hasMailbox reports whether there is an address to write from.
func (e *Engine) hasMailbox() bool { return e.settings.Get().Mailbox.Address != "" }
