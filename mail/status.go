package mail

import (
	"context"
	"maps"
	"slices"
	"sync"

	"correo/agents/runner"
	"correo/mail/carrier"
	"correo/mail/control"
	"correo/secrets"
)

// problemKind names a fault that stands until it is mended.
type problemKind int

const (
	configProblem problemKind = iota
	apiProblem
	metricsProblem
	storageProblem
)

// notes are the parts of the snapshot that no other part keeps.
type notes struct {
	mu sync.Mutex
	noted
}

type noted struct {
	problems       map[problemKind]string
	pairingRefused string
	signIn         control.SignIn
	sending        struct {
		report carrier.Report
		err    error // of the last check, until something is sent
	}
}

func (n *notes) set(change func(*noted)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change(&n.noted)
}

func (n *notes) get() noted {
	n.mu.Lock()
	defer n.mu.Unlock()
	all := n.noted
	all.problems = maps.Clone(all.problems)
	return all
}

// problem records a fault, or with nil its end. A new one is also said in the feed.
func (e *Engine) problem(kind problemKind, err error) {
	var fresh bool
	e.notes.set(func(n *noted) {
		if err == nil {
			delete(n.problems, kind)
			return
		}
		if n.problems == nil {
			n.problems = map[problemKind]string{}
		}
		fresh, n.problems[kind] = n.problems[kind] != err.Error(), err.Error()
	})
	if fresh {
		e.say(control.Bad, "%v", err)
	}
}

func (e *Engine) Next(ctx context.Context, seen control.Cursor) (control.Update, error) {
	update, err := e.feed.Next(ctx, seen)
	if err == nil {
		update.Status, err = e.Status(ctx)
	}
	return update, err
}

func (e *Engine) Status(ctx context.Context) (control.Status, error) {
	s := e.current(ctx)
	n := e.notes.get()
	status := control.Status{
		ConfigFile: e.options.Home.ConfigFile(), Problems: []string{}, Secrets: string(e.secretsPlace(s)),
		Mailbox: e.mailboxStatus(s), SignIn: n.signIn, API: e.doors.url(), LocalAPI: e.doors.localURL(),
		Allow: append([]string{}, s.Allow...), Phrase: string(s.gate.Phrase), PairingRefused: n.pairingRefused,
		DefaultAgent: s.Default(), Agents: []control.AgentStatus{}, Confinement: control.Confinement(runner.Confinement()),
	}
	if l := e.life.Load(); l != nil {
		status.Running, status.Started = true, l.started
	}
	if embedded := e.options.Embedded; embedded != nil {
		status.Intake = embedded.Intake
	}
	for _, kind := range slices.Sorted(maps.Keys(n.problems)) {
		status.Problems = append(status.Problems, n.problems[kind])
	}
	e.feed.Count(&status)

	working, err := e.turns.Status(ctx)
	for _, agent := range s.Agents {
		status.Agents = append(status.Agents, control.AgentStatus{
			Agent: agent, Address: s.addressOf(agent.Name), Default: agent.Name == status.DefaultAgent, Status: working[agent.Name],
		})
	}
	if err == nil {
		status.Sending, err = e.sendingStatus(ctx, s, n)
	}
	if err != nil && ctx.Err() == nil { // the rest is still worth showing
		status.Problems = append(status.Problems, e.db.Explain(err).Error())
	}
	return status, ctx.Err()
}

func (e *Engine) mailboxStatus(s *setup) control.MailboxStatus {
	status := control.MailboxStatus{Mailbox: s.Mailbox, State: control.Off}
	status.Aliases = append([]string{}, status.Aliases...)
	w, err := e.watching()
	if err != nil {
		return status
	}
	health := w.Health()
	status.LastSuccess, status.RetryAt, status.Polling, status.Folders = health.LastSuccess, health.RetryAt, health.Polling, health.Folders
	switch {
	case health.Connected:
		status.State = control.Watching
	case health.Err != nil:
		status.State, status.Error = control.Failing, withNextStep(health.Err).Error()
	default:
		status.State = control.Connecting
	}
	return status
}

// secretsPlace says where the mailbox's secret is, or "" if there is none.
func (e *Engine) secretsPlace(s *setup) secrets.Place {
	if place, saved := e.secrets.Where(secretOf(s.Mailbox)); saved {
		return place
	}
	return ""
}
