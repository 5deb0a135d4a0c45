package exchange

import (
	"strings"

	"correo/agents/base/lazyregexp"
	"correo/agents/inbox"
	"correo/agents/work"
	"correo/mail/message"
)

// How much of a sender's earlier mail is looked at for their signature.
const (
	earlierMails = 5
	earlierChars = 20_000
)

// readWords looks at the sender's earlier mail only if this one opens with a word for Correo, and has more below it.
func (a *arrival) readWords() (err error) {
	a.opening = a.Message.Opening()
	a.words = readWords(a.Message, a.opening)
	if o := a.opening; o.Paragraph == "" && !o.GoesOn() || !isForCorreo(o.Line) {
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
	a.opening = a.Message.Opening(earlier...)
	a.words = readWords(a.Message, a.opening)
	return nil
}

// addedByCorreo matches where a request goes on beyond its sender's own words.
var addedByCorreo = lazyregexp.New(`\n\n\[(?:begin |Correo)`)

func isForCorreo(line string) bool {
	alone := readWords(&message.Message{}, message.Opening{Line: strings.TrimSpace(line)})
	return alone.word != "" || alone.isVerdict()
}
