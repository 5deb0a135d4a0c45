package operator

import (
	"context"
	"time"

	"correo/agents/sandbox"
	"correo/agents/turns"
	"correo/mail/account"
	"correo/mail/carrier/sending"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/exchange"
	"correo/mail/feed"
	"correo/mail/health"
	"correo/mail/listen"
	"correo/mail/outbox"
)

// Monitor shows where things stand.
type Monitor struct {
	settings    *settings.Live
	credentials *account.Credentials
	turns       *turns.Dispatcher
	outbox      *outbox.Outbox
	sending     *sending.Monitor
	feed        *feed.Feed
	problems    *health.List
	watcher     Watcher
	session     func() Session
}

// Session is what the snapshot shows of this run of the engine, and no part stores.
type Session struct {
	Started        time.Time // zero unless the engine was started
	Addresses      listen.Addresses
	Intake         string
	SignIn         control.SignIn
	PairingFailure exchange.PairingFailure
}

// NewMonitor joins those actions to their parts.
func NewMonitor(
	live *settings.Live, credentials *account.Credentials, dispatcher *turns.Dispatcher, queue *outbox.Outbox, monitor *sending.Monitor,
	events *feed.Feed, problems *health.List, watcher Watcher, session func() Session,
) *Monitor {
	return &Monitor{live, credentials, dispatcher, queue, monitor, events, problems, watcher, session}
}

func (o *Monitor) Next(ctx context.Context, seen feed.Cursor) (control.Update, error) {
	changes, err := o.feed.Next(ctx, seen)
	update := control.Update{Cursor: changes.Cursor, Events: changes.Events, Reset: changes.Reset}
	if err == nil {
		update.Status, err = o.Status(ctx)
	}
	return update, err
}

func (o *Monitor) Status(ctx context.Context) (control.Status, error) {
	s := o.settings.Fresh(ctx)
	session, counts := o.session(), o.feed.Counts()
	status := control.Status{
		Running: !session.Started.IsZero(), Started: session.Started,
		ConfigFile: s.Home.ConfigFile(), Problems: []string{}, Paused: []string{}, Secrets: string(o.credentials.Place(s.Mailbox)),
		SignIn: session.SignIn, API: session.Addresses.API, LocalAPI: session.Addresses.Local, Intake: session.Intake,
		Allow: append([]string{}, s.Allow...), Phrase: string(s.Gate.Phrase),
		PairingRefused: session.PairingFailure.Why, PairingDrop: session.PairingFailure.Drop, PairingFix: session.PairingFailure.Fix,
		Alerts: s.Alerts, DefaultAgent: s.Default(), Agents: []control.AgentStatus{}, Confinement: control.Confinement(sandbox.Confinement()),
		Admitted: counts.Admitted, Answered: counts.Answered, Dropped: counts.Dropped, Drops: counts.Drops, Traffic: counts.Traffic,
		Today: counts.Today, DropTotals: counts.Totals,
	}
	working, err := o.turns.Status(ctx)
	for _, agent := range s.Agents {
		status.Agents = append(status.Agents, control.AgentStatus{
			Agent: agent, Address: s.AddressOf(agent.Name), Default: agent.Name == status.DefaultAgent, Status: working[agent.Name],
		})
		if working[agent.Name].Paused {
			status.Paused = append(status.Paused, agent.Name)
		}
	}
	if err == nil {
		status.Sending, err = o.sendingStatus(ctx, s, status.Running)
	}
	status.Health = o.problems.All(ctx)
	status.Mailbox = o.mailboxStatus(s)        // after those, so that a mailbox which is still connecting is among them
	if err != nil && len(status.Health) == 0 { // the rest is still worth showing
		status.Health = append(status.Health, health.Of(health.Database, "", err))
	}
	for _, problem := range status.Health {
		if !problem.Kind.HasOwnField() {
			status.Problems = append(status.Problems, problem.String())
		}
	}
	return status, ctx.Err()
}

func (o *Monitor) mailboxStatus(s *settings.Snapshot) control.MailboxStatus {
	status := control.MailboxStatus{Mailbox: s.Mailbox, State: control.Off}
	status.Aliases = append([]string{}, status.Aliases...)
	w, err := o.watcher()
	if err != nil {
		return status
	}
	reading := w.Health()
	status.LastSuccess, status.RetryAt, status.Polling, status.Folders = reading.LastSuccess, reading.RetryAt, reading.Polling, reading.Folders
	switch {
	case reading.Connected:
		status.State = control.Watching
	case reading.Err != nil:
		status.State, status.Error = control.Failing, account.Explain(reading.Err).Error()
	default:
		status.State = control.Connecting
	}
	return status
}

func (o *Monitor) sendingStatus(ctx context.Context, s *settings.Snapshot, running bool) (status control.SendingStatus, err error) {
	notes, failure := o.sending.Health(ctx)
	status = control.SendingStatus{Carrier: s.CarrierConfig(), State: control.SendingReady, Notes: notes}
	if name := status.Carrier.Key; name != "" {
		_, unset := o.credentials.Peek(name)
		status.HasKey = unset == nil
	}
	switch {
	case !s.CanSend():
		status.State = control.SendingOff
	case failure != nil:
		status.State, status.Error = control.SendingFailing, failure.Error()
	case !running:
		status.State = control.SendingOff
	}
	if status.Counts, err = o.outbox.Counts(ctx); err == nil {
		status.Replies, err = latestReplies(ctx, o.outbox, 5)
	}
	return status, err
}
