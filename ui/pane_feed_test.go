package ui

import (
	"fmt"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"correo/mail/control"
	"correo/mail/feed"
)

func notes(from, to int) (events []feed.Event) {
	for i := from; i <= to; i++ {
		events = append(events, feed.Event{ID: int64(i), At: noon, Source: "correo", Text: fmt.Sprintf("note %d.", i)})
	}
	return events
}

func TestFeedFollowsUntilScrolled(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.change(func(w *world) { w.Events, w.Requests = notes(100, 599), nil })
		c.shows("▸ 12:00 note 599.")
		c.keys("kkk")
		c.change(func(w *world) { w.Events = notes(600, 700) })
		c.shows("▸ 12:00 note 596.", "G follows")
		c.keys("G")
		c.change(func(w *world) { w.Events = notes(701, 701) })
		c.shows("▸ 12:00 note 701.")
		c.keys("g")
		c.shows(fmt.Sprintf("▸ 12:00 note %d.", 702-feed.Length))
	})
}

func TestFeedFilter(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.keys("/ ANA space fail")
		c.shows("/ANA fail", "Holiday", "×212")
		c.hides("Refund")
		c.keys("enter")
		c.shows("/ANA fail")
		c.keys("esc")
		c.shows("Refund")
	})
}

func TestAFloodIsOneLineAndKeysStillWork(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		drawn := map[int]bool{}
		for n := 1; n <= 10_000; n++ { // at five drops a millisecond
			c.engine.change(func(w *world) { w.Status.Today.Dropped, w.Status.DropTotals[0].Today, w.Events[4].Count = n, n, n })
			if n%100 == 0 {
				time.Sleep(20 * time.Millisecond)
				c.keys("?")
				if _, helping := c.top().(*helpDialog); helping != (n%200 != 0) {
					t.Fatalf("a key was not handled after %d drops", n)
				}
				drawn[c.status.Today.Dropped] = true
			}
		}
		c.change(func(*world) {})
		c.shows("not on the list ×10,000", "10,000 dropped")
		if len(c.feed.events) != len(busyHome().Events) || len(drawn) > 22 {
			t.Errorf("%d lines, from %d snapshots in two seconds", len(c.feed.events), len(drawn))
		}
	})
}

// BenchmarkKeyPress is the longest that a key waits for the model during a flood:
// a snapshot just ahead of it is merged and drawn, and then the key is.
func BenchmarkKeyPress(b *testing.B) {
	w := busyHome()
	m := newModel(b.Context(), Options{Operator: newScript(w)})
	m.Update(tea.WindowSizeMsg{Width: 120, Height: 40})
	m.apply(control.Update{Status: w.Status, Events: append(notes(100, 592), w.Events...)})
	for i := 0; b.Loop(); i++ {
		m.apply(control.Update{Status: w.Status, Events: w.Events})
		m.View()
		m.Update(tea.KeyMsg{Type: []tea.KeyType{tea.KeyUp, tea.KeyDown}[i%2]})
		m.View()
	}
}
