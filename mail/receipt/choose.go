package receipt

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"correo/mail/address"
)

// evidence is how sure it is that a link or a code is the one. The steps are
// coarse on purpose: two candidates on the same step are not told apart.
type evidence int

const (
	none evidence = iota
	weak
	moderate
	good
	strong
)

// chooseLink picks the link with the best evidence, if it is alone and on the host.
func chooseLink(candidates []linkCandidate, host string) extraction {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(c linkCandidate) bool { return c.evidence == none })
	if len(candidates) == 0 {
		return extraction{rejection: rejection{Missing, "it holds no verification link"}}
	}
	byEvidence := func(a, b linkCandidate) int { return cmp.Compare(a.evidence, b.evidence) }
	best := slices.MaxFunc(candidates, byEvidence)
	// A broken link is the application's fault, which a weaker link must not hide.
	for _, c := range candidates {
		if c.evidence == best.evidence && c.defect.cause != "" {
			return extraction{evidence: c.evidence, rejection: c.defect}
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c linkCandidate) bool { return c.defect.cause != "" })
	// If the best link is on the wrong host, a weaker one on the right host is not accepted instead.
	candidates = slices.DeleteFunc(candidates, func(c linkCandidate) bool { return !onHost(asWritten(c.url), host) })
	if !slices.ContainsFunc(candidates, func(c linkCandidate) bool { return c.evidence >= min(best.evidence, good) }) {
		u, _ := url.Parse(asWritten(best.url))
		if u == nil {
			u = &url.URL{}
		}
		return extraction{rejection: rejection{WrongHost, fmt.Sprintf("its link is on %.100s and not on %s", u.Host, host)}}
	}
	best = slices.MaxFunc(candidates, byEvidence)
	links := []string{best.url}
	for _, c := range candidates {
		if c.rivals(best) && !slices.Contains(links, c.url) {
			links = append(links, c.url)
		}
	}
	if len(links) > 1 {
		return extraction{
			evidence: best.evidence, tied: links,
			rejection: rejection{Ambiguous, fmt.Sprintf("it holds %d links that are equally likely; state a pattern to choose one", len(links))},
		}
	}
	return extraction{value: value{link: best.value(host)}, evidence: best.evidence}
}

// whyNot says why a link is out of the running, or is "".
func (c linkCandidate) whyNot(host string) string {
	switch {
	case c.evidence == none:
		return c.lost
	case c.defect.cause == UnfilledLink:
		return "its token is empty, undefined or still a placeholder"
	case c.defect.cause == RelativeLink:
		return "it is relative"
	case c.defect.cause == EscapedLink:
		return "it is escaped for HTML"
	case !onHost(asWritten(c.url), host):
		return "it is not on " + host
	}
	return ""
}

// rivals reports whether c is as likely as the best link.
func (c linkCandidate) rivals(best linkCandidate) bool {
	a, _ := url.Parse(c.url)
	b, _ := url.Parse(best.url)
	if a.Host != b.Host {
		// Where a tracker wraps the button, the fallback is the same link under another URL.
		return c.evidence == best.evidence && !c.fallback
	}
	if c.fallback && c.button && !verifyWord().MatchString(urlWords(a)+" "+urlWords(b)) {
		return false // a tracker gives each anchor a URL of its own
	}
	folder := path.Dir(a.Path)
	return c.evidence == best.evidence || folder == path.Dir(b.Path) && verifyWord().MatchString(folder) && a.RawQuery+b.RawQuery == ""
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

// chooseCode picks the code with the best evidence, if it has no rival.
func chooseCode(candidates []codeCandidate) extraction {
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(c codeCandidate) bool { return c.evidence == none })
	if len(candidates) == 0 {
		return extraction{rejection: rejection{Missing, "it holds no verification code"}}
	}
	// A code to type comes before a token to paste, and letters that spell nothing before those that may be a name.
	if slices.ContainsFunc(candidates, func(c codeCandidate) bool { return c.shape != long && c.evidence >= good }) {
		candidates = slices.DeleteFunc(candidates, codeCandidate.doubtful)
	} else if slices.ContainsFunc(candidates, func(c codeCandidate) bool { return c.shape == capitals }) {
		candidates = slices.DeleteFunc(candidates, func(c codeCandidate) bool { return c.shape == wordInCapitals })
	}
	if slices.ContainsFunc(candidates, func(c codeCandidate) bool { return c.named && c.evidence == strong }) {
		// One that stands alone, with no words of its own, may be the next in a list.
		candidates = slices.DeleteFunc(candidates, func(c codeCandidate) bool { return !c.named && c.evidence != good })
	}
	best := slices.MaxFunc(candidates, func(a, b codeCandidate) int { return cmp.Compare(a.evidence, b.evidence) })
	var codes []string
	for _, c := range candidates {
		// In "your code is 111111 or 222222", only the first is introduced.
		rival := c.evidence == best.evidence || c.evidence >= moderate && len(c.code) == len(best.code) && numeric(c.code) == numeric(best.code)
		if rival && !slices.Contains(codes, c.code) {
			codes = append(codes, c.code)
		}
	}
	if len(codes) > 1 {
		return extraction{
			tied: codes, doubtful: best.doubtful(),
			rejection: rejection{Ambiguous, fmt.Sprintf("it holds %d codes that are equally likely; state a pattern to choose one", len(codes))},
		}
	}
	return extraction{value: value{code: best.code}, doubtful: best.doubtful()}
}

func (c codeCandidate) doubtful() bool {
	return c.shape == long || c.evidence <= moderate && (c.shape == capitals || c.shape == wordInCapitals || c.shape == smallLetters)
}
