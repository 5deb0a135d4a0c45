package ui

import (
	"cmp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/directory"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/widget"
)

// directoryLength is how many instances the pane asks for. A search finds the rest.
const directoryLength = 200

// directoryPane is every instance that agents can find. Its filter is the
// search that the agents themselves use.
type directoryPane struct {
	m *model
	filter
	list   widget.List[directory.Match]
	loader loader
}

func (p *directoryPane) reload() tea.Cmd {
	query := directory.Query{Text: p.query.Text(), Limit: directoryLength}
	return load(p.m, &p.loader, with(p.m.Operator.Search, query), func(found []directory.Match) {
		p.list.Set(found, func(a, b directory.Match) bool { return a.ID == b.ID })
	})
}

func (p *directoryPane) typed() tea.Cmd {
	return p.reload()
}

func (p *directoryPane) actions() []action {
	m := p.m
	in, ok := p.list.Selected()
	configured := slices.IndexFunc(m.status.Agents, func(a control.AgentStatus) bool { return a.Name == in.Agent })
	const none = "No one is here."
	return append(p.filter.actions(m, p.typed, &p.list,
		bind("enter", "card", func() tea.Cmd {
			return m.open(&textDialog{m: m, title: instanceName(in.Instance), body: func(width int) []string { return p.drawCard(in.Instance, width) }})
		}).unless(!ok, none),
		bind("e", "edit card", func() tea.Cmd { return m.editAgent(m.status.Agents[configured].Agent, cardOnly) }).
			unless(!ok, none).unless(configured < 0, "It joined by itself, so only it can edit its card."),
		bind("d", "revoke", func() tea.Cmd {
			detail := "It leaves the directory, and its token stops working."
			if configured >= 0 {
				detail = "Its tokens stop working. It stays in config.yaml."
			}
			return m.confirm("Revoke "+instanceName(in.Instance)+"?", detail, func() tea.Cmd { return m.act(with(m.Operator.Revoke, in.ID)) })
		}).unless(!ok, none),
		bind("y", "copy id", func() tea.Cmd { return m.copy(in.ID, in.ID) }).unless(!ok, none),
	), moveActions(&p.list)...)
}

func instanceName(in directory.Instance) string {
	if in.InstanceName == "" || in.InstanceName == in.Name {
		return in.Name
	}
	return in.Name + "/" + in.InstanceName
}

func presence(in directory.Instance) string {
	switch {
	case in.Online:
		return theme.Good.Render(theme.On + " online")
	case in.Wakeable:
		return theme.Accent.Render(theme.Half + " starts on request")
	}
	return theme.Muted.Render(theme.Off + " offline")
}

func (p *directoryPane) draw(width, height int, focused bool) theme.Box {
	box := theme.Box{Title: "Directory", Note: p.note(width, ""), Status: theme.Muted.Render("cards are the agents' own claims")}
	box.Lines = p.list.Draw(width, height, focused, func(in directory.Match, width int) []string {
		name := theme.Agent.Render(instanceName(in.Instance))
		card := dotted(theme.Code.Render(strings.Join(in.Capabilities, ", ")), theme.Muted.Render(in.Description))
		if width < 60 {
			return []string{widget.Spread(name, presence(in.Instance), width), theme.Cut(cmp.Or(card, theme.Muted.Render("no card")), width)}
		}
		return []string{theme.Cut(theme.Fit(name, width/4)+"  "+theme.Fit(presence(in.Instance), 21)+card, width)}
	})
	box.Place = p.list.Place()
	if len(box.Lines) == 0 && p.loader.done {
		box.Lines = p.empty(width, p.loader.err, "No one yet. `correo agent invite` makes a key with which a chat can join.")
	}
	return box
}

func (p *directoryPane) drawCard(in directory.Instance, width int) []string {
	seen := "never"
	if !in.LastSeen.IsZero() {
		seen = p.m.stamp(in.LastSeen)
	}
	return widget.Paragraphs(
		[]string{presence(in)},
		facts(width, "id", in.ID, "profile", in.ProfileID, "kind", in.Kind, "project", in.Project, "address", in.Address, "last seen", seen),
		widget.Wrap(theme.Muted, "Its own claims, which nothing checks:", width),
		facts(width, "does", cmp.Or(in.Description, "it does not say"), "can", strings.Join(in.Capabilities, ", ")))
}

// facts draws pairs of a label and a value, leaving out the empty ones.
func facts(width int, pairs ...string) (lines []string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			lines = append(lines, widget.Item(theme.Fit(theme.Muted.Render(pair[0]), 11), theme.Text, pair[1], width)...)
		}
	}
	return lines
}
