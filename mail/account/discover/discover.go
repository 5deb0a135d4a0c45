// Package discover finds a mailbox's servers from its address, and knows what
// the large providers ask of a mail client.
//
// It sends nothing but the domain to anyone, follows no redirect, never dials a
// private address, and never offers a server without TLS. DNS can be forged, so
// callers show the servers that were found before a password goes to them.
package discover

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"correo/mail/account/signin"
	"correo/mail/address"
)

// searchTimeout bounds a whole search.
const searchTimeout = 4800 * time.Millisecond

// Source is how servers were found.
type Source string

// The sources, best first.
const (
	Known      Source = "known"
	Autoconfig Source = "autoconfig"
	WellKnown  Source = "well-known"
	ISPDB      Source = "ispdb"
	MX         Source = "mx"
	SRV        Source = "srv"
	Guess      Source = "guess"
)

// Describe words the source for the operator.
func (s Source) Describe() string {
	return map[Source]string{
		Known:      "a known provider",
		Autoconfig: "from the domain's autoconfig",
		WellKnown:  "from the domain's .well-known file",
		ISPDB:      "from Thunderbird's provider database",
		MX:         "from the domain's MX record",
		SRV:        "from the domain's SRV records",
		Guess:      "only a guess",
	}[s]
}

// Result is where a mailbox lives.
type Result struct {
	Address  string   `json:"address"`
	IMAP     string   `json:"imap"`
	SMTP     string   `json:"smtp"`
	Login    string   `json:"login,omitempty"` // empty when it is the address
	Source   Source   `json:"source"`
	Provider Provider `json:"provider"`
}

// Resolver is the part of [net.Resolver] that a Finder uses.
type Resolver interface {
	LookupMX(ctx context.Context, name string) ([]*net.MX, error)
	LookupSRV(ctx context.Context, service, proto, name string) (string, []*net.SRV, error)
}

// Finder searches for servers. The zero Finder uses the real network, and never
// looks up a reserved name such as example.com or anything under .test.
type Finder struct {
	DNS  Resolver
	HTTP http.RoundTripper
}

// method is one way to find servers.
type method func(context.Context, address.Address) (Result, error)

// Find returns the best servers that turn up within five seconds, and at worst a
// guess. It fails only for a bad address, or when ctx ends first.
func (f Finder) Find(ctx context.Context, text string) (Result, error) {
	a, err := address.Parse(text)
	if err != nil {
		return Result{}, err
	}
	if k, ok := byDomain(a.Domain); ok {
		return k.result(a, Known), nil
	}
	if f.offLimits(a.Domain) {
		return guess(a, nil), nil
	}
	search, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	found, err := best(search, a,
		f.document(Autoconfig, autoconfigURL(a.Domain)),
		f.document(WellKnown, "https://"+a.Domain+"/.well-known/autoconfig/mail/config-v1.1.xml"),
		f.document(ISPDB, ispdbURL(a.Domain)),
		f.viaMX,
		f.viaSRV,
	)
	switch {
	case ctx.Err() != nil:
		return Result{}, fmt.Errorf("find the servers of %s: %w", a.Domain, ctx.Err())
	case err != nil:
		return guess(a, err), nil
	}
	return found, nil
}

// Listed reports whether the ISPDB lists the domain, which makes it a public
// provider's. Any failure to ask counts as no.
func (f Finder) Listed(ctx context.Context, domain string) bool {
	domain, err := address.Domain(domain)
	if err != nil || f.offLimits(domain) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	_, err = f.fetch(ctx, ispdbURL(domain))
	return err == nil
}

func (f Finder) offLimits(domain string) bool {
	return (f.DNS == nil || f.HTTP == nil) && reserved(domain)
}

func guess(a address.Address, cause error) Result {
	r := newResult(a, Guess,
		signin.Server{Protocol: signin.IMAP, Host: "imap." + a.Domain, Port: 993},
		signin.Server{Protocol: signin.SMTP, Host: "smtp." + a.Domain, Port: 465})
	if name, ok := lacksIMAP(cause); ok {
		r.Provider.Warnings = append(r.Provider.Warnings, name+" publishes no encrypted IMAP server, and Correo reads mail no other way.")
	}
	return r
}

// newResult names the provider after the domain unless the IMAP host is a known one.
func newResult(a address.Address, source Source, imap, smtp signin.Server) Result {
	r := Result{Address: a.String(), IMAP: imap.String(), SMTP: smtp.String(), Source: source, Provider: Provider{Name: a.Domain}}
	if k, ok := byHost(imap.Host); ok {
		r.Provider = k.forDomain(a.Domain).provider()
	}
	return r
}

// Resembles returns the known provider's domain that a domain may be a slip for, or "".
func Resembles(domain string) string {
	if _, known := byDomain(domain); known {
		return ""
	}
	for _, provider := range providers {
		for _, known := range strings.Fields(provider.domains) {
			slips := len(known)/9 + 1 // two swapped letters count twice, and a short name is near too many others
			if levenshtein.ComputeDistance(domain, known) <= slips {
				return known
			}
		}
	}
	return ""
}
