package markdown

import (
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"

	"correo/theme"
	"correo/ui/widget"
)

// spans flattens a node's inline children. The innermost role wins.
func (s source) spans(parent ast.Node, role theme.Role) []widget.Span {
	var spans []widget.Span
	add := func(text string) { spans = append(spans, widget.Span{Role: role, Text: text}) }
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			if n.IsRaw() {
				add(string(n.Value(s)))
			} else {
				add(unescape(n.Value(s)))
			}
			if n.SoftLineBreak() || n.HardLineBreak() {
				add("\n") // as in mail, where a line ends where its writer ended it
			}
		case *ast.String:
			add(string(n.Value))
		case *ast.CodeSpan:
			spans = append(spans, s.spans(n, theme.Code)...)
		case *ast.Emphasis:
			spans = append(spans, s.spans(n, map[int]theme.Role{1: theme.Emphasis, 2: theme.Strong}[n.Level])...)
		case *gfm.Strikethrough:
			spans = append(spans, s.spans(n, theme.Struck)...)
		case *gfm.TaskCheckBox:
			add(map[bool]string{true: "[x] ", false: "[ ] "}[n.IsChecked])
		case *ast.AutoLink:
			spans = append(spans, widget.Span{Text: string(n.Label(s)), URL: string(n.URL(s))})
		case *ast.Link:
			spans = append(spans, link(s.spans(n, role), unescape(n.Destination))...)
		case *ast.Image:
			spans = append(spans, link(s.spans(n, role), unescape(n.Destination))...)
		}
	}
	return spans
}

func link(label []widget.Span, url string) []widget.Span {
	target := widget.Span{Text: url, URL: url}
	if len(label) == 0 || len(label) == 1 && label[0].Text == url {
		return []widget.Span{target}
	}
	return append(label, widget.Span{Role: theme.Muted, Text: " ("}, target, widget.Span{Role: theme.Muted, Text: ")"})
}

func unescape(text []byte) string {
	return string(util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(text))))
}
