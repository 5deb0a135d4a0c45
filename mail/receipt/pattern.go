package receipt

import (
	"regexp/syntax"
	"slices"
	"unicode"
)

// partsOf returns what a pattern must match, one after another.
func partsOf(pattern string) []*syntax.Regexp {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	switch {
	case err != nil:
		return nil
	case parsed.Op == syntax.OpConcat:
		return parsed.Sub
	}
	return []*syntax.Regexp{parsed}
}

// holdsPlainText reports whether a pattern spells out at least three characters in a row.
func holdsPlainText(pattern string) bool {
	return slices.ContainsFunc(partsOf(pattern), func(part *syntax.Regexp) bool {
		return part.Op == syntax.OpLiteral && len(part.Rune) >= 3
	})
}

// isFixedWord reports a pattern that matches only one word, which can be no code.
func isFixedWord(pattern string) bool {
	parts := partsOf(pattern)
	return len(parts) == 1 && parts[0].Op == syntax.OpLiteral && !slices.ContainsFunc(parts[0].Rune, unicode.IsDigit)
}
