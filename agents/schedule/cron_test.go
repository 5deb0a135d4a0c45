package schedule

import (
	"strings"
	"testing"
	"time"
)

func TestDaylightSavingNeitherSkipsNorDoublesARun(t *testing.T) {
	for _, c := range []struct{ cron, zone, from, want string }{
		{"30 2 * * *", "Europe/Madrid", "2027-03-27T00:00:00Z", "27 02:30 CET, 28 03:30 CEST, 29 02:30 CEST"},
		{"30 2 * * *", "Europe/Madrid", "2027-10-30T00:00:00Z", "30 02:30 CEST, 31 02:30 CET, 01 02:30 CET"},
		{"30 2 * * *", "America/New_York", "2027-03-13T00:00:00Z", "13 02:30 EST, 14 03:30 EDT, 15 02:30 EDT"},
		{"30 1 * * *", "America/New_York", "2027-11-06T00:00:00Z", "06 01:30 EDT, 07 01:30 EDT, 08 01:30 EST"},
		{"0 0 * * *", "America/Santiago", "2027-09-04T00:00:00Z", "04 00:00 -04, 05 01:00 -03, 06 00:00 -03"},
		{"0 * * * *", "Europe/Madrid", "2027-10-30T23:30:00Z", "31 02:00 CEST, 31 02:00 CET, 31 03:00 CET"},
	} {
		cron, err := ParseCron(c.cron, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		at, _ := time.Parse(time.RFC3339, c.from)
		var runs []string
		for range 3 {
			at = cron.Next(at)
			runs = append(runs, at.In(cron.zone).Format("02 15:04 MST"))
		}
		if got := strings.Join(runs, ", "); got != c.want {
			t.Errorf("%s in %s runs at %s; want %s", c.cron, c.zone, got, c.want)
		}
	}
}

func TestCronInWordsOrAClearError(t *testing.T) {
	for line, want := range map[string]string{
		"0 8 * * 1-5": "at 08:00 on weekdays (UTC)", "@daily": "at 00:00 every day", "*/15 * * * *": "every 15 minutes (UTC)",
		"30 9,17 * * 5-7": "at 09:30 and 17:30 on Sunday, Friday and Saturday", "0 9 1 1,7 *": "at 09:00 on day 1 of the month in January and July",
		"5 */4 * * *": "every 4 hours at :05", "0 9-17 * * mon": "hourly at :00 in the hours 9 to 17 on Monday", "0 8 * * 7": "on Sunday",
		"0 8 15 * 0-6": "at 08:00 every day", "0 8 1-31 * 1": "at 08:00 every day", "0 8 15 * *": "on day 15 of the month (",
		"0 8 * *": "is not a cron line", "61 * * * *": "above maximum", "0 0 30 2 *": "never comes", "@every 1s": "is an interval",
		"TZ=UTC": "give that as zone", "": "is not a cron line", ", * * * *": "never comes",
	} {
		var got string
		if c, err := ParseCron(line, "UTC"); err != nil {
			got = err.Error()
		} else {
			got = c.String()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %q; want %q", line, got, want)
		}
	}
}
