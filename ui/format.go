package ui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"correo/theme"
)

// formatTime uses one layout for a time that is today's, and another for the rest.
func (m *model) formatTime(t time.Time, today, otherwise string) string {
	now := m.now()
	t = t.In(now.Location())
	if t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format(today)
	}
	return t.Format(otherwise)
}

// clock is a time in eight cells: of day if it is today's, and else its date.
func (m *model) clock(t time.Time) string { return m.formatTime(t, time.TimeOnly, "Jan _2  ") }

// minute is [model.clock] in five or six cells.
func (m *model) minute(t time.Time) string { return m.formatTime(t, "15:04", "Jan 2") }

// stamp is a time in full, without the date if it is today's.
func (m *model) stamp(t time.Time) string { return m.formatTime(t, time.TimeOnly, "Jan 2 15:04") }

// elapsed is a running time, such as 1m 12s.
func elapsed(d time.Duration) string {
	switch seconds := int(max(d, 0).Seconds()); {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm %02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh %02dm", seconds/3600, seconds/60%60)
	}
}

func number(n int) string { return humanize.Comma(int64(n)) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// dotted joins the drawn parts that are not empty.
func dotted(parts ...string) string {
	line := ""
	for _, part := range parts {
		if line != "" && part != "" {
			line += theme.Faint.Render(" " + theme.Dot + " ")
		}
		line += part
	}
	return line
}

// splitList reads words parted by commas.
func splitList(text string) (words []string) {
	for word := range strings.SplitSeq(text, ",") {
		word = strings.TrimSpace(word)
		if word != "" {
			words = append(words, word)
		}
	}
	return words
}

func equal[T comparable](a, b T) bool { return a == b }

// day is a time of today, a weekday within the week, and otherwise a date.
func (m *model) day(t time.Time) string {
	if m.now().Sub(t) < 6*24*time.Hour {
		return m.formatTime(t, "15:04", "Mon")
	}
	return m.minute(t)
}

// roughly is a length of time in its one largest unit.
func roughly(d time.Duration) string {
	if d < 2*time.Hour {
		return fmt.Sprintf("%d min", int(max(d, 0).Minutes()))
	}
	return fmt.Sprintf("%d h", int(d.Hours()))
}

// few names the first three, and counts the rest.
func few(names []string) string {
	const named = 3
	if len(names) <= named {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:named], ", ") + " +" + number(len(names)-named)
}

// keep returns the items that match, and leaves the slice as it is.
func keep[T any](items []T, match func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !match(item) })
}

func appendNew(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
