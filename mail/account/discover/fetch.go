package discover

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"syscall"

	"correo/mail/address"
)

const maxDocument = 256 << 10

func autoconfigURL(domain string) string {
	return "https://autoconfig." + domain + "/mail/config-v1.1.xml"
}

func ispdbURL(domain string) string { return "https://autoconfig.thunderbird.net/v1.1/" + domain }

// document is the method that reads the autoconfig document at url.
func (f Finder) document(source Source, url string) method {
	return func(ctx context.Context, a address.Address) (Result, error) {
		doc, err := f.fetch(ctx, url)
		if err != nil {
			return Result{}, err
		}
		return doc.result(a, source)
	}
}

// fetch uses a bare transport, which follows no redirect.
func (f Finder) fetch(ctx context.Context, url string) (*document, error) {
	transport := f.HTTP
	if transport == nil {
		dialer := &net.Dialer{Control: func(_, addr string, _ syscall.RawConn) error { return refusePrivate(addr) }}
		transport = &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: maxDocument}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("get %s: %s", url, response.Status)
	}
	return parse(io.LimitReader(response.Body, maxDocument))
}

// refusePrivate is asked after resolution, so a name cannot lead into the local network.
func refusePrivate(hostPort string) error {
	target, err := netip.ParseAddrPort(hostPort)
	if err != nil {
		return err
	}
	ip := target.Addr().Unmap()
	if !ip.IsGlobalUnicast() || ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip) {
		return fmt.Errorf("%s is a private address", ip)
	}
	return nil
}

// publicHost cleans a host name that a stranger supplied, and refuses addresses
// and names that can only be local.
func publicHost(name string) (string, error) {
	host, err := address.Domain(strings.TrimSpace(name))
	if err != nil {
		return "", err
	}
	dot := strings.LastIndexByte(host, '.')
	if top := host[dot+1:]; dot < 0 || top[0] <= '9' || top == "localhost" || top == "local" || top == "internal" {
		return "", fmt.Errorf("%s is not a public host name", host)
	}
	return host, nil
}

// reserved reports the names of RFC 2606 and RFC 6761, which nobody serves.
func reserved(domain string) bool {
	return under(domain, "test", "example", "invalid", "localhost", "example.com", "example.net", "example.org")
}

// under reports whether name is one of the domains, or below one.
func under(name string, domains ...string) bool {
	return slices.ContainsFunc(domains, func(d string) bool { return name == d || strings.HasSuffix(name, "."+d) })
}
