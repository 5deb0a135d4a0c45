package config

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"correo/mail/account/discover"
	"correo/mail/account/signin"
)

// IMAPHost is the name of the IMAP server, or "".
func (m Mailbox) IMAPHost() string {
	server, _ := signin.ParseServer(signin.IMAP, m.IMAP) // zero if there is none
	return server.Host
}

// Server returns the URL of one of the two servers.
func (m Mailbox) Server(protocol signin.Protocol) string {
	if protocol == signin.IMAP {
		return m.IMAP
	}
	return m.SMTP
}

// UsesOAuth reports whether the mailbox signs in with a token and not a password.
func (m Mailbox) UsesOAuth() bool { return m.OAuth != OAuth{} }

// SignsInLike reports whether a connection to one mailbox would serve for the other.
func (m Mailbox) SignsInLike(o Mailbox) bool {
	return m.Address == o.Address && m.IMAP == o.IMAP && m.SMTP == o.SMTP && m.Login == o.Login && m.CAFile == o.CAFile && m.OAuth == o.OAuth
}

// Over fills in what m leaves out from the settings that were saved, unless those
// are another mailbox's: its authserv must not come to vouch for this one's mail.
func (m Mailbox) Over(saved Mailbox) Mailbox {
	if saved.Address != "" && saved.Address != m.Address {
		return m
	}
	m.IMAP, m.SMTP, m.Login = cmp.Or(m.IMAP, saved.IMAP), cmp.Or(m.SMTP, saved.SMTP), cmp.Or(m.Login, saved.Login)
	m.Authserv, m.CAFile = cmp.Or(m.Authserv, saved.Authserv), cmp.Or(m.CAFile, saved.CAFile)
	m.AcceptSPF, m.AcceptUnsignedTo = m.AcceptSPF || saved.AcceptSPF, m.AcceptUnsignedTo || saved.AcceptUnsignedTo
	m.AcceptInternal = m.AcceptInternal || saved.AcceptInternal
	if m.InternalDomains == nil {
		m.InternalDomains = saved.InternalDomains
	}
	if m.Signers == nil {
		m.Signers = saved.Signers
	}
	m.Aliases = slices.Concat(saved.Aliases, m.Aliases.Without(saved.Aliases))
	if o, was := &m.OAuth, saved.OAuth; o.Provider == was.Provider {
		o.Tenant, o.AuthURL = cmp.Or(o.Tenant, was.Tenant), cmp.Or(o.AuthURL, was.AuthURL)
		o.TokenURL, o.DeviceURL = cmp.Or(o.TokenURL, was.TokenURL), cmp.Or(o.DeviceURL, was.DeviceURL)
	}
	return m
}

// Extras words the settings that discovery would not find again, or is "".
func (m Mailbox) Extras() string {
	m.Address, m.IMAP, m.SMTP = "", "", ""
	text := treeOf(reflect.ValueOf(m)).inline()
	return text[1 : len(text)-1]
}

// WithServers fills in the servers that m lacks with discovered ones.
func (m Mailbox) WithServers(imap, smtp, login string) Mailbox {
	if m.IMAP == "" {
		m.IMAP, m.Login = imap, cmp.Or(m.Login, login)
	}
	m.SMTP = cmp.Or(m.SMTP, smtp)
	return m
}

// WithProvider pins the provider's id where its servers do not tell it. found may be zero.
func (m Mailbox) WithProvider(found discover.Provider) Mailbox {
	m.Authserv = cmp.Or(m.Authserv, discover.BridgeAuthserv(m.Address[strings.LastIndexByte(m.Address, '@')+1:], m.IMAPHost(), found))
	return m
}
