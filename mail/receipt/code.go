package receipt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"correo/agents/base/lazyregexp"
)

type codeCandidate struct {
	code     string
	written  string // with the spaces or dashes that group its digits
	shape    shape
	evidence evidence
	named    bool   // its words say that it is for verifying or signing in
	lost     string // why it has no evidence
}

// findCodes returns what has the shape of a code in a subject and a body's visible text.
// If a code is expected, its place on the page is enough, in any language.
func findCodes(subject, body string, spec Spec, wanted *regexp.Regexp) []codeCandidate {
	text, ports := prose(subject + "\n\n" + body)
	byPlace := spec.Expect.needs(Code) && !mentionsCode(text)
	var found []codeCandidate
	for _, at := range locateCodes(text, wanted) {
		c := codeCandidate{code: text[at[0]:at[1]], written: text[at[0]:at[1]], shape: matched}
		if wanted == nil {
			c.code, c.shape = readCode(c.written)
		}
		if c.code == "" || !standsAlone(text, at[0], at[1]) {
			continue
		}
		before, after := text[max(at[0]-300, 0):at[0]], text[at[1]:min(at[1]+100, len(text))]
		if (c.shape == smallLetters || c.shape == oddCase) && strings.Trim(firstSentence(after), decoration+".") != "" {
			continue // in small letters, a word that the sentence goes on from is prose
		}
		switch {
		case c.code == spec.Correlation:
			c.lost = "it is the run's correlation token"
		case c.shape == wordInCapitals && isKnownWord(c.code, text):
			c.lost = "it is an ordinary word in capitals"
		default:
			c.judge(before, after, byPlace)
		}
		if c.evidence == none && c.code != spec.Correlation && spec.Expect.needs(Code) && c.isSetApart(before, after) {
			c.evidence, c.lost = weak, ""
		}
		if c.evidence > none && followsUnfilledCode(before) {
			c.evidence, c.lost = none, "the place for the code, before it, is undefined or still a placeholder"
		}
		found = append(found, c)
	}
	for _, port := range ports {
		found = append(found, codeCandidate{code: port, written: port, lost: "it is the port of a host"})
	}
	return found
}

// locateCodes returns the start and end of each token to try. No part of a long token is tried by itself.
func locateCodes(text string, wanted *regexp.Regexp) (places [][]int) {
	if wanted == nil {
		for _, at := range longToken().FindAllStringSubmatchIndex(text, maxTokens) {
			if isRandom(text[at[2]:at[3]]) {
				places = append(places, at[2:])
			}
		}
	}
	longTokens := len(places)
	for _, at := range cmp.Or(wanted, token()).FindAllStringSubmatchIndex(text, maxTokens) {
		if len(at) > 2 && at[2] >= 0 {
			at = at[2:] // the pattern's first group
		}
		if !slices.ContainsFunc(places[:longTokens], func(l []int) bool { return at[0] < l[1] && l[0] < at[1] }) {
			places = append(places, at)
		}
	}
	return places
}

// judge gives a token the evidence of the words around it, if that is enough for its shape.
func (c *codeCandidate) judge(before, after string, byPlace bool) {
	e, named := scoreCode(before, after, byPlace)
	c.named, c.lost = named, "no words present it as a code"
	if isOtherNumber(before, after) {
		c.lost = "its words make it another kind of number, such as an order's or a phone's"
	}
	switch c.shape {
	case matched:
		if !numeric(c.code) || !isOtherNumber(before, after) {
			e = max(e, weak)
		}
	case digits:
	case mixed:
		e = atLeast(good, e)
	case long:
		e = scoreLongToken(before, after, e)
	case year:
		e = atLeast(strong, e)
		if !isIntroduced(before, after) {
			e = none
		}
	case oddCase:
		e = atLeast(strong, e)
		if !followsLabel(before, after) || isCompound(c.code) {
			e = none
		}
	case capitals, wordInCapitals, smallLetters:
		if c.shape == wordInCapitals && inHeading(before, after) {
			e, c.lost = none, "it is a word of a heading in capitals"
		} else {
			e = c.scoreLetters(before, after, e)
		}
	}
	c.evidence = e
	if e > none {
		c.lost = ""
	}
}

func atLeast(least, e evidence) evidence {
	if e < least {
		return none
	}
	return e
}

// scoreLetters judges a token without digits, which may as well be a word or the sender's name.
func (c *codeCandidate) scoreLetters(before, after string, e evidence) evidence {
	alone := onItsOwn(before, after)
	switch {
	case e == strong && (isIntroduced(before, after) || c.shape != smallLetters && !alone):
		return strong
	case c.shape == capitals && strings.Contains(c.code, "-"):
		return atLeast(good, e)
	case !alone || e == none || len(c.code) < 5:
		return none
	case c.shape == capitals, pointsAtCode(before):
		return min(e, moderate)
	}
	return none
}

func scoreLongToken(before, after string, e evidence) evidence {
	switch {
	case strings.HasSuffix(before, "link\n"):
		return none // the rest of a wrapped URL
	case e < good && commandWord().MatchString(before) && onItsOwn("", after) && !isOtherNumber(before, after):
		return good
	}
	return atLeast(good, e)
}

var (
	hostAndPort = lazyregexp.New(`(^|[^\pL\d_.-])((?i:localhost)|[A-Za-z\d-]+(?:\.[A-Za-z\d-]+)*\.[a-z]{2,}|\d+(?:\.\d+){3}|\[[\da-f:]+\]|[a-z][a-z\d_-]*):(\d{2,})`)
	// beforeHost ends the words before a host's name.
	beforeHost     = lazyregexp.New(`(?i)(?:\b(?:to|for|at|on|from|by|bei|für|sur|pour|para) |\[)$`)
	horizontalRule = lazyregexp.New(`(?m)^[ \t]*[-=_*~#]{3,}[ \t]*$`)
)

// prose is text in ASCII digits, without the links, addresses, ports and words that would mislead.
func prose(text string) (_ string, ports []string) {
	text = norm.NFKC.String(strings.ReplaceAll(text, "，", ", ")) // that comma never groups digits
	text = strings.Map(func(r rune) rune {
		for _, zero := range "٠۰०" {
			if zero <= r && r <= zero+9 {
				return '0' + r - zero
			}
		}
		return r
	}, text)
	links := strings.Join(bareLink().FindAllString(text, maxLinks), " ")
	text = emailAddress().ReplaceAllString(bareLink().ReplaceAllString(text, "link"), "address")
	text, ports = withoutPorts(horizontalRule().ReplaceAllString(text, ""), links)
	return otherCode().ReplaceAllString(text, "othercode "), ports
}

// withoutPorts takes the port off each host. A host without a dot, as in web:3000, must be told from "PIN:3000".
func withoutPorts(text, links string) (_ string, ports []string) {
	var out strings.Builder
	var copied int
	for _, at := range hostAndPort().FindAllStringSubmatchIndex(text, maxTokens) {
		before, name, port := text[max(at[4]-200, 0):at[4]], text[at[4]:at[5]], text[at[6]:at[7]]
		certain := strings.EqualFold(name, "localhost") || strings.ContainsAny(name, ".[") || strings.Contains(links, "//"+name+":"+port)
		label := mentionsCode(name) || statesPurpose(name)
		if len(port) > 5 {
			continue
		}
		if certain || !label && (beforeHost().MatchString(before) || !mentionsCode(lastSentence(before)) && !introduces().MatchString(name)) {
			out.WriteString(text[copied:at[5]] + " ")
			copied, ports = at[7], append(ports, port)
		}
	}
	return out.String() + text[copied:], ports
}
