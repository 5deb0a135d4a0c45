// Package theme is how Correo looks on a terminal: colours by role, glyphs and
// borders. No other package names a colour.
//
// Text reaches the screen through a [Role], which cleans it first, so a control
// sequence in a subject or an answer is never obeyed. Colour only repeats what a
// glyph or a word already says, and the background is left to the terminal.
package theme

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
)

// Role is what a piece of text is for.
type Role int

// The roles.
const (
	Text Role = iota
	Strong
	Emphasis
	Struck
	Muted
	Placeholder
	Faint // borders, and what lies behind a dialog
	Accent
	Title
	Agent
	Good
	Warning
	Bad
	Code
	URL
	Badge
	Caret
	Paper // black on white, for a QR code
	roles
)

// Glyphs, all one cell wide and in every common font.
const (
	Pointer  = "▸"
	On       = "●"
	Half     = "◐"
	Off      = "○"
	Tick     = "✓"
	Cross    = "✗"
	Alert    = "!"
	Dot      = "·"
	Mask     = "•"
	Ellipsis = "…"
	Folded   = "+"
	Unfolded = "−"
	File     = "▤"
	Marked   = "■"
)

// Look is what a terminal can show. The zero Look is true colour on a dark ground.
type Look struct {
	Profile termenv.Profile
	Light   bool
	// NoColor keeps bold and reverse, without which the caret would not show.
	NoColor bool
}

var (
	styles    [roles]lipgloss.Style
	selection string // the sequence that begins the selected row's ground
	links     bool
	paleInk   bool // Paper has no colours, and the terminal writes light on dark
)

// Use sets the look of everything drawn from now on. Call it before drawing starts.
func Use(look Look) {
	r := lipgloss.NewRenderer(io.Discard)
	r.SetColorProfile(look.Profile)
	r.SetHasDarkBackground(!look.Light)
	plain := r.NewStyle()
	ink := func(dark, light, basic string) lipgloss.Style {
		switch {
		case look.NoColor:
			return plain
		case look.Profile == termenv.ANSI:
			return plain.Foreground(lipgloss.Color(basic))
		}
		return plain.Foreground(lipgloss.AdaptiveColor{Dark: dark, Light: light})
	}
	accent, muted := ink("#7AA2F7", "#2457C5", "12"), ink("#8A91A5", "#636A7A", "8")
	styles = [roles]lipgloss.Style{
		Text:        plain,
		Strong:      plain.Bold(true),
		Emphasis:    plain.Italic(true),
		Struck:      plain.Strikethrough(true),
		Muted:       muted,
		Placeholder: muted.Italic(true),
		Faint:       ink("#50566A", "#AEB4C2", "8"),
		Accent:      accent,
		Title:       accent.Bold(true),
		Agent:       ink("#C3A1F7", "#7B3FC4", "5"),
		Good:        ink("#8FD18A", "#1B7A34", "2"),
		Warning:     ink("#E8B962", "#946000", "3"),
		Bad:         ink("#F7788A", "#C4283C", "1"),
		Code:        ink("#73D0CA", "#0B7478", "6"),
		URL:         accent,
		Badge:       accent.Bold(true).Reverse(true),
		Caret:       plain.Reverse(true),
	}
	coloured := !look.NoColor && look.Profile != termenv.Ascii
	styles[Paper], paleInk = plain, !coloured && !look.Light
	if coloured {
		styles[Paper] = plain.Foreground(lipgloss.Color("#000000")).Background(lipgloss.Color("#FFFFFF"))
	}
	links, selection = look.Profile != termenv.Ascii, ""
	if !look.NoColor && look.Profile <= termenv.ANSI256 {
		ground := map[bool][2]string{false: {"#2A3048", "236"}, true: {"#E2E9FA", "254"}}[look.Light][look.Profile]
		selection = termenv.CSI + look.Profile.Color(ground).Sequence(true) + "m"
	}
}

// Render draws text, cleaned and on one line. Join the results to mix roles.
func (r Role) Render(text string) string {
	text = Line(text)
	if r == Text || text == "" {
		return text
	}
	return styles[r].Render(text)
}

// Link draws part or all of a URL so that a click opens the whole.
func Link(url, shown string) string {
	if !links || url != Line(url) || !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://") {
		return URL.Render(shown)
	}
	return ansi.SetHyperlink(url) + URL.Render(shown) + ansi.ResetHyperlink()
}

// Selected lays the selection's ground under a line that is already drawn.
func Selected(line string) string {
	if selection == "" {
		return line
	}
	const reset = termenv.CSI + termenv.ResetSeq + "m"
	return selection + strings.ReplaceAll(line, reset, reset+selection) + reset
}

// Modules is the glyph for two modules of a QR code, one above the other, to be drawn on [Paper].
func Modules(upperDark, lowerDark bool) string {
	switch upper, lower := upperDark != paleInk, lowerDark != paleInk; {
	case upper && lower:
		return "█"
	case upper:
		return "▀"
	case lower:
		return "▄"
	}
	return " "
}

// Spinner is one frame of the sign of work in progress.
func Spinner(frame int) string {
	return Accent.Render([]string{"◐", "◓", "◑", "◒"}[frame%4])
}

// Airmail is the striped edge of an envelope.
func Airmail(width int) string {
	var b strings.Builder
	for i := 0; i*4 < width; i++ {
		b.WriteString([]Role{Bad, Accent}[i%2].Render("━━━") + " ")
	}
	return Fit(ansi.Truncate(b.String(), width, ""), width)
}
