package ui

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/mail/address"
	"correo/mail/carrier"
	"correo/mail/config"
	"correo/mail/control"
	"correo/ui/slash"
	"correo/ui/widget"
)

// setting is a row of the config pane.
type setting string

const (
	mailboxRow setting = "mailbox"
	aliasesRow setting = "aliases"
	proofRow   setting = "proof"
	carrierRow setting = "carrier"
	domainRow  setting = "domain"
	keyRow     setting = "key"
	regionRow  setting = "region"
	urlRow     setting = "url"

	ownSMTP = "smtp"
)

// configPane shows how mail comes in and goes out, and edits each row in place.
type configPane struct {
	m       *model
	list    widget.List[setting]
	edit    *widget.Input // of the selected row
	invalid string
}

func (p *configPane) refresh() {
	rows := []setting{mailboxRow, aliasesRow, carrierRow, domainRow, keyRow}
	if p.widerProof() != nil {
		rows = slices.Insert(rows, 2, proofRow)
	}
	if len(p.regions()) > 0 {
		rows = append(rows, regionRow)
	}
	if !p.usesSMTP() {
		rows = append(rows, urlRow)
	}
	before, _ := p.list.Selected()
	if p.list.Set(rows, equal); !slices.Contains(rows, before) {
		p.edit = nil
	}
}

func (p *configPane) usesSMTP() bool {
	return cmp.Or(p.m.status.Sending.Carrier.Name, ownSMTP) == ownSMTP
}

func (p *configPane) regions() []string {
	service, _ := carrier.Lookup(p.value(carrierRow)) // SMTP is none of them, and has no regions
	return service.Regions
}

func (p *configPane) field() *widget.Field {
	if p.edit == nil {
		return nil
	}
	return &p.edit.Field // also for a choice, so that letters do not act as keys during the edit
}

func (p *configPane) actions() []action {
	if p.edit != nil {
		actions := []action{bind("enter", "save", p.save), bind("esc", "cancel", do(p.endEdit))}
		if p.edit.Options != nil {
			actions = append(actions,
				bind("right down tab", "change", do(func() { p.edit.Turn(1) })),
				bind("left up shift+tab", "change back", do(func() { p.edit.Turn(-1) })).quietly())
		}
		return actions
	}
	row, _ := p.list.Selected()
	mailbox := p.m.status.Mailbox.Address
	return append([]action{
		bind("enter e", "edit", do(p.beginEdit)).
			unless(row == proofRow, "This is set when you fix a dropped mail. To undo it, edit mailbox in config.yaml.").
			unless(row == aliasesRow && mailbox == "", "Connect a mailbox first.").
			unless((row == domainRow || row == keyRow) && p.usesSMTP(), "The mailbox's own server needs no "+string(row)+". Choose another carrier first."),
		bind("y", "copy address", func() tea.Cmd { return p.m.copy(mailbox, mailbox) }).
			unless(row != mailboxRow || mailbox == "", "Only a connected mailbox's row has an address to copy."),
		bind("d", "disconnect", func() tea.Cmd {
			q := slash.BeforeDisconnecting(mailbox)
			return p.m.confirm(q.Ask, q.Detail, func() tea.Cmd { return p.m.act(p.m.Operator.Disconnect) })
		}).unless(row != mailboxRow || mailbox == "", "Only a connected mailbox can be disconnected, from its row."),
	}, moveActions(&p.list)...)
}

func (p *configPane) value(row setting) string {
	box, out := p.m.status.Mailbox, p.m.status.Sending.Carrier
	return map[setting]string{
		mailboxRow: box.Address, aliasesRow: strings.Join(box.Aliases, ", "), carrierRow: cmp.Or(out.Name, ownSMTP),
		domainRow: out.Domain, keyRow: out.Key, regionRow: out.Region, urlRow: out.URL,
	}[row]
}

func (p *configPane) beginEdit() {
	row, _ := p.list.Selected()
	p.edit = &widget.Input{Hint: map[setting]string{
		mailboxRow: "Its password is asked for next.",
		aliasesRow: "Addresses or domains of yours that are forwarded here, parted by commas.",
		domainRow:  "One that the carrier has verified.",
		keyRow:     "Paste the value of " + p.value(keyRow) + ".",
		urlRow:     "Another base for the carrier's API.",
	}[row]}
	switch row {
	case keyRow:
		p.edit.Secret = true
		return
	case carrierRow:
		p.edit.Options = []string{ownSMTP}
		for _, service := range carrier.Services() {
			p.edit.Options = append(p.edit.Options, service.Name)
		}
	case regionRow:
		p.edit.Options = p.regions()
	case aliasesRow:
		p.edit.Separator = ", "
	}
	p.edit.With(p.value(row))
}

func (p *configPane) endEdit() { p.edit, p.invalid = nil, "" }

func (p *configPane) save() tea.Cmd {
	row, _ := p.list.Selected()
	text, choice := p.edit.Text(), control.CarrierChoice{Carrier: p.m.status.Sending.Carrier}
	switch row {
	case mailboxRow:
		if _, err := address.Parse(text); err != nil {
			p.invalid = err.Error()
			return nil
		}
		p.endEdit()
		return p.m.startWizard().skipToPassword(text)
	case aliasesRow:
		return p.apply(p.changeAliases(splitList(text)))
	case carrierRow:
		if name := p.edit.Choice(); name != p.value(carrierRow) {
			choice.Carrier = config.Carrier{Name: name}
			if name != ownSMTP {
				choice.Carrier.Domain = p.value(domainRow)
			}
		}
	case domainRow:
		choice.Carrier.Domain = text
	case keyRow:
		choice.Key = text
	case regionRow:
		choice.Carrier.Region = p.edit.Choice()
	case urlRow:
		choice.Carrier.URL = text
	}
	return p.apply(with(p.m.Operator.SetCarrier, choice))
}

// apply leaves the row open if its value is refused.
func (p *configPane) apply(change func(context.Context) (control.CarrierSet, error)) tea.Cmd {
	edit := p.edit
	return wait(p.m, change, func(set control.CarrierSet, err error) tea.Cmd {
		switch {
		case err != nil && p.edit == edit:
			p.invalid = err.Error()
			return nil
		case err != nil || set.Working:
			p.m.report(set.Text, err)
		default:
			p.m.warn(set.Text)
		}
		if p.edit == edit {
			p.endEdit()
		}
		return nil
	})
}

// changeAliases adds before it removes, so that a mistyped alias costs none of the old ones.
func (p *configPane) changeAliases(wanted []string) func(context.Context) (control.CarrierSet, error) {
	var changes []func(context.Context) (control.Outcome, error)
	have := p.m.status.Mailbox.Aliases
	for _, alias := range wanted {
		if !slices.Contains(have, strings.ToLower(alias)) {
			changes = append(changes, with(p.m.Operator.AddAlias, alias))
		}
	}
	for _, alias := range have {
		if !slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(w, alias) }) {
			changes = append(changes, with(p.m.Operator.RemoveAlias, alias))
		}
	}
	return func(ctx context.Context) (control.CarrierSet, error) {
		all := control.CarrierSet{Working: true}
		for _, change := range changes {
			outcome, err := change(ctx)
			if err != nil {
				return all, err
			}
			all.Text = strings.TrimSpace(all.Text + " " + outcome.Text)
		}
		return all, nil
	}
}
