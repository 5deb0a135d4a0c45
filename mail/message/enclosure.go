package message

import (
	"strings"
	"unicode"

	"correo/agents/base/lazyregexp"
)

// quoteContainer matches the classes of the elements in which clients put quoted mail.
var quoteContainer = lazyregexp.New(`\b(?:gmail_quote|moz-forward-container|yahoo_quoted)\b`)

// enclosedLines returns how many lines of a tail are quoted mail. Text does not
// show where that ends, but the HTML may, even if the lines are of the plain body.
func enclosedLines(tail []line, markup string) int {
	if len(tail) == 0 || !quoteContainer().MatchString(markup) {
		return len(tail)
	}
	r := render(markup)
	text, at := r.out.String(), r.enclosure
	// A container that begins later is the quoted mail's own, and so are the words after it.
	opening, _, _ := strings.Cut(strings.TrimSpace(text[at.start:max(at.start, at.end)]), "\n")
	own, theirs := letters(tail[0].words), letters(opening)
	if own == "" || theirs == "" || !strings.HasPrefix(theirs, own) && !strings.HasPrefix(own, theirs) {
		return len(tail)
	}
	below, n := letters(text[at.end:]), len(tail)
	for ; below != ""; n-- {
		var same bool
		below, same = strings.CutSuffix(below, letters(tail[n-1].words))
		if !same || n == 1 {
			return len(tail)
		}
	}
	return n
}

// letters is text without the spacing and marks in which plain and HTML bodies differ.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text)
}
