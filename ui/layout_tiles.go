package ui

import "slices"

// tile is a pane and its place.
type tile struct {
	view                view
	x, y, width, height int
	lines               int // that it drew
}

func (t tile) holds(x, y int) bool {
	return x >= t.x && x < t.x+t.width && y >= t.y && y < t.y+t.height
}

// column stacks panes from the top. One without height is left out.
func column(x, y, width int, panes ...tile) (tiles []tile) {
	for _, t := range panes {
		if t.height > 0 && width > 0 {
			t.x, t.y, t.width = x, y, width
			tiles, y = append(tiles, t), y+t.height
		}
	}
	return tiles
}

func tall(v view, height int) tile { return tile{view: v, height: height} }

// panes draws the screen's tiles, which run from left to right in each line.
func (m *model) panes(height int) []string {
	m.tiles = column(0, 0, m.width, tall(m.focus, height))
	if arrange := m.screen().arrange; arrange != nil && !m.zoomed && m.width >= roomyWidth && height >= roomyHeight {
		m.tiles = arrange(m.width, height)
	}
	lines := make([]string, height)
	for i, t := range m.tiles {
		focused := m.top() == t.view
		box := t.view.draw(t.width-2, t.height-2, focused)
		box.Focused, m.tiles[i].lines = focused, len(box.Lines)
		for row, line := range box.Draw(t.width, t.height) {
			lines[t.y+row] += line
		}
	}
	return lines
}

// previewWidth is what is left once the list beside it has room for its subjects. It does not depend on the focus.
func (m *model) previewWidth(rest int) int {
	const forTheList, widest = 76, 90
	if m.width < wideWidth || len(m.requests) == 0 {
		return 0
	}
	return min(max(rest-forTheList, 30), rest*2/5, widest)
}

func (m *model) arrangeMail(width, height int) []tile {
	left := max(29, min(width*23/100, 44))
	right := m.previewWidth(width - left)
	middle := width - left - right
	config := min(m.config.height(left-2)+2, height-6)
	drops := min(m.drops.heightAt(middle-2), height/2)
	return slices.Concat(
		column(0, 0, left, tall(m.config, config), tall(m.senders, height-config)),
		column(left, 0, middle, tall(m.feed, height-drops), tall(m.drops, drops)),
		column(width-right, 0, right, tall(m.preview.view, height)))
}

func (m *model) arrangeAgents(width, height int) []tile {
	top := min(max(len(m.status.Agents), 1)+3, height/3+1)
	right, rest := m.previewWidth(width), height-top
	// The conversations get most. Each other pane takes what its rows need, up to its share.
	share := func(lines int) int { return min(max(lines, 1)+2, max(rest/4, 4)) }
	directory, schedules := share(len(m.directory.list.Items)), share(2*max(len(m.schedules.list.Items), 1))
	return slices.Concat(
		column(0, 0, width, tall(m.agents, top)),
		column(0, top, width-right, tall(m.conversations, rest-directory-schedules), tall(m.directory, directory), tall(m.schedules, schedules)),
		column(width-right, top, right, tall(m.preview.view, rest)))
}
