package message

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"correo/agents/base/lazyregexp"
)

// maxSignatureLines bounds what can be taken for a signature, a company's disclaimer included.
const maxSignatureLines = 40

// signatureMark matches the id or class with which a client marks where the signature begins.
var signatureMark = lazyregexp.New(`(?i)signature|\bsig\d+\b`)

func marksSignature(token html.Token) bool {
	return signatureMark().MatchString(attribute(token, "id")) || signatureMark().MatchString(attribute(token, "class"))
}

// findSignature looks in the text for the signature that the HTML marks. It believes that only if it begins a line, and both
// have the same words above it. Samsung's plain part runs those into the signature, so it gives that a paragraph of its own.
func (m *Message) findSignature() {
	if !signatureMark().MatchString(m.HTML) {
		return
	}
	page := render(m.HTML)
	above, below := page.out.String()[:page.signatureAt], page.out.String()[page.signatureAt:]
	rest, found := cutWords(m.Text, above)
	if !found || rest == m.Text || isBlank(rest) || !strings.HasPrefix(below, "\n") {
		return
	}
	m.signature = strings.TrimSpace(rest)
	if gap, _, _ := strings.Cut(rest, m.signature); !strings.Contains(gap, "\n") {
		m.Text = paragraphs(strings.TrimSuffix(m.Text, rest), m.signature)
	}
}

// cutWords is strings.CutPrefix, whatever the white space in either.
func cutWords(text, prefix string) (rest string, found bool) {
	for word := range strings.FieldsSeq(withoutInvisible(prefix)) {
		text = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
		text, found = strings.CutPrefix(text, word)
		if !found {
			return "", false
		}
	}
	return text, true
}

// signsOfSignature counts the signs that the last lines of a mail are a signature.
func (m *Message) signsOfSignature(lines, earlier []string) (signs int) {
	if len(lines) > maxSignatureLines {
		return 0
	}
	ending := wordLines(strings.Join(lines, "\n"))
	if ending == "" {
		return 0
	}
	if ending == wordLines(m.signature) {
		signs++
	}
	for _, text := range earlier {
		if strings.HasSuffix(wordLines(text), "\n"+ending) {
			signs++
		}
	}
	return signs
}

// wordLines is a text without its empty lines and its spare white space.
func wordLines(text string) string {
	var lines []string
	for line := range strings.Lines(withoutInvisible(text)) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(lines, "\n")
}
