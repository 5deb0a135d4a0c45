package ui

import (
	"cmp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/agents/history"
	"correo/mail/config/absent"
	"correo/mail/control"
	"correo/theme"
	"correo/ui/slash"
	"correo/ui/widget"
)

// addRow is the last row of the list of senders.
const addRow = ""

// sendersPane is the list of who may write.
type sendersPane struct {
	m *model
	filter
	list    widget.List[string]
	adding  *widget.Field
	invalid string
	removed []string // for undo, the latest last

	order  int                            // among the orders
	use    map[string]history.SenderUsage // by entry
	loader loader
	seen   int // of the snapshot, when the use was last loaded
}

// usageDays is the span of each entry's turns and cost.
const usageDays = 7

// orders are the ways to sort the list. Ties keep the order of config.yaml.
var orders = []struct {
	name    string
	compare func(a, b history.SenderUsage) int
}{
	{"", func(_, _ history.SenderUsage) int { return 0 }},
	{"by last mail", func(a, b history.SenderUsage) int { return b.Last.Compare(a.Last) }},
	{"by turns", func(a, b history.SenderUsage) int { return b.Turns - a.Turns }},
	{"by cost", func(a, b history.SenderUsage) int { return cmp.Compare(b.Cost, a.Cost) }},
	{"by name", func(a, b history.SenderUsage) int { return strings.Compare(a.Sender, b.Sender) }},
}

func (p *sendersPane) refresh() {
	var shown []history.SenderUsage
	for _, entry := range p.m.status.Allow {
		if use := p.use[entry]; p.matches(entry) {
			use.Sender = entry
			shown = append(shown, use)
		}
	}
	slices.SortStableFunc(shown, orders[p.order].compare)
	entries := make([]string, len(shown), len(shown)+1)
	for i, use := range shown {
		entries[i] = use.Sender
	}
	p.list.Set(append(entries, addRow), equal)
}

// reload adds up the use only when it can have changed, since a flood of drops changes the snapshot too.
func (p *sendersPane) reload() tea.Cmd {
	now := p.m.status.Admitted + p.m.status.Answered + len(p.m.status.Allow)
	for _, a := range p.m.status.Agents {
		now += a.Today.Turns + a.Today.Failures
	}
	if now == p.seen && p.loader.done {
		return nil
	}
	p.seen = now
	return load(p.m, &p.loader, with(p.m.Operator.Usage, usageDays), func(usage history.Usage) {
		p.use = make(map[string]history.SenderUsage, len(p.m.status.Allow))
		for _, entry := range p.m.status.Allow {
			p.use[entry] = history.SenderUsage{}
		}
		for _, s := range usage.Senders {
			entry := p.entryOf(s.Sender)
			sum := p.use[entry]
			sum.Turns += s.Turns
			sum.Cost += s.Cost
			if s.Last.After(sum.Last) {
				sum.Last = s.Last
			}
			p.use[entry] = sum
		}
		p.refresh()
	})
}

// entryOf is the entry that an address counts under: its own, or else its domain's.
func (p *sendersPane) entryOf(sender string) string {
	if _, own := p.use[sender]; own {
		return sender
	}
	return "*@" + sender[strings.LastIndexByte(sender, '@')+1:]
}

func (p *sendersPane) field() *widget.Field { return cmp.Or(p.adding, p.filter.field()) }

func (p *sendersPane) typed() tea.Cmd {
	p.invalid = ""
	if p.adding == nil {
		p.refresh()
		p.list.At = 0
	}
	return nil
}

func (p *sendersPane) actions() []action {
	if p.adding != nil {
		return []action{bind("enter", "allow", p.allow), bind("esc", "cancel", do(func() { p.adding, p.invalid = nil, "" }))}
	}
	entry, _ := p.list.Selected()
	phrase := p.m.status.Phrase
	add := do(func() {
		p.adding = &widget.Field{Placeholder: "address or *@domain", Separator: ", "}
		p.list.Move(len(p.list.Items))
	})
	enter := bind("enter", "add", add).quietly()
	if entry != addRow {
		enter = bind("enter", "their mail", func() tea.Cmd {
			if strings.HasPrefix(entry, "*@") {
				return p.m.open(p.preview().view)
			}
			return p.m.showMailFrom(entry)
		})
	}
	return append(p.filter.actions(p.m, p.typed, &p.list,
		bind("a", "add", add),
		bind("d", "remove", func() tea.Cmd { return p.remove(entry) }).unless(entry == addRow, "Select an entry to remove."),
		bind("z", "undo", p.undo).unless(len(p.removed) == 0, "Nothing has been removed."),
		bind("s", "sort", func() tea.Cmd {
			p.order = (p.order + 1) % len(orders)
			return p.typed()
		}),
		enter,
		bind("y", "copy phrase", func() tea.Cmd { return p.m.copy("the phrase", phrase) }).
			unless(phrase == "", "There is a pairing phrase only while the list is empty."),
	), moveActions(&p.list)...)
}

func (p *sendersPane) preview() preview {
	entry, _ := p.list.Selected()
	if entry == addRow {
		return p.m.feed.preview()
	}
	return preview{"entry " + entry, &textDialog{m: p.m, title: entry, note: "recent mail", body: func(width int) (lines []string) {
		for _, r := range p.m.requests {
			if p.entryOf(r.From.Name) == entry {
				lines = append(lines, p.m.drawRequest(feedRow{request: r}, 0, width)...)
			}
		}
		if len(lines) == 0 {
			return widget.Wrap(theme.Muted, "None among the latest requests.", width)
		}
		return lines
	}}}
}

func (p *sendersPane) allow() tea.Cmd {
	field, entries := p.adding, p.adding.Text()
	if entries == "" {
		p.adding = nil
		return nil
	}
	q := slash.BeforeAllowing(entries)
	return p.m.confirm(q.Ask, q.Detail, func() tea.Cmd {
		return wait(p.m, with(p.m.Operator.Allow, entries), func(outcome control.Outcome, err error) tea.Cmd {
			if p.adding == field && err != nil {
				p.invalid = err.Error()
				return nil
			}
			if p.adding == field {
				p.adding = nil
			}
			return p.m.allowed(entries, outcome.Text, err)
		})
	})
}

// remove asks first if that would cancel anything, since undoing it brings back only the entry.
func (p *sendersPane) remove(entry string) tea.Cmd {
	deny := func() tea.Cmd {
		p.removed = append(p.removed, entry)
		return p.m.act(with(p.m.Operator.Deny, entry))
	}
	return wait(p.m, with(p.m.Operator.Owed, entry), func(owed absent.Tally, err error) tea.Cmd {
		const final = "Undoing it brings back the entry, and not what was cancelled."
		switch {
		case err != nil: // as with an older engine
			return p.m.confirm("Take "+entry+" off the list, and cancel whatever waits from there?", final, deny)
		case owed != absent.Tally{}:
			return p.m.confirm("Take "+entry+" off the list, and cancel "+owed.String()+"?", final, deny)
		}
		return deny()
	})
}

func (p *sendersPane) undo() tea.Cmd {
	last := len(p.removed) - 1
	entry := p.removed[last]
	p.removed = p.removed[:last]
	return p.m.act(with(p.m.Operator.Allow, entry))
}
