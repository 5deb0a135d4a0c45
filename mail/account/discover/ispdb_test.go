package discover

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"correo/mail/mailtest"
)

// TestISPDB checks each document of Thunderbird's database against a second
// reading of it, made with patterns instead of the XML decoder.
func TestISPDB(t *testing.T) {
	files := mailtest.Corpus(t, "ispdb/*.xml")
	comments := regexp.MustCompile(`(?s)<!--.*?-->`)
	fill := strings.NewReplacer("%EMAILDOMAIN%", "squad.test", "%EMAILLOCALPART%", "ana")
	field := func(block, name string) string {
		_, rest, _ := strings.Cut(block, "<"+name+">")
		value, _, _ := strings.Cut(rest, "<")
		return fill.Replace(strings.TrimSpace(value))
	}
	first := func(doc, protocol string) (url, login string) {
		for _, block := range regexp.MustCompile(`(?s)Server type="`+protocol+`".*?</\w+Server>`).FindAllString(doc, -1) {
			if scheme, ok := map[string]string{"SSL": "s://", "STARTTLS": "://"}[field(block, "socketType")]; ok {
				return protocol + scheme + strings.ToLower(field(block, "hostname")) + ":" + field(block, "port"), field(block, "username")
			}
		}
		return "", ""
	}
	usable := 0
	for _, file := range files {
		raw, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		doc := comments.ReplaceAllString(string(raw), "")
		imap, login := first(doc, "imap")
		smtp, _ := first(doc, "smtp")
		r, err := world{pages: map[string]string{ispdbURL("squad.test"): string(raw)}}.finder().Find(t.Context(), "ana@squad.test")
		warned := strings.Join(r.Provider.Warnings, " ")
		_, known := byHost(strings.Split(imap+"::", ":")[1][min(2, len(imap)):])
		if strings.HasPrefix(login, "%EMAILADDRESS") || known {
			login = ""
		}
		ok := r.Source == ISPDB && r.IMAP == imap && r.Login == login && (r.SMTP == smtp || smtp == "" && strings.Contains(warned, "is a guess"))
		if imap == "" {
			ok = r.Source == Guess && strings.Contains(warned, "no encrypted IMAP")
		} else {
			usable++
		}
		if err != nil || !ok {
			t.Errorf("%s: got %+v, %v; want %s %s %q", filepath.Base(file), r, err, imap, smtp, login)
		}
	}
	t.Logf("%d documents, of which %d offer encrypted IMAP", len(files), usable)
}
