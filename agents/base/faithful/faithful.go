// Package faithful reads an agent's Markdown so that its reader loses no word and no number.
// Mail and the console both show an answer through it.
package faithful

import (
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
)

// New reads CommonMark and GitHub's additions. It has no parser for raw HTML, nor for the
// definitions of links, which would hide a list of sources. Both are text like any other.
func New(more ...goldmark.Option) goldmark.Markdown {
	options := []goldmark.Option{
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(
				util.Prioritized(parser.NewSetextHeadingParser(), 100),
				util.Prioritized(parser.NewThematicBreakParser(), 200),
				util.Prioritized(parser.NewListParser(), 300),
				util.Prioritized(parser.NewListItemParser(), 400),
				util.Prioritized(parser.NewCodeBlockParser(), 500),
				util.Prioritized(parser.NewATXHeadingParser(), 600),
				util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
				util.Prioritized(parser.NewBlockquoteParser(), 800),
				util.Prioritized(parser.NewParagraphParser(), 1000),
			),
			parser.WithInlineParsers(
				util.Prioritized(parser.NewCodeSpanParser(), 100),
				util.Prioritized(parser.NewLinkParser(), 200),
				util.Prioritized(parser.NewAutoLinkParser(), 300),
				util.Prioritized(cellBreaks{}, 400),
				util.Prioritized(windowsPaths{}, 400),
				util.Prioritized(carefulMarks{parser.NewEmphasisParser()}, 500),
				util.Prioritized(carefulMarks{extension.NewStrikethroughParser()}, 500),
			),
			parser.WithASTTransformers(util.Prioritized(keeper{}, 500)),
		)),
		goldmark.WithExtensions(
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
			extension.Linkify,
			extension.TaskList,
		),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 500))),
	}
	return goldmark.New(append(options, more...)...)
}
