// Package sending builds the carrier that the settings name, and keeps track of
// whether it works, so that a fault shows before an answer needs it.
package sending

import (
	"context"
	"errors"
	"sync"
	"time"

	"correo/agents/base/remedy"
	"correo/agents/base/timing"
	"correo/agents/base/wake"
	"correo/mail/account/signin"
	"correo/mail/carrier"
	"correo/mail/outbox"
)

// Monitor watches over sending. It is safe for concurrent use.
type Monitor struct {
	*Source
	outbox     *outbox.Outbox
	changed    func() // after each check
	recheck    wake.Signal
	failed     wake.Signal // a check has, whoever asked for it
	warm       wake.Signal
	retryAfter time.Duration

	mu     sync.Mutex
	report carrier.Report
	err    error // of the last check, until something is sent
}

// New returns a monitor that has checked nothing yet.
func New(source *Source, queue *outbox.Outbox, every timing.Intervals, changed func()) *Monitor {
	return &Monitor{
		Source: source, outbox: queue, changed: changed,
		retryAfter: 60 * every.OrDefaults().Retry, recheck: wake.NewSignal(), failed: wake.NewSignal(), warm: wake.NewSignal(),
	}
}

// Check tries the carrier without sending anything.
func (m *Monitor) Check(ctx context.Context) (report carrier.Report, err error) {
	s := m.settings.Get()
	c, err := m.Carrier()
	if err == nil {
		report, err = c.Check(ctx)
	}
	if ctx.Err() == nil && s.CarrierConfig() == m.settings.Get().CarrierConfig() {
		m.record(report, err)
		m.changed()
	}
	return report, err
}

// Reset has the carrier checked again, and whatever waited for it sent.
func (m *Monitor) Reset() {
	m.record(carrier.Report{}, nil)
	m.smtp.Close()
	m.outbox.RetryNow()
	m.recheck.Raise()
}

// Warm says that a mail is being written, so that the way out can be opened meanwhile.
func (m *Monitor) Warm() { m.warm.Raise() }

func (m *Monitor) warmOnRequest(ctx context.Context) {
	for {
		select {
		case <-m.warm:
		case <-ctx.Done():
			return
		}
		// A sign-in that is known to fail is not repeated: providers lock accounts over those.
		if _, failing := m.carrierHealth(); failing != nil {
			continue
		}
		if s := m.settings.Get(); s.SendsBySMTP() {
			if server, err := m.credentials.Account(s.Mailbox, signin.SMTP); err == nil {
				m.smtp.Warm(ctx, server)
			}
		}
	}
}

// Run checks at the start, after each Reset, and again while the carrier is down.
func (m *Monitor) Run(ctx context.Context) {
	var warming sync.WaitGroup
	defer warming.Wait()
	warming.Go(func() { m.warmOnRequest(ctx) })
	var again <-chan time.Time
	for m.recheck.Raise(); ; {
		select {
		case <-m.failed:
			again = m.nextCheck()
			continue
		case <-m.recheck:
		case <-again:
		case <-ctx.Done():
			return
		}
		again = nil
		_, _ = m.Check(ctx) // it records what it finds
	}
}

// nextCheck is nil unless the last check failed in a way that may pass by itself.
func (m *Monitor) nextCheck() <-chan time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	if failure, ok := errors.AsType[*carrier.Error](m.err); ok && failure.Kind != carrier.Broken {
		return time.After(max(m.retryAfter, failure.Wait))
	}
	return nil
}

func (m *Monitor) record(report carrier.Report, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report, m.err = report, err
	if err != nil {
		m.failed.Raise()
	}
}

// Sent says that a carrier has taken a mail, whatever the last check found.
func (m *Monitor) Sent() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.err = nil
}

// Health returns the last check's warnings, and why mail cannot leave if it cannot.
func (m *Monitor) Health(ctx context.Context) (warnings []string, err error) {
	warnings, err = m.carrierHealth()
	if err != nil {
		return warnings, err
	}
	stalled, _ := m.outbox.Stalled(ctx, time.Now()) // the database reports its own faults
	if stalled != "" {
		return warnings, remedy.New(stalled, "`correo outbox` shows each, and `correo outbox retry --all` tries them again")
	}
	return warnings, nil
}

// carrierHealth is what is known of the carrier itself, from checks and from sends.
func (m *Monitor) carrierHealth() (warnings []string, err error) {
	queue := m.outbox.Health()
	m.mu.Lock()
	defer m.mu.Unlock()
	if queue.Failing {
		return m.report.Warnings, errors.New(queue.Error)
	}
	return m.report.Warnings, m.err
}
