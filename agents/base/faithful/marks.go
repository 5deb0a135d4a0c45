package faithful

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"correo/agents/base/lazyregexp"
)

// carefulMarks takes *, _ and ~ as marks only where they cannot be part of a name, a path or a sum.
// A mark that is left standing looks untidy, but one that is taken out turns 3~5 into 35.
type carefulMarks struct{ parser.InlineParser }

func (c carefulMarks) Parse(parent ast.Node, block text.Reader, context parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	node := c.InlineParser.Parse(parent, block, context)
	mark, ok := node.(*parser.Delimiter)
	if !ok {
		return node
	}
	after := ' '
	rest, _ := block.PeekLine()
	if len(rest) > 0 {
		after, _ = utf8.DecodeRune(rest)
	}
	single := mark.Length == 1
	inWord := isWordCharacter(before) && isWordCharacter(after)
	switch {
	case single && (mark.Char == '~' || inWord):
		mark.CanOpen, mark.CanClose = false, false
	case mark.Char == '_':
		mark.CanOpen = mark.CanOpen && beginsPhrase(before) && (single || !restOfName().Match(rest))
		mark.CanClose = mark.CanClose && endOfPhrase().Match(rest)
	case isUnspaced(before) || isUnspaced(after): // CommonMark wants a space beside punctuation, which these scripts never write
		mark.CanOpen, mark.CanClose = !unicode.IsSpace(after), !unicode.IsSpace(before)
	default:
		inPath := before == '/' && !isWordCharacter(after)
		inPattern := inPath && (single || after == '/') || single && after == '.' && !endOfPhrase().Match(rest)
		mark.CanOpen = mark.CanOpen && !inPath && !inPattern && !isWordCharacter(before) && before != ')'
		mark.CanClose = mark.CanClose && !inPattern && (!isWordCharacter(after) || wordEnding().Match(rest))
	}
	return mark
}

var (
	endOfPhrase = lazyregexp.New(`^[\pP*~]*(\s|$)`)
	restOfName  = lazyregexp.New(`^\w+__`)        // as in __init__
	wordEnding  = lazyregexp.New(`^[a-z]{1,3}\b`) // as in **API**s
)

func beginsPhrase(before rune) bool {
	return unicode.IsSpace(before) || unicode.In(before, unicode.Ps, unicode.Pi) || strings.ContainsRune(`"'*~|`, before)
}

func isWordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// isUnspaced reports whether a character is of a script in which a stressed word touches the next.
func isUnspaced(r rune) bool {
	wide := '\u3001' <= r && r <= '\u303f' || '\uff01' <= r && r <= '\uff65' // their punctuation
	return wide || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// cellBreaks reads <br> in a table's cell, where Markdown has no other way to end a line.
type cellBreaks struct{}

var lineBreakTag = lazyregexp.New(`(?i)^<br ?/?>`)

func (cellBreaks) Trigger() []byte { return []byte{'<'} }

func (cellBreaks) Parse(parent ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	tag := lineBreakTag().Find(line)
	if tag == nil || parent.Kind() != gfm.KindTableCell {
		return nil
	}
	block.Advance(len(tag))
	end := ast.NewTextSegment(segment.WithStop(segment.Start))
	end.SetHardLineBreak(true)
	return end
}

// windowsPaths keeps the backslashes of C:\Users\_x and \\server\share, which Markdown takes for escapes.
type windowsPaths struct{}

var (
	drive      = lazyregexp.New(`\b[A-Za-z]:$`)
	restOfPath = lazyregexp.New(`^\\(\\?)\w(?:[^\s|\x60]*[^\s|\x60*_])?`)
)

func (windowsPaths) Trigger() []byte { return []byte{'\\'} }

func (windowsPaths) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	path := restOfPath().FindSubmatch(line)
	if path == nil {
		return nil
	}
	onServer := len(path[1]) > 0 && beginsPhrase(block.PrecendingCharacter())
	onDrive := len(path[1]) == 0 && drive().Match(block.Source()[max(segment.Start-3, 0):segment.Start])
	if !onServer && !onDrive {
		return nil
	}
	block.Advance(len(path[0]))
	return ast.NewRawTextSegment(segment.WithStop(segment.Start + len(path[0])))
}
