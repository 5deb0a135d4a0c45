package receipt

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"correo/mail/address"
	"correo/mail/message"
)

// evidence is how sure it is that a link or a code is the one. The steps are
// coarse on purpose: two candidates on the same step are not told apart.
type evidence int

const (
	none evidence = iota
	faint
	fair
	good
	strong
)

type linkCandidate struct {
	url      string
	evidence evidence
	fallback bool // it is offered in case the button fails
}

// findLinks returns the links of a page that may be for verification.
func findLinks(subject string, page message.Page, host string, wanted *regexp.Regexp) []linkCandidate {
	var found []linkCandidate
	end := 0
	for _, l := range locateLinks(page) {
		before := page.Text[end:l.start]
		end = l.end
		c := linkCandidate{url: unwrapRedirect(l.url), fallback: fallback().MatchString(leadIn(before))}
		u, err := url.Parse(c.url)
		if err != nil || u.Hostname() == "" || wanted != nil && !wanted.MatchString(c.url) {
			continue
		}
		c.evidence = weighLink(u, l.label, before, firstSentence(page.Text[end:]))
		switch {
		case c.evidence > none:
		case wanted != nil && !isAside(u, l.label):
			c.evidence = faint
		case !isAside(u, l.label) && !isAsideIn(before) && longToken().MatchString(u.RequestURI()) &&
			(host != "" && onHost(c.url, host) || verifyWord().MatchString(subject) && !doneWord().MatchString(subject)):
			c.evidence = faint
		default:
			continue
		}
		found = append(found, c)
	}
	return found
}

// weighLink judges a link by its URL, its own words and the words around it.
func weighLink(u *url.URL, label, before, after string) evidence {
	own, token := label+" "+urlWords(u), hasToken(u.String())
	named := verifyWord().MatchString(own)
	around := leadIn(before)
	if label != "" {
		after, _, _ = strings.Cut(after, "http")
		around += " " + after // "click here to confirm"
	}
	switch {
	case isAside(u, label), disowning().MatchString(lastSentence(before)):
		return none
	case named && token:
		return strong
	case isAsideIn(before):
		return none
	case token && (verifyWord().MatchString(around) && !doneWord().MatchString(around) || enterWord().MatchString(own+" "+around)):
		return good
	case named && !doneWord().MatchString(own) && !standingPage().MatchString(own), tokenParameter().MatchString(u.String()):
		return fair
	}
	return none
}

func isAside(u *url.URL, label string) bool {
	if strings.Contains(label, "://") {
		label = ""
	}
	site, _, _ := strings.Cut(u.Hostname(), ".")
	return picture().MatchString(u.Path) || site == "help" || site == "unsubscribe" || disowning().MatchString(label+" "+u.Path) ||
		asideWord().MatchString(urlWords(u)) && !verifyWord().MatchString(label) || asideWord().MatchString(label) && !verifyWord().MatchString(label)
}

func isAsideIn(before string) bool {
	own := lastSentence(before)
	own = own[strings.LastIndexByte(strings.TrimRight(own, "\n "), '\n')+1:]
	return disowning().MatchString(own) || asideWord().MatchString(own) && !verifyWord().MatchString(own)
}

// urlWords is the part of a URL that its author wrote: no host, and no values but an action's.
func urlWords(u *url.URL) string {
	words := []string{u.Path, u.Fragment}
	for name, values := range u.Query() {
		if words = append(words, name); slices.Contains([]string{"action", "mode", "type"}, name) {
			words = append(words, values...)
		}
	}
	return strings.ReplaceAll(strings.Join(words, " "), "_", " ")
}

// hasToken reports whether a link seems made for one person.
func hasToken(link string) bool {
	_, rest, _ := strings.Cut(strings.TrimPrefix(link[strings.Index(link, ":")+1:], "//"), "/")
	rest = campaign().ReplaceAllString(rest, "")
	return tokenParameter().MatchString(link) || longToken().MatchString(rest) || shortToken().MatchString(rest)
}

var (
	picture        = pattern(`(?i)\.(?:png|gif|jpe?g|svg|webp|ico|css|pdf)$`)
	campaign       = pattern(`(?i)[?&](?:utm_\w+|ref|src|source|lang|locale|email)=[^&#]*`)
	tokenParameter = pattern(`(?i)[?&#](?:\w*token|\w*code|key|ticket|otp|nonce|signature|t|k)=[^&#]`)
	longToken      = pattern(`[/=.](?:[A-Za-z0-9_]{20,}|[0-9a-f-]{32,})`)
	shortToken     = pattern(`[A-Za-z]\d+[A-Za-z]|[A-Za-z]{2}\d{2}|\d{5}|\d[A-Za-z]+\d`)
	// doneWord is a verification spoken of in the past, as a welcome does.
	doneWord = pattern(`(?i)verified|confirmed|activated|for (?:verifying|confirming)|(?:verific|confirm|activ)ad[oa]|confirmée?|wurde bestätigt`)
	// standingPage is a page that is the same for everyone.
	standingPage = pattern(`(?i)invit|reset|password`)
)

// chooseLink picks the link with the best evidence, if it is alone and on the host.
func chooseLink(candidates []linkCandidate, host string) finding {
	if len(candidates) == 0 {
		return finding{rejection: rejection{Missing, "it holds no verification link"}}
	}
	byEvidence := func(a, b linkCandidate) int { return cmp.Compare(a.evidence, b.evidence) }
	best := slices.MaxFunc(candidates, byEvidence)
	// A lesser link on the right host does not excuse the real one on the wrong host.
	candidates = slices.DeleteFunc(candidates, func(c linkCandidate) bool { return !onHost(c.url, host) || c.evidence < min(best.evidence, good) })
	if len(candidates) == 0 {
		u, _ := url.Parse(best.url)
		return finding{rejection: rejection{WrongHost, fmt.Sprintf("its link is on %.100s and not on %s", u.Host, host)}}
	}
	best = slices.MaxFunc(candidates, byEvidence)
	var links []string
	for _, c := range candidates {
		// Where a tracker wraps the button, the fallback is the same link in other clothes.
		if c.evidence == best.evidence && !slices.Contains(links, c.url) && (!c.fallback || sameSite(c.url, best.url)) {
			links = append(links, c.url)
		}
	}
	if len(links) > 1 {
		return finding{rejection: rejection{Ambiguous, fmt.Sprintf("it holds %d links that are equally likely; state a pattern to choose one", len(links))}}
	}
	return finding{value: value{Link, links[0]}}
}

func sameSite(a, b string) bool {
	u, _ := url.Parse(a)
	return onHost(b, u.Host)
}

// onHost reports whether a link is on the host, which may be empty or have a port.
func onHost(link, host string) bool {
	if host == "" {
		return true
	}
	got, err := url.Parse(link)
	want := url.URL{Host: host}
	if err != nil {
		return false
	}
	port := cmp.Or(got.Port(), map[string]string{"http": "80", "https": "443"}[got.Scheme])
	return within(hostName(got), hostName(&want)) && (want.Port() == "" || want.Port() == port)
}

func hostName(u *url.URL) string {
	if name, err := address.Domain(u.Hostname()); err == nil {
		return name
	}
	return strings.ToLower(u.Hostname())
}
