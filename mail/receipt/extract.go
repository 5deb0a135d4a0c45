package receipt

import (
	"cmp"
	"regexp"
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/mail/message"
)

// Verification mail is short. These bound the work that a long one can cause.
const (
	maxMarkup = 2 << 20
	maxText   = 64 << 10
	maxLinks  = 300
	maxTokens = 2000 // words and numbers that are tried as a code
)

// extraction is what a mail holds: its value, or why there is none.
type extraction struct {
	value
	rejection
	evidence   evidence
	tied       []string // the values that made it ambiguous
	doubtful   bool     // the code is a long token, or letters that only their place presents
	codes      []string // everything that might be a code, as it is written
	candidates []Candidate
}

// extract finds the one link or code in a mail. The body is nil if it could not be read.
func extract(subject string, body *message.Message, spec Spec) extraction {
	if body == nil {
		return extraction{rejection: rejection{Unreadable, "it is too large or too deeply nested to be read"}}
	}
	var codePattern, linkPattern *regexp.Regexp
	if spec.Pattern != "" {
		codePattern = regexp.MustCompile(spec.Pattern) // it compiled when the run began
	}
	if spec.Expect != Both {
		linkPattern = codePattern
	}
	link, code := chooseLink(nil, ""), chooseCode(nil)
	var written []string
	var all []Candidate
	var linksByPage [][]linkCandidate
	for _, page := range pages(body, linkPattern != nil) {
		links, codes := findLinks(subject, page, spec, linkPattern), findCodes(subject, page.Text, spec, codePattern)
		linksByPage = append(linksByPage, links)
		for _, c := range links {
			all = append(all, Candidate{Kind: Link, Value: c.value(spec.LinkHost), Reason: c.whyNot(spec.LinkHost), evidence: c.evidence})
		}
		for _, c := range codes {
			all = append(all, Candidate{Kind: Code, Value: c.code, Reason: c.lost, evidence: c.evidence})
			if c.evidence > none || c.shape == long {
				written = append(written, c.written)
			}
		}
		// A tracker may have rewritten the HTML's link and not the text's.
		next := chooseLink(links, spec.LinkHost)
		fillsGap := next.cause != Missing && (link.cause == Missing || link.cause == WrongHost)
		exposesTracker := next.cause == UnfilledLink && next.evidence == strong && link.isTracked()
		if fillsGap || exposesTracker {
			link = next
		}
		if code.cause == Missing {
			code = chooseCode(codes)
		}
	}
	if len(linksByPage) == 2 {
		link = *cmp.Or(buttonFault(link, linksByPage[0], linksByPage[1], spec.LinkHost), &link)
	}
	found := combine(link, code, spec)
	found.codes, found.candidates = written, listCandidates(all, link, code, found)
	return found
}

// isTracked reports a chosen link whose URL says nothing of its purpose.
func (e extraction) isTracked() bool {
	u, ok := parseLink(e.link)
	return ok && !statesPurpose(urlWords(u))
}

// combine gives a run what it expects of a mail's best link and best code.
func combine(link, code extraction, spec Spec) extraction {
	found := link
	switch {
	case spec.Expect == Any:
		return extraction{}
	case spec.Expect == Link:
	case spec.Expect == Both && link.cause != "":
		return link // the pattern is the code's
	case spec.Expect == Both && code.cause == "":
		found.code = code.code
	case spec.Expect.needs(Code):
		found = code
	case link.cause == Missing && code.cause == Missing:
		found.reason = "it holds no verification link or code"
	case code.cause == Missing, code.doubtful && link.evidence >= moderate:
	case link.cause != Missing && isFixedWord(spec.Pattern):
	case link.evidence < strong || spec.Pattern != "":
		found = code
	}
	if found.cause == Missing && spec.Pattern != "" {
		found.reason += " that matches the pattern"
	}
	return found
}

// pages returns a mail's bodies. HTML comes first, since its links are never wrapped.
// A link in an app's own scheme is found only if that is asked for.
func pages(m *message.Message, withAppLinks bool) []message.Page {
	text, markup := unwrapLines(m.Plain[:min(len(m.Plain), maxText)]), m.HTML[:min(len(m.HTML), maxMarkup)]
	if withAppLinks {
		text, markup = resolveAppLinks(text), resolveAppLinks(markup)
	}
	plain := message.Page{Text: resolvePaths(text)}
	if markup == "" {
		return []message.Page{plain}
	}
	rich := message.ReadHTML(resolveHrefs(markDeadAnchors(markup)))
	rich.Text = rich.Text[:min(len(rich.Text), maxText)]
	return []message.Page{rich, plain}
}

// lastSentence is the unfinished sentence at the end of text.
func lastSentence(text string) string {
	text = text[max(len(text)-200, 0):]
	if ends := sentenceEnd().FindAllStringIndex(text, -1); ends != nil {
		return text[ends[len(ends)-1][1]:]
	}
	return text
}

// firstSentence is the rest of the sentence that text begins in.
func firstSentence(text string) string {
	text, _, _ = strings.Cut(text[:min(len(text), 100)], "\n")
	if end := sentenceEnd().FindStringIndex(text); end != nil {
		return text[:end[0]]
	}
	return text
}

var sentenceEnd = lazyregexp.New(`[.!?]\s|[。！？]|\n\n`)

// leadIn is the words that introduce what follows text: its own sentence, or,
// if it opens one, the sentence before.
func leadIn(text string) string {
	own := lastSentence(text)
	return cmp.Or(strings.TrimSpace(own), lastSentence(strings.TrimRight(text, " \t\n.!?。！？")))
}
