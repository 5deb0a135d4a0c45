package ui

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/theme"
	"correo/ui/widget"
)

// formDialog is a dialog with a form. What was typed stays when submitting fails.
type formDialog struct {
	m              *model
	title          string
	intro          func(width int) []string
	form           widget.Form
	verb           string // what enter does
	submit         func() tea.Cmd
	typesWhileBusy bool            // it takes text even while an attempt runs
	more           []action        // they come before the form's own, and so can take over esc
	live           func() []action // likewise, for keys that come and go
	changed        func() tea.Cmd  // if set, it follows each key that may have changed a row

	feedback      func(width int) []string // progress, or how the last attempt went
	stop          context.CancelFunc       // set while an attempt runs
	feedbackIsNew bool                     // the feedback is new, so it matters more than the caret

	introPager, formPager widget.Pager
	pager                 *widget.Pager // the one that the page keys move
	scrolled              bool
}

// attempt runs work, showing the label or the form's own progress. Esc cancels it.
func attempt[T any](s *formDialog, label string, work func(context.Context) (T, error), then func(T) tea.Cmd) tea.Cmd {
	if s.stop != nil {
		return nil
	}
	ctx, stop := context.WithCancel(s.m.ctx)
	s.stop = stop
	s.show(func(width int) []string { return widget.Item(theme.Spinner(s.m.frame)+" ", theme.Text, label, width) })
	return wait(s.m, func(context.Context) (T, error) { return work(ctx) }, func(value T, err error) tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		if s.cancel(); err != nil {
			for _, in := range s.form.Inputs {
				in.Refuse()
			}
			s.fail(err.Error())
			return nil
		}
		return then(value)
	})
}

func (s *formDialog) cancel() {
	if s.stop != nil {
		s.stop()
	}
	s.stop, s.feedback = nil, nil
}

func (s *formDialog) show(feedback func(width int) []string) {
	s.feedback, s.feedbackIsNew, s.scrolled = feedback, true, false
}

func (s *formDialog) fail(why string) { s.show(notice{markBad(), why, theme.Bad}.draw) }

func (s *formDialog) field() *widget.Field {
	// What is typed ahead was meant for the next form, and may be a password.
	if in := s.form.Focused(); in != nil && in.IsField() && (s.stop == nil || s.typesWhileBusy) {
		return &in.Field
	}
	return nil
}

func (s *formDialog) typed() tea.Cmd {
	s.feedbackIsNew, s.scrolled = false, false
	if s.changed == nil {
		return nil
	}
	return s.changed()
}

func (s *formDialog) actions() []action {
	in := cmp.Or(s.form.Focused(), &widget.Input{})
	change := func(keys, does string, apply func(int), by int) action {
		return bind(keys, does, func() tea.Cmd {
			apply(by)
			return s.typed()
		})
	}
	scroll := func(keys, does string, by int) action {
		return bind(keys, does, do(func() {
			pager := cmp.Or(s.pager, &s.formPager)
			s.scrolled = true
			pager.Move(by * pager.Page())
		})).quietly()
	}
	actions := []action{bind("enter", s.verb, s.enter)}
	switch {
	case s.stop != nil:
		actions = []action{bind("esc", "cancel", do(s.cancel)), actions[0].quietly()}
	case in.Press != nil:
		actions = []action{bind("enter", "choose", in.Press)}
	case in.Options != nil:
		actions = append(actions, change("right l", "change", in.Turn, 1), change("left h", "change back", in.Turn, -1).quietly())
	}
	if s.live != nil {
		actions = append(actions, s.live()...)
	}
	next := change("tab down", "next", s.form.Move, 1)
	next.quiet = len(s.form.Inputs) < 2
	return slices.Concat(actions, s.more, []action{
		next, s.m.back(), change("shift+tab up", "previous", s.form.Move, -1).quietly(),
		scroll("pgup", "scroll up", -1), scroll("pgdown", "scroll down", 1),
	})
}

// enter goes to the first field that must still be filled, or else submits.
func (s *formDialog) enter() tea.Cmd {
	switch missing := s.form.Missing(); missing {
	case nil:
		return s.submit()
	case s.form.Focused():
		s.fail("fill in the " + strings.ToLower(missing.Label) + " first")
	default:
		s.form.Focus(missing)
		return s.typed()
	}
	return nil
}

// draw keeps the caret and any new feedback in view. When the window is too low
// for everything, the intro is shown from its beginning and scrolls by itself.
func (s *formDialog) draw(width, height int, _ bool) theme.Box {
	var intro, feedback []string
	if s.intro != nil {
		intro = append(indent(s.intro(width-margins)), "")
	}
	if s.feedback != nil {
		feedback = indent(s.feedback(width - margins))
	}
	form, from, to := s.form.Draw(width, feedback)
	if s.feedbackIsNew && len(feedback) > 0 {
		at := slices.Index(form, feedback[0])
		from, to = max(min(from, at), at+len(feedback)-height), max(to, at+len(feedback))
		from = min(from, at)
	}
	room := min(len(form), height, max(height-len(intro), to-from, min(to, height/3)))
	if !s.scrolled {
		s.formPager.Show(from, to, room)
	}
	s.pager = &s.formPager
	if len(intro) > height-room && room < height {
		s.pager = &s.introPager
	}
	lines := slices.Concat(s.introPager.Draw(intro, height-room), s.formPager.Draw(form, room))
	return theme.Box{Title: s.title, Lines: lines, Place: s.pager.Place()}
}

// prose draws a text of plain paragraphs.
func prose(paragraphs ...string) func(width int) []string {
	return func(width int) (lines []string) {
		for _, text := range paragraphs {
			lines = widget.Paragraphs(lines, widget.Wrap(theme.Text, text, width))
		}
		return lines
	}
}
