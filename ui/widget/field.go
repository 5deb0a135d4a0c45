package widget

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"correo/theme"
)

// lineBreak stands for a new line while it is being edited.
const lineBreak = "↵"

// Field is text being typed, with the usual editing keys. The zero Field is ready.
type Field struct {
	Placeholder string
	// Secret masks the text. A paste then replaces it, and keeps the spaces at its ends.
	Secret bool
	// Separator joins the lines of a paste. A space if empty; "\n" keeps them.
	Separator string
	input     *textinput.Model
	refused   bool
}

func (f *Field) editor() *textinput.Model {
	if f.input == nil {
		input := textinput.New()
		input.Cursor.SetMode(cursor.CursorStatic)
		input.Focus()
		f.input = &input
	}
	return f.input
}

// Value is the text as typed.
func (f *Field) Value() string {
	if f.Separator == "\n" {
		return strings.ReplaceAll(f.editor().Value(), lineBreak, "\n")
	}
	return f.editor().Value()
}

// Text is the value without space around it.
func (f *Field) Text() string { return strings.TrimSpace(f.Value()) }

// Set replaces the text and puts the caret at its end.
func (f *Field) Set(text string) {
	f.editor().SetValue(strings.ReplaceAll(text, "\n", lineBreak))
	f.editor().CursorEnd()
}

// Refuse marks a secret as wrong. It can be tried again, but new typing replaces it,
// since nobody can fix text that they cannot see.
func (f *Field) Refuse() { f.refused = f.Secret }

// Type applies a key or a paste.
func (f *Field) Type(key tea.KeyMsg) {
	if f.Secret && key.Paste || f.refused && key.Type == tea.KeyRunes {
		f.Set("")
	}
	f.refused = false
	if key.Paste {
		text := strings.Trim(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(key.Runes)), "\n")
		if !f.Secret {
			text = strings.TrimSpace(text)
		}
		key.Runes = []rune(strings.ReplaceAll(strings.ReplaceAll(text, "\n", cmp.Or(f.Separator, " ")), "\n", lineBreak))
	} else if key.Type == tea.KeyCtrlJ && f.Separator == "\n" {
		key = tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(lineBreak)}
	}
	input := f.editor()
	*input, _ = input.Update(key)
}

// Draw returns the field on one line, scrolled to keep the caret in view.
func (f *Field) Draw(width int, focused bool) string {
	if f.Secret {
		return f.DrawMasked(width, focused, 0)
	}
	return f.DrawMasked(width, focused, len(f.editor().Value()))
}

// DrawMasked is Draw with everything from the given byte on masked.
func (f *Field) DrawMasked(width int, focused bool, from int) string {
	value := f.editor().Value()
	from = min(from, len(value))
	shown := []rune(value[:from] + strings.Repeat(theme.Mask, len([]rune(value[from:]))))
	role := theme.Text
	if value == "" {
		shown, role = []rune(f.Placeholder), theme.Placeholder
	}
	if !focused {
		return theme.Cut(role.Render(string(shown)), width)
	}
	before, under, after := f.aroundCaret(shown)
	if over := ansi.StringWidth(before+under) - width; over > 0 {
		before = ansi.TruncateLeft(before, over+2, theme.Ellipsis)
	}
	return ansi.Truncate(role.Render(before)+theme.Caret.Render(under)+role.Render(after), width, "")
}

// DrawTall returns the field wrapped over as many lines as it needs.
func (f *Field) DrawTall(width int, focused bool) []string {
	value := f.editor().Value()
	if value == "" {
		return []string{f.Draw(width, focused)}
	}
	spans := []Span{{Text: value}}
	if focused {
		before, under, after := f.aroundCaret([]rune(value))
		// An ordinary space would be dropped at the end of a line, and the caret with it.
		spans = []Span{{Text: before}, {Role: theme.Caret, Text: strings.ReplaceAll(under, " ", "\u00a0")}, {Text: after}}
	}
	for i := range spans {
		spans[i].Text = strings.ReplaceAll(spans[i].Text, lineBreak, lineBreak+"\n")
	}
	return Flow(width, spans...)
}

func (f *Field) aroundCaret(shown []rune) (before, under, after string) {
	shown = append(shown, ' ')
	at := f.editor().Position()
	return theme.Line(string(shown[:at])), string(shown[at]), string(shown[at+1:])
}
