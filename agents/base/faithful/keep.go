package faithful

import (
	"bytes"
	"slices"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"correo/agents/base/lazyregexp"
)

// keeper puts back the words and numbers that Markdown would drop or change.
type keeper struct{}

func (keeper) Transform(doc *ast.Document, reader text.Reader, _ parser.Context) {
	for _, node := range Nodes(doc) {
		switch node := node.(type) {
		case *ast.Image:
			keepTitle(node, node.Title)
		case *ast.Link:
			keepTitle(node, node.Title)
		case *ast.List:
			keepNumbers(node, reader.Source())
		case *ast.FencedCodeBlock:
			keepCaption(node, reader.Source())
		case *gfm.TableRow:
			keepExtraCells(node, reader.Source())
		}
	}
}

// Nodes lists a document's nodes in order, so that its tree can be changed meanwhile.
func Nodes(doc *ast.Document) (nodes []ast.Node) {
	_ = ast.Walk(doc, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			nodes = append(nodes, node)
		}
		return ast.WalkContinue, nil
	})
	return nodes
}

// keepExtraCells adds to a row's last cell whatever stands beyond the header's columns.
func keepExtraCells(row *gfm.TableRow, source []byte) {
	last := row.LastChild()
	if last == nil || last.Lines().Len() == 0 {
		return
	}
	rest, _, _ := bytes.Cut(source[last.Lines().At(0).Stop:], []byte("\n"))
	if extra := bytes.Trim(rest, "| \t\r"); len(extra) > 0 {
		last.AppendChild(last, ast.NewString(append([]byte(" | "), extra...)))
	}
}

var itemNumber = lazyregexp.New(`^\s*(\d+)[.)]`)

// keepNumbers shows each item of a list with the number that it was given. A list that gives all the same one is counted.
func keepNumbers(list *ast.List, source []byte) {
	var items []ast.Node
	var numbers []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		if number := itemNumber().FindSubmatch(source[max(item.Pos(), 0):]); number != nil {
			items = append(items, item)
			numbers = append(numbers, string(number[1]))
		}
	}
	if len(slices.Compact(slices.Clone(numbers))) < 2 {
		return
	}
	for i, item := range items {
		item.SetAttributeString("value", numbers[i])
	}
}

// Number returns the number that an item of a list was given, or "" if it is just counted.
func Number(item ast.Node) string {
	value, _ := item.AttributeString("value")
	number, _ := value.(string)
	return number
}

// keepTitle writes a link's title after its words, since a phone shows no tooltip.
func keepTitle(link ast.Node, title []byte) {
	if len(title) > 0 {
		link.Parent().InsertAfter(link.Parent(), link, ast.NewString([]byte(" ("+string(title)+")")))
	}
}

// keepCaption puts above a code block what follows its language, such as a file's name.
func keepCaption(block *ast.FencedCodeBlock, source []byte) {
	if block.Info == nil {
		return
	}
	_, words, found := bytes.Cut(block.Info.Value(source), []byte(" "))
	if !found {
		return
	}
	caption := ast.NewParagraph()
	caption.AppendChild(caption, ast.NewString(words))
	block.Parent().InsertBefore(block.Parent(), block, caption)
}
