package message

import (
	"strings"
	"unicode"
)

// clean gives text LF line ends, and takes out control characters and Unicode's
// invisible tag characters, which can spell words that no reader sees.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r == '\r', r == '\u2028', r == '\u2029':
			return '\n'
		case unicode.IsControl(r), r == '\uFEFF', 0xE0000 <= r && r <= 0xE007F:
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// trim removes empty lines at both ends, and keeps the first line's indent.
func trim(text string) string {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	lead := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	return text[strings.LastIndexByte(text[:lead], '\n')+1:]
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		text = trim(text)
		if text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n\n")
}

// unflow joins the lines that format=flowed wrapped (RFC 3676 §4).
func unflow(text string, deleteSpace bool) string {
	var out strings.Builder
	open := -1 // the quote depth of a paragraph that goes on
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		words := strings.TrimLeft(line, ">")
		depth := len(line) - len(words)
		words = strings.TrimPrefix(words, " ")
		if open >= 0 && (open != depth || words == "-- ") {
			out.WriteByte('\n')
			open = -1
		}
		if open < 0 && depth > 0 {
			out.WriteString(line[:depth] + " ")
		}
		if !strings.HasSuffix(words, " ") || words == "-- " {
			words, open = words+"\n", -1
		} else if open = depth; deleteSpace {
			words = words[:len(words)-1]
		}
		out.WriteString(words)
	}
	return out.String()
}
