package config

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"correo/agents/base/lazyregexp"
	"correo/mail/account/signin"
	"correo/mail/address"
	"correo/mail/carrier"
)

// clean puts every value in its clean form and returns the first that is wrong.
func (c *Config) clean() *Fault {
	faults := []*Fault{ // every step runs, whatever an earlier one has found
		c.Mailbox.clean(), c.Carrier.clean(), c.cleanAllow(), c.cleanAgents(), c.cleanSchedules(), c.Limits.check(), cleanRecipient("alerts", &c.Alerts),
		checkListen("listen", c.Listen), checkListen("metrics", c.Metrics), c.ListenTLS.check(),
	}
	return cmp.Or(faults...)
}

// Check returns the first value that is wrong, as saving would.
func (c *Config) Check() error { return asError(c.clean()) }

// Clean checks a mailbox that is not saved yet and puts it in its clean form.
func (m *Mailbox) Clean() error { return asError(m.clean()) }

// Clean checks an agent that is not saved yet and puts it in its clean form.
func (a *Agent) Clean() error { return asError(a.clean("")) }

func asError(fault *Fault) error {
	if fault == nil {
		return nil
	}
	return fault
}

func (m *Mailbox) clean() *Fault {
	if m.Address != "" {
		a, err := address.Parse(m.Address)
		if err != nil {
			return faultIn("mailbox.address", "%v", err)
		}
		if base, _ := a.Untag(); base != a {
			return faultIn("mailbox.address", "the +tag is how agents are told apart, so name the mailbox without one: %s", base)
		}
		m.Address = a.String()
	}
	m.Login, m.Authserv = strings.TrimSpace(m.Login), tidy(m.Authserv)
	if strings.ContainsAny(m.Authserv, " ;@") {
		return faultIn("mailbox.authserv", "authserv is only the first word of the provider's Authentication-Results header, like mx.example.com")
	}
	faults := []*Fault{cleanServer(signin.IMAP, &m.IMAP), cleanServer(signin.SMTP, &m.SMTP), m.OAuth.clean(), m.cleanSigners(), m.cleanInternalDomains()}
	return cmp.Or(faults...)
}

func (m *Mailbox) cleanInternalDomains() *Fault {
	var clean Words
	for _, written := range m.InternalDomains {
		for _, name := range strings.FieldsFunc(written, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			domain, err := address.Domain(strings.TrimPrefix(name, "@"))
			if err != nil || address.IsPublicProvider(domain) {
				return faultIn("mailbox.internal_domains", "%q is not a domain of an organisation's own; write it like sales.example", name)
			}
			if !slices.Contains(clean, domain) {
				clean = append(clean, domain)
			}
		}
	}
	m.InternalDomains = clean
	return nil
}

func (m *Mailbox) cleanSigners() *Fault {
	var clean Signers
	for _, name := range slices.Sorted(maps.Keys(m.Signers)) {
		domain, badDomain := address.Domain(strings.TrimLeft(strings.TrimSpace(name), "*@"))
		signer, badSigner := address.Domain(strings.TrimSpace(m.Signers[name]))
		switch {
		case badDomain != nil || address.IsPublicProvider(domain) || address.IsPublicSuffix(domain):
			return faultIn("mailbox.signers", "%q is not a company's own domain; write a pair like company.example: company.onmicrosoft.com", name)
		case badSigner != nil || !address.IsTenant(signer):
			return faultIn("mailbox.signers", "%q is no tenant's default key, which is a name under onmicrosoft.com or gappssmtp.com", m.Signers[name])
		}
		clean = clean.With(domain, signer)
	}
	m.Signers = clean
	return nil
}

// With returns a copy with one more signer.
func (s Signers) With(domain, signer string) Signers {
	all := Signers{}
	maps.Copy(all, s)
	all[domain] = signer
	return all
}

func cleanServer(protocol signin.Protocol, text *string) *Fault {
	if *text == "" {
		return nil
	}
	server, err := signin.ParseServer(protocol, *text)
	if err != nil {
		return faultIn("mailbox."+string(protocol), "%v", err)
	}
	*text = server.String()
	return nil
}

func (o *OAuth) clean() *Fault {
	if *o == (OAuth{}) {
		return nil
	}
	o.ClientID = strings.TrimSpace(o.ClientID)
	if o.ClientID == "" {
		return faultIn("mailbox.oauth", "OAuth needs the id of a client that you have registered; give --client-id (mailbox.oauth.client_id)")
	}
	return oneOf("mailbox.oauth.provider", "an OAuth provider", &o.Provider, "google", "microsoft")
}

func (c *Carrier) clean() *Fault {
	if c.Domain != "" {
		domain, err := address.Domain(strings.TrimPrefix(strings.TrimSpace(c.Domain), "@"))
		if err != nil {
			return faultIn("carrier.domain", "%v; write the one that the carrier has verified, like example.com", err)
		}
		c.Domain = domain
	}
	c.Region = tidy(c.Region)
	if c.Name == "" && *c == (Carrier{}) {
		return nil
	}
	return cmp.Or(
		oneOf("carrier.name", "a carrier", &c.Name, carrier.Names()...),
		checkKeyName("carrier.key", c.Key), checkURL("carrier.url", c.URL))
}

func (c *Config) cleanAllow() *Fault {
	own, err := address.FromSpec(c.Mailbox.Address)
	for i, entry := range c.Allow.List() {
		if err == nil && address.Address(entry).Reaches(own) {
			return faultIn(fmt.Sprintf("allow[%d]", i), "%s is the mailbox itself, whose own mail is never read; list the account that you write from", entry)
		}
	}
	return nil
}

func (c *Config) cleanAgents() *Fault {
	for i := range c.Agents {
		agent, key := &c.Agents[i], fmt.Sprintf("agents[%d]", i)
		if fault := agent.clean(key); fault != nil {
			return fault
		}
		if c.Agent(agent.Name) != agent {
			return faultIn(key+".name", "there is already an agent named %s; choose another name, or edit that one", agent.Name)
		}
	}
	c.DefaultAgent = tidy(c.DefaultAgent)
	if c.DefaultAgent != "" && c.DefaultAgent != NoAgent && c.Agent(c.DefaultAgent) == nil {
		return faultIn("default_agent", "there is no agent %q to be the default; name one of the agents, or none", c.DefaultAgent)
	}
	return nil
}

const maxParallel = 64

// cleanRecipient does not ask the list, so that denying someone never makes the file invalid.
func cleanRecipient(key string, text *string) *Fault {
	if strings.TrimSpace(*text) == "" {
		*text = ""
		return nil
	}
	a, err := address.Parse(*text)
	if err != nil {
		return faultIn(key, "%v", err)
	} else if a.Local == "*" {
		return faultIn(key, "this must be one person's address, and not a whole domain")
	}
	*text = a.String()
	return nil
}

func (l Limits) check() *Fault {
	if min(l.TurnsPerDay, l.ThreadTurnsPerHour, l.MessageMB, l.KeepDays) < 0 || min(l.TurnTimeout, l.VerifyTimeout, l.NoteAfter) < 0 {
		return faultIn("limits", "a limit cannot be negative; leave it out for the default")
	}
	return nil
}

func (k KeyPair) check() *Fault {
	if (k.Cert == "") != (k.Key == "") {
		return faultIn("listen_tls", "listen_tls needs both cert and key")
	}
	return nil
}

func checkListen(key, addr string) *Fault {
	if addr == "" {
		return nil
	}
	_, port, _ := net.SplitHostPort(addr)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return faultIn(key, "%q is not an address to listen on; write it like 127.0.0.1:7465", addr)
	}
	return nil
}

func checkURL(key, text string) *Fault {
	if text == "" {
		return nil
	}
	if u, err := url.Parse(text); err != nil || u.Host == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https" {
		return faultIn(key, "the url must begin https:// or http:// and hold no password")
	}
	return nil
}

var (
	variable = lazyregexp.New(`^[A-Za-z_]\w*$`)
	keyName  = lazyregexp.New(`^[A-Z][A-Z0-9_]{0,63}$`)
)

// checkKeyName does not repeat a bad name, which is most likely the key itself.
func checkKeyName(key, name string) *Fault {
	if name != "" && !keyName().MatchString(name) {
		return faultIn(key, "key is the name of a secret in capitals, like MY_API_KEY, never the key itself; store that with `correo secret set NAME`")
	}
	return nil
}

// CheckSecretName refuses a name that could not also be an environment variable.
func CheckSecretName(name string) error {
	if !variable().MatchString(name) {
		return &Fault{Cause: "a secret's name is letters, digits and _, like MAILGUN_API_KEY"}
	}
	return nil
}

func oneOf(key, what string, value *string, choices ...string) *Fault {
	*value = tidy(*value)
	if !slices.Contains(choices, *value) {
		return faultIn(key, "%q is not %s; choose one of %s", *value, what, strings.Join(choices, ", "))
	}
	return nil
}

func tidy(word string) string { return strings.ToLower(strings.TrimSpace(word)) }
