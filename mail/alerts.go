package mail

import (
	"context"
	"fmt"
	"slices"

	"correo/agents/work"
	"correo/mail/health"
	"correo/mail/post/alert"
)

func (e *Engine) newAlerts() *alert.Alerter {
	return alert.New(alert.Options{
		DB: e.db, Mail: e.post.Alert, Problems: e.alertable,
		To: func() string {
			if s := e.settings.Get(); s.Lists(s.Alerts) && e.hasMailbox() {
				return s.Alerts
			}
			return ""
		},
	})
}

// alertable is the list of problems, and the limits that hold only some requests, which it leaves out.
func (e *Engine) alertable(ctx context.Context) ([]health.Problem, error) {
	all := e.problems.All(ctx)
	holding, err := work.HeldByLimits(ctx, e.db)
	for _, h := range holding {
		coversAgent := func(p health.Problem) bool {
			return p.Kind == health.Limit && (p.Subject == "" || p.Subject == h.Agent)
		}
		if slices.ContainsFunc(all, coversAgent) {
			continue
		}
		all = append(all, health.Problem{
			Kind: health.Limit, Subject: h.Agent, Cause: fmt.Sprintf("the limit %s is holding requests to %s", h.Limit, h.Agent),
			Remedy: "wait for it to lift, raise it in config.yaml, or run `correo release`",
		})
	}
	return all, err
}
