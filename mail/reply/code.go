package reply

import (
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
)

// A diff's lines set both colours, so that they can be read in dark modes too.
const (
	addedStyle   = "background:#dafbe1;color:#0a3d1a"
	removedStyle = "background:#ffebe9;color:#67060c"
	hunkStyle    = "background:#ddf4ff;color:#0a3069"
	fileStyle    = "font-weight:bold"
)

// codeBlocks renders code, and colours diffs.
type codeBlocks struct{}

func (c codeBlocks) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindCodeBlock, c.render)
	r.Register(ast.KindFencedCodeBlock, c.render)
}

func (codeBlocks) render(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	code, language := string(node.Lines().Value(source)), ""
	if fenced, ok := node.(*ast.FencedCodeBlock); ok {
		language = strings.ToLower(string(fenced.Language(source)))
	}
	body := html.EscapeString(code)
	if language == "diff" || language == "patch" || language == "" && strings.Contains("\n"+code, "\n@@ -") {
		body = colourDiff(code)
	}
	_, err := w.WriteString(`<pre style="` + blockStyle + `"><code>` + body + "</code></pre>\n")
	return ast.WalkContinue, err
}

func colourDiff(diff string) string {
	var out strings.Builder
	lines := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	// A removed "-- comment" also begins with "--- ", but no "+++ " follows it.
	namesFiles := func(i int) bool {
		return i >= 0 && i+1 < len(lines) && strings.HasPrefix(lines[i], "--- ") && strings.HasPrefix(lines[i+1], "+++ ")
	}
	for i, line := range lines {
		var style string
		switch {
		case strings.HasPrefix(line, "diff "), namesFiles(i), namesFiles(i - 1):
			style = fileStyle
		case strings.HasPrefix(line, "@@"):
			style = hunkStyle
		case strings.HasPrefix(line, "+"):
			style = addedStyle
		case strings.HasPrefix(line, "-"):
			style = removedStyle
		}
		line = html.EscapeString(line)
		if style != "" {
			line = `<span style="` + style + `">` + line + "</span>"
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}
