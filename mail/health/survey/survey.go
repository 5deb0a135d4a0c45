// Package survey asks each part of the engine what is wrong with it now, and words
// the answers as problems.
package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"correo/agents/schedule"
	"correo/agents/store"
	"correo/agents/turns"
	"correo/mail/account"
	"correo/mail/carrier/sending"
	"correo/mail/config/absent"
	"correo/mail/config/settings"
	"correo/mail/health"
	"correo/mail/watch"
)

// Parts are what is asked.
type Parts struct {
	NoEngine    error // set when a subcommand has opened the home by itself
	DB          *store.DB
	Settings    *settings.Live
	Credentials *account.Credentials
	Watcher     func() (*watch.Watcher, error)
	Sending     *sending.Monitor
	Meter       *turns.Meter
	Turns       *turns.Dispatcher
	Schedules   *schedule.Service
	Absent      *absent.Keeper
}

// Problems returns those that stand.
func (p Parts) Problems(ctx context.Context) (found []health.Problem) {
	add := func(kind health.Kind, subject string, err error) {
		if err != nil && ctx.Err() == nil {
			found = append(found, health.Of(kind, subject, err))
		}
	}
	s := p.Settings.Get()
	add(health.Stopped, "", p.NoEngine)
	if kind, err := p.reading(s); err != nil {
		add(kind, "", err)
	}
	if _, err := p.Sending.Health(ctx); err != nil && s.CanSend() {
		add(health.Sending, "", fmt.Errorf("cannot send: %w", err))
	}
	for _, a := range s.Agents {
		if err := s.Unready(a, p.Credentials.Peek); err != nil {
			add(health.Unready, a.Name, fmt.Errorf("%s cannot take a turn: %w", a.Name, err))
		}
	}
	stored, err := p.storedProblems(ctx)
	queueErr := cmp.Or(p.DB.Explain(err), p.Schedules.Fault(), p.Turns.Fault())
	if !store.IsFault(queueErr) { // or else it is the database's problem
		add(health.Queue, "", queueErr)
	}
	add(health.Database, "", p.DB.Fault())
	return slices.Concat(found, stored, unlistedProblems(s))
}

// reading says why mail is not being read, if it is not.
func (p Parts) reading(s *settings.Snapshot) (health.Kind, error) {
	if s.Mailbox.Address == "" {
		return health.NoMailbox, account.ErrNoMailbox
	}
	w, _ := p.Watcher() // there is none until an engine has started one
	if w == nil {
		return "", nil
	}
	state := w.Health()
	if state.Err != nil {
		return health.Reading, fmt.Errorf("cannot read mail: %w", account.Explain(state.Err))
	}
	if !state.Connected && state.LastSuccess.IsZero() {
		return health.Connecting, errors.New("still connecting to the mailbox")
	}
	return "", nil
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
