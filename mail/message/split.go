package message

import (
	"slices"
	"strings"

	"correo/agents/base/textutil"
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
	bare := func(s string) string { return strings.ToLower(anyPrefixes().ReplaceAllString(textutil.OneLine(s), "")) }
	return strings.HasPrefix(bare(t.subject), bare(subject))
}

// isOtherMail reports whether a marker begins other mail than this thread's.
func (t thread) isOtherMail(m marker) bool { return m.forward || t.isForward() || !t.about(m.subject) }

// believes reports whether a marker with no ">" lines after it begins quoted mail.
// In fresh mail, a form or a line of prose is likelier.
func (t thread) believes(m marker) bool {
	return m.sure && (m.full || t.isReply() || t.isForward())
}

// sections is a body sorted by whose words it holds. Each line is in exactly one.
type sections struct {
	text, history, forwarded string
	needsHistory             bool
}

// quote is a run of ">" lines with the marker that announces it.
type quote struct {
	start, body, end int
	forward          bool
}

func (q quote) announced() bool { return q.body > q.start }

// split separates new words from quoted mail. In doubt, words count as new, except in a forward.
// markup is the body's HTML, if it has any.
func split(text, markup string, t thread) sections {
	lines := readLines(text)
	quotes, tail, m := findQuotes(lines, t)
	if t.isOtherMail(m) {
		assign(lines[tail:], forwarded)
	} else {
		assign(lines[tail:], history)
	}
	assign(lines[tail+enclosedLines(lines[tail:], markup):], fresh)
	needsHistory := sortQuotes(lines[:tail], quotes, t, tail < len(lines))
	if t.isForward() {
		fenceForward(lines, markup)
	}
	s := sections{text: collect(lines, fresh), history: collect(lines, history), forwarded: collect(lines, forwarded)}
	s.needsHistory = needsHistory || !t.isReply() || onlySignature(s.text) || pointsBelow().MatchString(s.text[:min(len(s.text), 2000)])
	return s
}

// findQuotes returns the ">" quotes, and the line and marker at which mail
// quoted without ">" begins. Nothing shows where that ends, so it takes the rest.
func findQuotes(lines []line, t thread) (quotes []quote, tail int, _ marker) {
	answered := false // inside the first mail quoted without ">"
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
		last := lines[max(m.end-1, 0)]
		openForward := (m.forward || m.sure && t.isForward()) && !endsInColon(last.words) && last.depth == 0
		switch {
		case lines[i].depth > 0 || found && q.body < len(lines) && lines[q.body].depth > 0 && !openForward:
			q.end = quoteEnd(lines, q.body, found)
			quotes, i = append(quotes, q), q.end
		case found && t.believes(m) && (m.forward || m.subject != "" || nextContent(lines, 0) < i):
			if answered || quotes != nil || t.isOtherMail(m) || !announcesAnswers(collect(lines[:i], fresh)) {
				return quotes, i, m
			}
			answered, i = true, m.end
		default:
			i++
		}
	}
	return quotes, len(lines), marker{}
}

// announcesAnswers reports whether the sender says that they wrote inside the quoted mail.
func announcesAnswers(text string) bool {
	for line := range strings.Lines(text[:min(len(text), 2000)]) {
		if pointsBelow().MatchString(line) && answerWord().MatchString(line) {
			return true
		}
	}
	return false
}

// quoteEnd is the line after the ">" lines that begin at i, empty lines among
// them included. An unannounced quote also ends where an announced one begins.
func quoteEnd(lines []line, i int, announced bool) int {
	for next := nextContent(lines, i); next < len(lines) && lines[next].depth > 0; next = nextContent(lines, i) {
		if !announced && next > i && lines[next].depth == 1 && endsInColon(lines[next].words) {
			if _, found := attributes(lines[next].words[:min(len(lines[next].words), maxMarker)]); found {
				break
			}
		}
		i = next + 1
	}
	return i
}

// sortQuotes gives each quote its role, and reports whether the new words need
// one that it took from them. announcedBelow is whether other quoted mail follows the lines.
func sortQuotes(lines []line, quotes []quote, t thread, announcedBelow bool) (needsHistory bool) {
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
			if len(quotes) == 1 && q.announced() && isWholeMail(lines[q.body:q.end], before, collect(lines[q.end:], fresh)) {
				assign(own, history)
				needsHistory = true
			}
		case q.announced():
			assign(own, history)
		case before == "" || announcedBelow || endsInColon(before) || own[0].depth > 1:
			answered = true // the sender's own quotation, or a pasted prompt
		case announced || t.isReply():
			assign(own, history)
			needsHistory = needsHistory || len(quotes) == 1 || !quotes[0].announced()
		}
		end, announcedBelow = q.start, announcedBelow || q.announced()
	}
	return needsHistory
}

// isWholeMail tells the earlier mail from a question picked out of it, given the
// words around it. Below an answer, a few paragraphs after the quote are mostly a footer.
func isWholeMail(quoted []line, before, after string) bool {
	n, asks := 0, false
	for _, l := range quoted {
		asks = asks || l.depth == 1 && (strings.Contains(l.words+" ", "? ") || strings.ContainsAny(l.words, "？؟"))
		if l.words != "" {
			n++
		}
	}
	switch {
	case before == "":
		return !asks && n > 2
	case strings.HasSuffix(before, ","), strings.Count(after, "\n\n") >= 3:
		return false // a greeting above or a long text below: the answer is below
	}
	return !asks || n > 4
}

// onlySignature reports whether text is empty, a signature, or a phone's advertisement.
func onlySignature(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || signature().MatchString(text[:min(len(text), maxMarker)])
}
