package ui

import (
	"cmp"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/mail/config"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/widget"
)

// settingsDialog lists what `correo set` takes.
type settingsDialog struct {
	m *model
	filter
	prefix string // of the keys that it shows
	all    []config.Setting
	list   widget.List[config.Setting]
	loader loader
}

func (m *model) showSettings(prefix string) tea.Cmd {
	return m.open(&settingsDialog{m: m, prefix: prefix})
}

func (d *settingsDialog) fullWindow() {}

func (d *settingsDialog) reload() tea.Cmd {
	return load(d.m, &d.loader, d.m.Operator.Settings, func(all []config.Setting) {
		d.all = all
		d.typed()
	})
}

func (d *settingsDialog) typed() tea.Cmd {
	shown := keep(d.all, func(s config.Setting) bool { return strings.HasPrefix(s.Key, d.prefix) && d.matches(s.Key, s.About) })
	d.list.Set(shown, func(a, b config.Setting) bool { return a.Key == b.Key })
	return nil
}

func (d *settingsDialog) actions() []action {
	setting, ok := d.list.Selected()
	actions := d.filter.actions(d.m, d.typed, &d.list,
		bind("enter e", "change", func() tea.Cmd { return d.m.openSetting(setting) }).unless(!ok, "No setting is selected."))
	return append(d.escapingBy(d.m.back(), actions), moveActions(&d.list)...)
}

func (d *settingsDialog) draw(width, height int, _ bool) theme.Box {
	box := theme.Box{Title: "Settings", Note: d.note(width, "")}
	box.Lines = d.list.DrawGrouped(width, height, true, sectionOf, d.drawRow)
	if len(box.Lines) == 0 && d.loader.done {
		box.Lines = d.empty(width, d.loader.err, "")
	}
	box.Place = d.list.Place()
	return box
}

func sectionOf(s config.Setting) string {
	parts := strings.Split(s.Key, ".")
	switch parts[0] {
	case "agents":
		return "The agent " + parts[1]
	case "limits":
		return "Limits"
	case "mailbox":
		return "Proof of a sender"
	}
	return "Alerts and listeners"
}

func (d *settingsDialog) drawRow(s config.Setting, width int) []string {
	name := s.Key
	if parts := strings.SplitN(s.Key, ".", 3); parts[0] == "agents" {
		name = parts[2]
	}
	value := theme.Strong.Render(s.Value)
	if s.Value == "" {
		value = theme.Muted.Render(s.Default)
	}
	line := theme.Fit(theme.Text.Render(name), min(30, width*3/5)) + " " + value
	if selected, _ := d.list.Selected(); selected.Key != s.Key {
		return []string{line}
	}
	return append([]string{line}, widget.Wrap(theme.Muted, s.About, width)...)
}

// editSetting fetches a setting's value of this moment, and opens its form.
func (m *model) editSetting(key string) tea.Cmd {
	isIt := func(s config.Setting) bool { return s.Key == key }
	return waitForOne(m, m.Operator.Settings, isIt, "There is no setting "+key+" any more.", m.openSetting)
}

// openSetting keeps the form open, with the reason, if the value is refused.
func (m *model) openSetting(setting config.Setting) tea.Cmd {
	input := &widget.Input{Label: "Value", Options: setting.Choices, Field: widget.Field{Placeholder: setting.Default}}
	if setting.Choices != nil {
		input.With(cmp.Or(setting.Value, setting.Default))
	} else {
		input.With(setting.Value)
		input.Hint = "Empty is its default."
	}
	if strings.HasSuffix(setting.Key, ".instructions") {
		input.Separator = "\n"
	}
	s := &formDialog{m: m, title: setting.Key, verb: "save", intro: prose(sentence(setting.About)), form: widget.Form{Inputs: []*widget.Input{input}}}
	s.submit = func() tea.Cmd {
		change := control.Assignment{Key: setting.Key, Value: input.Text()}
		if setting.Choices != nil {
			change.Value = input.Choice()
		}
		return m.confirmSetting(setting, change.Value, func() tea.Cmd {
			return attempt(s, "Saving…", with(m.Operator.Set, change), func(outcome control.Outcome) tea.Cmd {
				m.close(s)
				m.report(outcome.Text, nil)
				return m.reload()
			})
		})
	}
	return m.open(s)
}

// confirmSetting asks before a change that can widen trust, or delete something.
func (m *model) confirmSetting(setting config.Setting, value string, set func() tea.Cmd) tea.Cmd {
	if setting.Risk == "" || value == cmp.Or(setting.Value, setting.Default) {
		return set()
	}
	return m.confirm("Set "+setting.Key+" to "+cmp.Or(value, "its default")+"?", setting.Risk, set)
}

func sentence(words string) string { return strings.ToUpper(words[:1]) + words[1:] + "." }

// askAboutAlerts puts the wizard's offer, or else opens that setting.
func (m *model) askAboutAlerts() tea.Cmd {
	address := m.offeredAlerts
	m.offeredAlerts = ""
	if address == "" || m.status.Alerts != "" {
		return m.editSetting("alerts")
	}
	return m.open(&confirmDialog{
		m: m, ask: "Mail " + address + " when something breaks?", no: "There will be no alerts. A turns them on.",
		detail: "One mail when an agent starts failing, a limit holds requests or a problem lasts, and one when it is over.",
		yes:    func() tea.Cmd { return m.act(with(m.Operator.Set, control.Assignment{Key: "alerts", Value: address})) },
	})
}
