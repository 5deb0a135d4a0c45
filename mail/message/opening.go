package message

import (
	"slices"
	"strings"

	"correo/agents/base/lazyregexp"
)

// banner matches what a mail gateway puts above a sender's words.
var banner = lazyregexp.New(`(?i)^[\s\p{P}\p{S}\p{Cf}]*(?:(?:caution|warning|attention|notice|achtung|vorsicht|atenci[oó]n)\b.{0,80}(?:extern|outside|au(?:ß|ss)erhalb|ext[ée]rieur)|` +
	`extern(?:al|e|o)?(?: (?:e-?mail|mail|message|sender))?\s*(?:[\p{P}\p{S}]|$)|you don.t often get e-?mail from|some people who received this message don.t often|` +
	`this (?:e-?mail|message) (?:is|was|has|came|comes|originate[ds])\b.{0,60}(?:extern|outside|untrusted)|(?:do not|don.t) (?:click|open)\b|ZjQcmQRYFpfptBanner)`)

// Opening is how the sender's own new words begin.
type Opening struct {
	Line      string // the first
	Paragraph string // the lines that follow it without a gap
	Later     string // all after that, with any signature
}

// GoesOn reports whether Later is more than a signature.
func (o Opening) GoesOn() bool { return !onlySignature(o.Later) }

// Opening passes over a gateway's banner and quoted lines. It is zero if only a signature is left.
func (m *Message) Opening() (o Opening) {
	lines := strings.Split(m.Text, "\n")
	blank := func(line string) bool { return strings.TrimSpace(line) == "" }
	signs := func(i int) bool {
		return onlySignature(strings.Join(lines[i:min(i+2, len(lines))], "\n")) || onlySignature(lines[i])
	}
	start := 0
	for inBanner := false; start < len(lines); start++ {
		line := strings.TrimSpace(lines[start])
		announces := endsInColon(line) && slices.ContainsFunc(lines[start+1:min(start+3, len(lines))], func(next string) bool { return strings.HasPrefix(next, ">") })
		inBanner = !blank(line) && line[0] != '/' && (inBanner || banner().MatchString(line))
		if !blank(line) && !inBanner && line[0] != '>' && (!announces || line[0] == '/') && !rule().MatchString(line) {
			break
		}
	}
	if start == len(lines) || signs(start) {
		return o
	}
	end := start + 1
	for end < len(lines) && !blank(lines[end]) && !signs(end) && !strings.HasPrefix(lines[end], ">") {
		end++
	}
	join := func(lines []string) string { return strings.TrimSpace(strings.Join(lines, "\n")) }
	return Opening{Line: strings.Trim(lines[start], " \t\r\u00a0\u200b\ufeff"), Paragraph: join(lines[start+1 : end]), Later: join(lines[end:])}
}
