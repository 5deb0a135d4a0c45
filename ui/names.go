package ui

import (
	"cmp"
	"slices"
	"strings"

	"correo/agents/history"
	"correo/theme"
)

// shortNames are the shortest forms of some addresses that still tell them apart.
type shortNames map[string]string

// formsOf are an address's forms, the shortest first: ana, ana@example and ana@example.com.
func formsOf(address string) []string {
	local, domain, isAddress := strings.Cut(address, "@")
	if !isAddress {
		return []string{address}
	}
	company, _, _ := strings.Cut(domain, ".")
	return []string{local, local + "@" + company, address}
}

func shorten(addresses []string) shortNames {
	names := shortNames{}
	users := map[string]int{}
	for _, address := range addresses {
		if names[address] != "" {
			continue
		}
		names[address] = address
		for _, form := range formsOf(address) {
			users[form]++
		}
	}
	for address := range names {
		forms := formsOf(address)
		if i := slices.IndexFunc(forms, func(form string) bool { return users[form] == 1 }); i >= 0 {
			names[address] = forms[i]
		}
	}
	return names
}

func (n shortNames) of(address string) string { return cmp.Or(n[address], address) }

func (m *model) shortenNames() {
	addresses := slices.Clone(m.status.Allow)
	for _, r := range m.requests {
		addresses = append(addresses, r.From.Name)
	}
	m.names = shorten(addresses)
}

// drawParties cuts a long name before its @, since what follows may be what tells it from another.
func (m *model) drawParties(r history.Request) string {
	const longest = 14
	name := m.names.of(r.From.Name)
	local, _, _ := strings.Cut(name, "@")
	return theme.Cut(theme.Text.Render(local), longest) + theme.Text.Render(name[len(local):]) + theme.Faint.Render(" → ") + theme.Agent.Render(r.Agent)
}
