package reply_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"correo/agents/base/proptest"
	"correo/mail/reply"
)

var wordOrNumber = regexp.MustCompile(`[a-z0-9]+`)

// seen is the text of some HTML as a browser shows it, and after it where its links lead.
func seen(markup string) string {
	var text, links strings.Builder
	for z := html.NewTokenizer(strings.NewReader(markup)); z.Next() != html.ErrorToken; {
		token := z.Token()
		if token.Type == html.TextToken {
			text.WriteString(token.Data)
		} else if token.Data == "code" { // its font sets it apart
			text.WriteString(" ")
		}
		for _, a := range token.Attr {
			if a.Key == "href" || a.Key == "start" || a.Key == "value" {
				links.WriteString(" " + a.Val)
			}
		}
	}
	return text.String() + links.String()
}

func TestEveryWordAndNumberReachesTheReader(t *testing.T) {
	between := rapid.SampledFrom([]string{
		" ", " ", "\n", "\n\n", "*", "**", "_", "__", "~", "~~", " *", "* ", " **", "** ", " _", "_ ", " ~~", "~~ ", " `", "` ", "/", ".", ": ", "：", "中",
		" | ", "\n| ", " |\n|---|\n| ", " [", "] ", "]: ", "\n\n[", `](https://example.com "`, `") `, " <", "> ", "\n- ", "\n> ", "\n# ", "\n```go ", "\n```\n",
	})
	proptest.Check(t, func(t *rapid.T) {
		var markdown strings.Builder
		var words []string
		for i, gap := range rapid.SliceOfN(between, 1, 25).Draw(t, "gaps") {
			word := fmt.Sprint(rapid.SampledFrom([]string{"w", ""}).Draw(t, "kind"), 100+i)
			words = append(words, word)
			markdown.WriteString(word + gap)
		}
		shown := map[string]bool{}
		for _, word := range wordOrNumber.FindAllString(seen(reply.HTML(markdown.String())), -1) {
			shown[word] = true
		}
		for _, word := range words {
			if !shown[word] {
				t.Fatalf("%s is lost from %q:\n%s", word, markdown.String(), reply.HTML(markdown.String()))
			}
		}
	})
}

func hostTable(rows int) string {
	table := "| No | Host | Zone | State | Errors | Team |\n|---|---|---|---|---|---|\n"
	for i := range rows {
		table += fmt.Sprintf("| %d | web%[1]d | west | up | 0 | t1 |\n", i)
	}
	return table + "\nTwo hosts need work."
}

func TestALongTableIsShownWhole(t *testing.T) {
	markup, files := reply.Mail{Markdown: hostTable(500)}.Render()
	if len(files) > 0 || !strings.Contains(markup, "Two hosts need work.") {
		t.Errorf("%d bytes of HTML, and %d files", len(markup), len(files))
	}
}

func TestWhatGmailWouldClipIsAttached(t *testing.T) {
	for name, markdown := range map[string]string{"table": hostTable(2000), "one line": strings.Repeat("é<", 100_000), "code": "```diff\n" + strings.Repeat("+a\n", 5000)} {
		markup, files := reply.Mail{Markdown: markdown, Report: "3 calls were refused."}.Render()
		if len(markup) > 100_000 || len(markup) < 80_000 {
			t.Errorf("%s: the HTML has %d bytes", name, len(markup))
		}
		if len(files) != 1 || string(files[0].Data) != markdown {
			t.Fatalf("%s: the whole answer is not attached", name)
		}
		if text := seen(markup); !strings.Contains(text, "attached as "+files[0].Name) || !strings.Contains(text, "3 calls were refused.") {
			t.Errorf("%s: the note or the report is missing", name)
		}
	}
}
