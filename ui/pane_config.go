package ui

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"correo/mail/address"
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
	moreRow    setting = "more"
)

// configPane shows how mail comes in and goes out.
type configPane struct {
	m        *model
	list     widget.List[setting]
	edit     *widget.Input // of the selected row, if that is edited in place
	invalid  string
	carriers map[string]config.Carrier // what the carrier's form remembers
}

func (p *configPane) refresh() {
	rows := []setting{mailboxRow, aliasesRow}
	if p.widerProof() != nil {
		rows = append(rows, proofRow)
	}
	rows = append(rows, carrierRow)
	if !p.usesSMTP() {
		rows = append(rows, domainRow, keyRow)
	}
	for _, optional := range []setting{regionRow, urlRow} {
		if p.value(optional) != "" {
			rows = append(rows, optional)
		}
	}
	p.list.Set(append(rows, moreRow), equal)
}

func (p *configPane) usesSMTP() bool { return p.value(carrierRow) == ownSMTP }

func (p *configPane) field() *widget.Field {
	if p.edit == nil {
		return nil
	}
	return &p.edit.Field
}

func (p *configPane) actions() []action {
	if p.edit != nil {
		return []action{bind("enter", "save", p.save), bind("esc", "cancel", do(p.endEdit))}
	}
	row, _ := p.list.Selected()
	mailbox := p.m.status.Mailbox.Address
	return append([]action{
		bind("enter e", "edit", func() tea.Cmd { return p.beginEdit(row) }).unless(row == aliasesRow && mailbox == "", "Connect a mailbox first."),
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

func (p *configPane) beginEdit(row setting) tea.Cmd {
	switch row {
	case mailboxRow:
		p.edit = &widget.Input{Hint: "Its password is asked for next."}
	case aliasesRow:
		p.edit = &widget.Input{Hint: "Addresses or domains of yours that are forwarded here, parted by commas.", Field: widget.Field{Separator: ", "}}
	case proofRow:
		return p.m.showSettings("mailbox.")
	case moreRow:
		return p.m.showSettings("")
	default:
		return p.editCarrier(row)
	}
	p.edit.With(p.value(row))
	return nil
}

func (p *configPane) endEdit() { p.edit, p.invalid = nil, "" }

func (p *configPane) save() tea.Cmd {
	text := p.edit.Text()
	if row, _ := p.list.Selected(); row == aliasesRow {
		return p.saveAliases(splitList(text))
	}
	if _, err := address.Parse(text); err != nil {
		p.invalid = err.Error()
		return nil
	}
	p.endEdit()
	return p.m.startWizard().skipToPassword(text)
}

// saveAliases leaves the row open if one is refused.
func (p *configPane) saveAliases(wanted []string) tea.Cmd {
	edit := p.edit
	return wait(p.m, p.changeAliases(wanted), func(said string, err error) tea.Cmd {
		if err != nil && p.edit == edit {
			p.invalid = err.Error()
			return nil
		}
		p.m.report(said, err)
		if p.edit == edit {
			p.endEdit()
		}
		return nil
	})
}

// changeAliases adds before it removes, so that a mistyped alias costs none of the old ones.
func (p *configPane) changeAliases(wanted []string) func(context.Context) (string, error) {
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
	return func(ctx context.Context) (said string, err error) {
		for _, change := range changes {
			outcome, err := change(ctx)
			if err != nil {
				return "", err
			}
			said = strings.TrimSpace(said + " " + outcome.Text)
		}
		return said, nil
	}
}
