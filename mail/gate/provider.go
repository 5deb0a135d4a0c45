package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"correo/mail/account/discover"
	"correo/mail/address"
	"correo/mail/message"
)

const resultsField = "Authentication-Results"

// Authserv is the id under which the mailbox's provider writes its own
// Authentication-Results, or "" if no such header is believed.
type Authserv string

// ProviderOf returns the pinned id if there is one, and otherwise the one that
// goes with the IMAP host. It never comes from a message.
func ProviderOf(imapHost, pinned string) Authserv {
	return Authserv(cmp.Or(pinned, discover.Authserv(imapHost)))
}

func within(name, domain string) bool { return name == domain || strings.HasSuffix(name, "."+domain) }

// report is what the provider found, as far as it bears on the From domain.
type report struct {
	dkim, spf bool     // an aligned pass
	signers   []string // the domains of other passes
	forwarded bool     // an aligned pass rests on a forwarder's key
	login     bool     // auth=pass
	ignored   string   // why a header was there and not believed
}

func (a Authserv) report(h message.Header, domain string, vouches func(signer string) bool) (r report) {
	methods, ignored := a.methods(h)
	r.ignored = ignored
	for _, m := range methods {
		if m.result != "pass" {
			continue
		}
		switch m.name {
		case "dkim":
			signer := domainOf(cmp.Or(m.properties["header.d"], m.properties["header.i"]))
			if vouches(signer) {
				r.dkim, r.forwarded = true, r.forwarded || isForwarder(m.properties["header.s"])
			} else if signer != "" {
				r.signers = append(r.signers, signer)
			}
		case "spf":
			r.spf = r.spf || address.Aligned(domainOf(m.properties["smtp.mailfrom"]), domain)
		case "auth":
			r.login = true
		}
	}
	return r
}

// methods returns the provider's own results. Anything below its topmost header
// came with the message, and so from the sender.
func (a Authserv) methods(h message.Header) (methods []method, ignored string) {
	var top *results
	for _, field := range h.Fields() {
		if !strings.EqualFold(field.Name, resultsField) {
			if top != nil {
				break
			}
			continue
		}
		r, ok := parseResults(unquoteSender(field.Value, h))
		switch {
		case !ok || strings.ContainsAny(h.Get("Return-Path"), `"();\`):
			return nil, "its Authentication-Results header, or the envelope sender copied into it, is malformed"
		case top == nil && !a.wrote(r):
			return nil, a.foreign(r)
		case top != nil && r.id != top.id:
			return methods, ""
		}
		// Proton gives each method a header of its own, so one that comes again is the sender's.
		proton := within(r.id, discover.ProtonAuthserv)
		if proton && slices.ContainsFunc(r.methods, func(m method) bool {
			return slices.ContainsFunc(methods, func(earlier method) bool { return earlier.name == m.name })
		}) {
			break
		}
		top, methods = &r, append(methods, r.methods...)
		if !proton && !within(r.id, discover.FastmailAuthserv) { // only these write several in a row
			break
		}
	}
	return methods, ""
}

// unquoteSender takes off the quotes that Gmail puts around an envelope sender with an = in it.
// Return-Path shows that they are not the sender's own, and must itself be free of such marks.
func unquoteSender(results string, h message.Header) string {
	sender := strings.Trim(h.Get("Return-Path"), "<> ")
	if !strings.Contains(sender, "=") || strings.ContainsAny(sender, " \t") {
		return results
	}
	return strings.Replace(results, `smtp.mailfrom="`+sender+`"`, "smtp.mailfrom="+sender, 1)
}

func (a Authserv) wrote(r results) bool {
	if r.id == "" {
		return a == discover.MicrosoftAuthserv
	}
	return a != "" && within(r.id, string(a))
}

// unpinned returns the id of the topmost header, if none is believed and that one has a pass for the domain.
func (a Authserv) unpinned(h message.Header, domain string) string {
	top, ok := parseResults(unquoteSender(h.Get(resultsField), h))
	if a != "" || !ok || top.id == "" {
		return ""
	}
	found := Authserv(top.id).report(h, domain, func(signer string) bool { return address.Aligned(signer, domain) })
	if !found.dkim && !found.spf {
		return ""
	}
	return top.id
}

func (a Authserv) foreign(r results) string {
	if a == "" && r.id != "" {
		return fmt.Sprintf("its Authentication-Results header by %[1]s is not believed (if that is your provider, and it stamps every message, "+
			"set mailbox.authserv: %[1]s)", r.id)
	}
	return fmt.Sprintf("its top Authentication-Results header is by %s, not by %s", cmp.Or(r.id, "no named server"), cmp.Or(string(a), "a known provider"))
}

// domainOf returns the domain of an address, an @domain or a domain, or "".
func domainOf(value string) string {
	value = strings.Trim(value, "<>")
	domain, _ := address.Domain(value[strings.LastIndexByte(value, '@')+1:])
	return domain
}
