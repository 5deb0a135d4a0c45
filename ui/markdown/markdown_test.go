package markdown

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"correo/agents/base/proptest"
	"correo/theme"
)

func TestRender(t *testing.T) {
	for name, c := range map[string]struct{ markdown, want string }{
		"inline": {"# Title\nSome **bold**, `a*b` &amp; \\*stars\\*", "Title\n\nSome bold, a*b & *stars*"},
		"lists": {
			"9. nine\n10. ten is a long line that must wrap\n    - [x] inner",
			" 9. nine\n10. ten is a long line that\n    must wrap\n    • [x] inner",
		},
		"code":     {"```go\nif x {\n\ty()\n}\n```", "  if x {\n      y()\n  }"},
		"quote":    {"> one\n>\n> two", "│ one\n│ \n│ two"},
		"link":     {"[bank](https://a.test) <https://b.test>", "bank (https://a.test)\nhttps://b.test"},
		"html":     {"a <b>tag</b>\n\n<script>x</script>", "a <b>tag</b>\n\n<script>x</script>"},
		"marks":    {"3~5 or 10~20, a/__init__.py", "3~5 or 10~20, a/__init__.py"},
		"numbers":  {"3. a\n7. b", "3. a\n7. b"},
		"cells":    {"| a |\n|-|\n| one<br>two | 2 |", "a\n───────\none\ntwo | 2"},
		"entities": {"&#27;&#x202e;safe", "safe"},
		"table":    {"| Item | Cost |\n|---|--:|\n| 茶 | 5 |", "Item  Cost\n──────────\n茶       5"},
		"long words": {
			"| File | Note |\n|-|-|\n| internal/config.yaml | is read at start |",
			"File                  Note\n──────────────────────────────\ninternal/config.yaml  is read\n                      at start",
		},
		"wide table": {
			"| first | second | third | fourth | fifth |\n|-|-|-|-|-|\n| 1 | 2 | 3 | 4 | 5 |",
			"first: 1\nsecond: 2\nthird: 3\nfourth: 4\nfifth: 5",
		},
	} {
		got := ansi.Strip(strings.Join(Render(c.markdown, 30), "\n"))
		if got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

func TestCodeAndDiffsHaveColour(t *testing.T) {
	theme.Use(theme.Look{})
	for markdown, want := range map[string][]string{
		"```go\nreturn \"a//b\", 42 // why\n```": {
			theme.Agent.Render("return"), theme.Code.Render(`"a//b"`), theme.Accent.Render("42"), theme.Muted.Render("// why"),
		},
		"```sh\necho it's $#  # count\n```": {"echo it's $#", theme.Muted.Render(" # count")},
		"```\n@@ -1 +1 @@\n-old\n+new\n```": {theme.Bad.Render("-old"), theme.Good.Render("+new")},
	} {
		got := strings.Join(Render(markdown, 40), "\n")
		for _, part := range want {
			if !strings.Contains(got, part) {
				t.Errorf("%q lacks %q", got, part)
			}
		}
	}
}

func TestAnyAnswerFitsAndObeysNothing(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"word ", "語", "\n", "\n\n", "> ", "- ", "1. ", "    ", "```", "```go\n", "```diff\n", "**", "`", "| a | b |\n", "|-|-|\n", "---\n", "# ",
		"[x](https://a.test/&#27;[2J)", "<b>", "\x1b[2J", "&#27;[2J", "\u202e",
	})
	proptest.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(20, 60).Draw(t, "width")
		for _, line := range Render(strings.Join(rapid.SliceOfN(pieces, 0, 60).Draw(t, "text"), ""), width) {
			if ansi.StringWidth(line) > width || strings.Contains(line, "\x1b[2J") || strings.ContainsAny(line, "\u202e\n") {
				t.Fatalf("got %q", line)
			}
		}
	})
}
