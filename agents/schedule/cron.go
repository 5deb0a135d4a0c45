package schedule

import (
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for systems that have no zone files

	"github.com/robfig/cron/v3"

	"correo/agents/refusal"
)

// wildcard is the bit with which the library marks a field that was written as *.
const wildcard = 1 << 63

// Cron is a cron line in a time zone.
type Cron struct {
	fields cron.SpecSchedule
	zone   *time.Location
}

var zones sync.Map // by name; loading one reads a file

// Zone returns the time zone of that name, or for "" this machine's.
func Zone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	} else if known, ok := zones.Load(name); ok {
		return known.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, refusal.Invalid.Errorf("%.60q is not a time zone; name one like Europe/Madrid or UTC", name)
	}
	zones.Store(name, zone)
	return zone, nil
}

// ParseCron reads five fields, or a word such as @daily.
func ParseCron(line, zoneName string) (Cron, error) {
	const form = `write minute, hour, day, month and weekday, like "0 8 * * 1-5"`
	zone, err := Zone(zoneName)
	if err != nil {
		return Cron{}, err
	}
	if strings.Contains(line, "TZ=") {
		return Cron{}, refusal.Invalid.Errorf("the cron line %.80q names a time zone; give that as zone", line)
	}
	parsed, err := cron.ParseStandard(sundayAsZero(line))
	if err != nil {
		return Cron{}, refusal.Invalid.Errorf("%.80q is not a cron line (%v); %s", line, err, form)
	}
	fields, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return Cron{}, refusal.Invalid.Errorf("%.80q is an interval, and not a cron line; %s", line, form)
	}
	c := Cron{*fields, zone}
	if fields.Minute == 0 || fields.Hour == 0 || c.Next(time.Now()).IsZero() { // the library would look for an empty field without end
		return Cron{}, refusal.Invalid.Errorf("the cron line %.80q names a time that never comes", line)
	}
	return c, nil
}

// sundayAsZero rewrites the weekday 7, which crontabs allow and the library does not.
func sundayAsZero(line string) string {
	fields := strings.Fields(line)
	if len(fields) == 5 {
		days := strings.Split(fields[4], ",")
		for i, day := range days {
			if from, isRange := strings.CutSuffix(day, "-7"); isRange {
				days[i] = from + "-6,0"
			} else if day == "7" {
				days[i] = "0"
			}
		}
		fields[4] = strings.Join(days, ",")
	}
	return strings.Join(fields, " ")
}

// Next returns the first run after a moment. A time of day that daylight saving skips runs an
// hour later, and one that it repeats runs once. The library would skip and double them.
func (c Cron) Next(after time.Time) time.Time {
	fields := c.fields
	if fields.Hour&wildcard != 0 { // every hour that really passes
		fields.Location = c.zone
		return fields.Next(after)
	}
	const longestChange = 3 * time.Hour
	fields.Location = time.UTC
	for wall := fields.Next(wallClock(after.In(c.zone)).Add(-longestChange)); !wall.IsZero(); wall = fields.Next(wall) {
		at := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, c.zone)
		at = at.Add(max(0, wall.Sub(wallClock(at))))
		if at.After(after) {
			return at
		}
	}
	return time.Time{}
}

// wallClock is what a clock shows at t, as a time that knows no daylight saving.
func wallClock(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.UTC)
}

// shortestGap is the least time between two runs, by the clock on the wall.
func (c Cron) shortestGap() time.Duration {
	daily := c.fields
	daily.Location, daily.Dom, daily.Dow, daily.Month = time.UTC, ^uint64(0), ^uint64(0), ^uint64(0)
	first := daily.Next(time.Unix(0, 0))
	gap := 24 * time.Hour
	for at := first; at.Sub(first) < 24*time.Hour; at = daily.Next(at) {
		gap = min(gap, daily.Next(at).Sub(at))
	}
	return gap
}

// zoneName is the zone as a reader would know it.
func zoneName(zone *time.Location, at time.Time) string {
	if zone == time.Local {
		return at.In(zone).Format("MST, UTC-07:00")
	}
	return zone.String()
}

// String is the line in words, such as "at 08:00 on weekdays (Europe/Madrid)".
func (c Cron) String() string {
	return fmt.Sprintf("%s%s (%s)", c.timesOfDay(), c.days(), zoneName(c.zone, time.Now()))
}
