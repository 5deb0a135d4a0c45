package schedule

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"correo/agents/base/textutil"
)

// members lists the values that a cron field holds.
func members(field uint64, from, to int) (values []int) {
	for v := from; v <= to; v++ {
		if field&(1<<v) != 0 {
			values = append(values, v)
		}
	}
	return values
}

// step is the distance between values that go evenly round a cycle from zero, or else 0.
func step(values []int, cycle int) int {
	by := cycle / len(values)
	for i, v := range values {
		if v != i*by || cycle%len(values) != 0 {
			return 0
		}
	}
	return by
}

// list words values, and three or more in a row as a range.
func list(values []int, name func(int) string) string {
	var parts []string
	for i := 0; i < len(values); i++ {
		end := i
		for end+1 < len(values) && values[end+1] == values[end]+1 {
			end++
		}
		if end-i < 2 {
			parts = append(parts, name(values[i]))
			continue
		}
		parts, i = append(parts, name(values[i])+" to "+name(values[end])), end
	}
	return textutil.And(parts)
}

func (c Cron) timesOfDay() string {
	minutes, hours := members(c.fields.Minute, 0, 59), members(c.fields.Hour, 0, 23)
	if len(minutes)*len(hours) <= 4 {
		var times []string
		for _, hour := range hours {
			for _, minute := range minutes {
				times = append(times, fmt.Sprintf("%02d:%02d", hour, minute))
			}
		}
		return "at " + textutil.And(times)
	}
	text := "hourly at " + list(minutes, func(minute int) string { return fmt.Sprintf(":%02d", minute) })
	switch by := step(minutes, 60); {
	case by == 1:
		text = "every minute"
	case by > 0 && by < 60:
		text = fmt.Sprintf("every %d minutes", by)
	case step(hours, 24) > 1 && len(minutes) == 1:
		return fmt.Sprintf("every %d hours at :%02d", step(hours, 24), minutes[0])
	}
	if len(hours) < 24 {
		text += " in the hours " + list(hours, strconv.Itoa)
	}
	return text
}

func (c Cron) days() string {
	const weekdays = 0b0111110
	dates, days, months := members(c.fields.Dom, 1, 31), members(c.fields.Dow, 0, 6), members(c.fields.Month, 1, 12)
	// Unless one of the two fields is *, a day needs to be in only one of them.
	eitherCounts := (c.fields.Dom|c.fields.Dow)&wildcard == 0
	if eitherCounts && (len(dates) == 31 || len(days) == 7) {
		c.fields.Dom, c.fields.Dow = ^uint64(0), ^uint64(0)
		return c.days()
	}
	var on []string
	if len(dates) < 31 {
		on = append(on, "day "+list(dates, strconv.Itoa)+" of the month")
	}
	if c.fields.Dow&0x7f == weekdays {
		on = append(on, "weekdays")
	} else if len(days) < 7 {
		on = append(on, list(days, func(day int) string { return time.Weekday(day).String() }))
	}
	text := " every day"
	if len(on) > 0 {
		text = " on " + strings.Join(on, ", and on ")
	} else if c.fields.Hour&wildcard != 0 {
		text = ""
	}
	if len(months) < 12 {
		text += " in " + list(months, func(month int) string { return time.Month(month).String() })
	}
	return text
}
