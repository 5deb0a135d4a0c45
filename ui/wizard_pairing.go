package ui

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"

	"correo/agents/base/textutil"
	"correo/mail/control"
	"correo/mail/gate"
	"correo/theme"
	"correo/ui/slash"
	"correo/ui/widget"
)

// pairingAddress is where the first mail should go.
func (w *wizard) pairingAddress() string {
	return cmp.Or(w.added, w.m.agents.selected().Address, w.mailbox.Address)
}

func (w *wizard) askPairing() {
	m := w.m
	entry := &widget.Input{Label: "Or allow", Field: widget.Field{Placeholder: "your address, or *@your-domain", Separator: ", "}}
	s := &formDialog{title: "Say who may write", verb: "allow", form: widget.Form{Inputs: []*widget.Input{
		entry, {Label: "Skip this, and edit the list later", Press: do(w.leave)},
	}}}
	s.more = []action{
		bind("ctrl+y", "copy address", func() tea.Cmd { return m.copy("the address", w.pairingAddress()) }),
		bind("ctrl+p", "copy phrase", func() tea.Cmd { return m.copy("the phrase", m.status.Phrase) }),
		bind("esc", "back", w.askAgent),
	}
	s.live = func() []action {
		fix := m.status.PairingFix
		return []action{bind("ctrl+f", "fix it", func() tea.Cmd { return m.fix(m.status.PairingDrop, fix) }).
			unless(fix == gate.Fix{}, "No dropped mail waits for a setting.")}
	}
	s.intro = w.drawPairing
	s.submit = func() tea.Cmd {
		entries := entry.Text()
		if entries == "" {
			s.fail("type an address or a domain, or just send the mail")
			return nil
		}
		q := slash.BeforeAllowing(entries)
		return m.confirm(q.Ask, q.Detail, func() tea.Cmd {
			return attempt(s, "Adding…", with(m.Operator.Allow, entries), func(control.Outcome) tea.Cmd { return nil })
		})
	}
	w.show(pairingStep, s)
	w.finishIfPaired()
	w.waited = true
}

// finishIfPaired ends the wizard once someone is on the list, however they got there.
func (w *wizard) finishIfPaired() {
	if allowed := w.m.status.Allow; w.step == pairingStep && len(allowed) > 0 {
		w.leave()
		w.m.focus = w.m.feed
		w.m.report("All set: "+textutil.Few(allowed)+" may write to "+w.pairingAddress()+".", nil)
		if paired := allowed[0]; w.waited && w.m.status.Alerts == "" && !strings.HasPrefix(paired, "*@") {
			w.m.offeredAlerts = paired // not as a dialog, which would take a key that was meant for something else
		}
	}
}

// drawPairing is what to send, with a QR code beside it where that fits.
func (w *wizard) drawPairing(width int) []string {
	const form, besideAtLeast = 8, 30 // lines around and under the text; columns beside the code
	link := url.URL{Scheme: "mailto", Opaque: w.pairingAddress(), RawQuery: "subject=" + w.m.status.Phrase}
	code := widget.QR(strings.ReplaceAll(link.String(), "+", "%2B")) // some phones read a plus as a space
	if len(code) == 0 || w.m.status.PairingRefused != "" || len(code)+form > w.m.height+1 || width-lipgloss.Width(code[0]) < besideAtLeast {
		return w.drawLetter(width)
	}
	width -= lipgloss.Width(code[0]) + 2
	text := widget.Paragraphs(w.drawLetter(width), widget.Wrap(theme.Muted, "Or scan the code with your phone.", width))
	lines := make([]string, max(len(code), len(text)))
	for i := range lines {
		if i < len(text) {
			lines[i] = text[i]
		}
		if i < len(code) {
			lines[i] = theme.Fit(lines[i], width+2) + code[i]
		}
	}
	return lines
}

func (w *wizard) drawLetter(width int) []string {
	status := w.m.status
	letter := append(
		widget.Item(theme.Muted.Render("To      "), theme.Agent, w.pairingAddress(), width),
		widget.Item(theme.Muted.Render("Phrase  "), theme.Title, status.Phrase, width)...)
	if status.PairingRefused != "" {
		why := widget.Item(markWarning(), theme.Warning, withKeys(status.PairingRefused), width)
		if status.PairingFix == (gate.Fix{}) {
			return widget.Paragraphs(letter, why)
		}
		return widget.Paragraphs(letter, widget.Flow(width, widget.Span{Text: "Press "}, widget.Span{Role: theme.Accent, Text: "ctrl+f"},
			widget.Span{Text: " to " + status.PairingFix.Action() + " and try your mail again."}), why)
	}
	state := widget.Item(theme.Accent.Render(theme.Half)+" ", theme.Muted, "Waiting for your mail…", width)
	if w.m.height < roomyHeight {
		return slices.Concat([]string{"Mail this from your own account:"}, letter, state)
	}
	done := w.drawDone(width)
	if width < 50 && w.m.height < 32 {
		done = nil
	}
	how := "From your own account, send a mail with this phrase anywhere in it. That puts you on the list, and whatever else you write gets an answer."
	return widget.Paragraphs(done, widget.Wrap(theme.Text, how, width), letter, state)
}
