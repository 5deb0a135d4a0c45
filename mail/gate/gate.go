// Package gate decides which mail starts a turn, and for which agents.
//
// A message must pass every check, and the first that it fails is its [Reason].
// The list is checked before any proof, so a stranger costs neither a download nor
// a DNS look-up. The gate does no I/O of its own: the body, DNS and the memory
// of earlier mail are handed to it.
package gate

import (
	"errors"
	"fmt"

	"correo/mail/address"
	"correo/mail/message"
)

// Policy is the operator's settings, as the gate needs them.
type Policy struct {
	Mailbox          address.Address
	Aliases          address.List // with the carrier's domain
	Allow            address.List
	Phrase           Phrase // set while pairing is open
	Provider         Authserv
	AcceptSPF        bool
	AcceptUnsignedTo bool
	AcceptInternal   bool
	InternalDomains  []string          // the organisation's others, beside the mailbox's
	Signers          map[string]string // a tenant's default key, by the domain that it stands for
	Agents           []string
	Default          string
	MaxBytes         int64
}

// Gate judges mail by a policy.
type Gate struct {
	Policy
	// LookupTXT finds DKIM keys. An error that is a temporary net.Error defers the message.
	LookupTXT func(name string) ([]string, error)
}

// Mail is a message to be judged.
type Mail struct {
	Header message.Header // whole
	Size   int64
	// Body downloads the raw message. It is called once at most.
	Body   func() ([]byte, error)
	Memory Memory // nil remembers nothing
	// LastTry makes a DNS failure a drop, where it would be [ErrDNS].
	LastTry bool

	fetched []byte
}

func (m *Mail) raw() (raw []byte, err error) {
	if m.fetched == nil {
		m.fetched, err = m.Body()
	}
	return m.fetched, err
}

// Memory is what is known of earlier mail.
type Memory interface {
	// Judged reports whether a proven copy, with any of the keys, has been through the gate.
	Judged([]Key) (bool, error)
	// Continues returns the agents of the thread that a message answers.
	Continues(message.Header) ([]string, error)
	// Codes returns the secrets that a sender has been mailed, to confirm their domain's signer.
	Codes(address.Address) ([]string, error)
}

// Verdict is the gate's answer. Fields are filled as far as the message came.
type Verdict struct {
	Reason Reason // "" when admitted
	Tag    string // of a NoAgent drop
	Why    string // what was missing, and what would fix it
	Fix    Fix

	Header  message.Header
	From    address.Address
	Sender  string        // From as it was written, to reply to
	Entry   address.Entry // the one that lists From
	Pairing Pairing
	// Signer is a tenant's key that a secret in the message has shown to be the From domain's.
	// Outside pairing, such a message is a confirmation and no request.
	Signer  string
	Keys    []Key // none until From is proven
	Agents  []string
	Copied  []string // those of the agents that are only in Cc
	Others  []string // listed people who stay on the reply
	LeftOff []string // the others who were written to
	Message *message.Message
}

func (v Verdict) drop(reason Reason, why string) Verdict {
	v.Reason, v.Why = reason, why
	return v
}

// ScreenFields are the header fields that [Policy.Screen] reads.
var ScreenFields = []string{"From", "To", "Cc", "Subject", "Content-Type"}

// Screen runs the checks that need only [ScreenFields]. A message that passes, as
// every stranger's does while pairing is open, has yet to face [Gate.Judge].
func (p *Policy) Screen(h message.Header) Verdict {
	v := Verdict{Header: h}
	senders, err := h.Addresses("From")
	if err == nil && len(senders) == 1 && len(h.Values("From")) == 1 {
		v.Sender = senders[0]
		v.From, _ = address.FromSpec(v.Sender)
	}
	if v.From == (address.Address{}) {
		return v.drop(Malformed, "It does not have exactly one From line with one address in it.")
	}
	for _, field := range []string{"To", "Cc", "Subject", "Content-Type"} {
		if len(h.Values(field)) > 1 {
			return v.drop(Malformed, "It has more than one "+field+" line, and a signature may cover only one of them.")
		}
	}
	if p.own(v.From) {
		return v.drop(Own, "")
	}
	var listed bool
	v.Entry, listed = p.Allow.Match(v.From)
	if !listed && p.Phrase == "" {
		return v.drop(NotListed, "")
	}
	return v
}

// Proven reports whether a message is from the domain that it claims, whoever that is.
func (g *Gate) Proven(m *Mail) (sender string, proven bool, err error) {
	v := g.Screen(m.Header)
	if v.Reason == Malformed {
		return v.Sender, false, nil
	}
	// An application often signs with a subdomain. That is no proof of a person, but enough of an application.
	signed, err := g.proveBy(m, v.From.Domain, func(signer string) bool {
		return g.vouches(signer, v.From.Domain) || within(signer, v.From.Domain) && !address.IsPublicSuffix(v.From.Domain)
	})
	return v.Sender, signed.proven, err
}

// Judge runs every check. An error means that there is no verdict yet.
func (g *Gate) Judge(m *Mail) (Verdict, error) {
	v := g.Screen(m.Header)
	if v.Reason != "" {
		return v, nil
	}
	if v.Entry == (address.Entry{}) {
		return g.pair(m, v)
	}
	if why, automatic := m.Header.Automatic(); automatic {
		return v.drop(Automatic, why), nil
	}
	signed, err := g.prove(m, v.From.Domain)
	if err != nil {
		return v, err
	}
	if !signed.proven {
		return g.confirm(m, v, signed)
	}
	return g.admit(m, v, signed)
}

// admit runs the checks that follow proof.
func (g *Gate) admit(m *Mail, v Verdict, signed proof) (_ Verdict, err error) {
	if v.Keys, err = g.keys(m, v.From, signed); err != nil {
		return v, err
	}
	to, cc := recipients(m.Header, "To"), recipients(m.Header, "Cc")
	var trusted []recipient
	if signed.to {
		trusted = append(trusted, to...)
	}
	if signed.cc {
		trusted = append(trusted, cc...)
	}
	tags, addressed := g.tagsIn(trusted)
	if !addressed {
		v.Why, v.Fix = g.misaddressed(to, cc, v.From, signed)
		return v.drop(NotAddressed, v.Why), nil
	}
	agents, unknown, err := g.route(m, tags)
	switch {
	case err != nil:
		return v, err
	case agents == nil && unknown == "":
		return v.drop(NoAgent, "It has no tag and there is no default agent. "+
			"Write to an agent's own address, or set one with `correo agent default NAME`."), nil
	case agents == nil:
		v.Tag = unknown
		return v.drop(NoAgent, "No agent has that name. Check the address, or add one with `correo agent add`."), nil
	}
	v.Agents, v.Copied = agents, g.onlyCopied(agents, to)
	if m.Memory != nil {
		if judged, err := m.Memory.Judged(v.Keys); judged || err != nil {
			return v.drop(Duplicate, ""), err
		}
	}
	v.Others, v.LeftOff = g.others(trusted, v.From)
	if unsigned, unlisted := g.others(cc, v.From); !signed.cc && len(unsigned)+len(unlisted) > 0 {
		v.LeftOff = append(v.LeftOff, "an unsigned Cc") // not named, since anyone could have written it
	}
	return g.read(m, v)
}

// asFiles is the size of a mail as its sender sees it: in decimal megabytes, and before base64 has made 78 bytes of each 57.
func asFiles(size int64) float64 { return float64(size) * 57 / 78 / 1e6 }

func (g *Gate) read(m *Mail, v Verdict) (Verdict, error) {
	if m.Size > g.MaxBytes {
		return v.drop(TooLarge, fmt.Sprintf("It holds about %.1f MB, and the limit is about %.1f MB.", asFiles(m.Size), asFiles(g.MaxBytes))), nil
	}
	raw, err := m.raw()
	if err != nil {
		return v, err
	}
	v.Message, err = message.Read(raw)
	if limit, ok := errors.AsType[*message.LimitError](err); ok {
		return v.drop(TooLarge, "It is beyond what is read: "+limit.Error()+"."), nil
	} else if err != nil {
		return v.drop(Malformed, err.Error()), nil
	} else if v.Message.Reaction {
		return v.drop(Automatic, "an emoji reaction"), nil
	}
	return v, nil
}
