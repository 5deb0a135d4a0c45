package widget

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"correo/agents/base/proptest"
	"correo/theme"
)

func plain(lines []string) string { return ansi.Strip(strings.Join(lines, "|")) }

func TestWrap(t *testing.T) {
	for text, want := range map[string]string{
		"one two three four":     "one two|three four",
		"a\n\n  indented\n":      "a||  indented",
		"see https://a.test/xyz": "see|https://a.|test/xyz",
		"日本語のメールです":              "日本語のメ|ールです",
		"":                       "",
	} {
		if got := plain(Wrap(theme.Text, text, 10)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if got := plain(Flow(8, Span{Text: "so "}, Span{Role: theme.Strong, Text: "bold"}, Span{Text: "ly!"})); got != "so|boldly!" {
		t.Errorf("a word was broken where its role changes: %q", got)
	}
}

func TestWrapFitsAndLosesNothing(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "word", " ", "  ", "\n", "\t", "語", "e\u0301", "👩‍💻"})
	proptest.Check(t, func(t *rapid.T) {
		text, width := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), ""), rapid.IntRange(2, 20).Draw(t, "width")
		lines := Wrap(theme.Text, text, width)
		squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if squeeze(strings.Join(lines, "")) != squeeze(text) || slices.ContainsFunc(lines, func(l string) bool { return ansi.StringWidth(l) > width }) {
			t.Fatalf("got %q", lines)
		}
	})
}

func TestListKeepsItsSelectionInView(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		var l List[int]
		for range 20 {
			before, had := l.Selected()
			l.Set(rapid.SliceOfNDistinct(rapid.IntRange(0, 30), 1, 30, rapid.ID).Draw(t, "items"), func(a, b int) bool { return a == b })
			if now, _ := l.Selected(); had && slices.Contains(l.Items, before) && now != before {
				t.Fatalf("the selection moved from %d to %d", before, now)
			}
			l.Move(rapid.IntRange(-40, 40).Draw(t, "move"))
			height := rapid.IntRange(1, 9).Draw(t, "height")
			lines := l.Draw(10, height, true, func(n, _ int) []string { return slices.Repeat([]string{strconv.Itoa(n)}, 1+n%3) })
			if selected, _ := l.Selected(); len(lines) > height || !strings.Contains(plain(lines), theme.Pointer+" "+strconv.Itoa(selected)+" ") {
				t.Fatalf("%d is not marked in %q", selected, lines)
			}
		}
	})
}

func TestPagerFollowsItsTailUntilScrolled(t *testing.T) {
	p, lines := Pager{Tail: true}, strings.Fields("a b c d e")
	for i, step := range []struct {
		move, size int
		want       string
	}{{0, 3, "b|c"}, {0, 4, "c|d"}, {-1, 5, "b|c"}, {9, 5, "d|e"}} {
		if p.Move(step.move); plain(p.Draw(lines[:step.size], 2)) != step.want {
			t.Errorf("step %d: got %q", i, p.Draw(lines[:step.size], 2))
		}
	}
}

func TestPaste(t *testing.T) {
	for _, c := range []struct {
		field       Field
		paste, want string
	}{
		{Field{}, "  ana@example.com \r\n", "ana@example.com"},
		{Field{Secret: true}, "abcd efgh \n", "abcd efgh "},
		{Field{Separator: ", "}, "a@x.test\r\nb@x.test\n", "a@x.test, b@x.test"},
		{Field{Separator: "\n"}, "one\rtwo\n", "one\ntwo"},
	} {
		if c.field.Type(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(c.paste), Paste: true}); c.field.Value() != c.want {
			t.Errorf("%q: got %q, want %q", c.paste, c.field.Value(), c.want)
		}
	}
}

func TestFieldScrollsAndMasks(t *testing.T) {
	var f Field
	f.Set("長い長い長い長いtext")
	if got := ansi.Strip(f.Draw(10, true)); ansi.StringWidth(got) > 10 || !strings.HasSuffix(got, "text ") {
		t.Errorf("the caret is out of view in %q", got)
	}
	f.Secret = true
	if strings.Trim(ansi.Strip(f.Draw(30, false)), theme.Mask) != "" {
		t.Errorf("a secret shows as %q", f.Draw(30, false))
	}
}
