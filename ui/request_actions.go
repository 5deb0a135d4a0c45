package ui

import (
	"cmp"
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
	"correo/agents/work"
	"correo/mail/control"
	"correo/ui/slash"
)

// requestAction is something that can be done to one request, or to many at once.
type requestAction struct {
	keys, does string
	did        string // sums up many, before their number
	applies    func(history.Request) bool
	otherwise  string
	do         func(context.Context, history.Request) (control.Outcome, error)
	// ask, if set, is the question before it is done.
	ask func([]history.Request) slash.Question
}

// requestActions are the keys that act on requests. Each is for those of them to which it applies.
func (m *model) requestActions(requests []history.Request) []action {
	asking := keep(requests, func(r history.Request) bool { return r.Question != 0 })
	drafted := keep(requests, hasDraft)
	actions := []action{
		bind("a", "answer", func() tea.Cmd { return m.showQuestion(asking[0].Question) }).unless(len(asking) == 0, "No question is open here."),
		bind("s", counted("send", drafted), func() tea.Cmd { return m.sendDrafts(draftsOf(drafted)...) }).unless(len(drafted) == 0, noDraft),
	}
	for _, a := range []requestAction{m.retrying(), m.releasing(), m.dismissing(), m.discarding(), m.cancelling()} {
		actions = append(actions, m.bindRequests(a, requests))
	}
	return actions
}

func (m *model) bindRequests(a requestAction, requests []history.Request) action {
	requests = keep(requests, a.applies)
	return bind(a.keys, counted(a.does, requests), func() tea.Cmd {
		var q slash.Question
		if a.ask != nil {
			q = a.ask(requests)
		}
		return m.confirm(q.Ask, q.Detail, func() tea.Cmd { return m.act(forEach(requests, a.did, a.do)) })
	}).unless(len(requests) == 0, a.otherwise)
}

func counted(does string, requests []history.Request) string {
	if len(requests) < 2 {
		return does
	}
	return does + " " + number(len(requests))
}

// forEach goes on after a refusal, since one item may have changed meanwhile, and then says how many were left.
func forEach[T any](items []T, did string, do func(context.Context, T) (control.Outcome, error)) func(context.Context) (control.Outcome, error) {
	if len(items) == 1 {
		return with(do, items[0])
	}
	return func(ctx context.Context) (control.Outcome, error) {
		var refusals []error
		for _, item := range items {
			if _, err := do(ctx, item); err != nil {
				refusals = append(refusals, err)
			}
		}
		if len(refusals) > 0 {
			return control.Outcome{}, fmt.Errorf("%s %d of %d. The first that was refused: %w", did, len(items)-len(refusals), len(items), refusals[0])
		}
		return control.Outcome{Text: fmt.Sprintf("%s all %d.", did, len(items))}, nil
	}
}

const noDraft = "No draft waits here."

func hasDraft(r history.Request) bool { return r.Draft != 0 }

func draftsOf(requests []history.Request) (ids []int64) {
	for _, r := range requests {
		ids = append(ids, r.Draft)
	}
	return ids
}

func (m *model) retrying() requestAction {
	return requestAction{
		keys: "r", does: "retry", did: "Retried", otherwise: "Only a request that failed or was cancelled can be retried.",
		applies: func(r history.Request) bool { return r.State == history.Failed || r.State == history.Cancelled },
		do: func(ctx context.Context, r history.Request) (control.Outcome, error) {
			if r.Reply != 0 {
				return m.Operator.RetrySend(ctx, r.Reply)
			}
			return m.Operator.RetryTurn(ctx, r.Turn)
		},
	}
}

func (m *model) releasing() requestAction {
	return requestAction{
		keys: "u", does: "release", did: "Released", otherwise: "No limit is holding it.",
		applies: func(r history.Request) bool {
			return r.State == history.Held && cmp.Or(r.Hold, work.ByLimit) == work.ByLimit
		},
		do: func(ctx context.Context, r history.Request) (control.Outcome, error) {
			return m.Operator.Release(ctx, work.Selection{Turn: r.Turn})
		},
	}
}

func (m *model) dismissing() requestAction {
	return requestAction{
		keys: "x", does: "dismiss", did: "Dismissed", otherwise: "Only a failure can be dismissed.",
		applies: func(r history.Request) bool { return r.State == history.Failed && r.NeedsOperator },
		do: func(ctx context.Context, r history.Request) (control.Outcome, error) {
			return m.Operator.Dismiss(ctx, r.ID)
		},
	}
}

func (m *model) discarding() requestAction {
	return requestAction{
		keys: "d", does: "discard", did: "Discarded", otherwise: noDraft, applies: hasDraft,
		ask: func(all []history.Request) slash.Question {
			return slash.Question{Ask: "Discard " + count(len(all), "draft") + "?", Detail: "Nothing is mailed. Each turn can then be retried."}
		},
		do: func(ctx context.Context, r history.Request) (control.Outcome, error) {
			return m.Operator.DiscardDraft(ctx, r.Draft)
		},
	}
}

func (m *model) cancelling() requestAction {
	return requestAction{
		keys: "c", does: "cancel", did: "Cancelled", otherwise: "Its turn is over.",
		applies: func(r history.Request) bool {
			return r.State.Open() && r.State != history.Draft && r.State != history.Sending
		},
		ask: func(all []history.Request) slash.Question {
			return slash.Question{Ask: "Cancel " + count(len(all), "request") + "?", Detail: "Each sender is told. It can be retried from its conversation."}
		},
		do: func(ctx context.Context, r history.Request) (control.Outcome, error) {
			return m.Operator.CancelTurn(ctx, r.Turn)
		},
	}
}
