package ui

import (
	"cmp"

	tea "github.com/charmbracelet/bubbletea"

	"correo/mail/carrier"
	"correo/mail/config"
	"correo/mail/control"
	"correo/ui/widget"
)

const ownSMTP = "smtp"

// carrierForm collects all that a carrier needs. Nothing changes until that has passed its check.
type carrierForm struct {
	*formDialog
	name, domain, key, region, url *widget.Input
	// typed is what each carrier's fields last held, for as long as the console is open.
	typed map[string]config.Carrier
	shown string // the carrier whose fields these are
}

func (p *configPane) editCarrier(row setting) tea.Cmd {
	m, inUse := p.m, p.m.status.Sending.Carrier
	inUse.Name = cmp.Or(inUse.Name, ownSMTP)
	p.carriers[inUse.Name] = inUse
	f := &carrierForm{formDialog: &formDialog{m: m, title: "Carrier", verb: "check and switch"}, typed: p.carriers}
	isService := func() bool { return f.shown != ownSMTP }
	f.name = (&widget.Input{Label: "Carrier", Options: carrier.Names(), Hint: "smtp is the mailbox's own server."}).With(inUse.Name)
	f.domain = &widget.Input{Label: "Domain", When: isService, Hint: "One that the carrier has verified.", Field: widget.Field{Placeholder: "the mailbox's"}}
	f.key = &widget.Input{Label: "Key", When: isService, Field: widget.Field{Secret: true, Placeholder: "empty keeps the stored one"}}
	f.region = &widget.Input{Label: "Region", When: func() bool { return len(f.region.Options) > 0 }}
	f.url = &widget.Input{Label: "URL", When: isService, Hint: "Another base for the carrier's API.", Field: widget.Field{Placeholder: "the usual"}}
	f.form.Inputs = []*widget.Input{f.name, f.domain, f.key, f.region, f.url}
	f.intro = prose("Replies go on leaving as they do now, until the new way has passed its check.")
	f.changed, f.submit = f.follow, f.save
	f.follow()
	f.form.Focus(map[setting]*widget.Input{domainRow: f.domain, keyRow: f.key, regionRow: f.region, urlRow: f.url}[row])
	return m.open(f.formDialog)
}

// follow remembers what is typed, and brings in another carrier's fields when that is chosen.
func (f *carrierForm) follow() tea.Cmd {
	if f.shown != "" {
		f.typed[f.shown] = f.carrier()
	}
	if f.shown == f.name.Choice() {
		return nil
	}
	f.shown = f.name.Choice()
	remembered := f.typed[f.shown]
	service, _ := carrier.Lookup(f.shown) // SMTP is none of them, and has no regions
	f.domain.Set(cmp.Or(remembered.Domain, f.domain.Text()))
	f.key.Set("") // one carrier's key must not go to another
	f.url.Set(remembered.URL)
	f.region.Options = service.Regions
	f.region.With(remembered.Region)
	return nil
}

func (f *carrierForm) carrier() config.Carrier {
	if f.shown == ownSMTP {
		return config.Carrier{Name: ownSMTP}
	}
	c := config.Carrier{Name: f.shown, Domain: f.domain.Text(), Key: f.typed[f.shown].Key, URL: f.url.Text()}
	if len(f.region.Options) > 0 {
		c.Region = f.region.Choice()
	}
	return c
}

func (f *carrierForm) save() tea.Cmd {
	choice := control.CarrierChoice{Carrier: f.carrier(), Key: f.key.Text(), IfWorking: true}
	return attempt(f.formDialog, "Checking…", with(f.m.Operator.SetCarrier, choice), func(set control.CarrierSet) tea.Cmd {
		f.m.close(f.formDialog)
		if set.Working {
			f.m.report(set.Text, nil)
		} else {
			f.m.warn(set.Text)
		}
		return nil
	})
}
