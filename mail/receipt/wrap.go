package receipt

import (
	"slices"
	"strings"

	"correo/agents/base/lazyregexp"
)

var (
	bracketedLink = lazyregexp.New(`<https?://[^<>]+>`)
	endsInLink    = lazyregexp.New(`https?://[^\s<>]+$`)
	urlTail       = lazyregexp.New(`^[\w%&=?/+~.#:-]*[\w=/&?%-][\w%&=?/+~.#:-]*$`)
	// notTail is a line that is something of its own: a word, a rule, a list item, a link or a code.
	notTail = lazyregexp.New(`^(?:\p{Lu}?\p{Ll}+(?:-\p{Ll}+)*[.,:]|\p{Lu}\p{Ll}+(?:-\p{L}\p{Ll}+)*|thanks|cheers|regards|[-_=#]{2,}|-|https?:.*|www\..*)$`)
	// signOff is a host or a word in capitals, with which senders sign.
	signOff    = lazyregexp.New(`^(?:[A-Za-z][a-z\d-]*(?:\.[a-z\d-]+)*\.[a-z]{2,}(?:/[a-z/-]*)?|\p{Lu}{2,}(?:[-&.]\p{Lu}+)*|[-~]+\p{Lu}\p{Ll}+)[.,:]?$`)
	padded     = lazyregexp.New(`(?:=|%3[Dd])$`)
	unfinished = lazyregexp.New(`[?&](?:\w+=)?$`)
	// wordOrCode may as well be a word or a code on a line of its own.
	wordOrCode = lazyregexp.New(`^(?:\p{Ll}+|#?\d[\d.-]{3,}|(?:\p{Lu}\p{Ll}{2,})+(?:\p{Lu}*|\d*))$`)
)

// unwrapLines fixes the URLs that a plain-text body broke over several lines.
func unwrapLines(text string) string {
	// RFC 3986, appendix C: white space between angle brackets is not part of the URL.
	text = bracketedLink().ReplaceAllStringFunc(text, func(link string) string {
		if !strings.Contains(link, "\n") {
			return link
		}
		return strings.Join(strings.Fields(link), "")
	})
	var out strings.Builder
	var previous string
	var inLink bool
	var width int
	for line := range strings.SplitSeq(text, "\n") {
		width = max(width, len(line))
	}
	for line := range strings.SplitSeq(text, "\n") {
		if tail := strings.TrimSpace(line); inLink && continuesLink(previous, tail, width) {
			out.WriteString(tail)
		} else {
			out.WriteString("\n" + line)
			inLink = endsInLink().MatchString(line)
		}
		previous = line
	}
	return out.String()[1:]
}

// continuesLink reports whether tail is the rest of the URL that ends the line before.
// width is that of the body's longest line.
func continuesLink(line, tail string, width int) bool {
	switch {
	case !urlTail().MatchString(tail), notTail().MatchString(tail), signOff().MatchString(tail):
		return false
	case unfinished().MatchString(line):
		return true
	case padded().MatchString(line):
		return strings.ContainsAny(tail[:1], "&=%?") // base64 ends at its padding
	case wordOrCode().MatchString(tail):
		// A mailer that cuts a URL does so at a usual column, and leaves no line longer.
		return len(line) == width && (slices.Contains([]int{72, 76, 78}, width) || width >= 990)
	}
	full := 60 <= len(line) && len(line) <= 80 || len(line) >= 990
	return full || len(line) >= max(len(tail), 40) && len(line) < 60 || strings.ContainsAny(tail, "=&")
}
