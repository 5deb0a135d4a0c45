package gate

import (
	"crypto/rand"
	"regexp"
	"slices"
	"strings"

	"correo/agents/attachment"
	"correo/mail/address"
	"correo/mail/message"
)

// Phrase is the secret that puts the first sender on an empty list.
type Phrase string

// NewPhrase returns ten random characters, about 48 bits, without the ones that
// are mistaken for each other.
func NewPhrase() Phrase {
	for {
		text := strings.NewReplacer("I", "", "L", "", "O", "", "U", "").Replace(rand.Text())
		if len(text) >= 10 {
			return Phrase(strings.ToLower(text[:10]))
		}
	}
}

// In reports whether any of the texts holds the phrase, in any letter case.
func (p Phrase) In(texts ...string) bool {
	return p != "" && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), string(p)) })
}

// Remove takes the phrase out of text, in any letter case.
func (p Phrase) Remove(text string) string {
	if !p.In(text) {
		return text
	}
	return regexp.MustCompile("(?i)"+string(p)+"[ \t]?").ReplaceAllString(text, "")
}

// Pairing is what a message meant for pairing.
type Pairing int

// The zero Pairing is that of a message which had nothing to do with it.
const (
	// Paired puts the sender on the list, whatever else becomes of the message.
	Paired Pairing = iota + 1
	// PairingFailed is a message that was probably meant to pair. Why says what it lacked.
	PairingFailed
)

// pair judges a stranger while the list is empty.
func (g *Gate) pair(m *Mail, v Verdict) (Verdict, error) {
	held := g.Phrase.In(m.Header.Subject(), m.Header.Get("To"))
	refuse := func(why string) (Verdict, error) {
		v.Pairing = PairingFailed
		return v.drop(NotListed, why), nil
	}
	if why, automatic := m.Header.Automatic(); automatic && held {
		return refuse("It held the phrase, but is marked as automatic (" + why + "). Write it by hand.")
	} else if automatic || m.Size > g.MaxBytes && !held {
		return v.drop(NotListed, ""), nil
	}
	signed, err := g.prove(m, v.From.Domain)
	if err != nil {
		return v, err
	}
	var signer string
	if tenant := g.tenantOf(m, v.From.Domain); !signed.proven && tenant != "" && !signed.fix.AcceptInternal {
		byTenant, err := g.proveTenant(m, v.From.Domain, tenant)
		if err != nil {
			return v, err
		} else if byTenant.proven {
			signed, signer = byTenant, tenant
		}
	}
	if signed.proven && !held {
		if _, err := m.raw(); err != nil {
			return v, err
		}
	}
	held = held || m.fetched != nil && g.Phrase.inBody(m.fetched)
	tags, _ := g.tagsIn(recipients(m.Header, "To"))
	v.Fix = signed.fix
	if !signed.proven && v.Fix == (Fix{}) { // offered only now, when the operator is waiting for a mail of their own
		v.Fix.Authserv = g.Provider.unpinned(m.Header, v.From.Domain)
	}
	switch {
	case held && signed.proven && !v.From.Plain():
		return refuse("It held the phrase, but its sender is no plain address. Write from another, or add an entry by hand.")
	case held && signed.proven:
		v.Pairing, v.Entry, v.Signer = Paired, address.Entry(v.From), signer
		return g.admit(m, v, signed)
	case held:
		return refuse("It held the phrase, but its sender is not proven. " + signed.why)
	case m.fetched == nil && slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(g.Agents, tag) }):
		return refuse("It was not opened to look for the phrase, since its sender is not proven. " + signed.why)
	}
	v.Fix = Fix{}
	return v.drop(NotListed, ""), nil
}

func (p Phrase) inBody(raw []byte) bool {
	m, err := message.Read(raw)
	return p.In(string(raw)) || err == nil && (p.In(m.Text, m.Quoted(), m.Plain, m.HTML) ||
		slices.ContainsFunc(m.Attachments, func(a attachment.File) bool { return p.In(a.Name, string(a.Data)) }))
}
