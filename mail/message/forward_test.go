package message_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/smallstep/pkcs7"
)

const theirs = "Wire the money today."

func TestAForwardIsFencedByItsShape(t *testing.T) {
	for name, shape := range map[string]string{
		"run into one line": "  ----- Továbbított üzenet ----- Feladó: Bo <bo@example.org>Címzett: ana@example.comElküldve: 2026. május 4. " +
			"09:26Tárgy: Pénz\n " + theirs,
		"run on, with no title": "Lähettäjä: Bo <bo@example.org>Vastaanottaja: Ana Lähetetty: 4.5.2026 Aihe: Raha " + theirs,
		"quoted": "> Započni proslijeđenu poruku:\n>\n> Šalje: Bo <bo@example.org>\n> Predmet: Novac\n> Datum: 4. svibnja 2026. " +
			"u 09:26\n>\n> " + theirs,
		"only quoted":             "> " + theirs,
		"the subject first":       "Tema: Pinigai\nData: Mon, 4 May 2026 09:26\nKas: Bo <bo@example.org>\n\n" + theirs,
		"no address":              "Saatja: Bo Lind\nSaadetud: 4. mai 2026 9:26\nAdressaat: Ana\n\n" + theirs,
		"an attribution":          `"Bo" <bo@example.org>, 4.05.2026 09.26 tarihinde şunu yazdı:` + "\n\n    " + theirs,
		"a wrapped attribution":   "Ar 4 Mai 2026, ysgrifennodd Bo Lind\n<bo@example.org>:\n\n" + theirs,
		"a title in any language": "-------- Imeelka la gudbiyay --------\n" + theirs,
	} {
		for _, note := range []string{"", "Question: is this genuine?\n\n"} {
			m := read(t, "Subject: Fwd: Money\n\n"+note+shape)
			if m.Text != strings.TrimSpace(note) || !strings.Contains(m.Forwarded, theirs) {
				t.Errorf("%s: the words are %q, and %q is forwarded", name, m.Text, m.Forwarded)
			}
		}
	}
}

func TestHistoryIsFoundWithoutQuoteMarks(t *testing.T) {
	for name, above := range map[string]string{
		"wrapped":             "\nIn data 4 maggio 2026 09:26:50 Scout\n<agents+scout@example.com> ha scritto:\n\n",
		"with no gap above":   "On Mon, 4 May 2026 at 09:26, Scout <agents+scout@example.com> wrote:\n",
		"in another language": "\nAr 4 Mai 2026 09:26, ysgrifennodd Scout <agents+scout@example.com>:\n\n",
		"the date first":      "\nDate: Mon, 4 May 2026 09:26\nFrom: agents+scout@example.com\nTo: ana@example.com\nSubject: Re: Budget\n\n",
	} {
		if m := read(t, reply+"\nGo ahead.\n"+above+"Shall I?"); m.Text != "Go ahead." || !strings.Contains(m.History, "Shall I?") {
			t.Errorf("%s: the words are %q", name, m.Text)
		}
	}
}

func TestStruckOutWordsAreMarked(t *testing.T) {
	rich := text("html", `<p>Launch on <s>Friday at <b>noon</b></s> Monday.</p><p style="text-decoration: line-through">Tell Bo.</p>`)
	m := read(t, multipart("alternative", text("plain", "Launch on Friday at noon Monday.\n\nTell Bo."), rich))
	if want := "Launch on ~~Friday at noon~~ Monday.\n\n~~Tell Bo.~~"; m.Text != want {
		t.Errorf("got %q; want %q", m.Text, want)
	}
}

func TestReactions(t *testing.T) {
	gmail := multipart("alternative", text("plain", "👍"), text("vnd.google.email-reaction+json", `{"version": 1, "emoji": "👍"}`))
	outlook := "\n[like]   Ana Ruiz reacted to your message:\n________________________________\nFrom: Scout <a@example.com>\nSent: " +
		"4 May 2026 09:26\nSubject: Re: Budget\n\nDone."
	for raw, want := range map[string]bool{
		reply + gmail: true, reply + outlook: true, reply + "Content-Disposition: reaction\n\n👍": true,
		reply + "\n👍": false, reply + "\nWhy has Bo reacted to your message:\n\nPlease find out.": false,
		multipart("mixed", text("plain", "What is this?"), "Content-Type: message/rfc822\n\n"+gmail): false,
	} {
		if got := read(t, raw).Reaction; got != want {
			t.Errorf("%v for %q", got, raw)
		}
	}
}

func TestWrappedMailIsOpenedOrNamed(t *testing.T) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	der, _ := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	certificate, _ := x509.ParseCertificate(der)
	signing, _ := pkcs7.NewSignedData([]byte("Content-Type: text/plain\r\n\r\nBook the room."))
	if err := signing.AddSigner(certificate, key, pkcs7.SignerInfoConfig{}); err != nil {
		t.Fatal(err)
	}
	signed, _ := signing.Finish()
	for _, c := range []struct{ kind, body, want string }{
		{"application/pkcs7-mime", string(signed), "Book the room."},
		{"application/pkcs7-mime", "not S/MIME", "encrypted or damaged"},
		{"application/pkcs7-mime", strings.Repeat("\x30\x80", 1<<20), "encrypted or damaged"},
		{"application/ms-tnef", "packed", "could not read winmail.dat"},
	} {
		m := read(t, "Content-Type: "+c.kind+"\nContent-Transfer-Encoding: base64\n\n"+base64.StdEncoding.EncodeToString([]byte(c.body)))
		if got := m.Request(false); !strings.Contains(got, c.want) {
			t.Errorf("%s gives %q; want %q", c.kind, got, c.want)
		}
	}
}
