package discover

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"correo/mail/account/signin"
	"correo/mail/address"
)

var errNotOffered = errors.New("not offered")

// best runs the methods side by side and returns the result of the earliest in
// the list that succeeds. Each of them returns when ctx ends.
func best(ctx context.Context, a address.Address, methods ...method) (Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		found Result
		err   error
	}
	outcomes := make([]chan outcome, len(methods))
	for i, try := range methods {
		outcomes[i] = make(chan outcome, 1)
		go func() {
			found, err := try(ctx, a)
			outcomes[i] <- outcome{found, err}
		}()
	}
	failures := errNotOffered
	for _, next := range outcomes {
		o := <-next
		if o.err == nil {
			return o.found, nil
		}
		failures = errors.Join(failures, o.err)
	}
	return Result{}, failures
}

func (f Finder) resolver() Resolver {
	if f.DNS == nil {
		return net.DefaultResolver
	}
	return f.DNS
}

// viaMX finds the provider that hosts a domain of one's own.
func (f Finder) viaMX(ctx context.Context, a address.Address) (Result, error) {
	records, err := f.resolver().LookupMX(ctx, a.Domain)
	if len(records) == 0 {
		return Result{}, cmp.Or(err, errNotOffered)
	}
	preferred := slices.MinFunc(records, func(x, y *net.MX) int { return cmp.Compare(x.Pref, y.Pref) })
	host, err := publicHost(preferred.Host)
	if err != nil {
		return Result{}, err
	}
	if k, ok := byMX(host); ok {
		return k.forDomain(a.Domain).result(a, MX), nil
	}
	base, err := publicsuffix.EffectiveTLDPlusOne(host)
	if err != nil {
		return Result{}, err
	}
	domains := []string{base}
	if _, full, _ := strings.Cut(host, "."); len(full) > len(base) {
		domains = []string{full, base}
	}
	domains = slices.DeleteFunc(domains, func(d string) bool { return d == a.Domain || f.offLimits(d) })
	var methods []method
	for _, url := range []func(string) string{autoconfigURL, ispdbURL} {
		for _, domain := range domains {
			methods = append(methods, f.document(MX, url(domain)))
		}
	}
	return best(ctx, a, methods...)
}

// viaSRV follows RFC 6186 and RFC 8314.
func (f Finder) viaSRV(ctx context.Context, a address.Address) (Result, error) {
	imap, err := f.service(ctx, a.Domain, signin.IMAP, "imap")
	if err != nil {
		return Result{}, err
	}
	smtp, err := f.service(ctx, a.Domain, signin.SMTP, "submission")
	if err != nil {
		return readingOnly(a, SRV, imap), nil
	}
	return newResult(a, SRV, imap, smtp), nil
}

func (f Finder) service(ctx context.Context, domain string, protocol signin.Protocol, name string) (signin.Server, error) {
	for _, service := range []string{name + "s", name} {
		_, records, _ := f.resolver().LookupSRV(ctx, service, "tcp", domain) // sorted by priority
		for _, record := range records {
			if host, err := publicHost(record.Target); err == nil && record.Port != 0 {
				return signin.Server{Protocol: protocol, Host: host, Port: int(record.Port), StartTLS: service == name}, nil
			}
		}
	}
	return signin.Server{}, errNotOffered
}

// readingOnly completes a finding that names no server for sending.
func readingOnly(a address.Address, source Source, imap signin.Server) Result {
	r := newResult(a, source, imap, signin.Server{Protocol: signin.SMTP, Host: imap.Host, Port: 587, StartTLS: true})
	r.Provider.Warnings = append(r.Provider.Warnings, "No encrypted server for sending is published, so that one is a guess.")
	return r
}
