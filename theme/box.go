package theme

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
)

// Box is a bordered pane or dialog. All but Title is already drawn.
type Box struct {
	Title   string
	Note    string // at the top right
	Status  string // at the bottom left
	Place   string // at the bottom right
	Lines   []string
	Focused bool
}

// Draw returns exactly height lines of exactly width cells. The focused box has
// a pointer before its title, for terminals without colour.
func (b Box) Draw(width, height int) []string {
	border := lipgloss.RoundedBorder()
	ink, title := Faint, Muted.Render(b.Title)
	if b.Focused {
		ink, title = Accent, Title.Render(Pointer+" "+b.Title)
	}
	edge := func(first, left, right, last string) string {
		room := width - 4
		left = spaced(Cut(left, room-2))
		right = spaced(right)
		if lipgloss.Width(left+right) > room {
			right = ""
		}
		fill := strings.Repeat(border.Top, max(0, room-lipgloss.Width(left+right)))
		return ink.Render(first+border.Top) + left + ink.Render(fill) + right + ink.Render(border.Top+last)
	}
	side := ink.Render(border.Left)
	lines := []string{edge(border.TopLeft, title, b.Note, border.TopRight)}
	for i := range height - 2 {
		line := ""
		if i < len(b.Lines) {
			line = b.Lines[i]
		}
		lines = append(lines, side+Fit(line, width-2)+side)
	}
	return append(lines, edge(border.BottomLeft, b.Status, b.Place, border.BottomRight))
}

func spaced(s string) string {
	if s == "" {
		return ""
	}
	return " " + s + " "
}

// Cut shortens a drawn line to width cells, with an ellipsis.
func Cut(line string, width int) string { return ansi.Truncate(line, max(width, 0), Ellipsis) }

// Fit cuts or pads a drawn line to exactly width cells.
func Fit(line string, width int) string {
	used := ansi.StringWidth(line)
	if used > width {
		line = Cut(line, width)
		used = ansi.StringWidth(line)
	}
	return line + strings.Repeat(" ", max(0, width-used))
}
