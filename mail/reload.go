package mail

import (
	"context"
	"fmt"
	"time"

	"correo/agents/base/remedy"
	"correo/mail/config/settings"
	"correo/mail/exchange"
	"correo/mail/feed"
	"correo/mail/health"
)

func (e *Engine) newSettings() *settings.Live {
	o := settings.Options{Home: e.options.Home, Prepare: e.prepareSettings, Applied: e.settingsApplied, Reloaded: e.settingsReloaded}
	if mailbox := e.options.Embedded; mailbox != nil {
		o.Embedded, e.credentials.Embedded = new(mailbox.Config()), mailbox.Account
	}
	return settings.New(o)
}

// prepareSettings readies the parts that must know new settings before any mail is judged by them.
func (e *Engine) prepareSettings(ctx context.Context, s *settings.Snapshot) (err error) {
	s.Gate.LookupTXT = e.keys.Lookup
	if s.Gate.Phrase, s.SpentPhrases, err = exchange.Phrases(ctx, e.db, len(s.Allow) == 0); err != nil {
		return err
	}
	agents, limits := s.Roster(e.credentials.Key)
	return e.roster.Configure(ctx, agents, limits)
}

// settingsApplied tells the other parts what has changed.
func (e *Engine) settingsApplied(ctx context.Context, old, s *settings.Snapshot) {
	defer e.feed.Touch()
	e.problems.Set(health.Config, nil)
	if err := e.schedules.Configure(ctx, s.ScheduleSpecs()); err != nil {
		e.problems.Set(health.Config, remedy.Wrap(fmt.Errorf("apply the schedules: %w", err), "save config.yaml again"))
	}
	e.exchange.ForgetPairingFailure()
	if old != nil {
		sameAccount := old.Mailbox.SignsInLike(s.Mailbox)
		if !sameAccount || old.Carrier != s.Carrier {
			e.sending.Reset()
		}
		if !sameAccount {
			e.reader.restart()
		}
		e.listeners.Sync()
	}
	if err := e.work.SettingsChanged(ctx); err != nil {
		e.problems.Set(health.Config, remedy.Wrap(fmt.Errorf("apply the settings to the open requests: %w", err), "save config.yaml again"))
	}
	_ = e.absent.Note(ctx, time.Now()) // the database reports its own faults, and pruning notes again
}

func (e *Engine) settingsReloaded(err error) {
	if err != nil {
		e.problems.Set(health.Config, fmt.Errorf("%w (the last good settings stay in force)", err))
		return
	}
	e.feed.Say(feed.Info, "config.yaml changed, and is in force")
}
