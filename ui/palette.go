package ui

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/base/textutil"
	"correo/agents/work"
	"correo/mail/address"
	"correo/mail/config"
	"correo/mail/control"
)

// offer is one thing that the command line can do with what is typed.
type offer struct {
	name string
	kind string // shown at its right: its key if it has one
	does string // follows "Enter"
	run  func() tea.Cmd
}

// asks reports whether it is the one that starts a turn with the line.
func (o offer) asks() bool { return o.run == nil }

// offers are what matches the line, the best first. The last asks the agent, so that this is never a surprise.
func (c *commandLine) offers() []offer {
	line := c.input.Text()
	var matching []offer
	if set, ok := c.assignment(line); ok {
		matching = append(matching, set)
	}
	if edit, ok := c.listEdit(line); ok {
		matching = append(matching, edit)
	}
	byCloseness := map[closeness][]offer{}
	for _, o := range c.everything() {
		match := matchName(o.name, line)
		byCloseness[match] = append(byCloseness[match], o)
	}
	matching = slices.Concat(matching, byCloseness[same], byCloseness[leading], byCloseness[begun], byCloseness[mistyped])
	if line == "" {
		return matching
	}
	agent := c.m.agents.selected().Name
	ask := offer{name: "ask " + agent + ": " + line, does: "asks " + agent + ", which starts a turn. Nothing is mailed"}
	if agent == "" {
		ask.name, ask.does = "ask an agent", "can ask nobody, since there is no agent yet"
	}
	return append(matching, ask)
}

func (c *commandLine) everything() []offer {
	return slices.Concat(c.agentOffers(), c.actionOffers(), c.pauseOffers(), c.settingOffers(), c.peopleOffers())
}

// actionOffers are the keys that work in the pane in focus, and the places that have no key there.
func (c *commandLine) actionOffers() (offers []offer) {
	m := c.m
	offers = []offer{
		{"outbox", "2 o", "shows the latest replies", m.showOutbox},
		{"add an agent", "2 a", "opens the form for a new agent", func() tea.Cmd { return m.editAgent(config.Agent{}, newAgent) }},
		{"carrier", "", "opens the form for the way out of replies", func() tea.Cmd { return m.config.editCarrier(carrierRow) }},
		{"schedules", "2 s", "goes to the schedules", func() tea.Cmd { return m.setFocus(m.schedules) }},
		{"who may write", "", "goes to the list", func() tea.Cmd { return m.setFocus(m.senders) }},
	}
	for _, a := range slices.Concat(m.paneActions(), m.focus.actions()) {
		key, name := a.Keys()[0], a.Help().Desc
		known := slices.ContainsFunc(offers, func(o offer) bool { return o.name == name })
		if known || a.moves != 0 || slices.Contains([]string{":", "/", "P", "esc", "enter"}, key) {
			continue
		}
		o := offer{name: name, kind: arrows.Replace(key), does: "does what " + arrows.Replace(key) + " does: " + name, run: a.run}
		if a.disabled != "" {
			o.does, o.run = "cannot do that now. "+strings.TrimSuffix(a.disabled, "."), do(func() { m.hint(a.disabled) })
		}
		offers = append(offers, o)
	}
	return offers
}

func (c *commandLine) pauseOffers() []offer {
	m := c.m
	both := func(name, agent, key string) []offer {
		return []offer{
			{"pause " + name, key, "pauses " + name + ". Running turns finish, and mail waits", func() tea.Cmd { return m.pause(agent) }},
			{"resume " + name, key, "lets " + name + " go on", func() tea.Cmd { return m.act(with(m.Operator.Resume, agent)) }},
		}
	}
	offers := both("all agents", work.AllAgents, "P")
	for _, a := range m.status.Agents {
		offers = append(offers, both(a.Name, a.Name, "2 P")...)
	}
	return offers
}

func (c *commandLine) agentOffers() (offers []offer) {
	for _, a := range c.m.status.Agents {
		offers = append(offers, offer{a.Name, "agent", "shows " + a.Name + ", and this line then talks to it", func() tea.Cmd {
			c.m.agents.choose(a.Name)
			return c.m.setFocus(c.m.agents)
		}})
	}
	return offers
}

func (c *commandLine) settingOffers() (offers []offer) {
	for _, s := range c.settings {
		value := textutil.Truncate(cmp.Or(s.Value, s.Default), 20)
		offers = append(offers, offer{"set " + s.Key, value, "edits " + s.About, func() tea.Cmd { return c.m.editSetting(s.Key) }})
	}
	return offers
}

func (c *commandLine) peopleOffers() (offers []offer) {
	for _, person := range slices.Sorted(maps.Keys(c.m.names)) {
		if strings.Contains(person, "@") && !strings.HasPrefix(person, "*@") {
			offers = append(offers, offer{person, "person", "shows their mail, admitted or not", func() tea.Cmd { return c.m.showMailFrom(person) }})
		}
	}
	return offers
}

// assignment reads a line such as "set limits.turns_per_day 300". A mistyped key is the engine's to refuse, and no question for an agent.
func (c *commandLine) assignment(line string) (offer, bool) {
	words := strings.SplitN(line, " ", 3)
	if len(words) < 3 || !strings.EqualFold(words[0], "set") || !c.resemblesKey(strings.ToLower(words[1])) {
		return offer{}, false
	}
	m, change := c.m, control.Assignment{Key: strings.ToLower(words[1]), Value: words[2]}
	set := func() tea.Cmd { return m.act(with(m.Operator.Set, change)) }
	return offer{name: line, does: "sets " + change.Key + " to " + change.Value, run: func() tea.Cmd {
		return wait(m, m.Operator.Settings, func(all []config.Setting, _ error) tea.Cmd {
			if i := slices.IndexFunc(all, func(s config.Setting) bool { return s.Key == change.Key }); i >= 0 {
				return m.confirmSetting(all[i], change.Value, set)
			}
			return set()
		})
	}}, true
}

// resemblesKey tells "set parallel 2" from "set up a meeting".
func (c *commandLine) resemblesKey(word string) bool {
	endsKey := func(s config.Setting) bool { return strings.HasSuffix("."+s.Key, "."+word) }
	return strings.ContainsAny(word, "._") || slices.ContainsFunc(c.settings, endsKey)
}

// listEdit reads "allow ENTRY" and "deny ENTRY".
func (c *commandLine) listEdit(line string) (offer, bool) {
	verb, entries, _ := strings.Cut(line, " ")
	if list, err := address.ParseList(entries); err != nil || len(list) == 0 {
		return offer{}, false
	}
	switch strings.ToLower(verb) {
	case "allow":
		return offer{name: line, does: "puts that on the list", run: func() tea.Cmd { return c.runLine("/email allow " + entries) }}, true
	case "deny":
		return offer{name: line, does: "takes that off the list", run: func() tea.Cmd { return c.m.senders.remove(entries) }}, true
	}
	return offer{}, false
}

// closeness is how well a line matches a name.
type closeness int

const (
	unlike   closeness = iota
	mistyped           // a word of the line is a slip for one of the name's
	begun              // each word of the line begins one of the name's
	leading            // and the line begins with the name's first word
	same
)

func matchName(name, line string) closeness {
	if strings.EqualFold(name, line) {
		return same
	}
	words, typed := wordsOf(name), wordsOf(line)
	if len(typed) == 0 && line != "" {
		return unlike
	}
	best := begun
	for _, word := range typed {
		switch {
		case slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(w, word) }):
		case slices.ContainsFunc(words, func(w string) bool { return isSlip(word, w) }):
			best = mistyped
		default:
			return unlike
		}
	}
	if best == begun && len(typed) > 0 && strings.HasPrefix(words[0], typed[0]) {
		return leading
	}
	return best
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// isSlip allows one wrong letter, or the right letters in a wrong order. A short word is too near to too many.
func isSlip(typed, word string) bool {
	const shortest = 5
	if len(typed) < shortest {
		return false
	}
	letters := func(text string) []rune { return slices.Sorted(slices.Values([]rune(text))) }
	return levenshtein.ComputeDistance(typed, word) == 1 || slices.Equal(letters(typed), letters(word))
}
