package reply_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-message/mail"
	"pgregory.net/rapid"

	"correo/agents/attachment"
	"correo/agents/base/proptest"
	"correo/mail/reply"
)

func answer() reply.Mail {
	return reply.Mail{
		MessageID: "a1@example.com", From: "agents+scout@example.com", FromName: "scout",
		To: []string{"ana@example.org"}, Cc: []string{"bo@bücher.example"}, Subject: "Presupuesto del año",
		InReplyTo: "q2@example.org", References: []string{"q1@example.org"},
		Date: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC), Markdown: "**Sí.**\n.\nFrom here",
		Files: []attachment.File{{Name: "../cifras año.pdf", Data: bytes.Repeat([]byte{0, 255}, 100)}},
	}
}

func TestAClientReadsTheReply(t *testing.T) {
	raw, err := answer().MIME()
	if err != nil {
		t.Fatal(err)
	}
	r, err := mail.CreateReader(bytes.NewReader(raw))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"From": `"scout" <agents+scout@example.com>`, "Reply-To": `"scout" <agents+scout@example.com>`,
		"To": "ana@example.org", "Cc": "bo@xn--bcher-kva.example", "Subject": "Re: Presupuesto del año",
		"Message-ID": "<a1@example.com>", "In-Reply-To": "<q2@example.org>", "References": "<q1@example.org> <q2@example.org>",
		"Date": "Sun, 01 Mar 2026 09:00:00 +0000", "Auto-Submitted": "auto-replied",
	} {
		if got, _ := r.Header.Text(name); got != want {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
	}
	for _, want := range []struct{ kind, disposition, body string }{
		{"text/plain", "", "**Sí.**\r\n.\r\nFrom here"},
		{"text/html", "", "<strong>Sí.</strong>"},
		{"application/pdf", "attachment; filename*=utf-8''cifras%20a%C3%B1o.pdf", string(answer().Files[0].Data)},
	} {
		part, err := r.NextPart()
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(part.Body)
		if !strings.HasPrefix(part.Header.Get("Content-Type"), want.kind) ||
			part.Header.Get("Content-Disposition") != want.disposition || !strings.Contains(string(body), want.body) {
			t.Errorf("want %q in:\n%s", want, raw)
		}
	}
}

func TestAStoredReplyGivesTheSameBytes(t *testing.T) {
	stored, _ := json.Marshal(answer())
	var again reply.Mail
	if err := json.Unmarshal(stored, &again); err != nil {
		t.Fatal(err)
	}
	first, _ := answer().MIME()
	second, err := again.MIME()
	if err != nil || !bytes.Equal(first, second) {
		t.Errorf("%v:\n%s\n%s", err, first, second)
	}
}

func TestReplySubject(t *testing.T) {
	for subject, want := range map[string]string{
		"Budget": "Re: Budget", "RE: Budget": "RE: Budget", "": "Re:", "Rent": "Re: Rent", "a\r\nBcc: b": "Re: a Bcc: b",
	} {
		if got := (reply.Mail{Subject: subject}).ReplySubject(); got != want {
			t.Errorf("%q: %q, want %q", subject, got, want)
		}
	}
}

func TestALongThreadKeepsItsRootAndItsEnd(t *testing.T) {
	m := answer()
	for i := range 2000 {
		m.References = append(m.References, fmt.Sprintf("%d@example.org", i))
	}
	got := m.Headers()[2].Value
	if len(got) > 8<<10 || !strings.HasPrefix(got, "<q1@example.org> ") || !strings.HasSuffix(got, "<1999@example.org> <q2@example.org>") {
		t.Errorf("References: %s", got)
	}
}

func TestABadAddressIsRefused(t *testing.T) {
	for _, bad := range []string{"", "ana", "a@example.org\r\nBcc: b@example.org", "a@example.org, b@example.org", "a@example.org> <b@example.org"} {
		m := answer()
		m.To = []string{bad}
		if _, err := m.MIME(); err == nil || !strings.Contains(err.Error(), "in To") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

func TestNoTextAddsAHeaderOrALongLine(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"\r\n", "\n", "\r", "Bcc: x@example.org", "\x00", "é", "\xff", `"`, " ", "=?utf-8?q?=0A?=", "a/b", strings.Repeat("w", 600),
	})
	text := rapid.Map(rapid.SliceOf(piece), func(s []string) string { return strings.Join(s, "") })
	proptest.Check(t, func(t *rapid.T) {
		m := answer()
		m.Subject, m.FromName, m.Markdown = text.Draw(t, "subject"), text.Draw(t, "name"), text.Draw(t, "body")
		m.References, m.Files[0].Name, m.Files[0].MediaType = []string{text.Draw(t, "id")}, text.Draw(t, "file"), text.Draw(t, "type")
		raw, err := m.MIME()
		if err != nil {
			t.Fatal(err)
		}
		header, _, _ := strings.Cut(string(raw), "\r\n\r\n")
		var names []string
		for line := range strings.SplitSeq(header, "\r\n") {
			if name, _, _ := strings.Cut(line, ":"); line[0] != ' ' {
				names = append(names, name)
			}
		}
		want := strings.Fields("Date From Reply-To To Cc Subject Message-Id In-Reply-To References Auto-Submitted X-Auto-Response-Suppress " +
			"MIME-Version Content-Type")
		if !reflect.DeepEqual(names, want) {
			t.Fatalf("fields %v", names)
		}
		if slices.ContainsFunc(strings.Split(string(raw), "\r\n"), func(line string) bool {
			return len(line) > 998 || strings.ContainsAny(line, "\r\n\x00é")
		}) {
			t.Fatalf("unfit for SMTP:\n%q", raw)
		}
		r, _ := mail.CreateReader(bytes.NewReader(raw))
		if got, _ := r.Header.Subject(); got != m.ReplySubject() {
			t.Fatalf("subject %q, want %q", got, m.ReplySubject())
		}
	})
}

func TestNewMessageID(t *testing.T) {
	if id := reply.NewMessageID("Bücher.example"); !strings.HasSuffix(id, "@xn--bcher-kva.example") || id == reply.NewMessageID("Bücher.example") {
		t.Errorf("id %q", id)
	}
}

func TestNothingIsEncodedThatSpamFiltersExpectPlain(t *testing.T) {
	const patch = "--- a/x\n+++ b/x\r\n@@ -1 +1 @@\n-a = 1 \n+b\t\n\f\n \n"
	m := answer()
	m.Subject = "See https://example.com/" + strings.Repeat("a", 100)
	m.Files = []attachment.File{{Name: "x.patch", MediaType: "text/x-patch", Data: []byte(patch)}}
	raw, err := m.MIME()
	if err != nil || bytes.Contains(raw, []byte("base64")) || bytes.Contains(raw, []byte("=?utf-8?")) {
		t.Fatalf("%v:\n%s", err, raw)
	}
	r, _ := mail.CreateReader(bytes.NewReader(raw))
	if subject, _ := r.Header.Subject(); subject != "Re: "+m.Subject {
		t.Errorf("the subject is %q", subject)
	}
	var last []byte
	for part, err := r.NextPart(); err == nil; part, err = r.NextPart() {
		last, _ = io.ReadAll(part.Body)
	}
	if string(last) != patch {
		t.Errorf("the patch arrives as %q", last)
	}
}
