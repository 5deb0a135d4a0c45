package receipt

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// buttonFault says why the reader of a mail's HTML would not get to the link that was chosen, which may be the
// text part's. Nearly everyone reads the HTML, and clicks its button. It is nil if nothing stands in their way.
func buttonFault(chosen extraction, rich, plain []linkCandidate, host string) *extraction {
	if chosen.cause != "" {
		return nil
	}
	if fault := deadButton(chosen, rich, plain, host); fault != nil {
		return fault
	}
	return strayButton(rich, plain, host)
}

func deadButton(chosen extraction, rich, plain []linkCandidate, host string) *extraction {
	if slices.ContainsFunc(plain, func(c linkCandidate) bool { return c.evidence == strong && lacksTokenOf(chosen.link, c.url) }) {
		return &extraction{evidence: strong, rejection: rejection{DeadLink, "its button lacks the token that the link in its text part has"}}
	}
	isChosen := func(c linkCandidate) bool { return c.value(host) == chosen.link }
	if slices.ContainsFunc(rich, func(c linkCandidate) bool { return isChosen(c) && !c.fallback && c.evidence > weak }) {
		return nil
	}
	invites := func(c linkCandidate) bool {
		return asksToVerify(c.label) || enterWord().MatchString(c.label) || resetWord().MatchString(c.label) || proceedLabel().MatchString(c.label)
	}
	if slices.ContainsFunc(rich, func(c linkCandidate) bool { return c.url == nowhere && invites(c) }) {
		return &extraction{evidence: strong, rejection: rejection{DeadLink, "its button leads nowhere; fill in the link's href in the HTML"}}
	}
	mayLeadThere := func(c linkCandidate) bool {
		hasPath := len(origin().ReplaceAllString(c.url, "")) > 1 // a tracker's id may look like a word
		return isChosen(c) || !c.unrelated && (hasToken(c.url) || hasPath && asksToVerify(c.label) && !onSameHost(c.url, chosen.link))
	}
	if slices.ContainsFunc(rich, mayLeadThere) {
		return nil
	}
	return &extraction{evidence: moderate, rejection: rejection{DeadLink, "only its text part has the link, and nothing in its HTML leads there"}}
}

// lacksTokenOf reports whether a link is a page for everyone, on a host where another link is for one person.
func lacksTokenOf(link, other string) bool {
	return onSameHost(link, other) && !hasToken(link) && hasToken(other)
}

func onSameHost(a, b string) bool {
	return strings.EqualFold(origin().FindString(a), origin().FindString(b))
}

// strayButton finds a link in the HTML that the mail also has, with the same path and token, on another host. That is no tracker.
func strayButton(rich, plain []linkCandidate, host string) *extraction {
	best := none
	for _, c := range rich {
		best = max(best, c.evidence)
	}
	for _, button := range rich {
		mayBeClicked := button.evidence == best || button.button && button.evidence > none
		if !mayBeClicked || button.unrelated || !hasToken(button.url) || host != "" && onHost(button.url, host) {
			continue
		}
		for _, other := range slices.Concat(rich, plain) {
			if here, there, differ := hostsOfTwins(button.url, other.url); differ && other.evidence > none {
				reason := fmt.Sprintf("its button leads to %.100s, and its text has the same link on %.100s", here, there)
				return &extraction{evidence: max(button.evidence, other.evidence), rejection: rejection{WrongHost, reason}}
			}
		}
	}
	return nil
}

// hostsOfTwins reports whether two links differ in their hosts alone.
func hostsOfTwins(a, b string) (hostA, hostB string, differ bool) {
	one, errA := url.Parse(a)
	other, errB := url.Parse(b)
	if errA != nil || errB != nil || one.RequestURI() != other.RequestURI() || one.Fragment != other.Fragment {
		return "", "", false
	}
	site := func(u *url.URL) string { return strings.TrimPrefix(strings.ToLower(u.Host), "www.") }
	return one.Host, other.Host, site(one) != site(other) && one.Host != relativeHost && other.Host != relativeHost
}
