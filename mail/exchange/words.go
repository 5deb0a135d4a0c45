package exchange

import (
	"slices"
	"strings"
	"unicode"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/work"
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
	// further is what stands below the first paragraph and is not in rest, unless it is plainly a signature.
	further string
	// signed marks a further that seems to be this sender's signature.
	signed bool
}

// readWords takes the words of the sender's earlier mails, to know their signature by.
func readWords(m *message.Message, earlier ...string) (w words) {
	o := m.Opening(earlier...)
	if o.MayGoOn() {
		w.further, w.signed = o.Later, o.Signed
	}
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
	case said == stopWord && plain(rest) == "all" && o.Paragraph == "":
		w.word, w.everywhere, rest = stopWord, true, ""
	case slices.Contains([]word{stopWord, statusWord, newWord, retryWord, helpWord, diffWord, pushWord, openWord}, said):
		w.word = said
	case (said == "stop" || said == "cancel") && plain(rest) == "":
		w.word, w.bare, rest = stopWord, true, ""
	default:
		return w
	}
	if w.rest = strings.TrimSpace(rest + "\n" + o.Paragraph); w.rest != "" || w.word == newWord && o.GoesOn() {
		w.rest = strings.TrimSpace(w.rest + "\n\n" + o.Later)
		w.further, w.signed = "", false
	}
	return w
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

// unusedBelow is [unused] for what follows the first paragraph.
func (w words) unusedBelow() string {
	if w.signed {
		return ""
	}
	return unused(w.further)
}

// How much of a sender's earlier mail is looked at for their signature.
const (
	earlierMails = 5
	earlierChars = 20_000
)

// readWords looks at the sender's earlier mail only if this one opens with a word for Correo, and has more below it.
func (a *arrival) readWords() (err error) {
	a.words = readWords(a.Message)
	o := a.Message.Opening()
	if o.Paragraph == "" && !o.GoesOn() || !isForCorreo(o.Line) {
		return nil
	}
	requests, err := work.From(a.ctx, a.tx, a.From.String(), earlierMails)
	if err != nil {
		return err
	}
	excerpts, err := inbox.Excerpts(a.ctx, a.tx, work.IDs(requests), earlierChars)
	if err != nil {
		return err
	}
	var earlier []string
	for _, excerpt := range excerpts {
		own := addedByCorreo().Split(excerpt.Text, 2)[0]
		if first, _, _ := strings.Cut(own, "\n"); !isForCorreo(first) { // a condition that is repeated is no signature
			earlier = append(earlier, own)
		}
	}
	a.words = readWords(a.Message, earlier...)
	return nil
}

// addedByCorreo matches where a request goes on beyond its sender's own words.
var addedByCorreo = lazyregexp.New(`\n\n\[(?:begin |Correo)`)

func isForCorreo(line string) bool {
	alone := readWords(&message.Message{Text: line})
	return alone.word != "" || alone.isVerdict()
}
