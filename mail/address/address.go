// Package address compares email addresses, reads their +tags, and keeps the
// list of who may write.
//
// Comparison ignores case and nothing else: no two addresses that a mail server
// would tell apart are taken for the same sender.
package address

import (
	"errors"
	"fmt"
	"net/mail"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// Address is an address in the form used for comparing: lower case, with the
// domain in ASCII.
type Address struct {
	Local  string
	Domain string
}

// FromSpec reads a bare addr-spec, as a header's parser yields it.
func FromSpec(spec string) (Address, error) {
	at := strings.LastIndexByte(spec, '@')
	if at < 1 || len(spec) > 320 || !utf8.ValidString(spec) || strings.ContainsFunc(spec, unicode.IsControl) {
		return Address{}, fmt.Errorf("%q is not an email address; write it like ana@example.com", spec)
	}
	domain, err := Domain(spec[at+1:])
	if err != nil {
		return Address{}, err
	}
	return Address{Local: fold(spec[:at]), Domain: domain}, nil
}

// Parse reads an address as people type or paste it: with capitals, spaces
// around it, a name in front, or as a mailto link.
func Parse(text string) (Address, error) {
	spec := unwrap(text)
	parsed, err := mail.ParseAddress(spec)
	if err != nil || parsed.Address != spec || strings.ContainsFunc(spec, invisible) {
		return Address{}, fmt.Errorf("%q is not an email address; write it like ana@example.com", strings.TrimSpace(text))
	}
	a, err := FromSpec(spec)
	if err == nil && !strings.Contains(a.Domain, ".") {
		return Address{}, fmt.Errorf("%q lacks the end of its domain, such as .com", spec)
	}
	return a, err
}

var (
	named   = regexp.MustCompile(`^(?:[^<>@]*|"[^"]*"\s*|[^<>\s]*\s*)<([^<>]*)>$`)
	spaceAt = regexp.MustCompile(`\s*@\s*`)
)

// unwrap removes what surrounds an address in pasted text.
func unwrap(text string) string {
	padding := func(r rune) bool { return invisible(r) || strings.ContainsRune(`“”‘’,;`, r) }
	text = strings.TrimFunc(text, padding)
	if !strings.ContainsFunc(text, func(r rune) bool { return invisible(r) || strings.ContainsRune(`<"':`, r) }) {
		return text // as nearly all are, and a list may have thousands
	}
	if m := named.FindStringSubmatch(text); m != nil {
		text = strings.TrimFunc(m[1], padding)
	}
	if n := len(text); n > 2 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') {
		text = text[1 : n-1]
	}
	if len(text) > 7 && strings.EqualFold(text[:7], "mailto:") {
		text = text[7:]
	}
	return spaceAt.ReplaceAllString(text, "@")
}

func invisible(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

// fold lowers the case, except where that would turn a foreign letter into an
// ASCII one: the Kelvin sign is not a k to any mail server.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(r); r < utf8.RuneSelf || lower >= utf8.RuneSelf {
			return lower
		}
		return r
	}, s)
}

var domains = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.VerifyDNSLength(true))

// Domain returns a domain name in lower-case ASCII.
func Domain(name string) (string, error) {
	ascii, err := domains.ToASCII(strings.TrimSuffix(name, "."))
	if err == nil && (strings.HasSuffix(ascii, ".") || !utf8.ValidString(name)) {
		err = errors.ErrUnsupported
	}
	if err != nil {
		return "", fmt.Errorf("%q is not a domain name", name)
	}
	return ascii, nil
}

func (a Address) String() string {
	if a == (Address{}) {
		return ""
	}
	return a.Local + "@" + a.Domain
}

// RunPrefix begins the tags that belong to verification runs, and so no agent's name.
const RunPrefix = "run-"

// Untag splits agents+scout@ into agents@ and "scout".
func (a Address) Untag() (base Address, tag string) {
	local, tag, _ := strings.Cut(a.Local, "+")
	return Address{local, a.Domain}, tag
}

// WithTag turns agents@ into agents+tag@.
func (a Address) WithTag(tag string) Address { return Address{a.Local + "+" + tag, a.Domain} }

// Reaches reports whether mail to a, under any tag, lands in the given mailbox.
func (a Address) Reaches(mailbox Address) bool {
	a, _ = a.Untag()
	mailbox, _ = mailbox.Untag()
	return a.delivered() == mailbox.delivered()
}

// delivered undoes Gmail's spellings of one mailbox: dots, and its second domain.
func (a Address) delivered() Address {
	if a.Domain == "gmail.com" || a.Domain == "googlemail.com" {
		return Address{strings.ReplaceAll(a.Local, ".", ""), "gmail.com"}
	}
	return a
}

// Plain reports whether an address that came in a mail can stand in a list or a command as
// exactly one mailbox. A sender may write *@example.com, or quote several addresses as one.
func (a Address) Plain() bool {
	parsed, err := Parse(a.String())
	return err == nil && parsed == a && !strings.ContainsFunc(a.Local, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".+-_='", r)
	}) && !strings.HasPrefix(a.Local, "-")
}
