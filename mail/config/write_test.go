package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"correo/agents/base/proptest"
)

const commentedFile = `# The squad's agents.
mailbox:
  address: agents@example.net   # shared

# Ask before adding anyone.
allow:
  # founders
  - Ana Ruiz <ana@example.com>  # laptop
  - *@squad.example             # everyone

agents:
- name: scout # the first
  command: [my-agent, --quiet]
  instructions: |
    # Be brief
    Cite sources.
- {name: clerk, pull: true} # a chat
limits: {turns_per_day: 50} # for now
# The end.
`

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAnEditTouchesOnlyItsLines(t *testing.T) {
	for name, c := range map[string]struct {
		change    func(*Config)
		old, with string
	}{
		"allow":        {func(c *Config) { c.Allow = append(c.Allow, "*@b.example") }, "# everyone\n", "# everyone\n  - \"*@b.example\"\n"},
		"deny":         {func(c *Config) { c.Allow = c.Allow[1:] }, "- Ana Ruiz <ana@example.com>  # laptop", "# laptop"},
		"new key":      {func(c *Config) { c.Mailbox.AcceptSPF = true }, "# shared\n", "# shared\n  accept_spf: true\n"},
		"flow mapping": {func(c *Config) { c.Limits.MessageMB = 5 }, "50}", "50, message_mb: 5}"},
		"agent":        {func(c *Config) { c.Agents[0].Review = true }, "sources.\n", "sources.\n  review: true\n"},
		"flow agent":   {func(c *Config) { c.Agents[1].Verify = true }, "pull: true}", "pull: true, verify: true}"},
		"new agent": {func(c *Config) { c.Agents = append(c.Agents, Agent{Name: "x", Preset: "pi"}) },
			"# a chat\n", "# a chat\n- name: x\n  preset: pi\n"},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			path := fileWith(t, strings.ReplaceAll(commentedFile, "\n", ending))
			if _, err := Update(path, func(config *Config) error { c.change(config); return nil }); err != nil {
				t.Fatal(err)
			}
			want := strings.ReplaceAll(strings.Replace(commentedFile, c.old, c.with, 1), "\n", ending)
			if got, _ := os.ReadFile(path); string(got) != want {
				t.Errorf("%s wrote:\n%s", name, got)
			}
		}
	}
}

func TestABrokenFileOrChangeWritesNothing(t *testing.T) {
	for text, change := range map[string]func(*Config) error{
		"alow: []\n":  func(c *Config) error { c.Listen = ":1"; return nil },
		commentedFile: func(c *Config) error { c.DefaultAgent = "nobody"; return nil },
	} {
		path := fileWith(t, text)
		_, err := Update(path, change)
		if got, _ := os.ReadFile(path); err == nil || string(got) != text {
			t.Errorf("Update = %v, leaving:\n%s", err, got)
		}
	}
}

func TestAnyEditsReadBackAndKeepEveryComment(t *testing.T) {
	path := fileWith(t, "")
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-a-c:#*@'" \n{}\[\],&!|>%\\]{1,6}`),
		rapid.SampledFrom([]string{"null", "~", "yes", "1e3", "- x", "? x"}))
	proptest.Check(t, func(t *rapid.T) {
		if err := os.WriteFile(path, []byte(commentedFile), 0o644); err != nil {
			t.Fatal(err)
		}
		for range rapid.IntRange(1, 3).Draw(t, "edits") {
			want, err := Update(path, func(c *Config) error {
				switch name := rapid.StringMatching(`[a-c]{8}`).Draw(t, "name"); rapid.IntRange(0, 4).Draw(t, "edit") {
				case 0:
					c.Allow = append(c.Allow, name+"@example.com")
				case 1:
					c.Allow, c.Mailbox, c.Limits = nil, Mailbox{}, Limits{}
				case 2:
					if c.Agent(name) == nil {
						c.Agents = append(c.Agents, Agent{Name: name, Command: rapid.SliceOfN(text, 1, 3).Draw(t, "command")})
					}
				case 3:
					c.Agents = c.Agents[:min(len(c.Agents), 1)]
				case 4:
					c.Agents[0].Instructions = text.Draw(t, "instructions")
				}
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
			if got, err := Load(path); err != nil || !reflect.DeepEqual(got.tree(), want.tree()) {
				t.Fatalf("read back %+v, %v; want %+v", got, err, want)
			}
		}
		saved, _ := os.ReadFile(path)
		for _, comment := range []string{"squad's", "shared", "Ask before", "founders", "laptop", "everyone", "the first", "a chat", "for now", "The end"} {
			if !strings.Contains(string(saved), comment) {
				t.Fatalf("the comment %q is gone:\n%s", comment, saved)
			}
		}
	})
}

func TestASecondSignerIsOneMoreLine(t *testing.T) {
	const before = "mailbox:\n  address: agents@example.net # shared\n  signers:\n    one-co.example: one.onmicrosoft.com # confirmed\n"
	path := fileWith(t, before)
	_, err := Update(path, func(c *Config) error {
		c.Mailbox.Signers = c.Mailbox.Signers.With("two.example", "two.onmicrosoft.com")
		return nil
	})
	if got, _ := os.ReadFile(path); err != nil || string(got) != before+"    two.example: two.onmicrosoft.com\n" {
		t.Errorf("wrote, with error %v:\n%s", err, got)
	}
}
