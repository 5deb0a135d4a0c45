package message

import (
	"slices"
	"strings"
	"unicode"

	"correo/agents/base/lazyregexp"
)

// banner matches what a mail gateway puts above a sender's words.
var banner = lazyregexp.New(`(?i)^[\s\p{P}\p{S}\p{Cf}]*(?:(?:caution|warning|attention|notice|achtung|vorsicht|atenci[oó]n)\b.{0,80}(?:extern|outside|au(?:ß|ss)erhalb|ext[ée]rieur)|` +
	`extern(?:al|e|o)?(?: (?:e-?mail|mail|message|sender))?\s*(?:[\p{P}\p{S}]|$)|you don.t often get e-?mail from|some people who received this message don.t often|` +
	`this (?:e-?mail|message) (?:is|was|has|came|comes|originate[ds])\b.{0,60}(?:extern|outside|untrusted)|(?:do not|don.t) (?:click|open)\b|ZjQcmQRYFpfptBanner)`)

// firstContactLink ends Microsoft's banner for a rare sender, and is the same in every language.
const firstContactLink = "aka.ms/LearnAboutSenderIdentification"

// Opening is how the sender's own new words begin.
type Opening struct {
	Above     string // what was passed over as a banner, or as the words that announce a quote
	Line      string // the first
	Paragraph string // the lines that follow it without a gap, up to any signature
	Later     string // all after that, with any signature
	// Signs counts the signs that Later is only this sender's signature: a mark in the HTML, and each earlier mail that ends alike.
	Signs int
	// Adjoins marks a Later that follows without a gap.
	Adjoins bool
}

// GoesOn reports whether Later may be more than a signature. One sign is not enough to say
// that it is not: people repeat a request, and type inside their signatures.
func (o Opening) GoesOn() bool { return o.Signs < 2 && !onlySignature(o.Later) }

// Beside is all that stands around the first paragraph, but for a phone's one stock line.
func (o Opening) Beside() string {
	if onlySignature(o.Later) && !strings.Contains(o.Later, "\n") {
		return o.Above
	}
	return paragraphs(o.Above, o.Later)
}

// Opening passes over a gateway's banner and quoted lines. It is zero if only a signature is left.
// earlier are the words of the same sender's other mails, which show how they sign.
func (m *Message) Opening(earlier ...string) (o Opening) {
	lines := strings.Split(withoutInvisible(m.Text), "\n")
	signs := func(i int) bool {
		return onlySignature(strings.Join(lines[i:min(i+2, len(lines))], "\n")) || onlySignature(lines[i])
	}
	start := firstOwnLine(lines)
	if start == len(lines) || signs(start) {
		return o
	}
	end := start + 1
	for end < len(lines) && !isBlank(lines[end]) && !signs(end) && !strings.HasPrefix(lines[end], ">") && m.signsOfSignature(lines[end:], earlier) == 0 {
		end++
	}
	join := func(lines []string) string { return strings.TrimSpace(strings.Join(lines, "\n")) }
	isQuoted := func(line string) bool { return strings.HasPrefix(line, ">") }
	return Opening{
		Above: join(slices.DeleteFunc(slices.Clone(lines[:start]), isQuoted)),
		Line:  strings.TrimSpace(lines[start]), Paragraph: join(lines[start+1 : end]), Later: join(lines[end:]),
		Signs: m.signsOfSignature(lines[end:], earlier), Adjoins: end < len(lines) && !isBlank(lines[end]),
	}
}

// firstOwnLine is len(lines) if the sender has written none.
func firstOwnLine(lines []string) int {
	inBanner := false
	for i := afterFirstContact(lines); i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		quoteFollows := slices.ContainsFunc(lines[i+1:min(i+3, len(lines))], func(next string) bool { return strings.HasPrefix(next, ">") })
		announces := endsInColon(line) && quoteFollows
		inBanner = line != "" && line[0] != '/' && (inBanner || banner().MatchString(line))
		if line != "" && !inBanner && line[0] != '>' && (!announces || line[0] == '/') && !rule().MatchString(line) {
			return i
		}
	}
	return len(lines)
}

// afterFirstContact is the line after Microsoft's banner, which may be wrapped, or 0.
func afterFirstContact(lines []string) int {
	for i, line := range lines[:min(3, len(lines))] {
		if isBlank(line) || strings.HasPrefix(line, "/") || strings.HasPrefix(line, ">") {
			break
		}
		if strings.Contains(line, firstContactLink) {
			return i + 1
		}
	}
	return 0
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

// withoutInvisible takes out the marks of direction and the like, which clients put beside a word.
// The two joiners stay after a letter or a symbol outside ASCII, where they are spelling.
func withoutInvisible(text string) string {
	var before rune
	return strings.Map(func(r rune) rune {
		spells := (r == '\u200c' || r == '\u200d') && before > unicode.MaxASCII
		if unicode.Is(unicode.Cf, r) && !spells {
			return -1
		}
		before = r
		return r
	}, text)
}
