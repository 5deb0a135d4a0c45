package ui

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"correo/ui/slash"
)

const manual = "../docs/keys.md"

// TestManualListsTheKeys keeps the manual's table true. -update rewrites it.
func TestManualListsTheKeys(t *testing.T) {
	table := "| Where | Keys |\n|---|---|\n"
	var listed []string // of the common rows, which the others do not repeat
	row := func(where string, common bool, actions []action) {
		var cells []string
		for _, a := range actions {
			if cell := fmt.Sprintf("`%s` %s", strings.ReplaceAll(a.Help().Key, " ", "` `"), a.Help().Desc); !slices.Contains(listed, cell) {
				cells = append(cells, cell)
			}
		}
		table += "| " + where + " | " + strings.Join(cells, " · ") + " |\n"
		if common {
			listed = append(listed, cells...)
		}
	}
	onConsole(t, busyHome(), func(c *console) {
		row("Everywhere", true, c.globalActions())
		row("Lists and text", true, append(moveActions(c.feed), c.back()))
		row("Any pane", true, c.paneActions())
	}, withDemo)
	for _, place := range [][2]string{
		{"Config", toConfig}, {"Who may write", toSenders}, {"Feed", ""}, {"Dropped", "d"}, {"A drop", "d enter"},
		{"Needs you", "n"}, {"Settings", ","}, {"Find", "f"}, {"Someone's mail", "f a@example.com enter"},
		{"Agents", "2"}, {"Conversations", "2 enter"}, {"A conversation", "enter"}, {"Outbox", "2 o"}, {"Directory", "2 tab tab"},
		{"Schedules", "2 s"}, {"Receipts", "3"}, {"Demo", "4"}, {"Command line", ":"}, {"An agent's form", "2 e"},
	} {
		onConsole(t, busyHome(), func(c *console) {
			c.keys(place[1])
			row(place[0], false, c.top().actions())
		}, withDemo)
	}
	for _, place := range [][2]string{{"Wizard: password", "a@gmail.com enter"}, {"Wizard: pairing", "a@gmail.com enter pw enter up enter"}} {
		onConsole(t, emptyHome(), func(c *console) {
			c.keys(place[1])
			actions := c.wizard.form.more
			if live := c.wizard.form.live; live != nil {
				actions = append(actions, live()...)
			}
			row(place[0], false, actions)
		})
	}

	page, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(page), "\r\n", "\n")
	if !strings.Contains(text, slash.Help) {
		t.Errorf("the table of commands should be\n%s", slash.Help)
	}
	want := regexp.MustCompile(`\| Where \| Keys \|\n(\|.*\n)*`).ReplaceAllLiteralString(text, table)
	if flag.Lookup("update").Value.String() == "true" {
		if err := os.WriteFile(manual, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !strings.Contains(text, table) {
		t.Errorf("run `go test ./ui -update`; the table should be\n%s", table)
	}
}
