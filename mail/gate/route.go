package gate

import (
	"fmt"
	"slices"
	"strings"

	"correo/mail/address"
	"correo/mail/message"
)

// DeliveryFields are where providers note the address that a message came to.
// A sender can write them too, so they may route and never authorise.
var DeliveryFields = []string{
	"Delivered-To", "X-Delivered-To", "X-Original-To", "Original-Recipient",
	"Envelope-To", "X-Envelope-To", "X-Apparently-To", "X-Pm-Original-To",
}

// ours reports whether an address leads to this mailbox, and with which tag. At
// an own domain it leaves every address alone that could be a person's.
func (p *Policy) ours(a address.Address) (tag string, ok bool) {
	base, tag := a.Untag()
	if a.Reaches(p.Mailbox) {
		return tag, true
	}
	isAlias := func(local string) bool {
		return slices.Contains(p.Aliases, address.Entry{Local: local, Domain: a.Domain})
	}
	isAgent := slices.Contains(p.Agents, base.Local)
	if !isAlias(a.Local) && !isAlias(base.Local) && (!isAlias("*") || !isAgent && base.Local != p.Mailbox.Local) {
		return "", false
	}
	if tag == "" && isAgent {
		return base.Local, true
	}
	return tag, true
}

// own reports whether mail from an address is Correo's or an agent's. An alias
// alone does not make it so, since nothing is sent from there.
func (p *Policy) own(from address.Address) bool {
	base, _ := from.Untag()
	_, ours := p.ours(from)
	agent := slices.Contains(p.Agents, base.Local) && !slices.Contains(p.Allow, address.Entry(from))
	return from.Reaches(p.Mailbox) || ours && (base.Local == p.Mailbox.Local || agent)
}

// recipient is one address of a To or Cc field.
type recipient struct {
	address.Address
	spec string // as it was written
}

func recipients(h message.Header, field string) (all []recipient) {
	specs, _ := h.Addresses(field) // a field that cannot be read names nobody
	for _, spec := range specs {
		if a, err := address.FromSpec(spec); err == nil {
			all = append(all, recipient{a, spec})
		}
	}
	return all
}

// tagsIn returns each tag once, and whether any of the recipients is ours.
func (p *Policy) tagsIn(all []recipient) (tags []string, addressed bool) {
	for _, r := range all {
		tag, ok := p.ours(r.Address)
		addressed = addressed || ok
		if ok && tag != "" && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags, addressed
}

// deliveredTag returns the tag of the topmost delivery header that has one.
func (p *Policy) deliveredTag(h message.Header) string {
	for _, field := range h.Fields() {
		if !slices.ContainsFunc(DeliveryFields, func(name string) bool { return strings.EqualFold(name, field.Name) }) {
			continue
		}
		for _, spec := range strings.FieldsFunc(field.Value, func(r rune) bool { return strings.ContainsRune("<>;, \t", r) }) {
			if a, err := address.FromSpec(spec); err == nil {
				if tag, ok := p.ours(a); ok && tag != "" {
					return tag
				}
			}
		}
	}
	return ""
}

// RunTags returns the verification runs that a message is for. Such a message
// is theirs alone and must not be judged.
func (p *Policy) RunTags(h message.Header) []string {
	if !slices.ContainsFunc(h.Fields(), func(f message.Field) bool { return strings.Contains(strings.ToLower(f.Value), "+"+address.RunPrefix) }) {
		return nil // spares a flood of strangers the parsing of its recipients
	}
	if tag := p.deliveredTag(h); strings.HasPrefix(tag, address.RunPrefix) {
		return []string{tag}
	}
	tags, _ := p.tagsIn(append(recipients(h, "To"), recipients(h, "Cc")...))
	return slices.DeleteFunc(tags, func(tag string) bool { return !strings.HasPrefix(tag, address.RunPrefix) })
}

// route finds the agents that a message is for. If there are none, unknown is
// the tag that named nobody.
func (g *Gate) route(m *Mail, tags []string) (agents []string, unknown string, err error) {
	if tag := g.deliveredTag(m.Header); tags == nil && tag != "" {
		tags = []string{tag}
	}
	if tags == nil && m.Memory != nil {
		if tags, err = m.Memory.Continues(m.Header); err != nil {
			return nil, "", err
		}
	}
	if len(tags) == 0 && g.Default != "" {
		tags = []string{g.Default}
	}
	for _, tag := range tags {
		if slices.Contains(g.Agents, tag) {
			agents = append(agents, tag)
		} else if unknown == "" {
			unknown = tag
		}
	}
	return agents, unknown, nil
}

// onlyCopied returns those of the agents that a mail is not addressed to. An address without a tag may stand for any.
func (p *Policy) onlyCopied(agents []string, to []recipient) []string {
	copied := slices.Clone(agents)
	for _, r := range to {
		tag, ok := p.ours(r.Address)
		copied = slices.DeleteFunc(copied, func(agent string) bool { return ok && (tag == "" || tag == agent) })
	}
	return copied
}

// others returns the people who were written to beside the agents: those on the list, and the rest.
func (p *Policy) others(all []recipient, from address.Address) (kept, leftOff []string) {
	seen := []address.Address{from}
	for _, r := range all {
		if _, own := p.ours(r.Address); own || slices.Contains(seen, r.Address) {
			continue
		}
		seen = append(seen, r.Address)
		_, listed := p.Allow.Match(r.Address)
		// One address that cannot be written to would fail the reply for everyone.
		if _, err := address.Parse(r.spec); err == nil && listed {
			kept = append(kept, r.spec)
		} else {
			leftOff = append(leftOff, r.spec)
		}
	}
	return kept, leftOff
}

// misaddressed says what a proven message lacks, and what would fix it.
func (p *Policy) misaddressed(to, cc []recipient, from address.Address, signed proof) (why string, fix Fix) {
	_, inTo := p.tagsIn(to)
	_, inCc := p.tagsIn(cc)
	switch {
	case !signed.to && (inTo || inCc):
		return "Its signature leaves out To, as Microsoft's do, and the provider reported no aligned SPF pass. " +
			"mailbox.accept_unsigned_to: true would accept it, and replays of that sender's other mail with it.", Fix{AcceptUnsignedTo: true}
	case inCc:
		return "It names the mailbox only in Cc, which its signature leaves out, so anyone could have added that. Send it with the agent in To.", Fix{}
	}
	for _, r := range append(to, cc...) {
		if r.Address == from || !r.Plain() || slices.Contains(p.Allow, address.Entry(r.Address)) {
			continue // a person, or nothing that could be an alias
		}
		base, _ := r.Untag()
		return fmt.Sprintf("It is addressed to %s. If that is forwarded here, `correo alias add %s` (mailbox.aliases) makes it ours; "+
			"otherwise put the agent in To or Cc, not Bcc.",
			r.Address, base), Fix{Alias: base.String()}
	}
	return "No To or Cc names the mailbox. Put the agent in To or Cc, not Bcc.", Fix{}
}
