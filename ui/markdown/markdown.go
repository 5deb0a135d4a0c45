// Package markdown draws an agent's answer for the terminal.
//
// It walks goldmark's tree and draws every piece of text through the theme, so
// raw HTML and control sequences stay text, and a link always shows where it leads.
package markdown

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"

	"correo/agents/base/faithful"
	"correo/theme"
	"correo/ui/widget"
)

const (
	// maxParsed bounds the time that an answer can take to draw; longer ones are shown as written.
	maxParsed = 32 << 10
	// minWidth is where nested quotes and lists stop indenting.
	minWidth = 12
)

// Render returns the text as drawn lines of at most width cells.
func Render(markdown string, width int) []string {
	if len(markdown) > maxParsed {
		return widget.Wrap(theme.Text, markdown, width)
	}
	doc := source(theme.Clean(markdown))
	root := faithful.New().Parser().Parse(text.NewReader(doc))
	return doc.blocks(root, width)
}

// Code returns a file's text as drawn lines, coloured for the language that its extension names.
func Code(name, text string, width int) []string {
	return widget.Flow(width, highlight(strings.TrimPrefix(path.Ext(name), "."), theme.Clean(text))...)
}

// source is the text that a tree's segments point into.
type source []byte

func (s source) blocks(parent ast.Node, width int) []string {
	list, inList := parent.Parent().(*ast.List)
	var lines []string
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if len(lines) > 0 && (!inList || !list.IsTight) {
			lines = append(lines, "")
		}
		lines = append(lines, s.block(n, width)...)
	}
	return lines
}

func (s source) block(node ast.Node, width int) []string {
	switch n := node.(type) {
	case *ast.Heading:
		return widget.Flow(width, s.spans(n, theme.Title)...)
	case *ast.Paragraph, *ast.TextBlock:
		return widget.Flow(width, s.spans(n, theme.Text)...)
	case *ast.ThematicBreak:
		return []string{theme.Faint.Render(strings.Repeat("─", width))}
	case *ast.CodeBlock:
		return s.code(n, "", width)
	case *ast.FencedCodeBlock:
		return s.code(n, string(n.Language(s)), width)
	case *gfm.Table:
		return s.table(n, width)
	case *ast.Blockquote:
		if width > minWidth {
			return widget.Prefix(theme.Faint.Render("│")+" ", s.blocks(n, width-2))
		}
	case *ast.List:
		if width > minWidth {
			return s.list(n, width)
		}
	}
	return s.blocks(node, width)
}

func (s source) code(block ast.Node, language string, width int) []string {
	return widget.Prefix("  ", widget.Flow(width-2, highlight(language, string(block.Lines().Value(s)))...))
}

func (s source) list(list *ast.List, width int) []string {
	var lines []string
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "• "
		if list.IsOrdered() {
			marker = fmt.Sprintf("%*s. ", len(fmt.Sprint(list.Start+list.ChildCount()-1)), cmp.Or(faithful.Number(item), strconv.Itoa(number)))
			number++
		}
		if len(lines) > 0 && !list.IsTight {
			lines = append(lines, "")
		}
		lines = append(lines, widget.Hang(theme.Accent.Render(marker), s.blocks(item, width-ansi.StringWidth(marker)))...)
	}
	return lines
}
