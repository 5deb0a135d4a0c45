package gate

import (
	"fmt"
	"slices"
	"strings"

	"correo/mail/account/discover"
	"correo/mail/address"
	"correo/mail/message"
)

// proof is what is known of the From domain, and of which recipients are signed.
type proof struct {
	proven bool
	coverage
	why string
	fix Fix
}

// vouches reports whether a signature by signer counts for a From domain.
func (p *Policy) vouches(signer, domain string) bool {
	return address.Aligned(signer, domain) || signer != "" && signer == p.Signers[domain]
}

// prove decides whether a message is from the domain that it claims.
func (g *Gate) prove(m *Mail, domain string) (proof, error) {
	internal := g.internal(m.Header, domain)
	named := domain == g.Mailbox.Domain || slices.Contains(g.InternalDomains, domain)
	if internal && named && g.AcceptInternal {
		return proof{proven: true, coverage: coverage{to: true, cc: true, id: true}}, nil
	}
	p, err := g.proveBy(m, domain, func(signer string) bool { return g.vouches(signer, domain) })
	if !internal || p.proven {
		return p, err
	}
	p.fix = Fix{AcceptInternal: true}
	p.why = "It comes from the mailbox's own organisation, and Microsoft 365 signs no such mail. "
	if named {
		p.why += "mailbox.accept_internal: true would accept it."
	} else {
		p.fix.InternalDomain = domain
		p.why += "If " + domain + " is one of yours, naming it in mailbox.internal_domains, with mailbox.accept_internal: true, would accept it."
	}
	return p, err
}

// internal reports whether Microsoft 365 says that a message never left the mailbox's own organisation.
// It strips that header from outside mail, so a second one would mean that something else has written it.
func (p *Policy) internal(h message.Header, domain string) bool {
	said := h.Values("X-MS-Exchange-Organization-AuthAs")
	return p.Provider == discover.MicrosoftAuthserv && len(said) == 1 && strings.EqualFold(strings.TrimSpace(said[0]), "Internal") &&
		!address.IsPublicProvider(p.Mailbox.Domain) && !address.IsPublicProvider(domain)
}

// proveBy believes the provider's results where it can, and otherwise downloads the
// message and verifies it. A message that nothing could prove is not downloaded.
func (g *Gate) proveBy(m *Mail, domain string, vouches func(signer string) bool) (proof, error) {
	provider, all := g.Provider.report(m.Header, domain, vouches), signaturesOf(m.Header)
	aligned := slices.DeleteFunc(slices.Clone(all), func(s signature) bool { return !vouches(s.domain) })
	usable := slices.DeleteFunc(slices.Clone(aligned), signature.unusable)

	// The provider does not say which signature passed. So all must be usable, and
	// if they cover different fields, only verifying them can tell what is signed.
	believed := provider.dkim && !provider.forwarded && len(usable) == len(aligned) || provider.spf && g.AcceptSPF
	byAll, byAny := coveredByAll(aligned), coveredByAny(aligned)
	if believed && (len(aligned) == 0 || byAll == byAny) {
		return g.accept(provider, byAll), nil
	}
	var missing string
	switch {
	case len(usable) == 0:
		missing = noSignature(domain, provider, all, aligned)
	case m.Size > g.maxVerified():
		missing = "It is too large to download for checking its signature"
	default:
		raw, err := m.raw()
		if err != nil {
			return proof{}, err
		}
		passed, failure, err := verify(raw, all, usable, g.LookupTXT)
		if passed != nil {
			return g.accept(provider, coveredByAny(passed)), nil
		}
		if err != nil && !m.LastTry {
			return proof{}, err
		} else if err != nil {
			failure = err.Error()
		}
		missing = fmt.Sprintf("Its DKIM signature by %s does not hold (%s): it is forged, was changed on the way, or the domain's key is not published",
			usable[0].domain, failure)
	}
	if believed {
		return proof{proven: true, coverage: byAll}, nil
	}
	advice := "turn on DKIM for " + domain + " at the sender's provider, or write from an account that has it"
	if len(all) == 0 && m.Header.Get("X-MS-Exchange-CrossTenant-Id")+m.Header.Get("X-OriginatorOrg") != "" { // only a hint, which anyone can write
		advice = "an administrator of " + domain + " must turn on DKIM in Microsoft's Defender portal: " +
			"without that, Microsoft 365 may sign nothing, and so there is no tenant's key to confirm"
	}
	return unproven(missing, advice, provider), nil
}

// maxVerified is the most that is downloaded only to learn whether a sender may
// be told that their mail is too large.
func (g *Gate) maxVerified() int64 { return max(2*g.MaxBytes, 64<<20) }

// coverage is the fields that count as signed.
type coverage struct{ to, cc, id bool }

func coveredBy(covered func(field string) bool) coverage {
	return coverage{to: covered("to"), cc: covered("cc"), id: covered("message-id")}
}

func coveredByAny(signatures []signature) coverage {
	return coveredBy(func(field string) bool {
		return slices.ContainsFunc(signatures, func(s signature) bool { return s.covers(field) })
	})
}

func coveredByAll(signatures []signature) coverage {
	return coveredBy(func(field string) bool {
		return !slices.ContainsFunc(signatures, func(s signature) bool { return !s.covers(field) })
	})
}

func (g *Gate) accept(provider report, signed coverage) proof {
	if !signed.to && (provider.spf || g.AcceptUnsignedTo) {
		signed.to, signed.cc = true, true
	}
	return proof{proven: true, coverage: signed}
}

func noSignature(domain string, provider report, all, aligned []signature) string {
	signers := provider.signers
	for _, s := range all {
		signers = append(signers, s.domain)
	}
	switch {
	case slices.ContainsFunc(aligned, func(s signature) bool { return s.partial }):
		return "Its DKIM signature has l=, which lets anyone add to the body, so the sender's server must sign without it"
	case len(aligned) > 0 || provider.forwarded:
		return "Its only DKIM signature for " + domain + " is Cloudflare's, which signs whatever it forwards"
	case len(signers) > 0:
		return fmt.Sprintf("It is signed by %s, which cannot vouch for %s", signers[0], domain)
	case provider.login:
		return "It has no DKIM signature, and the provider's auth=pass shows only that someone signed in, not who"
	}
	return "It has no DKIM signature"
}

func unproven(missing, advice string, provider report) proof {
	if provider.ignored != "" {
		missing += ", and " + provider.ignored
	}
	p := proof{why: missing + ". If it is genuine, " + advice + "."}
	if provider.spf {
		p.why = strings.TrimSuffix(p.why, ".") + ". SPF did pass, which mailbox.accept_spf: true would accept."
		p.fix.AcceptSPF = true
	}
	return p
}
