package gate

import (
	"fmt"
	"slices"
	"strings"

	"correo/mail/address"
)

// Until a company sets up DKIM, its provider signs with a key named after its tenant. A forger can
// have a tenant too, so which one stands for a domain is learned only from a mail that holds a secret.

// tenantOf returns the one default key that a message claims to be signed with, or "".
func (g *Gate) tenantOf(m *Mail, domain string) string {
	claimed := g.Provider.report(m.Header, domain, func(string) bool { return false }).signers
	for _, s := range signaturesOf(m.Header) {
		claimed = append(claimed, s.domain)
	}
	claimed = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(claimed, func(name string) bool { return !address.IsTenant(name) }))))
	if len(claimed) != 1 || address.IsPublicProvider(domain) {
		return ""
	}
	return claimed[0]
}

// proveTenant checks that a tenant has really signed the message. SPF would not show that.
func (g *Gate) proveTenant(m *Mail, domain, tenant string) (proof, error) {
	strict := *g
	strict.AcceptSPF = false
	return strict.proveBy(m, domain, func(signer string) bool { return signer == tenant })
}

// confirm decides on a listed sender's mail that is not proven. It is dropped, unless it is
// the reply to a confirmation, with its code.
func (g *Gate) confirm(m *Mail, v Verdict, unproven proof) (Verdict, error) {
	tenant := g.tenantOf(m, v.From.Domain)
	dropped := v.drop(Unsigned, unproven.why)
	dropped.Fix = unproven.fix
	if tenant == "" || tenant == g.Signers[v.From.Domain] || unproven.fix.AcceptInternal || !v.From.Plain() {
		return dropped, nil
	}
	dropped.Fix = Fix{ConfirmSigner: v.From.String()}
	dropped.Why = fmt.Sprintf("It is signed only by %s, the default key of a tenant that has not set up DKIM, and a forger could have such a key too. "+
		"Turn on DKIM for %s, or have its sender confirm that key by replying to one mail (mailbox.signers).", tenant, v.From.Domain)
	if m.Memory == nil || m.Size > g.MaxBytes {
		return dropped, nil
	}
	codes, err := m.Memory.Codes(v.From)
	if err != nil || len(codes) == 0 {
		return dropped, err
	}
	signed, err := g.proveTenant(m, v.From.Domain, tenant)
	if err != nil || !signed.proven {
		return dropped, err
	}
	read, err := g.read(m, v)
	if err != nil || read.Reason != "" {
		return dropped, err
	}
	// Only the body counts, since the signature may leave any header out.
	if !slices.ContainsFunc(codes, func(code string) bool { return Phrase(strings.ToLower(code)).In(read.Message.Plain, read.Message.HTML) }) {
		return dropped, nil
	}
	read.Signer = tenant
	read.Keys, err = g.keys(m, v.From, signed)
	return read, err
}
