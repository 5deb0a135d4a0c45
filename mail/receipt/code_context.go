package receipt

import (
	"strings"

	"correo/agents/base/lazyregexp"
)

// decoration is what may stand around a code without being words.
const decoration = " \t|*\"'>[]"

func lastLine(text string) string { return text[strings.LastIndexByte(text, '\n')+1:] }

// onItsOwn reports whether a token has its line to itself.
func onItsOwn(before, after string) bool {
	lineAfter, _, _ := strings.Cut(after, "\n")
	return strings.Trim(lastLine(before), decoration) == "" && strings.Trim(lineAfter, decoration+".") == ""
}

// scoreCode judges a token by the words around it, and reports whether they name its purpose.
func scoreCode(before, after string, byPlace bool) (_ evidence, named bool) {
	lineBefore, alone := lastLine(before), onItsOwn(before, after)
	lead, rest := leadIn(strings.TrimRight(before, decoration)+" "), firstSentence(after)
	if !alone {
		lead = lastSentence(before)
		// Words on an earlier line that has a number of its own were about that number.
		if earlier, ok := strings.CutSuffix(lead, lineBefore); ok && longNumber().MatchString(earlier) && !introduces().MatchString(earlier) {
			lead = lineBefore
		}
	}
	introduced := alone || introduces().MatchString(lead) || endsInCodeWord(lead)
	named = statesPurpose(lead + " " + rest)
	switch {
	case isOtherNumber(before, after), offer().MatchString(rest), accountName().MatchString(lead), !named && referral().MatchString(lead):
		return none, false
	case introduced && mentionsCode(lead), isYourCode().MatchString(rest) && mentionsCode(rest):
		return strong, named
	case alone && (mentionsCode(before) || verifyWord().MatchString(lead)), introduced && named:
		return good, named
	case mentionsCode(lead + " " + rest):
		return moderate, named
	case byPlace && (alone || strings.HasSuffix(strings.TrimSpace(lead), ":")):
		return weak, named
	}
	return none, false
}

// isIntroduced reports whether a sentence presents the token itself, as a year or a word in capitals needs.
func isIntroduced(before, after string) bool {
	return introduces().MatchString(before) || isYourCode().MatchString(after)
}

// inHeading reports whether the word before or after a token is in capitals too.
func inHeading(before, after string) bool {
	return capitalsBefore().MatchString(before) || capitalsAfter().MatchString(after)
}

// pointsAtCode reports whether the paragraph before a token sends the reader to a code.
func pointsAtCode(before string) bool {
	before = strings.TrimRight(before, decoration+"\n")
	start := strings.LastIndex(before, "\n\n")
	if start < 0 && len(before) < 200 {
		return false // under the subject stands the sender's name
	}
	paragraph := before[start+1:]
	return mentionsCode(paragraph) && (pointer().MatchString(paragraph) || endsInCodeWord(paragraph) && !strings.HasSuffix(paragraph, "."))
}

func mentionsCode(text string) bool {
	return codeWord().MatchString(strings.ReplaceAll(text, "othercode", ""))
}

func statesPurpose(words string) bool {
	return asksToVerify(words) || enterWord().MatchString(words) || strings.Contains(strings.ToLower(words), "token")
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
	clause, joined := lead[:m[0]], strings.TrimSpace(lead[m[2]:m[3]]) != ""
	awaited := mentionsCode(clause) && !longNumber().MatchString(clause) || isYourCode().MatchString(after) && mentionsCode(firstSentence(after))
	return !joined || !awaited
}

var (
	capitalsBefore = lazyregexp.New(`(?:^|\PL)\p{Lu}{2,},? $`)
	capitalsAfter  = lazyregexp.New(`^,? \p{Lu}{2,}(?:$|\PL)`)
	// isYourCode begins the words in "123456 is your code".
	isYourCode = lazyregexp.New(`(?i)^[\s"'”»」】*\])]*(?:(?:is|es|est|ist|as)\b|[èé—–-] |[是は为])`)
	longNumber = lazyregexp.New(`\d{4}`)
	// signBefore precedes a colour, a price, or the rest of a phone number or a postal address.
	signBefore = lazyregexp.New(`(?:[#+$€£¥]|[$€£] |\(\d{2,4}\) ?|, [A-Z]{2} )$`)
)

// followsLabel reports whether a token is all that its line has after a colon.
func followsLabel(before, after string) bool {
	return strings.HasSuffix(strings.TrimRight(lastLine(before), decoration), ":") && onItsOwn("", after)
}

// isSetApart reports whether its looks and its place alone make a token the code, for a run that expects one.
// A number after a label may be any other, so that needs words.
func (c codeCandidate) isSetApart(before, after string) bool {
	placed := onItsOwn(before, after) || followsLabel(before, after) && !strings.ContainsAny(c.code, "0123456789")
	lead := leadIn(strings.TrimRight(before, decoration) + " ")
	isOther := isOtherNumber(before, after) || accountName().MatchString(lead) || referral().MatchString(lead) || strings.Contains(lead, "othercode")
	return placed && !isOther && !discount().MatchString(lead) && c.looksRandom()
}

var discount = lazyregexp.New(`(?i)(?:%|percent|\d) off\b|discount|voucher|coupon|promo`)

// followsUnfilledCode reports whether the last place for a code, before this one, holds a placeholder or the print of a missing value.
func followsUnfilledCode(before string) bool {
	announced, lacking := false, false
	for line := range strings.Lines(before) {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		if mentionsCode(line) {
			announced, lacking = true, false
		}
		lacking = lacking || announced && unfilled(words[len(words)-1])
		announced = announced && strings.HasSuffix(words[len(words)-1], ":")
	}
	return lacking
}
