package exchange

import (
	"slices"
	"strings"
	"unicode"

	"correo/agents/base/textutil"
	"correo/mail/message"
	"correo/mail/reply"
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
	// everywhere marks "/stop all".
	everywhere bool
	// further is what stands below the first paragraph and is not in rest, unless it is a signature.
	further string
}

func readWords(m *message.Message, o message.Opening) (w words) {
	if o.Line == "" && m.Forwarded == "" && m.Header.InReplyTo() == "" && strings.HasPrefix(m.Subject, "/") {
		o.Line = m.Subject // as a mail with no body is sent from a phone
	}
	first, rest := o.Line, ""
	if gap := strings.IndexFunc(o.Line, unicode.IsSpace); gap > 0 {
		first, rest = o.Line[:gap], o.Line[gap:]
	}
	said := word(plain(first))
	final := said == "send" || said == pushWord // no model reads on before it is done
	if final && o.Adjoins && o.GoesOn() {
		o.Paragraph, o.Later = strings.TrimSpace(o.Paragraph+"\n"+o.Later), ""
	}
	if o.Paragraph == "" {
		w.soleLine = plain(o.Line)
	}
	if o.GoesOn() {
		w.further = o.Later
	}
	switch {
	case said == stopWord && plain(rest) == "all":
		return words{word: stopWord, everywhere: true, further: textutil.Paragraphs(o.Paragraph, w.further)}
	case slices.Contains([]word{stopWord, statusWord, newWord, retryWord, helpWord, diffWord, pushWord, openWord}, said):
		w.word = said
	case (said == "stop" || said == "cancel") && plain(rest) == "":
		w.word, w.bare, rest = stopWord, true, ""
	default:
		return w
	}
	w.rest = strings.TrimSpace(rest + "\n" + o.Paragraph)
	if w.rest != "" || w.word == newWord && o.GoesOn() {
		w.rest = strings.TrimSpace(w.rest + "\n\n" + o.Later)
		w.further = ""
	}
	return w
}

// plain is a word or a line in lower case, without the punctuation around it.
func plain(text string) string {
	return strings.ToLower(strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(".!,:;*_\"“”", r) }))
}

// isVerdict reports whether the words can only be meant as the answer to a question.
func (w words) isVerdict() bool {
	return w.allows() || slices.Contains([]string{"no", "send", "discard"}, w.soleLine)
}

// isConsent reports whether the words would let something happen that cannot be taken back.
func (w words) isConsent() bool { return w.allows() || w.soleLine == "send" }

// allows reports whether the words would let a call run.
func (w words) allows() bool { return isAssent(w.soleLine) || w.soleLine == "always" }

// unused tells a sender that more of their mail has reached nobody, or is "".
func unused(text string) string {
	if text == "" {
		return ""
	}
	return "The rest of your mail, from " + reply.Literal(textutil.Truncate(textutil.OneLine(text), 60)) + " on, was not used. " +
		"If it is for the agent, send it in a mail of its own."
}
