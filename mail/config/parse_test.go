package config

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const plain = `mailbox:
  address: agents@example.net
  imap: imaps://imap.example.net:993
allow:
  - ana@example.com
  - "*@squad.example"
agents:
  - name: scout
    command: [my-agent, --quiet, "010"]
limits: {turn_timeout: 15m}
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, err := Parse("config.yaml", []byte(plain))
	if err != nil {
		t.Fatal(err)
	}
	if got := want.Agents[0].Command; !reflect.DeepEqual(got, Words{"my-agent", "--quiet", "010"}) || len(want.Allow) != 2 {
		t.Fatalf("the plain file read as %+v", want)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	swap := func(old, with string) string { return strings.Replace(plain, old, with, 1) }
	const list = "allow:\n  - ana@example.com\n  - \"*@squad.example\""
	for name, text := range map[string]string{
		"CRLF":                strings.ReplaceAll(plain, "\n", "\r\n"),
		"BOM":                 "\ufeff" + plain,
		"UTF-16":              utf16,
		"document marker":     "# mine\n---\n" + plain,
		"no-break indents":    strings.ReplaceAll(plain, "  ", "\u00a0\u00a0"),
		"capitals and spaces": swap("ana@example.com", `" Ana@Example.COM "`),
		"a name":              swap("ana@example.com", "Ana Ruiz <ana@example.com>"),
		"curly quotes":        swap(`"*@squad.example"`, "“*@squad.example”"),
		"unquoted wildcard":   swap(`"*@squad.example"`, "*@squad.example # all"),
		"at sign":             swap(`"*@squad.example"`, "@squad.example"),
		"bare domain":         swap(`"*@squad.example"`, "Squad.Example"),
		"flow wildcard":       swap(list, "allow: [ana@example.com, *@squad.example]"),
		"one line":            swap(list, "allow: ana@example.com, squad.example"),
		"empty item":          swap(list, list+"\n  -"),
		"bare server":         swap("imaps://imap.example.net:993", "IMAP.example.net"),
		"mailbox with a name": swap("agents@example.net", "Agents <Agents@Example.net>"),
		"command as a line":   swap(`[my-agent, --quiet, "010"]`, "my-agent --quiet 010"),
		"number as a word":    swap(`"010"`, "010"),
		"capital agent":       swap("scout", "Scout"),
		"empty sections":      plain + "carrier:\ndefault_agent:\n",
	} {
		if got, err := Parse("config.yaml", []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestFaultsNameTheLineAndTheFix(t *testing.T) {
	for _, c := range []struct{ old, with, line, fix string }{
		{"allow:", "alow:", "4", `did you mean "allow"`},
		{"allow:", "Allow:", "4", `did you mean "allow"`},
		{"  imap:", "imap:", "3", "under mailbox"},
		{"  imap:", "\timap:", "3", "not tabs"},
		{"  imap: imaps://imap.example.net:993", "  password: hunter2", "3", "correo connect"},
		{"imaps://", "imaps://me:hunter2@", "3", "no user or password"},
		{"imaps://", "https://", "3", "imaps://"},
		{"ana@example.com", "ana@", "5", "ana@example.com"},
		{"ana@example.com", "agents+x@example.net", "5", "mailbox itself"},
		{"squad.example", "gmail.com", "6", "public provider"},
		{"squad.example", "co.uk", "6", "public suffix"},
		{"squad.example", "*.squad.example", "6", "pattern"},
		{"scout", "run-1", "8", "reserved"},
		{"scout", "scout\n    pull: true", "8", "exactly one"},
		{"scout", "scout\n    review: maybe", "9", "true or false"},
		{"scout", "scout\n    env: [KEY=hunter2]", "9", "never their values"},
		{"15m", "15", "10", "with a unit"},
		{"turn_timeout: 15m", "turns_per_day: many", "10", "whole number"},
		{"limits:", "default_agent: clerk\nlimits:", "10", `no agent "clerk"`},
		{"limits:", "allow: []\nlimits:", "10", `"allow" already defined`},
		{"limits:", "---\nlimits:", "11", "second document"},
		{"limits:", "carrier: {name: mailgun, key: key-hunter2}\nlimits:", "10", "correo secret set"},
		{`"010"]`, `"010"`, "10", "brackets"},
	} {
		_, err := Parse("config.yaml", []byte(strings.Replace(plain, c.old, c.with, 1)))
		if got := fmt.Sprint(err); !strings.Contains(got, "line "+c.line+":") || !strings.Contains(got, c.fix) || strings.Contains(got, "hunter2") {
			t.Errorf("with %q: got %v; want line %s and %q", c.with, err, c.line, c.fix)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(plain)
	f.Add(commentedFile)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse("config.yaml", []byte(text))
		if fault, ok := err.(*Fault); err != nil && (!ok || fault.Line < 1) || err == nil && c == nil { //nolint:errorlint // the very type is promised
			t.Fatalf("got %v, %#v", c, err)
		}
	})
}
