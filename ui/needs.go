package ui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/base/lazyregexp"
	"correo/agents/history"
	"correo/agents/work"
	"correo/mail/health"
	"correo/theme"
	"correo/ui/widget"
)

// needKind is what the operator has to do about something. The most urgent comes first.
type needKind int

const (
	needsAnswer needKind = iota // a question, which expires
	needsFixing                 // a problem
	needsReview
	needsResending
	needsRetrying
	needsReleasing
	needsResuming
)

// need is all that waits for the operator for one cause: a problem, or some requests.
type need struct {
	kind     needKind
	cause    string // tells it from others of its kind
	problem  health.Problem
	requests []history.Request // oldest first
}

func (n need) key() string { return fmt.Sprint(n.kind, " ", n.cause) }

// deadline orders the needs of one kind. A question's is when it expires, and any other's how long it has stood.
func (n need) deadline() time.Time {
	switch n.kind {
	case needsFixing:
		return time.Time{} // the engine has put them in order
	case needsAnswer:
		return n.requests[0].Expires
	}
	return n.requests[0].Since
}

func needOf(r history.Request) need {
	switch {
	case r.Question != 0:
		return need{kind: needsAnswer, cause: fmt.Sprint(r.Question)}
	case r.Draft != 0:
		return need{kind: needsReview, cause: r.Agent}
	case r.Hold == work.ByPause:
		return need{kind: needsResuming, cause: r.Agent}
	case r.State == history.Held:
		return need{kind: needsReleasing, cause: r.Cause}
	case r.Reply != 0:
		return need{kind: needsResending, cause: gistOf(r)}
	}
	return need{kind: needsRetrying, cause: gistOf(r)}
}

// gistOf is the line that says what went wrong. An older engine gives only the whole cause.
func gistOf(r history.Request) string { return cmp.Or(r.Gist, history.Gist(r.Cause)) }

// problems are the engine's, less the one that passes by itself.
func (m *model) problems() []health.Problem {
	return slices.DeleteFunc(slices.Clone(m.status.Health), func(p health.Problem) bool { return p.Kind == health.Connecting })
}

// gatherNeeds groups the problems and the requests by cause.
func (m *model) gatherNeeds() {
	m.needs = nil
	for _, p := range m.problems() {
		m.needs = append(m.needs, need{kind: needsFixing, cause: p.Key(), problem: p})
	}
	places := map[string]int{}
	for _, r := range slices.Backward(m.requests) {
		if !r.NeedsOperator {
			continue
		}
		n := needOf(r)
		place, known := places[n.key()]
		if !known {
			place = len(m.needs)
			places[n.key()] = place
			m.needs = append(m.needs, n)
		}
		m.needs[place].requests = append(m.needs[place].requests, r)
	}
	slices.SortStableFunc(m.needs, func(a, b need) int { return cmp.Or(int(a.kind-b.kind), a.deadline().Compare(b.deadline())) })
	for _, dialog := range m.dialogs {
		if list, ok := dialog.(*needsDialog); ok {
			list.refresh()
		}
	}
}

// needing counts each problem and each request.
func (m *model) needing() (n int) {
	for _, each := range m.needs {
		n += max(len(each.requests), 1)
	}
	return n
}

func (m *model) showProblem(p health.Problem) tea.Cmd {
	return m.open(&textDialog{m: m, title: "Problem", note: "since " + m.stamp(p.Since), body: func(width int) []string {
		return widget.Paragraphs(
			widget.Item(markBad(), theme.Bad, withKeys(p.Cause), width), widget.Wrap(theme.Muted, p.Detail, width), widget.Wrap(theme.Text,
				withKeys(p.Remedy), width))
	}})
}

var limitInCause = lazyregexp.New(`(?:([\w-]+)'s )?(\w+_per_\w+) \(`)

// limitKey is the setting behind the limit that a cause names, or "". agent is the one that it holds.
func (m *model) limitKey(cause, agent string) string {
	match := limitInCause().FindStringSubmatch(cause)
	if match == nil {
		return ""
	}
	owner, limit := match[1], match[2]
	if limit == "thread_turns_per_hour" && m.agentNamed(agent).Limits.ThreadTurnsPerHour > 0 {
		owner = agent
	}
	if owner == "" {
		return "limits." + limit
	}
	return "agents." + owner + ".limits." + limit
}
