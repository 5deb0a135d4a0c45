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

// setting is a link among the words around it, up to its neighbours.
type setting struct {
	url                  *url.URL
	label, before, after string
}

// findLinks returns the links of a page that may be for verification.
func findLinks(subject string, page message.Page, host string, wanted *regexp.Regexp) []linkCandidate {
	var found []linkCandidate
	links := locateLinks(page)
	for i, l := range links {
		from, to := 0, len(page.Text)
		if i > 0 {
			from = links[i-1].end
		}
		if i+1 < len(links) {
			to = links[i+1].start
		}
		link := unwrapRedirect(l.url)
		u, err := url.Parse(link)
		if err != nil || u.Hostname() == "" || wanted != nil && !wanted.MatchString(link) {
			continue
		}
		s := setting{u, l.label, page.Text[from:l.start], page.Text[l.end:to]}
		if s.isAside() {
			continue
		}
		e := s.weigh(subject)
		// What the run states is evidence too, and needs no language.
		if wanted != nil || host != "" && onHost(link, host) && s.hasLongToken() && !isWelcome(subject) && !s.followsAside() {
			e = max(e, faint)
		}
		if e > none {
			found = append(found, linkCandidate{link, e, fallback().MatchString(leadIn(s.before))})
		}
	}
	return found
}

func (s setting) weigh(subject string) evidence {
	own, around := s.label+" "+urlWords(s.url), leadIn(s.before)
	if s.label != "" {
		around += " " + firstSentence(s.after) // "click here to confirm"
	}
	named, token := verifyWord().MatchString(own), hasToken(s.url.String())
	switch {
	case named && token:
		return strong
	case s.followsAside():
		return none
	case token && (asksToVerify(around) || enterWord().MatchString(own+" "+around) && !isWelcome(subject)):
		return good
	case tokenParameter().MatchString(s.url.String()), asksToVerify(own) && !standingPage().MatchString(own):
		return fair
	case s.hasLongToken() && asksToVerify(subject),
		len(s.url.Path) > 1 && strings.HasSuffix(strings.TrimSpace(around), ":") && asksToVerify(around) && !standingPage().MatchString(around):
		return faint
	}
	return none
}

func asksToVerify(words string) bool {
	return verifyWord().MatchString(words) && !doneWord().MatchString(words)
}

func isWelcome(subject string) bool {
	return doneWord().MatchString(subject) || welcomeWord().MatchString(subject) && !verifyWord().MatchString(subject) && !enterWord().MatchString(subject)
}

func (s setting) hasLongToken() bool {
	return longToken().MatchString(campaign().ReplaceAllString(s.url.RequestURI(), ""))
}

// isAside reports a link that is for something else, whatever words it holds.
func (s setting) isAside() bool {
	label := s.label
	if strings.Contains(label, "://") {
		label = ""
	}
	site, _, _ := strings.Cut(s.url.Hostname(), ".")
	return picture().MatchString(s.url.Path) || site == "help" || site == "unsubscribe" ||
		disowning().MatchString(label+" "+s.url.Path) || disowning().MatchString(s.sentence()) ||
		asideWord().MatchString(label+" "+urlWords(s.url)) && !verifyWord().MatchString(label)
}

// followsAside reports a link that its sentence offers for something else.
func (s setting) followsAside() bool {
	words := s.sentence() + " " + firstSentence(s.after)
	return asideWord().MatchString(words) && !verifyWord().MatchString(words) && !fallback().MatchString(words)
}

// sentence is the unfinished sentence before the link, also across an empty line after a colon.
func (s setting) sentence() string {
	if trimmed := strings.TrimSpace(s.before); strings.HasSuffix(trimmed, ":") {
		return lastSentence(trimmed)
	}
	return lastSentence(s.before)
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
	rest := campaign().ReplaceAllString(origin().ReplaceAllString(link, ""), "")
	return tokenParameter().MatchString(rest) || longToken().MatchString(rest) || shortToken().MatchString(rest)
}

var (
	origin         = pattern(`^[^/]*//[^/?#]*`)
	picture        = pattern(`(?i)\.(?:png|gif|jpe?g|svg|webp|ico|css|pdf)$`)
	campaign       = pattern(`(?i)[?&](?:utm_\w+|ref|src|source|lang|locale|email)=[^&#]*`)
	tokenParameter = pattern(`(?i)[?&#](?:\w*token|\w*code|key|ticket|otp|nonce|signature|t|k)=[^&#]`)
	longToken      = pattern(`[/=.](?:[A-Za-z0-9_]{20,}|[0-9a-f-]{32,})`)
	shortToken     = pattern(`[A-Za-z]\d+[A-Za-z]|[A-Za-z]{2}\d{2}|\d{5}|\d[A-Za-z]+\d`)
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
	links := []string{best.url}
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
