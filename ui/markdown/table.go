package markdown

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	gfm "github.com/yuin/goldmark/extension/ast"

	"correo/theme"
	"correo/ui/widget"
)

const gutter = "  "

type cell = []widget.Span

// table wraps the widest columns, between words only, until all fit. When they
// cannot, each row becomes a short list of "heading: value".
func (s source) table(table *gfm.Table, width int) []string {
	var rows [][]cell
	widths, longestWords := make([]int, len(table.Alignments)), make([]int, len(table.Alignments))
	for row, role := table.FirstChild(), theme.Strong; row != nil; row, role = row.NextSibling(), theme.Text {
		cells := make([]cell, len(widths))
		for i, c := 0, row.FirstChild(); c != nil && i < len(cells); i, c = i+1, c.NextSibling() {
			cells[i] = s.spans(c, role)
			text := ""
			for _, span := range cells[i] {
				text += span.Text
			}
			for line := range strings.SplitSeq(text, "\n") {
				widths[i] = max(widths[i], min(ansi.StringWidth(line), width))
			}
			for word := range strings.FieldsSeq(text) {
				longestWords[i] = max(longestWords[i], ansi.StringWidth(word))
			}
		}
		rows = append(rows, cells)
	}
	total := len(gutter) * (len(widths) - 1)
	for _, w := range widths {
		total += w
	}
	for ; total > width; total-- {
		widest := -1
		for i, w := range widths {
			if w > longestWords[i] && (widest < 0 || w > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return records(rows, width)
		}
		widths[widest]--
	}
	var lines []string
	for i, row := range rows {
		lines = append(lines, tableRow(row, widths, table.Alignments)...)
		if i == 0 {
			lines = append(lines, theme.Faint.Render(strings.Repeat("─", total)))
		}
	}
	return lines
}

func tableRow(cells []cell, widths []int, alignments []gfm.Alignment) []string {
	wrapped, height := make([][]string, len(cells)), 1
	for i, c := range cells {
		wrapped[i] = widget.Flow(widths[i], c...)
		height = max(height, len(wrapped[i]))
	}
	lines := make([]string, height)
	for y := range lines {
		parts := make([]string, len(cells))
		for i, column := range wrapped {
			if y < len(column) {
				parts[i] = column[y]
			}
			if alignments[i] == gfm.AlignRight {
				parts[i] = theme.Fit("", widths[i]-ansi.StringWidth(parts[i])) + parts[i]
			}
			parts[i] = theme.Fit(parts[i], widths[i])
		}
		lines[y] = strings.TrimRight(strings.Join(parts, gutter), " ")
	}
	return lines
}

func records(rows [][]cell, width int) []string {
	var lines []string
	for _, row := range rows[1:] {
		var record []string
		for i, c := range row {
			record = append(record, widget.Flow(width, slices.Concat(rows[0][i], cell{{Text: ": "}}, c)...)...)
		}
		lines = widget.Paragraphs(lines, record)
	}
	return lines
}
