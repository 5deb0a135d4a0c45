package message

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"correo/agents/base/lazyregexp"
)

// The search for quotes is bounded. What lies beyond it counts as new words.
const (
	maxLines    = 10_000
	maxSearched = 64 << 10 // bytes of lines that are tried as markers
)

// role is whose words a line holds.
type role int

const (
	fresh role = iota
	history
	forwarded
)

type line struct {
	text  string
	words string // without quote marks and surrounding space
	depth int    // of quoting
	code  bool   // inside a Markdown code fence or a diff, where nothing is a quote
	role  role
}

// hardSpaces undoes the typography of attributions: "a écrit :", "10:15 AM".
var hardSpaces = strings.NewReplacer("\u00A0", " ", "\u202F", " ")

// escapedFrom reports a line that only an mbox file's escaping made look quoted.
func escapedFrom(text string) bool { return strings.HasPrefix(text, ">From ") }

func readLines(text string) []line {
	texts := strings.SplitN(text, "\n", maxLines+1)
	lines := make([]line, len(texts))
	fence := -1
	for i, text := range texts {
		l := line{text: text, words: strings.TrimSpace(text)}
		if i < maxLines && strings.HasPrefix(strings.TrimPrefix(text, " "), ">") && !escapedFrom(text) {
			l.words = strings.TrimLeft(l.words, "> ")
			l.depth = strings.Count(text[:strings.LastIndex(text, l.words)], ">")
			l.words = strings.TrimSpace(l.words)
		}
		l.words = hardSpaces.Replace(l.words)
		lines[i] = l
		switch {
		case l.depth > 0 || !strings.HasPrefix(l.words, "```") || strings.Count(l.words, "```") > 1:
		case fence < 0:
			fence = i
		default:
			for ; fence <= i; fence++ {
				lines[fence].code, lines[fence].depth = true, 0
			}
			fence = -1
		}
	}
	markHunks(lines)
	return lines
}

// hunkHeader captures how many old and new lines follow it in a diff.
var hunkHeader = lazyregexp.New(`(?m)^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@`)

// markHunks makes a diff's lines code. Its context may begin with " >", and is no quoted mail.
func markHunks(lines []line) {
	var before, after int // lines that the open hunk still has
	for i := range lines {
		l := &lines[i]
		if strings.HasPrefix(l.text, "@@") {
			if header := hunkHeader().FindStringSubmatch(l.text); header != nil {
				before, _ = strconv.Atoi(cmp.Or(header[1], "1"))
				after, _ = strconv.Atoi(cmp.Or(header[2], "1"))
				continue
			}
		}
		if before <= 0 && after <= 0 {
			continue
		}
		switch cmp.Or(l.text, " ")[0] { // a client may have cut an empty line's space
		case ' ':
			before, after = before-1, after-1
		case '-':
			before--
		case '+':
			after--
		case '\\':
		default:
			before, after = 0, 0
			continue
		}
		l.code, l.depth = true, 0
	}
}

// nextContent is the first line from i on with words or quote marks.
func nextContent(lines []line, i int) int {
	for i < len(lines) && lines[i].words == "" && lines[i].depth == 0 {
		i++
	}
	return i
}

// nextWords is the first line from i on with words.
func nextWords(lines []line, i int) int {
	for i < len(lines) && lines[i].words == "" {
		i++
	}
	return i
}

// wordsBefore is the last words above line i.
func wordsBefore(lines []line, i int) string {
	for _, l := range slices.Backward(lines[:i]) {
		if l.words != "" {
			return l.words
		}
	}
	return ""
}

func assign(lines []line, r role) {
	for i := range lines {
		lines[i].role = r
	}
}

// collect joins the lines of one role, with an empty line where others were taken out.
func collect(lines []line, r role) string {
	var runs []string
	var run strings.Builder
	for _, l := range lines {
		if l.role == r {
			run.WriteString(l.text)
			run.WriteByte('\n')
		} else if run.Len() > 0 {
			runs = append(runs, run.String())
			run.Reset()
		}
	}
	return paragraphs(append(runs, run.String())...)
}
