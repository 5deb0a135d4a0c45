package ui

import (
	"context"
	"fmt"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/mail/account/discover"
	"correo/mail/config"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/slash"
	"correo/ui/widget"
)

// step is how far the wizard has come.
type step int

const (
	addressStep step = iota
	signInStep
	agentStep
	pairingStep
)

var stepNames = []string{"address", "sign in", "agent", "pairing"}

// wizard leads from an empty home to a first mail, one form at a time. It can
// be left at any step, and the panes do the rest.
type wizard struct {
	m       *model
	step    step
	form    *formDialog
	found   discover.Result
	mailbox config.Mailbox // as it will be connected
	added   string         // the first agent's address, before the snapshot has it
	waited  bool           // for someone to pair
	done    []string       // what the earlier steps have achieved
}

func (m *model) startWizard() *wizard {
	m.wizard = &wizard{m: m}
	return m.wizard
}

// show moves on to a form.
func (w *wizard) show(at step, s *formDialog) {
	w.closeForm()
	s.m, w.step, w.form = w.m, at, s
	w.m.dialogs = append([]view{s}, w.m.dialogs...)
}

func (w *wizard) closeForm() {
	if w.form != nil {
		w.form.cancel()
		w.m.close(w.form)
	}
}

func (w *wizard) leave() {
	w.closeForm()
	w.m.wizard = nil
}

func (w *wizard) steps(width int) string {
	if width < roomyWidth {
		return theme.Muted.Render(fmt.Sprintf("step %d of %d ", w.step+1, len(stepNames)))
	}
	var names []string
	for i, name := range stepNames {
		switch {
		case step(i) < w.step:
			names = append(names, markGood()+theme.Muted.Render(name))
		case step(i) == w.step:
			names = append(names, theme.Title.Render(theme.On+" "+name))
		default:
			names = append(names, theme.Muted.Render(theme.Off+" "+name))
		}
	}
	return strings.Join(names, "  ") + " "
}

func (w *wizard) askAddress() {
	field := (&widget.Input{Label: "Address", Required: true, Field: widget.Field{Placeholder: "agents@example.com"}}).With(w.mailbox.Address)
	skip := do(func() {
		w.leave()
		w.m.focus = w.m.config
	})
	s := &formDialog{title: "Welcome to Correo", verb: "continue"}
	s.more = []action{bind("esc", "back", skip).unless(w.m.status.Mailbox.Address == "", "This is the first step. To leave it, choose Skip setup.")}
	s.intro = func(width int) []string {
		advice := widget.Wrap(theme.Text, "A mailbox of its own is best. You will write to it from another account.", width)
		if w.m.height < roomyHeight {
			return advice
		}
		return widget.Paragraphs(widget.Flow(width,
			widget.Span{Role: theme.Strong, Text: "Give your agents email addresses.\n"},
			widget.Span{Text: "One ordinary mailbox serves them all: mail to "},
			widget.Span{Role: theme.Agent, Text: "agents+scout@"},
			widget.Span{Text: " reaches scout, and the answer comes back in the same thread."}), advice)
	}
	s.form.Inputs = []*widget.Input{
		field,
		{Label: "Try the demo; no account needed", When: func() bool { return w.m.Demo == nil }, Press: func() tea.Cmd {
			w.m.wantsDemo = true
			return tea.Quit
		}},
		{Label: "Skip setup", Press: skip},
	}
	s.changed = func() tea.Cmd {
		if text := strings.ToLower(field.Value()); strings.HasPrefix(text, "/email ") || text == ":" {
			return w.passToCommandLine(strings.TrimPrefix(field.Value(), ":"))
		}
		return nil
	}
	s.submit = func() tea.Cmd {
		text, current := field.Text(), w.m.status.Mailbox.Mailbox
		if strings.EqualFold(text, "/email") {
			return tea.Batch(w.passToCommandLine(text), w.m.line.submit())
		}
		return attempt(s, "Looking for the servers…", func(ctx context.Context) (discover.Result, error) {
			return slash.Locate(ctx, w.m.Finder, text, current)
		}, func(found discover.Result) tea.Cmd {
			w.found, w.mailbox = found, current
			if current.Address != "" && current.Address != found.Address {
				w.mailbox = config.Mailbox{}
			}
			w.mailbox.Address = found.Address
			w.askSignIn()
			return nil
		})
	}
	w.show(addressStep, s)
}

func (w *wizard) passToCommandLine(text string) tea.Cmd {
	w.leave()
	w.m.line.fromWizard = true
	return w.m.line.start(text)
}

func (w *wizard) askSignIn() {
	if p := w.found.Provider; p.NoPassword && p.OAuth != "" || w.mailbox.OAuth.Provider != "" {
		w.askOAuth()
	} else {
		w.askPassword()
	}
}

// skipToPassword begins with an address that was typed elsewhere.
func (w *wizard) skipToPassword(addr string) tea.Cmd {
	w.mailbox.Address = addr
	w.askAddress()
	return w.form.submit()
}

// drawDone draws what the earlier steps have done, if there is room.
func (w *wizard) drawDone(width int) (lines []string) {
	for _, text := range w.done {
		if w.m.height >= 24 {
			lines = append(lines, widget.Item(markGood(), theme.Muted, text, width)...)
		}
	}
	return lines
}

func (w *wizard) askAgent() tea.Cmd {
	if len(w.m.status.Agents) > 0 && w.step != pairingStep {
		w.askPairing()
		return nil
	}
	return attempt(w.form, "Looking for coding tools…", w.m.Operator.Presets, func(presets []control.Preset) tea.Cmd {
		agent, why := config.Agent{Name: "scout"}, firstAgent
		if len(w.m.status.Agents) > 0 { // the operator has come back to it
			agent, why = w.m.agents.selected().Agent, existingAgent
		}
		form := newAgentForm(w.m, presets, agent, why)
		form.more = append(form.more, bind("esc", "back", do(w.askSignIn)))
		form.form.Inputs = append(form.form.Inputs, &widget.Input{Label: "Skip this, and add an agent later", Press: do(w.askPairing)})
		form.intro = func(width int) []string {
			return widget.Paragraphs(w.drawDone(width), widget.Wrap(theme.Text, "Who should answer? More agents can be added later.", width))
		}
		form.saved = func(added control.AgentAdded) {
			w.m.line.record(notice{markGood(), added.Text, theme.Text}.draw)
			if why == firstAgent {
				w.added, w.done = added.Address, append(w.done, added.Name+" is your first agent.")
			}
			w.askPairing()
		}
		w.show(agentStep, form.formDialog)
		return nil
	})
}
