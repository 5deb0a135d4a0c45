package receipt

import (
	"slices"
	"strings"

	"correo/agents/base/lazyregexp"
)

// shape is what a token looks like. The more it looks like ordinary text, the
// more evidence it needs.
type shape int

const (
	matched shape = iota // by the run's own pattern
	digits
	year
	mixed          // letters and digits
	long           // a random token, to be pasted and not typed
	capitals       // that spell no word
	wordInCapitals // or at least something that can be pronounced
	smallLetters
	oddCase // letters with a capital among them, as a name may also have
)

// mixedTriple is three capitals and digits, with some of each.
const mixedTriple = `(?:[A-Z]\d[A-Z\d]|\d[A-Z][A-Z\d]|[A-Z]{2}\d|\d\d[A-Z])`

var (
	// token takes numbers whole, so that no part of a date, a price or a phone number stands alone.
	token = lazyregexp.New(mixedTriple + ` ` + mixedTriple + `\b|\d(?:(?: \| |\n)\d\b){3,}|\d{1,4}(?: \d{1,4}\b)+|\d+(?:[.,:/]\d+)+|\w+(?:-\w+)*`)
	// longToken takes hex, base64, a UUID or a JWT whole, without a label such as "token:".
	longToken = lazyregexp.New(`(?:(?i:token|code|key):)?([\w+/-][\w+/.:~-]{11,}[\w+/-]={0,2})`)

	digitCode  = lazyregexp.New(`^(?:[A-Z]{1,2}-)?(\d{4,10})$|^(\d{3}[ -]\d{3}|\d{4}[ -]\d{4}|\d\d \d\d \d\d|\d(?:(?: | \| |\n)\d){3,7})$`)
	mixedCode  = lazyregexp.New(`^(?:[A-Za-z\d]{4,12}|[A-Z\d]{3,5}(?:-[A-Z\d]{3,5}){1,3})$`)
	spacedCode = lazyregexp.New(`^` + mixedTriple + ` ` + mixedTriple + `$`)
	// wordCode is words joined by dashes, or letters whose case no word has.
	wordCode = lazyregexp.New(`^(?:[a-z\d]{3,}(?:-[a-z\d]{3,}){1,5}|[A-Za-z]{0,6}(?:[a-z][A-Z][A-Za-z]{0,4}){2})$`)
	// adjective describes a code, as in "your code is short-lived".
	adjective   = lazyregexp.New(`-(?:\w+(?:ed|ing|ive|ic)|only|use|time|digits?|valid|safe)$`)
	yearNumber  = lazyregexp.New(`^(?:19|20)\d\d(?:-(?:19|20)\d\d)?$`)
	measurement = lazyregexp.New(`^\d+(?:px|pt|em|st|nd|rd|th|am|pm|min|mins|hrs?|[KMG]B)$`)

	// syllables matches letters that could be a word of a European language.
	syllables = lazyregexp.New(`(?i)^(?:(?:[^aeiouyq-]|qu|[bcfgkps]l|[bcdfgkptw]r|[cgkprstw]h|s[ckmnptw]|s[cpt]r|sch[lmnrw]?|thr|[tz]w|kn|pf)?[aeiouy]{1,3}` +
		`(?:[lnmr]?(?:[^aeiouyjq-]|ck|s?ch|[gst]h|[cfpsx]t|ght|ss|tz)[st]?)??-?)+$`)
	// classChange is a place where a token turns to digits, to letters, or to capitals in mid-word.
	classChange = lazyregexp.New(`[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]|[A-Z]{2}[a-z]`)
	longRun     = lazyregexp.New(`[A-Za-z\d]{20}`)
	wordCase    = lazyregexp.New(`^[A-Z]?[a-z]+$`)
	namePart    = lazyregexp.New(`[A-Z]?[a-z]+|[A-Z]+`)
	hostOrTime  = lazyregexp.New(`\.[a-z]{2,6}(?:/|$)|^\d{4}-\d\d-\d\dT`)
)

func numeric(code string) bool { return strings.Trim(code, "0123456789-") == "" }

// isRandom reports whether a long token was made by a machine, and is no code that a person types.
func isRandom(text string) bool {
	if len(text) <= 12 || hostOrTime().MatchString(text) || mixedCode().MatchString(text) {
		return false
	}
	return len(classChange().FindAllString(text, 3)) == 3 || longRun().MatchString(text) && !wordCase().MatchString(text)
}

// readCode returns a token as it would be typed, or "" if it has no shape of a code.
func readCode(written string) (code string, _ shape) {
	if m := digitCode().FindStringSubmatch(written); m != nil {
		code = strings.NewReplacer(" ", "", "-", "", "|", "", "\n", "").Replace(m[1] + m[2])
		if yearNumber().MatchString(written) {
			return code, year
		}
		return code, digits
	}
	hasDigits, upper := strings.ContainsAny(written, "0123456789"), written == strings.ToUpper(written)
	switch {
	case spacedCode().MatchString(written):
		return written, mixed
	case isRandom(written):
		return written, long
	case !upper && (!hasDigits || strings.Contains(written, "-")):
		gibberish := len(written) >= 6 && written == strings.ToLower(written) && mixedCode().MatchString(written) && !syllables().MatchString(written)
		if gibberish || wordCode().MatchString(written) && !adjective().MatchString(written) {
			return written, smallLetters
		}
		if !hasDigits && len(written) >= 5 && mixedCode().MatchString(written) && !wordCase().MatchString(written) {
			return written, oddCase
		}
	case !mixedCode().MatchString(written), measurement().MatchString(written), numeric(written):
	case hasDigits:
		return written, mixed
	case verifyWord().MatchString(written), strings.EqualFold(codeWord().FindString(written), written):
	case !syllables().MatchString(written):
		return written, capitals
	case len(written) >= 5:
		return written, wordInCapitals
	}
	return "", matched
}

// isKnownWord reports a word in capitals that headings often use, or that the mail also writes as a word.
func isKnownWord(word, text string) bool {
	lower := strings.ToLower(word)
	return headingWord().MatchString(word) || strings.Contains(text, lower) || strings.Contains(text, word[:1]+lower[1:])
}

// looksRandom reports whether a token could hardly be a word, a name or a year, in any language.
func (c codeCandidate) looksRandom() bool {
	switch c.shape {
	case digits:
		return true
	case mixed:
		return len(c.code) >= 6
	case capitals:
		return len(c.code) >= 5
	case wordInCapitals:
		first, rest, grouped := strings.Cut(c.code, "-")
		return grouped && len(first) == len(rest) && len(first) <= 4
	case smallLetters:
		return !strings.Contains(c.code, "-") && !isCompound(c.code)
	case oddCase:
		return !isCompound(c.code)
	}
	return false
}

// isCompound reports whether letters are words and abbreviations that were joined, as in GitHub or macOS.
func isCompound(letters string) bool {
	return !slices.ContainsFunc(namePart().FindAllString(letters, -1), func(part string) bool {
		isAbbreviation := part == strings.ToUpper(part) && len(part) > 1
		return !isAbbreviation && !syllables().MatchString(part)
	})
}
