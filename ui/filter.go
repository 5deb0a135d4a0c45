package ui

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/base/textutil"
	"correo/theme"
	"correo/ui/widget"
)

// filter narrows a pane while it is typed, and stays in view until esc clears it.
type filter struct {
	query   widget.Field
	editing bool
}

func (f *filter) field() *widget.Field {
	if !f.editing {
		return nil
	}
	return &f.query
}

// actions puts the filter's keys around a pane's own, or in their place while it is typed.
func (f *filter) actions(m *model, changed func() tea.Cmd, list scroller, own ...action) []action {
	drop := bind("esc", "clear filter", func() tea.Cmd {
		*f = filter{}
		return changed()
	})
	if f.editing {
		return append([]action{bind("enter", "keep", func() tea.Cmd {
			f.editing = false
			if f.query.Value() != "email" {
				return nil
			}
			f.handOver(m)
			return tea.Batch(changed(), m.line.submit())
		}), drop}, arrowActions(list)...)
	}
	drop.quiet = f.query.Value() == ""
	return append(own, bind("/", "filter", do(func() { f.editing = true })), drop)
}

// escapingBy gives esc, the last of [filter.actions], another job while there is no filter to clear.
func (f *filter) escapingBy(back action, actions []action) []action {
	if !f.editing && f.query.Value() == "" {
		actions[len(actions)-1] = back
	}
	return actions
}

// filtered is a view that has a filter.
type filtered interface{ passToCommandLine(*model) }

// passToCommandLine hands "/email " to the command line, since what follows may be a password.
func (f *filter) passToCommandLine(m *model) {
	if strings.HasPrefix(strings.ToLower(f.query.Value()), "email ") {
		f.handOver(m)
	}
}

func (f *filter) handOver(m *model) {
	m.line.begin("/" + f.query.Value())
	*f, m.dialogs = filter{}, nil
}

// matches reports whether every word of the filter is in one of the texts.
func (f *filter) matches(texts ...string) bool {
	return !f.active() || textutil.HasWords(strings.Join(texts, " "), f.query.Value())
}

func (f *filter) active() bool { return f.query.Value() != "" }

// note is the filter for a box's corner, or else the pane's own note.
func (f *filter) note(width int, otherwise string) string {
	if !f.editing && f.query.Value() == "" {
		return otherwise
	}
	return theme.Warning.Render("/") + f.query.Draw(width/2-2, f.editing)
}

// empty is [emptyBox] for a pane that the filter may have emptied.
func (f *filter) empty(width int, err error, otherwise string) []string {
	if f.query.Value() != "" {
		otherwise = "Nothing matches. Esc clears the filter."
	}
	return emptyBox(width, err, otherwise)
}
