package reply

import (
	"sort"
	"strings"
)

// maxHTML is safely below the 102 KB at which Gmail hides the rest of a mail.
const maxHTML = 95_000

// wholeAnswer names the file that holds an answer whose HTML was cut short.
const wholeAnswer = "whole-answer.txt"

const cutShort = "<p><strong>This answer is too long to show here. All of it is attached as " + wholeAnswer + ".</strong></p>\n"

// renderWithin renders as much of an answer as fits in some bytes, and reports whether that is all.
func renderWithin(room int, markdown string, images []*image) (html string, whole bool) {
	try := func(markdown string) string {
		for _, image := range images {
			image.shown = false
		}
		return render(markdown, images)
	}
	html = try(markdown)
	if len(html) <= room {
		return html, true
	}
	room -= 2 * len(cutShort)
	const step = 512 // finer than a reader would notice
	steps := sort.Search(min(len(markdown), max(room, 0))/step, func(n int) bool { return len(try(opening(markdown, (n+1)*step))) > room })
	return cutShort + try(opening(markdown, steps*step)) + cutShort, false
}

// opening is at most so many bytes of a text. It ends with a line, or failing that with a word, so that no number is cut in two.
func opening(text string, size int) string {
	text = text[:size]
	if end := strings.LastIndexByte(text, '\n'); end > size/2 {
		return text[:end]
	}
	if end := strings.LastIndexByte(text, ' '); end > size/2 {
		return text[:end]
	}
	return strings.ToValidUTF8(text, "")
}
