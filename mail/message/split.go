package message

import (
	"slices"
	"strings"
)

// thread is what the header says of a message's place in a conversation.
type thread struct {
	subject string
	replies bool // it names a message that it answers
}

func (t thread) isForward() bool { return forwardPrefix().MatchString(t.subject) }

func (t thread) isReply() bool {
	return !t.isForward() && (t.replies || replyPrefix().MatchString(t.subject))
}

// about reports whether a quoted subject, perhaps cut short, is this thread's.
func (t thread) about(subject string) bool {
	bare := func(s string) string { return strings.ToLower(anyPrefixes().ReplaceAllString(oneLine(s), "")) }
	return strings.HasPrefix(bare(t.subject), bare(subject))
}

// sections is a body sorted by whose words it holds. Each line is in exactly one.
type sections struct {
	text, history, forwarded string
	leansOnHistory           bool
}

// quote is a run of ">" lines with the marker that announces it.
type quote struct {
	start, body, end int
	forward          bool
}

func (q quote) announced() bool { return q.body > q.start }

// split separates new words from quoted mail. In doubt, words count as new.
func split(text string, t thread) sections {
	lines := readLines(text)
	quotes, tail, m := findQuotes(lines, t)
	if m.forward || t.isForward() || !t.about(m.subject) {
		assign(lines[tail:], forwarded)
	} else {
		assign(lines[tail:], history)
	}
	leans := sortQuotes(lines[:tail], quotes, t)
	s := sections{text: collect(lines, fresh), history: collect(lines, history), forwarded: collect(lines, forwarded)}
	s.leansOnHistory = leans || !t.isReply() || onlySignature(s.text) || pointsBelow().MatchString(s.text[:min(len(s.text), 2000)])
	return s
}

// findQuotes returns the ">" quotes, and the line and marker at which mail
// quoted without ">" begins. Nothing shows where that ends, so it takes the rest.
func findQuotes(lines []line, t thread) (quotes []quote, tail int, _ marker) {
	for i, searched := 0, 0; i < len(lines) && searched < maxSearched; {
		if lines[i].code || lines[i].depth == 0 && lines[i].words == "" {
			i++
			continue
		}
		q := quote{start: i, body: i}
		first := i // Apple Mail puts the marker inside the quote
		for lines[first].words == "" && first+1 < len(lines) && lines[first+1].depth > 0 {
			first++
		}
		m, found := markerAt(lines, first)
		searched += min(len(lines[first].words), maxMarker)
		if found {
			q.body, q.forward = nextContent(lines, m.end), m.forward
		}
		// Forwarded text may begin with a quote of its own. Only Apple Mail quotes all of it.
		openForward := (m.forward || m.sure && t.isForward()) && !endsInColon(lines[max(m.end-1, 0)].words)
		switch {
		case lines[i].depth > 0 || found && q.body < len(lines) && lines[q.body].depth > 0 && !openForward:
			q.end = quoteEnd(lines, q.body)
			quotes, i = append(quotes, q), q.end
		case found && m.sure && (m.forward || m.subject != "" || nextContent(lines, 0) < i):
			return quotes, i, m
		default:
			i++
		}
	}
	return quotes, len(lines), marker{}
}

// quoteEnd is the line after the ">" lines that begin at i, empty lines among them included.
func quoteEnd(lines []line, i int) int {
	for next := nextContent(lines, i); next < len(lines) && lines[next].depth > 0; next = nextContent(lines, i) {
		i = next + 1
	}
	return i
}

// sortQuotes gives each quote its role, and reports whether the new words lean
// on one that it took from them.
func sortQuotes(lines []line, quotes []quote, t thread) (leans bool) {
	announced := slices.ContainsFunc(quotes, quote.announced)
	answered := false // new words follow this quote, or one after it
	end := len(lines)
	for _, q := range slices.Backward(quotes) {
		answered = answered || !onlySignature(collect(lines[q.end:end], fresh))
		own, before := lines[q.start:q.end], wordsBefore(lines, q.start)
		switch {
		case q.forward, q.announced() && !answered && t.isForward():
			assign(own, forwarded)
		case answered:
			// One long quote above the answer is the whole earlier mail, and not a question picked from it.
			if len(quotes) == 1 && before == "" && q.announced() && !isQuestion(lines[q.body:q.end]) {
				assign(own, history)
				leans = true
			}
		case q.announced():
			assign(own, history)
		case before == "" || endsInColon(before) || own[0].depth > 1:
			answered = true // the sender's own quotation, or a pasted prompt
		case announced || t.isReply():
			assign(own, history)
			leans = leans || len(quotes) == 1 || !quotes[0].announced()
		}
		end = q.start
	}
	return leans
}

// isQuestion reports whether a quote is short, or asks something.
func isQuestion(quoted []line) bool {
	n := 0
	for _, l := range quoted {
		if l.depth == 1 && (strings.Contains(l.words+" ", "? ") || strings.Contains(l.words, "？")) {
			return true
		}
		if l.words != "" {
			n++
		}
	}
	return n <= 2
}

// onlySignature reports whether text is empty, a signature, or a phone's advertisement.
func onlySignature(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || signature().MatchString(text[:min(len(text), maxMarker)])
}
