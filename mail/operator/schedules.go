package operator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"correo/agents/base/remedy"
	"correo/agents/base/textutil"
	"correo/agents/schedule"
	"correo/mail/address"
	"correo/mail/config"
	"correo/mail/config/absent"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/feed"
)

// Scheduling decides when Correo writes first: for schedules, bookings and alerts.
type Scheduling struct {
	settings  *settings.Live
	schedules *schedule.Service
	absent    *absent.Keeper
	feed      *feed.Feed
	running   Running
}

// NewScheduling joins those actions to their parts.
func NewScheduling(live *settings.Live, schedules *schedule.Service, keeper *absent.Keeper, events *feed.Feed, running Running) *Scheduling {
	return &Scheduling{live, schedules, keeper, events, running}
}

// recipients reads the addresses that the operator typed, each of which must be on the list.
func recipients(s *settings.Snapshot, typed ...string) (clean []string, err error) {
	for _, text := range typed {
		a, err := address.Parse(text)
		if err != nil {
			return nil, err
		}
		if !s.Lists(a.String()) || a.Local == "*" {
			return nil, remedy.Wrap(fmt.Errorf("%s is not a person on the list, and Correo writes to nobody else", a), "allow them first")
		}
		if !slices.Contains(clean, a.String()) {
			clean = append(clean, a.String())
		}
	}
	return clean, nil
}

func (o *Scheduling) Schedules(ctx context.Context) ([]schedule.Schedule, error) {
	o.settings.Fresh(ctx)
	return o.schedules.All(ctx)
}

func (o *Scheduling) AddSchedule(ctx context.Context, s config.Schedule) (control.Outcome, error) {
	// A new schedule does not take over the pause or the missed run of one that an edit has removed.
	o.settings.Fresh(ctx)
	if err := o.absent.EndSchedule(ctx, s.Name); err != nil {
		return control.Outcome{}, err
	}
	return o.save(ctx, s, func(c *config.Config) (int, error) {
		c.Schedules = append(c.Schedules, s)
		return len(c.Schedules) - 1, nil
	})
}

func (o *Scheduling) EditSchedule(ctx context.Context, s config.Schedule) (control.Outcome, error) {
	return o.save(ctx, s, func(c *config.Config) (int, error) { return scheduleIn(c, s.Name) })
}

func scheduleIn(c *config.Config, name string) (int, error) {
	if i := c.ScheduleIndex(name); i >= 0 {
		return i, nil
	}
	return 0, remedy.Wrap(fmt.Errorf("config.yaml has no schedule %q", name), "`correo schedule ls` lists them")
}

func (o *Scheduling) save(ctx context.Context, s config.Schedule, place func(*config.Config) (int, error)) (_ control.Outcome, err error) {
	if s.To, err = recipients(o.settings.Fresh(ctx), s.To...); err != nil {
		return control.Outcome{}, err
	}
	var at int
	saved, err := o.settings.Change(ctx, func(c *config.Config) (err error) {
		if at, err = place(c); err == nil {
			c.Schedules[at] = s
		}
		return err
	})
	if err != nil {
		return control.Outcome{}, err
	}
	s = saved.Schedules[at]
	cron, err := schedule.ParseCron(s.Cron, s.Zone)
	return done(o.feed, err, "%s runs %s, and writes to %s. `correo schedule run %[1]s` tries it now.", s.Name, cron, textutil.Few(s.To))
}

func (o *Scheduling) RemoveSchedule(ctx context.Context, name string) (control.Outcome, error) {
	if strings.HasPrefix(name, schedule.BookingPrefix) {
		return done(o.feed, o.schedules.EndBooking(ctx, name), "Ended %s. Whoever asked for it is not told.", name)
	}
	_, err := o.settings.Change(ctx, func(c *config.Config) error {
		at, err := scheduleIn(c, name)
		if err == nil {
			c.Schedules = slices.Delete(c.Schedules, at, at+1)
		}
		return err
	})
	if err != nil {
		return control.Outcome{}, err
	}
	return done(o.feed, o.absent.EndSchedule(ctx, name), "Removed the schedule %s. A run that has begun still ends.", name)
}

func (o *Scheduling) RunSchedule(ctx context.Context, name string) (control.Outcome, error) {
	when := o.running.when()
	if o.settings.Fresh(ctx).Mailbox.Address == "" {
		when = " once a mailbox is connected, since its report needs an address to come from"
	}
	_, err := o.schedules.RunNow(ctx, name)
	return done(o.feed, err, "%s will run%s.", name, when)
}

func (o *Scheduling) PauseSchedule(ctx context.Context, name string) (control.Outcome, error) {
	o.settings.Fresh(ctx)
	_, err := o.schedules.Pause(ctx, name)
	return done(o.feed, err, "%s is paused, until you resume it.", name)
}

func (o *Scheduling) ResumeSchedule(ctx context.Context, name string) (control.Outcome, error) {
	o.settings.Fresh(ctx)
	s, err := o.schedules.Resume(ctx, name)
	return done(o.feed, err, "%s runs again, next on %s.", name, s.Next.Local().Format("Mon 2 Jan at 15:04"))
}

func (o *Scheduling) SetPreferences(ctx context.Context, p control.Preferences) (control.Outcome, error) {
	if p == (control.Preferences{}) {
		return alertsGoTo(o.settings.Fresh(ctx)), nil
	}
	if p.Alerts != nil && *p.Alerts != "" {
		if _, err := recipients(o.settings.Fresh(ctx), *p.Alerts); err != nil {
			return control.Outcome{}, err
		}
	}
	s, err := o.settings.Change(ctx, func(c *config.Config) error {
		c.Alerts, c.Limits.NoteAfter = *cmp.Or(p.Alerts, &c.Alerts), cmp.Or(c.Limits.NoteAfter, p.NoteAfter)
		return nil
	})
	if err != nil {
		return control.Outcome{}, err
	}
	return alertsGoTo(s), nil
}

func alertsGoTo(s *settings.Snapshot) control.Outcome {
	return said("Alerts go to %s.", cmp.Or(s.Alerts, "nobody"))
}
