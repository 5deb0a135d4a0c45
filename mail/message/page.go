package message

import (
	"strings"
	"unicode"
)

const (
	maxIndent = 8   // levels of quotes or lists that are shown
	maxLabel  = 512 // bytes of a link's words that are kept
)

// pageWriter lays out text as a browser would, collapsing white space. Breaks
// and separators wait for the next word, so none trails.
type pageWriter struct {
	strings.Builder
	breaks    int
	separator string
	bullet    string
	indent    int
	quotes    int    // of the line last written
	striking  bool   // a run of struck-out words is open
	struckOwn bool   // there was one outside any quote
	label     []byte // the words since a link began
}

// endLine asks for at least n line ends before the next word.
func (w *pageWriter) endLine(n int) {
	if n > 0 && w.indent > 0 {
		w.lineBreak() // a line of hard spaces is an empty one
	}
	w.breaks = max(w.breaks, n)
}

func (w *pageWriter) lineBreak() { w.breaks, w.indent = min(w.breaks+1, 2), 0 }

func (w *pageWriter) separate(with string) {
	if len(with) > len(w.separator) {
		w.separator = with
	}
}

func (w *pageWriter) write(text string, in *element) {
	for _, r := range text {
		switch {
		case r == '\u200B', r == '\u00AD', r == '\u034F', r == '\u2060':
			// Invisible, and used as padding.
		case r == '\u200C' && (w.separator != "" || w.breaks > 0 || w.Len() == 0):
			// Between letters it is spelling; elsewhere it is padding.
		case in.verbatim && r == '\n':
			w.lineBreak()
		case r == '\u00A0' && (w.breaks > 0 || w.Len() == 0), r == ' ' && w.indent > 0:
			w.indent++ // how editors keep a line's indent
		case !in.verbatim && unicode.IsSpace(r):
			w.separate(" ")
		default:
			w.writeRune(r, in)
		}
	}
}

func (w *pageWriter) writeRune(r rune, in *element) {
	if len(w.label) < maxLabel {
		if w.breaks > 0 || w.separator != "" {
			w.label = append(w.label, ' ')
		}
		w.label = append(w.label, string(r)...)
	}
	if !in.look.struck || w.breaks > 0 {
		w.endStrike()
	}
	if w.breaks > 0 || w.Len() == 0 {
		w.startLine(in)
	} else {
		w.WriteString(w.separator)
	}
	if in.look.struck && !w.striking {
		w.striking, w.struckOwn = true, w.struckOwn || in.quotes == 0
		w.WriteString(strikeMark)
	}
	w.breaks, w.indent, w.separator, w.bullet = 0, 0, "", ""
	w.WriteRune(r)
}

func (w *pageWriter) startLine(in *element) {
	quotes := min(in.quotes, maxIndent)
	if w.Len() > 0 {
		w.WriteByte('\n')
		if w.breaks > 1 {
			w.WriteString(strings.Repeat(">", min(quotes, w.quotes)) + "\n")
		}
	}
	w.quotes = quotes
	if quotes > 0 {
		w.WriteString(strings.Repeat(">", quotes) + " ")
	}
	w.WriteString(strings.Repeat("  ", min(max(in.lists-1, 0), maxIndent)) + w.bullet + strings.Repeat(" ", w.indent))
}

// strikeMark stands around struck-out words, as in Markdown.
const strikeMark = "~~"

func (w *pageWriter) endStrike() {
	if w.striking {
		w.striking = false
		w.WriteString(strikeMark)
	}
}
