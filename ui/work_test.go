package ui

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"correo/agents/sandbox/proxy"
	"correo/mail/config"
	"correo/mail/config/absent"
)

func TestFilesOpenInPlaceAndCanBeSaved(t *testing.T) {
	dir := t.TempDir()
	onConsole(t, fullHome(), func(c *console) {
		c.keys("enter enter")
		c.shows("+ return sum(i.price * i.quantity")
		c.keys("esc tab enter")
		c.shows("This is not text")
		c.keys("o ctrl+u")
		c.paste(dir)
		c.keys("enter esc o enter")
		c.shows("Saved as")
	})
	for _, name := range []string{"orders.pdf", "orders-2.pdf"} {
		if saved, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(saved) != "%PDF-1.7" {
			t.Errorf("%s holds %q, with %v", name, saved, err)
		}
	}
}

func TestAConversationHasItsStepsAndItsBranch(t *testing.T) {
	onConsole(t, fullHome(), func(c *console) {
		c.keys("enter")
		c.shows("cc bo@company.example", "14 steps · 2 commands, 1 failed · 2 files +9 −3")
		c.hides("Edit cart.py")
		c.keys("shift+tab enter")
		c.shows("Edit cart.py", "✗ pytest -q failed")
		c.keys("D")
		c.shows("+++ b/cart.py")
		c.keys("esc P y")
		c.called("PushWorkspace correo/fix-the-total-3fa9c1")
	})
}

func TestThePaletteSaysWhatEnterDoesAndDoesIt(t *testing.T) {
	for _, test := range []struct{ typed, says, calls string }{
		{"pause", "Enter pauses all agents", ""}, // it asks first
		{"sco", "Enter shows scout", ""},
		{"agents", "go to Agents", ""},
		{"deny space bo@company.example", "Enter takes that off", "Deny bo@company.example"},
		{"allow space dana@company.example", "Enter puts that on", "Allow dana@company.example"},
		{"set space parallel space 2", "Enter sets", "Set parallel 2"},
		{"set space them space a space task", "Enter asks scout", "Ask scout set them a task"},
		{"pasue space ops", "Enter pauses ops", "Pause ops"},
		{"pause up", "Enter asks scout, which starts a turn", "Ask scout pause"},
		{"why space is space it space slow", "Enter asks scout", "Ask scout why is it slow"},
		{"set space limits.message_mb space 30", "Enter sets limits.message_mb to 30", "Set limits.message_mb 30"},
		{"set space limts.keep_days space 30", "Enter sets", "Set limts.keep_days 30"},
		{"message_ tab 30", "Enter sets limits.message_mb to 30", "Set limits.message_mb 30"},
		{"release", "Enter does what u does", "Release { 1000}"},
		{"vandenb", "Enter shows their mail", ""},
		{"set space agents.Scout.access space full", "Enter sets", ""}, // it asks first
	} {
		t.Run(test.typed, func(t *testing.T) {
			onConsole(t, fullHome(), func(c *console) {
				c.keys(": " + test.typed)
				c.shows(test.says)
				c.keys("enter")
				c.called(test.calls)
			})
		})
	}
}

func TestPanesKeepTheirSizeWhenTheFocusMoves(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {140, 40}} {
		onConsole(t, fullHome(), func(c *console) {
			c.resize(size[0], size[1])
			layouts := map[string]string{}
			for range 8 {
				var layout string
				for _, tile := range c.tiles {
					layout += fmt.Sprint(tile.x, tile.y, tile.width, tile.height, ";")
				}
				if earlier, seen := layouts[c.screen().name]; seen && earlier != layout {
					t.Errorf("at %v, %s became %s", size, earlier, layout)
				}
				layouts[c.screen().name] = layout
				c.keys("tab")
			}
		})
	}
}

func TestPeopleWithOneNameAreToldApart(t *testing.T) {
	names := shorten([]string{"ana@a.example", "ana@b.example", "bo@a.example", "bo@a.example", "cy@a.example", "cy@a.test", "ops"})
	if got := fmt.Sprint(slices.Sorted(maps.Values(names))); got != "[ana@a ana@b bo cy@a.example cy@a.test ops]" {
		t.Errorf("they are %s", got)
	}
}

func TestRemovingSomeoneAsksIfAnythingWaits(t *testing.T) {
	w := busyHome()
	w.Owed = absent.Tally{Requests: 2, Bookings: 1}
	onConsole(t, w, func(c *console) {
		c.keys(toSenders + "d")
		c.shows("cancel 2 requests and 1 booking?")
		c.keys("enter z")
		c.called("")
		c.keys("d y")
		c.called("Deny ana@example.com")
	})
}

func TestTheCarriersFormRemembersItsFields(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.refuse("SetCarrier", "the key is refused")
		c.keys(toConfig + "jj enter left tab ctrl+u other.test enter")
		c.shows("the key is refused")
		c.keys("esc enter")
		c.shows("Domain squad.test")
		c.keys("left")
		c.shows("Domain other.test")
	})
}

func TestFindTakesPartOfAnAddressOrADroppedMailsSubject(t *testing.T) {
	onConsole(t, fullHome(), func(c *console) {
		c.keys("f vanden")
		c.shows("All mail from maximiliana.vandenberghe@partner.example")
		c.keys("ctrl+u contract enter")
		c.shows("Mail from dana@company.example")
	})
}

func TestWSaysWhyItDoesNothingOutsideTheDemo(t *testing.T) {
	onConsole(t, busyHome(), func(c *console) {
		c.keys("w")
		c.shows("Only the demo can write")
	})
}

func TestARefusedHostIsAllowedWithOneKey(t *testing.T) {
	w := fullHome()
	w.Status.Agents[0].Network = config.NetworkAsk
	w.Lines[0].Turn.RefusedHosts = []proxy.Refusal{{Host: "10.0.0.7:8080", Private: true}, {Host: "packages.example"}}
	onConsole(t, w, func(c *console) {
		c.keys("enter h y")
		c.called("AllowHost {scout packages.example}")
		c.change(func(w *world) { w.Status.Agents[0].Hosts = config.Words{"packages.example"} })
		c.hides("refused packages.example")
		c.keys("shift+tab enter")
		c.shows("reach 10.0.0.7:8080 for good?", "on your own network")
	})
}
