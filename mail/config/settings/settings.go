// Package settings holds config.yaml as it is in force. Readers get a [Snapshot],
// which never changes; [Live] replaces it when an action or an editor changes the file.
package settings

import (
	"cmp"

	"correo/mail/account/discover"
	"correo/mail/address"
	"correo/mail/carrier"
	"correo/mail/config"
	"correo/mail/embedded"
	"correo/mail/gate"
)

// Snapshot is the settings at one moment, with what follows from them.
type Snapshot struct {
	*config.Config
	Home     config.Home
	Embedded bool          // the mailbox is the embedded provider's, and not config.yaml's
	Limits   config.Limits // with the defaults filled in
	Gate     gate.Gate
	Provider discover.Provider
	// SpentPhrases are earlier pairing phrases, which agents must never see.
	SpentPhrases []gate.Phrase
}

// Policy is the gate's view of the settings.
func Policy(c *config.Config) gate.Policy {
	p := gate.Policy{
		Aliases: c.Mailbox.Aliases.List(), Allow: c.Allow.List(), Default: c.Default(),
		Provider:  gate.ProviderOf(c.Mailbox.IMAPHost(), c.Mailbox.Authserv),
		AcceptSPF: c.Mailbox.AcceptSPF, AcceptUnsignedTo: c.Mailbox.AcceptUnsignedTo,
		AcceptInternal: c.Mailbox.AcceptInternal, InternalDomains: c.Mailbox.InternalDomains, Signers: c.Mailbox.Signers,
		MaxBytes: int64(c.Limits.InForce().MessageMB) << 20,
	}
	p.Mailbox, _ = address.FromSpec(c.Mailbox.Address) // zero without a mailbox
	if c.Carrier.Domain != "" {
		p.Aliases = append(p.Aliases, address.Entry{Local: "*", Domain: c.Carrier.Domain})
	}
	for _, agent := range c.Agents {
		p.Agents = append(p.Agents, agent.Name)
	}
	return p
}

// AddressOf returns where mail reaches an agent, or Correo itself if agent is "". It is "" without a mailbox.
func (s *Snapshot) AddressOf(agent string) string {
	if s.Mailbox.Address == "" || s.Provider.NoPlus || agent == "" {
		return s.Mailbox.Address
	}
	return s.Gate.Mailbox.WithTag(agent).String()
}

func (s *Snapshot) empty() bool {
	return len(s.Agents)+len(s.Allow) == 0 && (s.Mailbox.Address == "" || s.Embedded)
}

// Lists reports whether an address may write, and so be written to.
func (s *Snapshot) Lists(spec string) bool {
	a, _ := address.FromSpec(spec) // the zero address is on no list
	_, listed := s.Gate.Allow.Match(a)
	return listed
}

// Conceal takes the pairing phrases out of text that an agent will see.
func (s *Snapshot) Conceal(text string) string {
	for _, phrase := range s.SpentPhrases {
		text = phrase.Remove(text)
	}
	return text
}

// SendsBySMTP reports whether replies leave through the mailbox's own server.
func (s *Snapshot) SendsBySMTP() bool {
	return cmp.Or(s.Carrier.Name, carrier.NameSMTP) == carrier.NameSMTP
}

// CarrierConfig is the carrier's settings with their defaults filled in.
func (s *Snapshot) CarrierConfig() config.Carrier {
	if s.SendsBySMTP() {
		return config.Carrier{Name: carrier.NameSMTP}
	}
	c := s.Carrier
	service, _ := carrier.Lookup(c.Name) // config.yaml takes no other name
	c.Key, c.Domain = cmp.Or(c.Key, service.Key), cmp.Or(c.Domain, s.Gate.Mailbox.Domain)
	return c
}

// CanSend reports whether there is anything to send with. An embedded mailbox never sends.
func (s *Snapshot) CanSend() bool {
	return !s.Embedded && (s.Mailbox.Address != "" || !s.SendsBySMTP())
}

// CursorName is what the mailbox's cursors are stored under.
func (s *Snapshot) CursorName() string {
	if s.Embedded {
		return embedded.Address
	}
	return s.Mailbox.Address
}
