package receipt

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

type codeCandidate struct {
	code     string
	written  string // with the spaces or dashes that group its digits
	evidence evidence
}

var (
	// token takes numbers whole, so that no part of a date, a price or a phone number stands alone.
	token = pattern(`\d(?:(?: \| |\n)\d\b){3,}|\d{1,4}(?: \d{1,4}\b)+|\d+(?:[.,:/]\d+)+|\w+(?:-\w+)*`)

	digitCode   = pattern(`^(?:[A-Z]{1,2}-)?(\d{4,10})$|^(\d{3}[ -]\d{3}|\d{4}[ -]\d{4}|\d\d \d\d \d\d|\d(?:(?: | \| |\n)\d){3,7})$`)
	mixedCode   = pattern(`^(?:[A-Za-z\d]{4,12}|[A-Z\d]{3,5}(?:-[A-Z\d]{3,5}){1,3})$`)
	yearNumber  = pattern(`^(?:19|20)\d\d(?:-(?:19|20)\d\d)?$`)
	measurement = pattern(`^\d+(?:px|pt|em|st|nd|rd|th|am|pm|min|mins|hrs?|[KMG]B)$`)
	// namesIt begins the words in "123456 is your code".
	namesIt = pattern(`(?i)^[\s"'”»」】*\])]*(?:(?:is|es|est|ist|as)\b|[èé—–-] |[是は为])`)
)

// findCodes returns what may be a code in a subject and a body's visible text.
// If a code is expected, its place on the page is enough, in any language.
func findCodes(subject, text string, expected bool, wanted *regexp.Regexp) []codeCandidate {
	text = norm.NFKC.String(strings.ReplaceAll(subject+"\n\n"+text, "，", ", ")) // that comma never groups digits
	text = emailAddress().ReplaceAllString(bareLink().ReplaceAllString(text, "link"), "address")
	text = otherCode().ReplaceAllString(text, "othercode ")
	spoken := expected || mentionsCode(text)
	var found []codeCandidate
	for _, at := range cmp.Or(wanted, token()).FindAllStringSubmatchIndex(text, -1) {
		if len(at) > 2 && at[2] >= 0 {
			at = at[2:]
		}
		c := codeCandidate{code: text[at[0]:at[1]], written: text[at[0]:at[1]]}
		before, after := text[max(at[0]-300, 0):at[0]], text[at[1]:min(at[1]+100, len(text))]
		if wanted == nil {
			var least evidence
			if c.code, least = readCode(c.written); c.code == "" {
				continue
			}
			c.evidence = weighCode(before, after, spoken)
			if c.evidence < least || least == strong && !handedOver(before, after) {
				continue
			}
		} else {
			if c.code == "" || !standsAlone(text, at[0], at[1]) || isOtherNumber(before, after) && len(at) == 2 && digitCode().MatchString(c.code) {
				continue
			}
			c.evidence = max(weighCode(before, after, spoken), faint)
		}
		if found = append(found, c); len(found) == maxCandidates {
			break
		}
	}
	return found
}

// readCode returns a token as it would be typed, if it has the shape of a code,
// and the least evidence on which that shape is believed.
func readCode(written string) (code string, least evidence) {
	if m := digitCode().FindStringSubmatch(written); m != nil {
		code = strings.NewReplacer(" ", "", "-", "", "|", "", "\n", "").Replace(m[1] + m[2])
		if yearNumber().MatchString(written) {
			return code, strong
		}
		return code, faint
	}
	digits, upper := strings.ContainsAny(written, "0123456789"), written == strings.ToUpper(written)
	switch {
	case !mixedCode().MatchString(written), measurement().MatchString(written), strings.Trim(written, "0123456789-") == "":
		return "", none
	case digits, strings.Contains(written, "-"):
		return written, good
	case upper && len(written) >= 5 && !verifyWord().MatchString(written) && !codeWord().MatchString(written):
		return written, strong
	}
	return "", none
}

// weighCode judges a token by the words around it.
func weighCode(before, after string, spoken bool) evidence {
	const dressing = " \t|*\"'>[]"
	lineBefore := before[strings.LastIndexByte(before, '\n')+1:]
	lineAfter, _, _ := strings.Cut(after, "\n")
	alone := strings.Trim(lineBefore, dressing) == "" && strings.Trim(lineAfter, dressing+".") == ""
	lead, rest := leadIn(strings.TrimRight(before, dressing)+" "), firstSentence(after)
	if !alone {
		lead = lastSentence(before)
	}
	handed := alone || introduces().MatchString(lead) || endsInCodeWord(lead)
	switch {
	case isOtherNumber(before, after):
		return none
	case handed && mentionsCode(lead), namesIt().MatchString(rest) && mentionsCode(rest):
		return strong
	case alone && (mentionsCode(before) || verifyWord().MatchString(lead)), handed && verifyWord().MatchString(lead+rest):
		return good
	case mentionsCode(lead + " " + rest):
		return fair
	case spoken && (alone || strings.HasSuffix(strings.TrimSpace(lead), ":")):
		return faint
	}
	return none
}

// handedOver reports whether a sentence presents the token itself, as a year or a word in capitals needs.
func handedOver(before, after string) bool {
	return introduces().MatchString(before) || namesIt().MatchString(after)
}

func mentionsCode(text string) bool {
	return codeWord().MatchString(strings.ReplaceAll(text, "othercode", ""))
}

func endsInCodeWord(lead string) bool {
	words := strings.Fields(lead)
	return len(words) > 0 && mentionsCode(words[len(words)-1])
}

// isOtherNumber reports whether the words around a token make it an order
// number, a phone number, a colour or a quantity.
func isOtherNumber(before, after string) bool {
	if unit().MatchString(after) || signBefore().MatchString(before[max(len(before)-12, 0):]) {
		return true
	}
	lead := leadIn(before)
	if !strings.HasSuffix(strings.TrimSpace(before), strings.TrimSpace(lead)) {
		return false // that sentence has ended
	}
	m := otherNumber().FindStringSubmatchIndex(lead)
	if m == nil {
		return false
	}
	// In "the code for your account is 123456", the number is still the code.
	clause := lead[:m[0]]
	return strings.TrimSpace(lead[m[2]:m[3]]) == "" || !mentionsCode(clause) || strings.ContainsAny(clause, "0123456789") && !strings.Contains(clause, "digit")
}

var signBefore = pattern(`(?:[#+$€£¥]|[$€£] |\(\d{2,4}\) ?|, [A-Z]{2} )$`)

// chooseCode picks the code with the best evidence, if it has no rival.
func chooseCode(candidates []codeCandidate) finding {
	if len(candidates) == 0 {
		return finding{rejection: rejection{Missing, "it holds no verification code"}}
	}
	best := slices.MaxFunc(candidates, func(a, b codeCandidate) int { return cmp.Compare(a.evidence, b.evidence) })
	var codes []string
	for _, c := range candidates {
		// In "your code is 111111 or 222222", only the first is introduced.
		rival := c.evidence == best.evidence || c.evidence >= fair && len(c.code) == len(best.code)
		if rival && !slices.Contains(codes, c.code) {
			codes = append(codes, c.code)
		}
	}
	if len(codes) > 1 {
		return finding{rejection: rejection{Ambiguous, fmt.Sprintf("it holds %d codes that are equally likely; state a pattern to choose one", len(codes))}}
	}
	return finding{value: value{Code, best.code}}
}
