package address

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"correo/agents/base/proptest"
)

func TestParseList(t *testing.T) {
	for text, want := range map[string]string{
		" Ana@Example.COM\n":                      "[ana@example.com]",
		"ana @ example.com":                       "[ana@example.com]",
		"mailto:ana@example.com":                  "[ana@example.com]",
		"ana@example.com <ana@example.com>":       "[ana@example.com]",
		"\u202aana@example.com\u202c":             "[ana@example.com]",
		"José <José@Bücher.example>":              "[josé@xn--bcher-kva.example]",
		"a.example, @b.example; *@c.example":      "[*@a.example *@b.example *@c.example]",
		"a@example.com @b.example\r\nc@x.example": "[a@example.com *@b.example c@x.example]",

		`"Ruiz, Ana" <a@example.com>, Li, Bo <b@example.com> Cy <c@example.com>`: "[a@example.com b@example.com c@example.com]",

		"ana":                                   "neither an address nor a domain",
		"ana@example":                           "lacks the end",
		"a@b@example.com":                       "not an email address",
		"*@*.example.com":                       "pattern",
		"ana*@example.com":                      "pattern",
		"*":                                     "pattern",
		"*@com":                                 "public suffix",
		"github.io":                             "public suffix",
		"*@GMail.com":                           "public provider",
		"yahoo.com.ar":                          "public provider",
		"hotmail.de":                            "public provider",
		"a@example.com, oops":                   "neither an address nor a domain",
		"a@x.example b@x.example <c@x.example>": "not an email address",
	} {
		list, err := ParseList(text)
		if got := fmt.Sprint(list); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("ParseList(%q) = %v, %v; want %s", text, list, err, want)
		}
	}
}

func TestMatchKnowsOnlyTwoShapes(t *testing.T) {
	list, _ := ParseList("kate@example.com *@squad.example")
	for spec, want := range map[string]bool{
		"KATE@example.com":        true,
		"any+one@Squad.example":   true,
		"\u212aate@example.com":   false,
		"kate+x@example.com":      false,
		"kate@example.com.test":   false,
		"bo@sub.squad.example":    false,
		"bo@notsquad.example":     false,
		"bo@squаd.example":        false, // a Cyrillic а
		"bo@squad.example@x.test": false,
	} {
		a, err := FromSpec(spec)
		if _, got := list.Match(a); err != nil || got != want {
			t.Errorf("%s: matched = %v, %v", spec, got, err)
		}
	}
}

func TestAligned(t *testing.T) {
	for _, c := range []struct {
		signer, domain string
		want           bool
	}{
		{"example.com", "example.com", true},
		{"example.com", "mail.example.com", true},
		{"mail.example.com", "example.com", false},
		{"ample.com", "example.com", false},
		{"com", "example.com", false},
		{"co.uk", "example.co.uk", false},
		{"amazonaws.com", "example.s3.amazonaws.com", false},
		{"", "example.com", false},
	} {
		if got := Aligned(c.signer, c.domain); got != c.want {
			t.Errorf("Aligned(%q, %q) = %v", c.signer, c.domain, got)
		}
	}
}

func TestATagComesBackAndStaysInItsMailbox(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		spec := rapid.StringMatching(`[a-zA-Zñé0-9]{1,12}@[a-zA-Z]{1,12}\.example`).Draw(t, "mailbox")
		tag := rapid.StringMatching(`[a-z0-9+-]{1,12}`).Draw(t, "tag")
		mailbox, _ := Parse(spec)
		tagged, err := Parse("Name <" + strings.ToUpper(mailbox.WithTag(tag).String()) + ">")
		if base, got := tagged.Untag(); err != nil || base != mailbox || got != tag || !tagged.Reaches(mailbox) {
			t.Fatalf("got %v and %q, %v", base, got, err)
		}
	})
}

// Whatever is accepted is written to config.yaml, so it must mean the same when read again.
func FuzzParseList(f *testing.F) {
	f.Add(`"Ruiz, Ana" <Ana@example.com>; *@bücher.example`)
	f.Fuzz(func(t *testing.T, text string) {
		list, _ := ParseList(text)
		for _, entry := range list {
			if again, err := ParseList(entry.String()); err != nil || len(again) != 1 || again[0] != entry {
				t.Fatalf("%q came back as %v, %v", entry, again, err)
			}
		}
	})
}
