package message

import (
	"slices"

	"correo/agents/base/lazyregexp"
)

// Under a forward's subject, what is passed on is found by its shape, which is the same in every
// language. There a stranger's words are at stake, so doubt means fenced.

var (
	// dashedTitle matches "----- Any words -----", also with the rest of the mail run on after it.
	dashedTitle = lazyregexp.New(`^[*\s]*[-_=]{3,}\s*\p{L}[^\n]{2,60}?[-_=]{3,}`)
	runOnLabel  = lazyregexp.New(`\p{Lu}\p{Ll}+ ?[:：]`)
)

// fenceForward marks as forwarded whatever is still taken for the sender's words, and looks like other mail.
func fenceForward(lines []line, markup string) {
	for i, searched := 0, 0; i < len(lines); i++ {
		switch l := lines[i]; {
		case l.role == forwarded:
		case l.depth > 0 || l.role == history:
			lines[i].role = forwarded
		case l.words != "" && searched < maxSearched:
			searched += min(len(l.words), maxMarker)
			if opensOtherMail(lines[i:]) {
				assign(lines[i:i+enclosedLines(lines[i:], markup)], forwarded)
			}
		}
	}
}

func opensOtherMail(lines []line) bool {
	first := lines[0].words[:min(len(lines[0].words), 4*maxMarker)]
	runOn := hasAddress().MatchString(first) && hasYear().MatchString(first) && len(runOnLabel().FindAllString(first, 3)) == 3
	return runOn || dashedTitle().MatchString(first) || isHeaderBlock(lines) || isAttribution(lines)
}

// isHeaderBlock takes fields in any order and language, if they hold an address or a date.
func isHeaderBlock(lines []line) bool {
	var fields []string
	for i, l := range lines[:min(len(lines), 12)] {
		if words := l.words[:min(len(l.words), maxMarker)]; labelled().MatchString(words) && !endsInColon(words) {
			fields = append(fields, words)
		} else if i == 0 || words == "" && len(fields) < 2 && i > 2 {
			break
		} else if words == "" && i == 1 && !fromLabel().MatchString(labelled().FindStringSubmatch(fields[0])[1]) {
			break // the sender's own "Question: …", above a gap
		}
	}
	addressed, dated := slices.ContainsFunc(fields, hasAddress().MatchString), slices.ContainsFunc(fields, hasYear().MatchString)
	return len(fields) >= 3 && (addressed || dated) || len(fields) == 2 && addressed && dated
}

// isAttribution takes any line, wrapped or not, that has an address and a year and ends in a colon.
func isAttribution(lines []line) bool {
	if _, found := markerAt(lines, 0); found {
		return true
	}
	text := lines[0].words
	for i := 1; i < min(len(lines), 3) && !endsInColon(text) && hasYear().MatchString(text) && lines[i].words != ""; i++ {
		text += " " + lines[i].words
	}
	return len(text) <= maxMarker && endsInColon(text) && hasAddress().MatchString(text) && hasYear().MatchString(text)
}
