package receipt

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
	"correo/mail/address"
)

const maxSubject = 200

var (
	emailAddress = lazyregexp.New(`[\w.%+=-]+@[\w-]+(?:\.[\w-]+)*`)
	// codeLike is wider than what is taken for a code: a receipt may lose an
	// order number, but must not keep a code that extraction overlooked.
	codeLike    = lazyregexp.New(`\p{Nd}(?:[ .-]?\p{Nd}){3,}|[\w-]*\p{Nd}[\w-]*`)
	capitalWord = lazyregexp.New(`\b[A-Z]{3,}(?:-[A-Z]{3,})*\b`)
)

// mask makes a subject fit for a receipt. codes are those found in the mail, as they were written.
func (r *run) mask(subject string, codes []string) string {
	subject = r.withoutAddress(bareLink().ReplaceAllString(norm.NFKC.String(subject), "[link]"))
	hide := func(word string) string {
		if len(word) < 4 {
			return word
		}
		return "[code]"
	}
	if codeWord().MatchString(subject) {
		subject = capitalWord().ReplaceAllStringFunc(subject, hide)
	}
	for _, code := range codes {
		subject = strings.ReplaceAll(subject, code, "[code]")
	}
	subject = codeLike().ReplaceAllStringFunc(subject, hide)
	return textutil.Clip(subject, maxSubject)
}

// maskCandidates leaves of each code its shape, and of each link its host and the words that name its purpose.
func (r *run) maskCandidates(candidates []Candidate) []Candidate {
	for i, c := range candidates {
		masked := strings.Map(maskRune, c.Value)
		if c.Kind == Link {
			masked = maskLink(c.Value)
		}
		candidates[i].Value, candidates[i].Reason = textutil.Clip(r.withoutAddress(masked), maxSubject), r.withoutAddress(c.Reason)
	}
	return candidates
}

func maskRune(r rune) rune {
	if r == '-' || r == ' ' {
		return r
	}
	return '*'
}

var (
	linkHost = lazyregexp.New(`^(?i:(https?://)(?:[^/?#]*@)?([^/?#]*))?`)
	linkPart = lazyregexp.New(`[^/?&#=]+=[^&#]*|[^/?&#]+`)
	// routeWord is a name that an author wrote, which no token is taken for.
	routeWord = lazyregexp.New(`^[a-z]{1,14}(?:[_-][a-z]{1,14}|[A-Z][a-z]{1,14}){0,2}$`)
)

func maskLink(link string) string {
	host := linkHost().FindStringSubmatch(link)
	return host[1] + host[2] + linkPart().ReplaceAllStringFunc(link[len(host[0]):], func(part string) string {
		name, value, isParameter := strings.Cut(part, "=")
		switch {
		case isParameter && routeWord().MatchString(name) && (value == "" || showsFault(value)), showsFault(part):
			return part
		case isParameter && routeWord().MatchString(name):
			return name + "=***"
		case routeWord().MatchString(part) && (verifyWord().MatchString(part) || enterWord().MatchString(part) || unrelatedWord().MatchString(part)):
			return part
		}
		return "***"
	})
}

// showsFault reports an unfilled part that has no room for a secret beside it.
func showsFault(part string) bool {
	return unfilled(part) && len(part) <= 30 && !strings.ContainsAny(percentEscape().ReplaceAllString(part, ""), "0123456789")
}

var percentEscape = lazyregexp.New(`%[\dA-Fa-f]{2}`)

// withoutAddress masks addresses, and the run's tag wherever else it stands, such as in a folder's name.
func (r *run) withoutAddress(text string) string {
	text = emailAddress().ReplaceAllString(text, "[address]")
	if secret := strings.TrimPrefix(r.tag, address.RunPrefix); strings.Contains(strings.ToLower(text), secret) {
		return regexp.MustCompile(`(?i)`+secret).ReplaceAllString(text, "[tag]")
	}
	return text
}
