package receipt

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/mail/message"
)

type linkCandidate struct {
	url       string // where a click ends
	tracker   string // what the mail has, if that carries url in the clear
	evidence  evidence
	unrelated bool      // it is for something else
	fallback  bool      // it is offered in case the button fails
	label     string    // its words, or those that introduce a bare URL
	button    bool      // it shows words and not a URL
	defect    rejection // why it cannot work
	lost      string    // why it has no evidence
}

// value is the link that a run is given. Only one that states a host gets a tracker's target.
func (c linkCandidate) value(host string) string {
	if c.tracker != "" && host == "" {
		return c.tracker
	}
	return asWritten(c.url)
}

func newLinkCandidate(link, ownHost string) linkCandidate {
	c := linkCandidate{url: unwrapTrackers(link, ownHost)}
	if written := unwrapRedirect(link); written != c.url {
		c.tracker = written
	}
	return c
}

func (c linkCandidate) matches(pattern *regexp.Regexp) bool {
	return c.url != nowhere && (pattern.MatchString(asWritten(c.url)) || c.tracker != "" && pattern.MatchString(c.tracker))
}

// namesOneLink reports whether a run's pattern picks out exactly one of the links, and so overrules the rules.
// Where the run may mean a code, the pattern must hold some plain text: six digits may stand in any link.
func namesOneLink(pattern *regexp.Regexp, links []placedLink, spec Spec) bool {
	if pattern == nil {
		return false
	}
	if spec.Expect != Link && !holdsPlainText(spec.Pattern) {
		return false
	}
	matched := map[string]bool{}
	for _, l := range links {
		if c := newLinkCandidate(l.url, spec.LinkHost); c.matches(pattern) {
			matched[c.url] = true
		}
	}
	return len(matched) == 1
}

// linkContext is a link among the words around it, up to its neighbours.
type linkContext struct {
	url                  *url.URL
	label, before, after string
	unfilled             bool // it has a place for a token, which is empty
}

func (s linkContext) hasToken() bool { return s.unfilled || hasToken(s.url.String()) }

// findLinks returns the links of a page, each with its evidence of being for verification.
func findLinks(subject string, page message.Page, spec Spec, wanted *regexp.Regexp) []linkCandidate {
	var found []linkCandidate
	links := locateLinks(page)
	overruled := namesOneLink(wanted, links, spec)
	for i, l := range links {
		from, to := 0, len(page.Text)
		if i > 0 {
			from = links[i-1].end
		}
		if i+1 < len(links) {
			to = links[i+1].start
		}
		c := newLinkCandidate(l.url, spec.LinkHost)
		u, valid := parseLink(c.url)
		s := linkContext{u, l.label, page.Text[from:l.start], page.Text[l.end:to], hasUnfilledPart(c.url)}
		switch {
		case !valid:
			c.lost = "it is not a valid URL"
		case c.url == nowhere:
			c.lost, c.label = "it leads nowhere", l.label
		case wanted != nil && !c.matches(wanted):
			c.lost = "it does not match the pattern"
		case s.isUnrelated() && !overruled:
			c.lost, c.unrelated = "it is for something else, such as help or unsubscribing", true
		default:
			c.lost, c.evidence, c.defect = "no words tie it to a verification", s.score(subject), defectOf(c.url, u)
			// What the run states is evidence too, and needs no language.
			stated := spec.Expect.needs(Link) && (l.label == "" || spec.LinkHost != "" && onHost(c.url, spec.LinkHost))
			if wanted != nil || stated && s.hasToken() && !isWelcome(subject) && !s.introducedAsUnrelated() {
				c.evidence = max(c.evidence, weak)
			}
			lead := leadIn(s.before)
			c.fallback, c.label, c.button = fallback().MatchString(lead), cmp.Or(s.words(), lead), s.words() != ""
		}
		found = append(found, c)
	}
	return preferSubjectPurpose(subject, found)
}

// preferSubjectPurpose prefers the links whose purpose the subject names. Evidence
// cannot: behind a tracker, a generic "Reset your password" has a token too.
func preferSubjectPurpose(subject string, links []linkCandidate) []linkCandidate {
	if resetWord().MatchString(subject) {
		return links
	}
	signIn, verify := enterWord().MatchString(subject), asksToVerify(subject)
	resets := func(c linkCandidate) bool { return resetWord().MatchString(c.label) }
	suits := func(c linkCandidate) bool {
		return c.evidence >= good && !resets(c) && (signIn && enterWord().MatchString(c.label) || verify && asksToVerify(c.label))
	}
	ceiling := none
	suited := slices.ContainsFunc(links, suits)
	if suited {
		for i, c := range links {
			if resets(c) {
				links[i].evidence, links[i].lost = none, "it is for a reset, and the subject names another purpose"
			}
		}
	}
	for _, c := range links {
		if suits(c) || !suited && !resets(c) && (c.evidence >= good || signIn || verify) {
			ceiling = max(ceiling, c.evidence)
		}
	}
	// A link for another purpose may equal these, which is ambiguous, but not beat them.
	for i, c := range links {
		if ceiling > none && (resets(c) || suited && c.button && !c.fallback) {
			links[i].evidence = min(c.evidence, ceiling)
		}
	}
	return links
}

func (s linkContext) score(subject string) evidence {
	own, around := s.label+" "+urlWords(s.url), leadIn(s.before)
	if s.label != "" {
		around += " " + firstSentence(s.after) // "click here to confirm"
	}
	named, token := verifyWord().MatchString(own), s.hasToken()
	named = named || strings.Contains(strings.ToLower(own), "invit") && joinWord().MatchString(own+" "+around)
	switch {
	case named && token:
		return strong
	case s.introducedAsUnrelated():
		return none
	case token && (asksToVerify(around) || enterWord().MatchString(own+" "+around) && !isWelcome(subject)):
		return good
	case tokenParameter().MatchString(s.url.String()) && !doneWord().MatchString(subject), asksToVerify(own) && !genericPage().MatchString(own):
		return moderate
	case token && (asksToVerify(subject) || offersSignIn(subject)),
		len(s.url.Path) > 1 && strings.HasSuffix(strings.TrimSpace(around), ":") && asksToVerify(around) && !genericPage().MatchString(around):
		return weak
	}
	return none
}

func asksToVerify(words string) bool {
	return verifyWord().MatchString(words) && !doneWord().MatchString(words)
}

func offersSignIn(subject string) bool {
	return enterWord().MatchString(subject) && !alertWord().MatchString(subject) && !mentionsCode(subject) && !isWelcome(subject)
}

func isWelcome(subject string) bool {
	return doneWord().MatchString(subject) || welcomeWord().MatchString(subject) && !verifyWord().MatchString(subject) && !enterWord().MatchString(subject)
}

// words is the link's label, unless that is a URL.
func (s linkContext) words() string {
	if strings.Contains(s.label, "://") {
		return ""
	}
	return s.label
}

// isUnrelated reports a link that is for something else, whatever words it holds.
func (s linkContext) isUnrelated() bool {
	label := s.words()
	if offer := cmp.Or(label, s.sentence()); referral().MatchString(offer) && !verifyWord().MatchString(referral().ReplaceAllString(offer, "")) {
		return true
	}
	site, _, _ := strings.Cut(s.url.Hostname(), ".")
	return picture().MatchString(s.url.Path) || site == "help" || site == "unsubscribe" ||
		notYouPhrase().MatchString(label+" "+s.url.Path) || notYouPhrase().MatchString(s.sentence()) && !ignorePhrase().MatchString(s.sentence()) ||
		unrelatedWord().MatchString(label+" "+urlWords(s.url)) && !verifyWord().MatchString(label)
}

// introducedAsUnrelated reports a link that its sentence offers for something else.
func (s linkContext) introducedAsUnrelated() bool {
	words := s.sentence() + " " + firstSentence(s.after)
	return unrelatedWord().MatchString(words) && !verifyWord().MatchString(words) && !fallback().MatchString(words)
}

// sentence is the unfinished sentence before the link, also across an empty line after a colon.
func (s linkContext) sentence() string {
	if trimmed := strings.TrimSpace(s.before); strings.HasSuffix(trimmed, ":") {
		return lastSentence(trimmed)
	}
	return lastSentence(s.before)
}

// urlWords is the part of a URL that its author wrote: no host, no
// token, and no values but an action's.
func urlWords(u *url.URL) string {
	words := []string{randomSegment().ReplaceAllString(u.Path+"/"+u.Fragment, "/")}
	for name, values := range u.Query() {
		words = append(words, name)
		if slices.Contains([]string{"action", "mode", "type"}, name) {
			words = append(words, values...)
		}
	}
	return strings.ReplaceAll(strings.Join(words, " "), "_", " ")
}

// hasToken reports whether a link seems made for one person.
func hasToken(link string) bool {
	rest := campaign().ReplaceAllString(origin().ReplaceAllString(link, ""), "")
	return tokenParameter().MatchString(rest) || opaque().MatchString(rest)
}

var (
	origin         = lazyregexp.New(`^[^/]*//[^/?#]*`)
	randomSegment  = lazyregexp.New(`/[\w-]*(?:[a-z]\d+[A-Z]|[A-Z]\d+[a-z]|[a-z][A-Z]+\d)[\w-]*`)
	picture        = lazyregexp.New(`(?i)\.(?:png|gif|jpe?g|svg|webp|ico|css|pdf)$`)
	campaign       = lazyregexp.New(`(?i)[?&](?:utm_\w+|ref|src|source|lang|locale|email)=[^&#]*`)
	tokenParameter = lazyregexp.New(`(?i)[?&#](?:\w*token|\w*code|key|ticket|otp|nonce|signature|t|k)=[^&#]`)
	opaque         = lazyregexp.New(`[/=.]\w{20,}|[A-Za-z]\d+[A-Za-z]|[A-Za-z]{2}-?\d{2,3}(?:$|[/&])|\d{5}|\d[A-Za-z]+\d|[A-Za-z]\d{4}`)
)
