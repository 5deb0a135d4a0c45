package widget

import (
	"fmt"
	"slices"

	"correo/theme"
)

// List is a cursor over items, and the window that keeps it in view.
type List[T any] struct {
	Items []T
	At    int
	top   int
	page  int
	shown []int // the item on each line that was last drawn
}

// Set replaces the items. The cursor stays on the item that is the same as the
// one it was on, or else where it was.
func (l *List[T]) Set(items []T, same func(a, b T) bool) {
	if old, ok := l.Selected(); ok {
		if i := slices.IndexFunc(items, func(item T) bool { return same(item, old) }); i >= 0 {
			if l.top > 0 {
				l.top = max(0, l.top+i-l.At)
			}
			l.At = i
		}
	}
	l.Items = items
	l.Move(0)
}

// Selected returns the item under the cursor, if there is any.
func (l *List[T]) Selected() (item T, ok bool) {
	if l.At >= len(l.Items) {
		return item, false
	}
	return l.Items[l.At], true
}

// Move moves the cursor, stopping at the ends.
func (l *List[T]) Move(by int) { l.At = max(0, min(l.At+by, len(l.Items)-1)) }

// Distance is how far the cursor must move to reach a drawn line, of which 1 is the last.
func (l *List[T]) Distance(lineFromEnd int) int {
	if i := len(l.shown) - lineFromEnd; i >= 0 && i < len(l.shown) {
		return l.shown[i] - l.At
	}
	return 0
}

// Page is how many items were last in view.
func (l *List[T]) Page() int { return max(1, l.page) }

// Place says where the cursor is, if not everything was in view.
func (l *List[T]) Place() string {
	if l.page >= len(l.Items) {
		return ""
	}
	return theme.Muted.Render(fmt.Sprintf("%d of %d", l.At+1, len(l.Items)))
}

// Above returns the items that were last out of view at the top.
func (l *List[T]) Above() []T { return l.Items[:min(l.top, len(l.Items))] }

// Below returns those that were at the bottom.
func (l *List[T]) Below() []T { return l.Items[min(l.top+l.page, len(l.Items)):] }

// Draw returns the lines in view, with a pointer and a ground on the selected
// item if marked. It asks row only for items near the window, in width less margins.
func (l *List[T]) Draw(width, height int, marked bool, row func(item T, width int) []string) []string {
	return l.DrawGrouped(width, height, marked, func(T) string { return "" }, row)
}

// DrawGrouped is [List.Draw] with a heading wherever the items' group changes.
func (l *List[T]) DrawGrouped(width, height int, marked bool, group func(T) string, row func(item T, width int) []string) []string {
	l.shown = nil
	if len(l.Items) == 0 || height <= 0 {
		return nil
	}
	drawn := map[int][]string{}
	rowAt := func(i int) []string {
		if drawn[i] == nil {
			drawn[i] = Row(row(l.Items[i], width-3), width, marked && i == l.At)
			if name := group(l.Items[i]); name != "" && (i == 0 || name != group(l.Items[i-1])) {
				drawn[i] = append([]string{" " + theme.Strong.Render(name)}, drawn[i]...)
			}
		}
		return drawn[i]
	}
	// firstWith is the lowest top at which the item at last is wholly in view.
	firstWith := func(last int) int {
		for used := len(rowAt(last)); last > 0 && used+len(rowAt(last-1)) <= height; last-- {
			used += len(rowAt(last - 1))
		}
		return last
	}
	l.top = max(min(l.top, l.At), firstWith(l.At))
	if len(l.Items)-l.top < height {
		l.top = min(l.top, firstWith(len(l.Items)-1))
	}
	var lines []string
	l.page = 0
	for i := l.top; i < len(l.Items) && len(lines) < height; i++ {
		lines = append(lines, rowAt(i)...)
		for len(l.shown) < min(len(lines), height) {
			l.shown = append(l.shown, i)
		}
		if len(lines) <= height {
			l.page++
		}
	}
	return lines[:min(len(lines), height)]
}

// Row sets an item's lines in the margin where the pointer goes.
func Row(lines []string, width int, selected bool) []string {
	margin := "  "
	if selected {
		margin = theme.Accent.Render(theme.Pointer) + " "
	}
	lines = Hang(margin, lines)
	for i := range lines {
		lines[i] = theme.Cut(lines[i], width-1)
	}
	if selected {
		lines[0] = theme.Selected(theme.Fit(lines[0], width))
	}
	return lines
}

// Pager is a window on text that is taller than its box.
type Pager struct {
	// Tail keeps the end in view as the text grows, until the reader scrolls up.
	Tail         bool
	top          int
	height, size int
}

// Move scrolls by lines.
func (p *Pager) Move(by int) {
	end := max(0, p.size-p.height)
	p.top = max(0, min(p.top+by, end))
	p.Tail = p.top == end && (by > 0 || p.Tail)
}

// Page is how many lines a page key scrolls.
func (p *Pager) Page() int { return max(1, p.height-1) }

// Show scrolls as little as possible to bring lines from up to, but not including, to into view.
func (p *Pager) Show(from, to, height int) { p.top, p.Tail = min(max(p.top, to-height), from), false }

// Draw returns the lines in view.
func (p *Pager) Draw(lines []string, height int) []string {
	p.height, p.size = max(height, 0), len(lines)
	end := max(0, p.size-p.height)
	p.top = max(0, min(p.top, end))
	if p.Tail {
		p.top = end
	}
	return lines[p.top:min(p.top+p.height, p.size)]
}

// Place says on which sides there is more.
func (p *Pager) Place() string {
	above, below := p.top > 0, p.top+p.height < p.size
	switch {
	case above && below:
		return theme.Muted.Render("↑↓ more")
	case above:
		return theme.Muted.Render("↑ more")
	case below:
		return theme.Muted.Render("↓ more")
	}
	return ""
}
