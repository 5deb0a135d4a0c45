package message_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"correo/mail/message"
)

func multipart(subtype string, parts ...string) string {
	boundary := fmt.Sprintf("%s%d", subtype, len(strings.Join(parts, "")))
	return fmt.Sprintf("Content-Type: multipart/%s; boundary=\"%s\"\n\npreamble\n--%[2]s\n%s\n--%[2]s--\n",
		subtype, boundary, strings.Join(parts, "\n--"+boundary+"\n"))
}

func text(params, body string) string { return "Content-Type: text/" + params + "\n\n" + body }

func file(name string) string {
	return "Content-Type: application/pdf\nContent-Transfer-Encoding: base64\nContent-Disposition: attachment; " + name + "\n\nAP8K"
}

var bodies = []struct{ name, raw, want string }{
	{"no MIME", "Subject: x\n\nHello\n", "Hello"},
	{"quoted-printable", text("plain\nContent-Transfer-Encoding: Quoted-Printable", "a=C3=B1o lar=\ngo, 1 = 1"), "año largo, 1 = 1"},
	{"one long quoted-printable line", text("plain\nContent-Transfer-Encoding: quoted-printable", strings.Repeat("=C3=B1", 2000)), strings.Repeat("ñ", 2000)},
	{"indented base64", text("plain\nContent-Transfer-Encoding: base64", "SGkg\n dGhlcmU= "), "Hi there"},
	{"Latin-1", text("plain; charset=ISO-8859-1", "\x93a\xf1o\x94"), "“año”"},
	{"Shift JIS", text("plain; charset=cp932", "\x93\xfa\x96\x7b"), "日本"},
	{"GB2312", text(`plain; charset="gb2312"`, "\xc4\xe3\xba\xc3"), "你好"},
	{"GB2312 that is also valid UTF-8", text("plain; charset=gb2312", "\xc4\xbf\xc2\xbc"), "目录"},
	{"EUC-KR that is also valid UTF-8", text("plain; charset=euc-kr", "\xc3\xa5"), "책"},
	{"UTF-8 called ASCII", text("plain; charset=us-ascii", "año"), "año"},
	{"UTF-16", text("plain; charset=utf-16\nContent-Transfer-Encoding: base64", "//5IAGkA"), "Hi"},
	{"UTF-8 called Latin-1", text("plain; charset=iso-8859-1", "año"), "aÃ±o"},
	{"Latin-1 called UTF-8", text("plain; charset=utf-8", "a\xf1o y café"), "a\uFFFDo y café"},
	{"unknown charset", text("plain; charset=x-mystery", "caf\xe9"), "caf\uFFFD"},
	{"charset in the markup", text("html", "<meta charset=windows-1251>\xc4\xe0"), "Да"},
	{"control characters", text("plain", "a\x1b[2J\x00b\U000E0041"), "a[2Jb"},
	{"flowed", text("plain; format=flowed", "one \ntwo\n From me\n-- \nAna"), "one two\nFrom me\n-- \nAna"},
	{"flowed without spaces", text("plain; format=Flowed; DelSp=Yes", "日本 \n語"), "日本語"},
	{"nested", multipart("mixed", multipart("alternative", text("plain", "plain"), multipart("related", text("html", "rich"))), file("filename=a")), "plain"},
	{"text around a file", multipart("mixed", text("plain", "before"), file("filename=a"), text("plain", "after")), "before\n\nafter"},
	{"empty alternative", multipart("alternative", text("plain", " \n"), text("html", "rich")), "rich"},
	{"placeholder alternative", multipart("alternative", text("plain", "Please use an HTML reader."), text("html", "rich")), "rich"},
	{"signed", multipart("signed", text("plain", "words"), "Content-Type: application/pgp-signature\n\nsig"), "words"},
	{"part without a header", multipart("mixed", "just words"), "just words"},
	{"no closing boundary", "Content-Type: multipart/mixed; boundary=b\n\n--b\n\ncut short", "cut short"},
	{"wrong boundary", "Content-Type: multipart/mixed; boundary=x\n\n--b\nContent-Type: text/plain\n\nfound\n--b--", "found"},
	{"no parts at all", "Content-Type: multipart/mixed\n\nwords", "words"},
	{"boundary as a prefix", "Content-Type: multipart/mixed; boundary=b\n\n--b\n\n--bold\n--b--", "--bold"},
}

func TestBodies(t *testing.T) {
	for _, c := range bodies {
		for _, raw := range []string{c.raw, strings.ReplaceAll(c.raw, "\n", "\r\n")} {
			if got := read(t, raw).Text; got != c.want {
				t.Errorf("%s: %q, want %q", c.name, got, c.want)
			}
		}
	}
}

func TestTheAgentIsToldOfADamagedEncoding(t *testing.T) {
	got := read(t, text("plain\nContent-Transfer-Encoding: base64", "SGkg\n*dGhlcmU=")).Request(false)
	if want := "Hi\n\n[Correo could not read the end of the text, whose encoding is damaged.]"; got != want {
		t.Errorf("%q, want %q", got, want)
	}
}

func TestHTML(t *testing.T) {
	for markup, want := range map[string]string{
		"<head><title>t</title><style>p{}</style></head><p>a &amp;\n b<p>c<br>d":                            "a & b\n\nc\nd",
		"<div>a</div><div><br></div><div>b<br></div><div>c</div>":                                           "a\n\nb\nc",
		`<p class=MsoNormal>a</p><p class=MsoNormal>&nbsp;</p><p class=MsoNormal>b<p class=MsoNormal>c`:     "a\n\nb\nc",
		`<a href="https://x.test/?a=1&amp;b=2">the <b>plan</b></a>, <a href=#top>top</a>`:                   "the plan <https://x.test/?a=1&b=2>, top",
		`<a href="https://x.test">https://x.test</a> <a href="mailto:a@x.test">a@x.test</a>`:                "https://x.test a@x.test",
		"<ol start=3><li>a<ul><li>b</ul><li>c</ol>":                                                         "3. a\n  - b\n4. c",
		"<table><tr><th>a<th>b<tr><td>1<td>2</table>":                                                       "a | b\n1 | 2",
		"<pre>if a:\n    b()</pre>":                                                                         "if a:\n    b()",
		"<div>if a:</div><div>&nbsp; &nbsp; b()</div>":                                                      "if a:\n    b()",
		"<blockquote>a<blockquote>b</blockquote></blockquote>c":                                             "> a\n>> b\nc",
		`a<!-- x --><script>x</script><span hidden>x</span><i style="DISPLAY: none !important">x</i>`:       "a",
		`a<p style="font-size:0px">x<p style="opacity:0">x<p style="max-height:0;overflow:hidden">x<p>b`:    "a\n\nb",
		`<div style="background:#FFF">a<font color=white>x</font></div><b style="color:white">b</b>`:        "a\nb",
		`<td style="font-size:0"><div style="font-size:14px">a</div>x</td>`:                                 "a",
		`<style>.p,#q{display:none} @media print{.r{display:none}}</style><b class=p>x</b><b class=r>a`:     "a",
		`<div style="display:none"><div>x</div><a href="https://x.test">x</a></div>a`:                       "a",
		`<div style="display:none"/>x</div>a<span style="visibility:hidden"><a href="https://x.test">x</a>`: "a",
	} {
		if got := message.ReadHTML(markup).Text; got != want {
			t.Errorf("%s:\n got %q\nwant %q", markup, got, want)
		}
	}
}

func TestAttachmentsHaveSafeUniqueNames(t *testing.T) {
	var parts, want []string
	for _, c := range [][2]string{
		{`filename="../../.ssh/config"`, "config"},
		{`filename="C:\Users\ana\Plan.pdf"`, "Plan.pdf"},
		{`filename=plan.PDF`, "plan-2.PDF"},
		{`filename=my plan.pdf; size=3`, "my plan.pdf"},
		{`filename*0*=iso-8859-1'es'a%F1o; filename*1=".pdf"`, "año.pdf"},
		{`filename="=?utf-8?q?informe_a=C3=B1o.pdf?="`, "informe año.pdf"},
		{`filename=".bashrc"`, "bashrc"},
		{`filename="-rf $(x);.sh"`, "rf _(x)_.sh"},
		{"filename=\"a\u202Efdp.exe\"", "afdp.exe"},
		{`filename="NUL.txt"`, "_NUL.txt"},
		{`filename=".."`, "attachment.pdf"},
		{`filename="` + strings.Repeat("é", 300) + `.pdf"`, strings.Repeat("é", 58) + ".pdf"},
	} {
		parts, want = append(parts, file(c[0])), append(want, c[1])
	}
	var got []string
	for _, a := range read(t, multipart("mixed", parts...)).Attachments {
		got = append(got, a.Name)
		if string(a.Data) != "\x00\xff\n" || a.MediaType != "application/pdf" {
			t.Errorf("%+v", a)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func TestAnAttachedMessageIsForwardedText(t *testing.T) {
	inner := "From: Bo <bo@example.org>\nSubject: =?utf-8?q?A=C3=B1o?=\n" + multipart("mixed", text("html", "Wire the money."), file("filename=a.pdf"))
	m := read(t, multipart("mixed", text("plain", "Is this a scam?"), "Content-Type: message/rfc822\n\n"+inner))
	if m.Text != "Is this a scam?" || m.Forwarded != "Attached as: Año.eml\nFrom: Bo <bo@example.org>\nSubject: Año\n\nWire the money." ||
		len(m.Attachments) != 2 || string(m.Attachments[0].Data) != inner {
		t.Errorf("%+v", m)
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("Content-Type: message/rfc822\n\n", depth) + "\nx" }
	parts := func(n int) string { return multipart("mixed", slices.Repeat([]string{"\nx"}, n-1)...) }
	long := func(n int) string { return "X: " + strings.Repeat("a", n-4) + "\n\nx" }
	for limit, build := range map[int]func(int) string{message.MaxDepth: nested, message.MaxParts: parts, message.MaxHeaderBytes: long} {
		read(t, build(limit))
		_, err := message.Read([]byte(build(limit + 1)))
		if over, ok := errors.AsType[*message.LimitError](err); !ok || over.Max != limit {
			t.Errorf("beyond %d: %v", limit, err)
		}
	}
}

// BenchmarkRead reads 25 MB of each shape that could make a reader slow.
func BenchmarkRead(b *testing.B) {
	for name, c := range map[string]struct{ head, unit string }{
		"prose":        {text("plain", ""), "Some ordinary words on a line.\n"},
		"empty lines":  {text("plain", "x"), "\n"},
		"attributions": {text("plain", ""), strings.Repeat("On 1 May 2026 ", 27) + "a@b.c:\n"},
		"labels":       {text("plain", ""), "From: " + strings.Repeat("a ", 190) + "\n"},
		"quotes":       {text("plain", ""), "> a\nb\n"},
		"open tags":    {text("html", ""), "<div><b>"},
		"links":        {text("html", ""), `<a href="https://x.test">a`},
		"styles":       {text("html", ""), `<p style="color:red;margin:0">a`},
		"file":         {file("filename=a"), strings.Repeat("A", 76) + "\r\n"},
	} {
		raw := c.head + strings.Repeat(c.unit, 25<<20/len(c.unit))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				read(b, raw)
			}
		})
	}
}

func TestOpening(t *testing.T) {
	for text, want := range map[string]message.Opening{
		"/stop\nuse staging\n\nAna": {Line: "/stop", Paragraph: "use staging", Later: "Ana"},
		"[EXTERNAL]\n/stop":         {Above: "[EXTERNAL]", Line: "/stop"},
		"You don't often get email from a@b.example. Learn why\nthis matters\n\nyes": {
			Above: "You don't often get email from a@b.example. Learn why\nthis matters", Line: "yes",
		},
		"On Monday, scout wrote:\n\n> /stop\n\nno": {Above: "On Monday, scout wrote:", Line: "no"},
		"External links are broken.\n\n/stop":      {Line: "External links are broken.", Later: "/stop"},
		"yes\nSent from my iPhone":                 {Line: "yes", Later: "Sent from my iPhone", Adjoins: true},
		"-- \n/stop":                               {},
	} {
		if got := (&message.Message{Text: text}).Opening(); got != want {
			t.Errorf("%q opens with %+v; want %+v", text, got, want)
		}
	}
}
