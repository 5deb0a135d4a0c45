package reply

import (
	"strings"

	"correo/agents/base/textutil"
)

// Literal returns Markdown that shows someone else's words on one line, as they are.
func Literal(text string) string {
	text = textutil.OneLine(text)
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	ticks := longerThanAnyIn(text, 1)
	return ticks + " " + text + " " + ticks
}

// LiteralBlock is [Literal] for any number of lines.
func LiteralBlock(text string) string {
	ticks := longerThanAnyIn(text, 3)
	return ticks + "\n" + strings.TrimRight(text, "\n") + "\n" + ticks
}

// longerThanAnyIn returns a run of backticks that nothing in text can close.
func longerThanAnyIn(text string, least int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// WithFooter puts a line of Correo's under an answer.
func WithFooter(markdown, line string) string {
	return strings.TrimRight(markdown, "\n") + "\n\n---\n\n" + line + "\n"
}
