package message_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"correo/agents/base/proptest"
	"correo/mail/message"
)

type failer interface{ Fatalf(string, ...any) }

// checkSplit holds that splitting sorts the lines of a body, and neither loses nor invents one.
func checkSplit(t failer, body string) {
	m, err := message.Read([]byte(reply + "\n" + body))
	if err != nil {
		t.Fatalf("%v", err)
	}
	got, want := words(m.Text+"\n"+m.Quoted()), words(m.Plain)
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Fatalf("%q became\n text %q\n quoted %q", body, m.Text, m.Quoted())
	}
}

// checkRead holds that any bytes give clean text and safe names, or meet a limit.
func checkRead(t failer, raw string) {
	message.ReadBounce([]byte(raw))
	m, err := message.Read([]byte(raw))
	if _, limit := errors.AsType[*message.LimitError](err); limit {
		return
	} else if err != nil {
		t.Fatalf("%v", err)
	}
	_, _ = m.Header.Addresses("From")
	m.Header.Automatic()
	request := m.Subject + m.Request(true)
	if !utf8.ValidString(request) || strings.ContainsFunc(request, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		t.Fatalf("unclean text %q", request)
	}
	names := map[string]bool{}
	for _, a := range m.Attachments {
		if !filepath.IsLocal(a.Name) || strings.ContainsAny(a.Name, "/\\:\x00") || a.Name[0] == '.' || len(a.Name) > 255 || names[a.Name] {
			t.Fatalf("unsafe name %q", a.Name)
		}
		names[a.Name] = true
	}
}

func TestSplittingLosesNoLine(t *testing.T) {
	piece := rapid.SampledFrom(slices.Concat(announcements[:6], headings[:3],
		[]string{"", "words", "> quote", ">", ">> deep", "-- ", "```", "<", "Begin forwarded message:", "________________________________"}))
	proptest.Check(t, func(t *rapid.T) { checkSplit(t, strings.Join(rapid.SliceOf(piece).Draw(t, "lines"), "\n")) })
}

func TestAnswersAmongQuotesStayNewWords(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		body := rapid.SampledFrom(announcements).Draw(t, "announcement") + "\n"
		answers := rapid.IntRange(1, 5).Draw(t, "answers")
		for i := range answers {
			gap := rapid.SampledFrom([]string{"", "\n"}).Draw(t, "gap")
			body += fmt.Sprintf("> question %d?\n%sanswer %[1]d\n%[2]s", i, gap)
		}
		m, _ := message.Read([]byte(reply + "\n" + body + rapid.SampledFrom([]string{"", "> bye\n", headings[0]}).Draw(t, "end")))
		for i := range answers {
			if !strings.Contains(m.Text, fmt.Sprintf("question %d?", i)) || !strings.Contains(m.Text, fmt.Sprint("answer ", i)) {
				t.Fatalf("%q became %q", body, m.Text)
			}
		}
	})
}

func TestDamagedMailIsStillRead(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		raw := rapid.SampledFrom(bodies).Draw(t, "mail").raw
		from := rapid.IntRange(0, len(raw)).Draw(t, "from")
		checkRead(t, raw[:from]+string(rapid.SliceOf(rapid.Byte()).Draw(t, "damage"))+raw[rapid.IntRange(from, len(raw)).Draw(t, "to"):])
	})
}

func FuzzSplit(f *testing.F) {
	for _, a := range slices.Concat(announcements, headings) {
		f.Add("Thanks.\n\n" + a + "\n> old\n\nmore")
	}
	f.Fuzz(func(t *testing.T, body string) { checkSplit(t, body) })
}

func FuzzRead(f *testing.F) {
	for _, c := range bodies {
		f.Add("From: \"A\" (b) <a@example.com>\nSubject: =?utf-8?q?x?=\n" + c.raw)
	}
	for _, c := range bounces {
		f.Add(c.raw)
	}
	f.Add(text("html", `<style>.a{display:none}</style><ol><li><a href="https://x.test" style="color:#fff">a</a><blockquote><td><pre>b`))
	f.Fuzz(func(t *testing.T, raw string) { checkRead(t, raw) })
}
