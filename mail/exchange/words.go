package exchange

import (
	"slices"
	"strings"
	"unicode"

	"correo/mail/message"
)

// word is something that a sender says to Correo, and not to an agent.
type word string

const (
	stopWord   word = "/stop"
	statusWord word = "/status"
	newWord    word = "/new"
	retryWord  word = "/retry"
	helpWord   word = "/help"
	diffWord   word = "/diff"
	pushWord   word = "/push"
	openWord   word = "/open"
)

// words is what the opening of a mail says to Correo.
type words struct {
	word word   // "" if it says nothing
	rest string // what follows it; but for /new, only if that begins in the same paragraph
	// soleLine is the first paragraph if that is one line, in lower case and without punctuation, such as "yes".
	soleLine string
	// bare marks "stop" without its slash, which is Correo's only if there is something to stop.
	bare bool
}

func readWords(m *message.Message) (w words) {
	o := m.Opening()
	if o.Line == "" && m.Forwarded == "" && m.Header.InReplyTo() == "" && strings.HasPrefix(m.Subject, "/") {
		o.Line = m.Subject // as a mail with no body is sent from a phone
	}
	plain := func(text string) string {
		return strings.ToLower(strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(".!,:;*_\"“”", r) }))
	}
	if o.Paragraph == "" {
		w.soleLine = plain(o.Line)
	}
	first, rest := o.Line, ""
	if gap := strings.IndexFunc(o.Line, unicode.IsSpace); gap > 0 {
		first, rest = o.Line[:gap], o.Line[gap:]
	}
	switch said := word(plain(first)); {
	case slices.Contains([]word{stopWord, statusWord, newWord, retryWord, helpWord, diffWord, pushWord, openWord}, said):
		w.word = said
	case (said == "stop" || said == "cancel") && plain(rest) == "":
		w.word, w.bare, rest = stopWord, true, ""
	default:
		return w
	}
	if w.rest = strings.TrimSpace(rest + "\n" + o.Paragraph); w.rest != "" || w.word == newWord && o.GoesOn() {
		w.rest = strings.TrimSpace(w.rest + "\n\n" + o.Later)
	}
	return w
}

// isVerdict reports whether the words can only be meant as the answer to a question.
func (w words) isVerdict() bool {
	return slices.Contains([]string{"yes", "always", "no", "send", "discard"}, w.soleLine)
}

// isConsent reports whether the words would let something happen that cannot be taken back.
func (w words) isConsent() bool { return w.allows() || w.soleLine == "send" }

// allows reports whether the words would let a call run.
func (w words) allows() bool { return w.soleLine == "yes" || w.soleLine == "always" }
