package ui

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/golden"

	"correo/mail/health"
)

// stop is a screen, and the keys that lead to it.
type stop struct {
	name string
	home func() world
	keys string
}

// tour is every screen.
var tour = []stop{
	{"wizard: address", emptyHome, ""},
	{"wizard: password", emptyHome, "agents@gmail.com enter secret"},
	{"wizard: a guess", emptyHome, "agents@example.com enter"},
	{"wizard: servers", emptyHome, "agents@example.com enter ctrl+e"},
	{"wizard: OAuth", emptyHome, "agents@outlook.com enter"},
	{"wizard: agent", emptyHome, "agents@example.com enter secret enter"},
	{"wizard: pairing", emptyHome, "agents@example.com enter secret enter enter"},
	{"setup skipped", emptyHome, "up enter"},
	{"feed", busyHome, ""},
	{"config", busyHome, "shift+tab shift+tab j enter"},
	{"who may write", busyHome, "shift+tab a example.org"},
	{"a domain is confirmed", busyHome, "shift+tab a example.org enter"},
	{"what needs the operator", busyHome, "n"},
	{"the counters", busyHome, "d"},
	{"a drop", busyHome, "d enter"},
	{"find", busyHome, "f April"},
	{"someone's mail", busyHome, "f ana@example.com enter"},
	{"agents", busyHome, "2"},
	{"an agent's form", busyHome, "2 e"},
	{"conversations", busyHome, "2 enter"},
	{"a conversation", busyHome, "2 enter enter"},
	{"outbox", busyHome, "2 o"},
	{"directory", busyHome, "2 tab tab"},
	{"schedules", busyHome, "2 s j"},
	{"a schedule's form", busyHome, "2 s e"},
	{"a question", askingHome, "a"},
	{"receipts", busyHome, "3"},
	{"a receipt", busyHome, "3 j enter"},
	{"command line", busyHome, ":/email enter /email space"},
	{"help", busyHome, "?"},
	{"a carrier", busyHome, "shift+tab shift+tab j j enter"},
	{"settings", busyHome, ","},
	{"the palette", busyHome, ":s"},
}

// fullTour is the screens that an operator works in, on a week of mail.
var fullTour = []stop{
	{"the feed after an absence", fullHome, ""},
	{"the feed, scrolled", fullHome, "pgup pgup pgup"},
	{"the feed, filtered", fullHome, "/ invoices"},
	{"what needs the operator", fullHome, "n"},
	{"a group, unfolded and marked", fullHome, "n jjj enter j space"},
	{"raising the limit", fullHome, "n G e"},
	{"a conversation", fullHome, "enter"},
	{"its steps", fullHome, "enter shift+tab enter"},
	{"its patch", fullHome, "enter enter"},
	{"answering in the agent's place", fullHome, "enter a"},
	{"agents", fullHome, "2"},
	{"an agent's settings", fullHome, "2 ,"},
	{"the palette", fullHome, ":pa"},
	{"asking an agent", fullHome, ":what space changed?"},
	{"find", fullHome, "f ana"},
	{"a drop", fullHome, "d enter"},
	{"help, filtered", fullHome, "? / pa"},
}

func TestScreens(t *testing.T) {
	compareScreens(t, tour, [2]int{40, 12}, [2]int{80, 24}, [2]int{120, 40})
}

func TestFullHome(t *testing.T) { compareScreens(t, fullTour, [2]int{80, 24}, [2]int{140, 40}) }

func compareScreens(t *testing.T, stops []stop, sizes ...[2]int) {
	for _, size := range sizes {
		t.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(t *testing.T) {
			var all strings.Builder
			for _, stop := range stops {
				onConsole(t, stop.home(), func(c *console) {
					c.resize(size[0], size[1])
					c.keys(stop.keys)
					c.fits()
					fmt.Fprintf(&all, "# %s\n%s\n\n", stop.name, c.text())
				})
			}
			golden.RequireEqual(t, regexp.MustCompile(`(?m) +$`).ReplaceAll([]byte(all.String()), nil))
		})
	}
}

// ours are the only sequences that the console draws with: styles and web links.
var ours = regexp.MustCompile(`\x1b\[[0-9;]*m|\x1b\]8;;(https?://[^\a\x1b]*)?\a`)

// fits checks that the screen fills the window, no more, and commands nothing.
func (c *console) fits() {
	c.t.Helper()
	lines := strings.Split(c.View(), "\n")
	if len(lines) != c.height {
		c.t.Fatalf("%d lines in a window of %d:\n%s", len(lines), c.height, c.text())
	}
	for _, line := range lines {
		obeyed := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
		if ansi.StringWidth(line) > c.width || strings.ContainsFunc(ours.ReplaceAllString(line, ""), obeyed) || strings.Contains(line, "\x1b[5m") {
			c.t.Fatalf("in a window of %d columns: %q\n%s", c.width, line, c.text())
		}
	}
}

// hostileHome has commands and wide characters wherever a stranger or an agent chooses the text.
func hostileHome() world {
	const evil = "\x1b[2J\x1b[5m\x1b]52;c;eA==\a\u202e\u009b\r\n\t日本語日本語日本語日本語日本語日本語日本語日本語日本語"
	w := busyHome()
	status, in, r := &w.Status, &w.Directory[1], &w.Receipts[1]
	status.Health, status.Sending.Notes = []health.Problem{{Kind: health.Reading, Cause: evil, Remedy: evil}}, []string{evil}
	texts := []*string{
		&status.Mailbox.Error, &status.Sending.Error, &status.PairingRefused, &status.DropTotals[2].Tag, &w.Requests[0].Progress, &w.Requests[1].Cause, &w.Requests[2].Subject, &w.Requests[2].From.Name,
		&w.Dropped[0].Tag, &w.Schedules[1].Prompt, &w.Schedules[1].Cause, &status.Agents[0].Progress[0],
		&status.Sending.Replies[0].Subject, &status.Sending.Replies[0].Detail, &w.Lines[1].Delivery.Detail,
		&w.Dropped[0].From, &w.Dropped[0].Subject, &w.Dropped[0].Why, &w.Dropped[0].Fix.Alias, &w.Threads[0].Subject, &w.Threads[0].From.Name,
		&w.Lines[0].Subject, &w.Lines[0].Text, &w.Lines[0].FromName, &w.Lines[0].Turn.Cause, &w.Lines[0].Turn.Denied[0], &w.Lines[1].Text, &w.Lines[1].ToName,
		&in.Name, &in.Description, &in.Capabilities[0], &in.Project, &r.RunID, &r.Reason, &r.Observations[0].Subject, &r.Observations[0].Folder,
	}
	for i := range w.Events {
		texts = append(texts, &w.Events[i].Text)
	}
	for _, text := range texts {
		*text += evil
	}
	return w
}

func TestHostileTextStaysText(t *testing.T) {
	for _, stop := range tour {
		if stop.home().Status.Mailbox.Address != "" {
			onConsole(t, hostileHome(), func(c *console) {
				c.keys(stop.keys)
				c.fits()
				c.resize(41, 12)
				c.fits()
			})
		}
	}
}

func TestAnyKeysAtAnySize(t *testing.T) {
	keys := strings.Fields(`enter enter enter esc tab shift+tab up down right pgup pgdown G g 1 2 3 a A b c d D e f n n o p P r R s t u x y z m space , + / : ? ! ctrl+e ctrl+t 語 a@example.com`)
	homes := []func() world{emptyHome, hostileHome, fullHome}
	for seed := range 12 {
		onConsole(t, homes[seed%3](), func(c *console) {
			c.saveFolder = t.TempDir()
			dice := rand.New(rand.NewPCG(uint64(seed), 0))
			for i := range 40 {
				if c.keys(keys[dice.IntN(len(keys))]); i%8 == 0 {
					c.resize(minWidth+(seed*7+i*3)%90, minHeight+(seed+i)%20)
				}
				if i == 30 && seed%2 == 0 { // everything goes while something may be open on it
					c.change(func(w *world) { *w = world{Files: w.Files} })
				}
				c.fits()
			}
		})
	}
}

func TestATinyWindowSaysSoAndLosesNothing(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.keys("shift+tab a half@typ")
		c.resize(30, 8)
		c.shows("needs 40×12")
		c.resize(120, 40)
		c.shows("half@typ")
	})
}
