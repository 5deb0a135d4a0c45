package runner

import (
	"strconv"
	"strings"
	"time"

	"correo/agents/base/lazyregexp"
)

var (
	// Gemini says "reset after 2h3m4s", and pi "Try again in ~45 min".
	resetsAfter = lazyregexp.New(`(?i)(?:resets?|try again) (?:after|in) ~?((?:[\d.]+ ?[dhms][a-z]*,? ?)+)`)
	timeSpan    = lazyregexp.New(`([\d.]+) ?(ms|[dhms])`)
	// Codex says "Try again at 3:05 PM", and for another day "at Jan 2nd, 2027 3:05 PM", by this machine's clock.
	resetsAt = lazyregexp.New(`(?i)try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)`)
)

// resetIn reads when a plan resets from a tool's words. It is zero if they do not say.
func resetIn(text string, now time.Time) time.Time {
	if said := resetsAfter().FindStringSubmatch(text); said != nil {
		return now.Add(readSpan(said[1]))
	}
	said := resetsAt().FindStringSubmatch(text)
	if said == nil {
		return time.Time{}
	}
	date := said[1] + " " + said[2]
	if said[1] == "" {
		date = now.Format("Jan 2 2006")
	}
	at, err := time.ParseInLocation("Jan 2 2006 3:04 PM", date+" "+strings.ToUpper(said[3]), now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute) // it leaves out the seconds
}

func readSpan(text string) (span time.Duration) {
	units := map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond}
	for _, part := range timeSpan().FindAllStringSubmatch(strings.ToLower(text), -1) {
		count, _ := strconv.ParseFloat(part[1], 64)
		span += time.Duration(count * float64(units[part[2]]))
	}
	return span
}
