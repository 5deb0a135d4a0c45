package runner

import (
	"fmt"
	"strings"

	"correo/agents/base/textutil"
)

// maxHistory bounds the bytes of earlier turns that go with a new one: about
// 16,000 tokens.
const maxHistory = 64 << 10

// recent keeps the newest exchanges that fit in limit bytes. Long ones are
// shortened, so that one of them cannot push out all the rest.
func recent(history []Exchange, limit int) []Exchange {
	kept := make([]Exchange, len(history))
	first, room := len(history), limit
	for ; first > 0; first-- {
		e := history[first-1]
		e.Prompt, e.Answer = textutil.Clip(e.Prompt, limit/3), textutil.Clip(e.Answer, limit/3)
		room -= len(e.Prompt) + len(e.Answer)
		if room < 0 {
			break
		}
		kept[first-1] = e
	}
	return kept[first:]
}

// transcript writes earlier turns as Markdown. They are quoted line by line, so
// that nothing in them can pass for a heading of ours.
func transcript(history []Exchange) string {
	var b strings.Builder
	for _, e := range recent(history, maxHistory) {
		fmt.Fprintf(&b, "## Earlier request\n\n%s\n\n## Your answer\n\n%s\n\n", textutil.Quote(e.Prompt), textutil.Quote(e.Answer))
	}
	return b.String()
}
