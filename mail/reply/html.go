package reply

import (
	"html"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	markup "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"correo/agents/base/faithful"
)

// Markdown can cost the square of its length, in time or in output, so an
// answer beyond these sizes is shown as it was written.
const (
	maxRendered = 256 << 10
	maxLine     = 8 << 10
	maxMarks    = 10_000 // of emphasis, links and code, in one paragraph
	maxCells    = 50_000 // of tables, whose short rows are padded
)

// Mail clients drop style sheets, so styles are inline. None here sets a text
// colour, which keeps dark modes working.
const (
	monospace  = "font-family:ui-monospace,Menlo,Consolas,monospace;font-size:90%"
	blockStyle = monospace + ";white-space:pre-wrap;padding:8px 12px;border:1px solid #ccc;border-radius:4px"
	// A table keeps its columns readable and scrolls by itself, where a phone would squeeze them.
	scrollStyle   = "max-width:100%;overflow-x:auto;margin:1em 0"
	tableStyle    = "border-collapse:collapse;border:1px solid #ccc;white-space:nowrap"
	longCellStyle = "white-space:normal;min-width:14em"
	maxShortCell  = 28 // bytes
	quoteStyle    = "margin:0;padding-left:12px;border-left:3px solid #ccc"
)

var converter = sync.OnceValue(func() goldmark.Markdown {
	return faithful.New(
		goldmark.WithParserOptions(parser.WithASTTransformers(util.Prioritized(forMail{}, 1000))),
		goldmark.WithRendererOptions(markup.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(codeBlocks{}, 100))),
	)
})

// render makes Markdown a fragment for a mail's HTML part.
func render(markdown string, images []*image) string {
	markdown = strings.ToValidUTF8(markdown, "\uFFFD")
	var out strings.Builder
	context := parser.NewContext()
	context.Set(imagesKey, images)
	if !renderable(markdown) || converter().Convert([]byte(markdown), &out, parser.WithContext(context)) != nil {
		return `<div style="white-space:pre-wrap">` + html.EscapeString(markdown) + "</div>\n"
	}
	// Text is escaped, so this matches only the renderer's own tags.
	body := strings.NewReplacer("<table ", `<div style="`+scrollStyle+`"><table `, "</table>", "</table></div>").Replace(out.String())
	return `<div dir="auto" style="overflow-wrap:break-word">` + "\n" + body + "</div>\n"
}

func renderable(markdown string) bool {
	var marks, columns, cells int
	for line := range strings.Lines(markdown) {
		if strings.TrimSpace(line) == "" {
			marks, columns = 0, 0
		}
		for _, mark := range []string{"*", "_", "~", "[", "]", "`", "<", ">"} {
			marks += strings.Count(line, mark)
		}
		columns = max(columns, strings.Count(line, "|"))
		cells += columns
		if len(line) > maxLine || marks > maxMarks || cells > maxCells {
			return false
		}
	}
	return len(markdown) <= maxRendered
}

// forMail styles a document and takes out whatever would load or run something.
type forMail struct{}

func (forMail) Transform(doc *ast.Document, reader text.Reader, context parser.Context) {
	images, _ := context.Get(imagesKey).([]*image)
	nodes := faithful.Nodes(doc)
	for _, node := range nodes {
		switch node := node.(type) {
		case *ast.Image:
			if !showInPlace(node, images) {
				relink(node, node.Destination)
			}
		case *ast.Link:
			relink(node, node.Destination)
		case *ast.AutoLink:
			if inLink(node) || node.AutoLinkType == ast.AutoLinkURL && !linkable(node.URL(reader.Source())) {
				node.Parent().ReplaceChild(node.Parent(), node, ast.NewString(node.Label(reader.Source())))
			}
		case *ast.CodeSpan:
			node.SetAttributeString("style", monospace)
		case *ast.Blockquote:
			node.SetAttributeString("style", quoteStyle)
		case *gfm.Table: // its cells inherit all this, where a style on each would outweigh their words
			node.SetAttributeString("border", "1")
			node.SetAttributeString("cellpadding", "6")
			node.SetAttributeString("style", tableStyle)
		case *gfm.TableCell:
			if len(node.Lines().Value(reader.Source())) > maxShortCell {
				node.SetAttributeString("style", longCellStyle)
			}
		case *gfm.TaskCheckBox:
			drawBox(node)
		}
	}
	for _, image := range images {
		if !image.shown {
			image.showBelowMention(nodes, reader.Source())
		}
	}
}

// drawBox writes a task's box as a character, since mail clients remove form controls.
func drawBox(node *gfm.TaskCheckBox) {
	box, text := "☐ ", node.Parent()
	if node.IsChecked {
		box = "☑ "
	}
	text.ReplaceChild(text, node, ast.NewString([]byte(box)))
	text.Parent().SetAttributeString("style", "list-style:none")
}

// relink replaces a link or an image by a plain link, or, where the destination
// may not be one, by its words with the destination after them.
func relink(node ast.Node, destination []byte) {
	if !node.HasChildren() {
		node.AppendChild(node, ast.NewString(destination))
	} else if len(destination) > 0 && !linkable(destination) {
		node.AppendChild(node, ast.NewString([]byte(" ("+string(destination)+")")))
	}
	parent := node.Parent()
	if linkable(destination) && !inLink(node) {
		link := ast.NewLink()
		link.Destination = destination
		parent.InsertBefore(parent, node, link)
		for node.HasChildren() {
			link.AppendChild(link, node.FirstChild())
		}
	}
	for node.HasChildren() {
		parent.InsertBefore(parent, node, node.FirstChild())
	}
	parent.RemoveChild(parent, node)
}

func linkable(destination []byte) bool {
	url := strings.ToLower(string(destination))
	return strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "mailto:")
}

func inLink(node ast.Node) bool {
	for node = node.Parent(); node != nil; node = node.Parent() {
		if node.Kind() == ast.KindLink {
			return true
		}
	}
	return false
}
