package reply_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"correo/agents/attachment"
	"correo/agents/base/proptest"
	"correo/mail/reply"
)

var renderings = []struct{ name, markdown, want string }{
	{"table", "| a | b |\n|---|--:|\n| 1 | 2 |", `<td align="right">2</td>`},
	{"list", "- one\n- two", "<li>two</li>"},
	{"code", "```go\nif a < b {}\n```", "if a &lt; b {}"},
	{"tasks", "- [x] one\n- [ ] two", "<li>☑ one</li>\n<li>☐ two</li>"},
	{"missing image", "![chart](c.png)", "<p>chart (c.png)</p>"},
	{"lines", "Regards,\nscout", "Regards,<br>\nscout"},
	{"inline tag", "use <b>bold</b>", "use &lt;b&gt;bold&lt;/b&gt;"},
	{"block tag", "<script>\nalert(1)\n</script>", "&lt;script&gt;"},
	{"comment", "<!-- aside -->", "&lt;!-- aside --&gt;"},
	{"link", "[docs](https://example.com/?a=1&b=2)", `<a href="https://example.com/?a=1&amp;b=2">docs</a>`},
	{"bare link", "see https://example.com.", `<a href="https://example.com">`},
	{"address", "<ana@example.com>", `<a href="mailto:ana@example.com">`},
	{"script link", "[x](javascript:alert(1))", "<p>x (javascript:alert(1))</p>"},
	{"file link", "[main](src/<b>.go)", "main (src/&lt;b&gt;.go)"},
	{"other scheme", "<ftp://example.com/a>", "<p>ftp://example.com/a</p>"},
	{"image", "![chart](https://example.com/c.png)", `<a href="https://example.com/c.png">chart</a>`},
	{"badge", "[![ci](https://example.com/b.svg)](https://example.com/ci)", `<a href="https://example.com/ci">ci</a>`},
	{"ranges", "3~5 days, 10~20 euros, ~4 or ~5~", "3~5 days, 10~20 euros, ~4 or ~5~"},
	{"struck", "~~Friday~~ Monday", "<del>Friday</del> Monday"},
	{"names", "shop/__init__.py, __main__ and a/_b_.py", "shop/__init__.py, __main__ and a/_b_.py"},
	{"sums", "2*3*4, 2**8 or 2**9, (a+b)*c*(d)", "2*3*4, 2**8 or 2**9, (a+b)*c*(d)"},
	{"patterns", "src/**/*.go, lib/*/x and *.md or a*", "src/**/*.go, lib/*/x and *.md or a*"},
	{
		"stress", "**yes**/**no**, (*so*) _it is_. ***Now***",
		"<strong>yes</strong>/<strong>no</strong>, (<em>so</em>) <em>it is</em>. <em><strong>Now</strong></em>",
	},
	{
		"stressed names", "**.env**, **src/**, **API**s, *so*. __two words__",
		"<strong>.env</strong>, <strong>src/</strong>, <strong>API</strong>s, <em>so</em>. <strong>two words</strong>",
	},
	{"Windows", `C:\Users\_x\*.txt, \\srv\share, **D:\a<b>** and \*`, `C:\Users\_x\*.txt, \\srv\share, <strong>D:\a&lt;b&gt;</strong> and *`},
	{"a product in Chinese", "长*宽*高", "长*宽*高"},
	{"stressed code", "**`a`**: **b:** c", "<strong><code>a</code></strong>: <strong>b:</strong> c"},
	{"Chinese", "**注意：**这是**“重点”**内容", "<strong>注意：</strong>这是<strong>“重点”</strong>内容"},
	{"Korean", "**API**를 **중요(1)**합니다", "<strong>API</strong>를 <strong>중요(1)</strong>합니다"},
	{"lines in a cell", "| a |\n|---|\n| one<br>two<BR />`<br>` |", "<td>one<br>\ntwo<br>\n<code>&lt;br&gt;</code></td>"},
	{"a tag in prose", "write <br> there", "write &lt;br&gt; there"},
	{"extra cells", "| a |\n|---|\n| 1 | 2 | <3> |", "<td>1 | 2 | &lt;3&gt;</td>"},
	{"chosen numbers", "> 3. a\n> 7. b", `<li value="7">b`},
	{"counted", "1. a\n1. b", "<li>b"},
	{"sources", "As [1] says.\n\n[1]: https://example.com", `[1]: <a href="https://example.com">`},
	{"endless line", strings.Repeat("[<", 5000), "[&lt;[&lt;"},
}

func TestHTML(t *testing.T) {
	styles := regexp.MustCompile(` style="[^"]*"`)
	for _, c := range renderings {
		if got := styles.ReplaceAllString(reply.HTML(c.markdown), ""); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q in it", c.name, got, c.want)
		}
	}
}

func TestAWideTableScrollsByItself(t *testing.T) {
	got := reply.HTML("| a | b |\n|---|---|\n| 1 | " + strings.Repeat("word ", 9) + "|")
	if !regexp.MustCompile(`(?s)<div style="[^"]*overflow-x:auto[^"]*"><table [^>]*nowrap">.*<td>1</td>.*min-width[^>]*>word.*</table></div>`).MatchString(got) {
		t.Error(got)
	}
}

func TestDiffsHaveColour(t *testing.T) {
	const diff = "--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n same\n--- a <comment>\n+new\n```"
	for language, want := range map[string]string{"diff": "bold bold #ddf4ff #ffebe9 #dafbe1", "": "bold bold #ddf4ff #ffebe9 #dafbe1", "yaml": ""} {
		got := reply.HTML("```" + language + "\n" + diff)
		var styles []string
		for _, m := range regexp.MustCompile(`<span style="[\w-]+:([#\w]+)`).FindAllStringSubmatch(got, -1) {
			styles = append(styles, m[1])
		}
		if strings.Join(styles, " ") != want || !strings.Contains(got, "&lt;comment&gt;") {
			t.Errorf("%q: %s", language, got)
		}
	}
}

func TestAnImageThatIsAttachedAndNamedIsShown(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n"
	files := []attachment.File{
		{Name: "my_chart.png", Data: []byte(png)}, {Name: "logo.svg", Data: []byte("<svg/>")}, {Name: "fake.png", Data: []byte("<html>")},
	}
	for markdown, want := range map[string]string{
		"Up: ![sales](/tmp/out/my_chart.png) again":   "<p>Up: IMG again</p>",
		"See my_chart.png.\n\nBye":                    "<p>See my_chart.png.</p>\n<p>IMG</p>\n<p>Bye</p>",
		"- `my_chart.png`\n- more":                    "</ul>\n<p>IMG</p>",
		"[the chart](my_chart.png)":                   "<p>IMG</p>",
		"Not old_my_chart.png, nor my_chart.png.bak":  "",
		"![a](logo.svg) ![b](fake.png) ![c](cid:x@y)": "",
	} {
		got, sent := reply.Mail{Markdown: markdown, Files: files}.Render()
		got = regexp.MustCompile(`<img src="cid:`+sent[0].ContentID+`"[^>]*>`).ReplaceAllString(got, "IMG")
		if !strings.Contains(got, want) || strings.Contains(got, "<img") || (sent[0].ContentID == "") != (want == "") || sent[1].ContentID+sent[2].ContentID != "" {
			t.Errorf("%q: %s", markdown, got)
		}
	}
}

// costly is Markdown that would take long to render, or grow without bound.
var costly = map[string]string{
	"wide table": strings.Repeat("|a", 4000) + "\n" + strings.Repeat("|-", 4000) + "\n" + strings.Repeat("a\n", 100_000),
	"emphasis":   strings.Repeat(strings.Repeat("*a_ ", 1000)+"\n", 60),
	"brackets":   strings.Repeat(strings.Repeat("[a](", 1000)+"\n\n", 60),
	"nesting":    strings.Repeat(strings.Repeat("- ", 2000)+"a\n", 60),
}

func TestHTMLStaysInProportion(t *testing.T) {
	for _, name := range []string{"wide table", "emphasis"} {
		if got := len(reply.HTML(costly[name])); got > 2*len(costly[name]) {
			t.Errorf("%s: %d bytes became %d", name, len(costly[name]), got)
		}
	}
}

func BenchmarkHTML(b *testing.B) {
	for name, markdown := range costly {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				reply.HTML(markdown)
			}
		})
	}
}

// checkInert reads the rendering as a browser would.
func checkInert(t interface{ Fatalf(string, ...any) }, markdown string) {
	tags := strings.Fields("div span p br hr h1 h2 h3 h4 h5 h6 ul ol li em strong del code pre blockquote a table thead tbody tr th td")
	allowed := regexp.MustCompile(`^(?i:href=(https?://|mailto:))|^(dir|align|start|value|border|cellpadding|class)=|^style=[^(\\]*$`)
	out := reply.HTML(markdown)
	for z := html.NewTokenizer(strings.NewReader(out)); z.Next() != html.ErrorToken; {
		token := z.Token()
		if token.Type != html.TextToken && !slices.Contains(tags, token.Data) {
			t.Fatalf("%q gave %s", markdown, token)
		}
		for _, a := range token.Attr {
			if !allowed.MatchString(a.Key + "=" + a.Val) {
				t.Fatalf("%q gave %s", markdown, token)
			}
		}
	}
}

func TestHTMLNeverLoadsOrRunsAnything(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"[", "]", "(", ")", "![", "](", "<", ">", "\"", "`", "```", "```diff\n+", "- [ ] ", "\n", "\n\n", "|", "|-|", "*", "\\", " ", "x", "[x]: ", "[x]",
		"javascript:", "data:", "https://example.com", "a@example.com", "<img src=x>", "&#106;", "&colon;", " onclick=",
	})
	proptest.Check(t, func(t *rapid.T) {
		checkInert(t, strings.Join(rapid.SliceOfN(piece, 5, 40).Draw(t, "pieces"), ""))
	})
}

func FuzzHTML(f *testing.F) {
	for _, c := range renderings {
		f.Add(c.markdown[:min(len(c.markdown), 200)])
	}
	f.Fuzz(func(t *testing.T, markdown string) { checkInert(t, markdown) })
}
