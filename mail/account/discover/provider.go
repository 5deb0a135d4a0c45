package discover

import (
	"slices"
	"strings"

	"correo/mail/address"
)

// Provider is what an operator should know before signing in. Of a provider that
// Correo has no facts about, only Name is set.
type Provider struct {
	Name string `json:"name"`
	// PasswordPage is where the provider makes app passwords, or explains them.
	PasswordPage string `json:"password_page,omitempty"`
	// AppPassword means that the account's ordinary password is refused.
	AppPassword  bool     `json:"app_password"`
	Prerequisite string   `json:"prerequisite,omitempty"`
	Warnings     []string `json:"warnings,omitempty"`
	NoPassword   bool     `json:"no_password"`
	OAuth        string   `json:"oauth,omitempty"` // "google" or "microsoft"
	// NoPlus means that agents+scout@ is not delivered.
	NoPlus bool `json:"no_plus_addresses"`
	// SavesSent means that its SMTP server files a copy in Sent by itself.
	SavesSent bool `json:"saves_sent"`
}

// known is a provider that needs no look-up.
type known struct {
	Provider
	imap, smtp string
	domains    string // parted by spaces, as are the two below
	mx         string // suffixes
	hosts      string // other names of its servers, or their suffixes
	localLogin bool
	// authserv is its id in Authentication-Results, if it puts that header on top of every message.
	authserv string
	// business names the offer that serves a customer's own domain from the same servers.
	business string
}

// ByHost returns the known provider that runs an IMAP or SMTP host.
func ByHost(host string) (Provider, bool) {
	k, ok := byHost(strings.ToLower(strings.TrimSuffix(host, ".")))
	return k.provider(), ok
}

// Authserv returns the id whose Authentication-Results are believed at an IMAP host, or "".
func Authserv(imapHost string) string {
	k, _ := byHost(imapHost)
	return k.authserv
}

func byHost(host string) (known, bool) {
	return find(func(k known) bool {
		serves := func(url string) bool { return strings.Contains(url, "://"+host+":") }
		// Proton's Bridge is on loopback, where any server may be.
		return host != bridgeHost && (serves(k.imap) || serves(k.smtp) || under(host, strings.Fields(k.hosts)...))
	})
}

func byDomain(domain string) (known, bool) {
	return find(func(k known) bool { return slices.Contains(strings.Fields(k.domains), domain) })
}

func byMX(host string) (known, bool) {
	return find(func(k known) bool { return under(host, strings.Fields(k.mx)...) })
}

func find(match func(known) bool) (known, bool) {
	if i := slices.IndexFunc(providers, match); i >= 0 {
		return providers[i], true
	}
	return known{}, false
}

// forDomain tells Google Workspace from Gmail, and the like.
func (k known) forDomain(domain string) known {
	if k.business == "" || slices.Contains(strings.Fields(k.domains), domain) {
		return k
	}
	business, _ := find(func(other known) bool { return other.Name == k.business })
	return business
}

func (k known) provider() Provider {
	p := k.Provider
	p.Warnings = slices.Clone(p.Warnings)
	if p.NoPlus {
		p.Warnings = append(p.Warnings, p.Name+" has no plus addresses, so only the default agent can be reached, at the mailbox's own address.")
	}
	return p
}

func (k known) result(a address.Address, source Source) Result {
	r := Result{Address: a.String(), IMAP: k.imap, SMTP: k.smtp, Source: source, Provider: k.provider()}
	if k.localLogin {
		r.Login = a.Local
	}
	return r
}

// BridgeAuthserv returns the id to pin for a mailbox behind Proton's Bridge, or "". The Bridge rebuilds
// bodies, so no signature can be verified here. It is on loopback, where any server may be, so it is
// known by the address, or for an own domain by what discovery found.
func BridgeAuthserv(domain, imapHost string, found Provider) string {
	k, _ := byDomain(domain)
	if (imapHost == bridgeHost || imapHost == "localhost") && (k.Name == "Proton" || found.Name == "Proton") {
		return ProtonAuthserv
	}
	return ""
}
