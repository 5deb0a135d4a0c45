package theme

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
	"pgregory.net/rapid"

	"correo/agents/base/proptest"
)

func TestCleanRemovesCommandsAndKeepsWords(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[2J\x1b[31mred\x1b[0m":      "red",
		"a\x1b]52;c;aGk=\x07b":           "ab",
		"a\x1b]0;unfinished title":       "a]0;unfinished title",
		"pay\u202egpj.exe\u2066":         "paygpj.exe",
		"one\r\ntwo\tthree\u2028four":    "one\ntwo\tthree\nfour",
		"\u009b31m\x00\x08bad \xff byte": "31mbad \ufffd byte",
		"日本語 👩‍💻 a\u200cb":               "日本語 👩‍💻 a\u200cb",
	} {
		if got := Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestLineLeavesNothingThatATerminalObeys(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\x1b", "[", "]", "31m", "\a", "\x9b", "\u009d", "\u202e", "\n", "\r", "é", "\xc2", "\\"})
	proptest.Check(t, func(t *rapid.T) {
		got := Line(strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), ""))
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) || strings.Contains(got, "\u202e") {
			t.Fatalf("got %q", got)
		}
	})
}

func TestBoxIsExactlyItsSize(t *testing.T) {
	Use(Look{})
	wide := Bad.Render(strings.Repeat("日本", 30))
	for width := 8; width < 50; width++ {
		lines := Box{Title: "題名 title", Note: "note", Status: wide, Place: "1 of 2", Lines: []string{wide, "x"}, Focused: true}.Draw(width, 5)
		for _, line := range lines {
			if len(lines) != 5 || ansi.StringWidth(line) != width {
				t.Fatalf("at width %d, %d lines with %q", width, len(lines), line)
			}
		}
	}
}

func TestLooks(t *testing.T) {
	draw := func(look Look) string { Use(look); return Selected(Bad.Render("x")) + Caret.Render("y") }
	if draw(Look{}) == draw(Look{Light: true}) {
		t.Error("light and dark are drawn alike")
	}
	if got := draw(Look{Profile: termenv.ANSI256, NoColor: true}); got != "x\x1b[7my\x1b[0m" {
		t.Errorf("without colour got %q, want only the caret marked", got)
	}
}

func TestOnlyWebLinksAreClickable(t *testing.T) {
	Use(Look{})
	for url, want := range map[string]bool{"https://example.com/a": true, "file:///etc/passwd": false, "https://example.com/\a\x1b[2J": false} {
		if got := strings.Contains(Link(url, "here"), "\x1b]8;"); got != want {
			t.Errorf("%q is a link: %v", url, got)
		}
	}
}

func TestBackgroundAnswers(t *testing.T) {
	for answer, want := range map[string]bool{
		"\x1b]11;rgb:ffff/ffff/dddd\x1b\\\x1b[1;1R": true,
		"\x1b]11;rgb:1e/1e/2e\a\x1b[1;1R":           false,
		"\x1b[1;1R":                                 false,
	} {
		if isLight(answer) != want {
			t.Errorf("isLight(%q) = %v", answer, !want)
		}
	}
}
