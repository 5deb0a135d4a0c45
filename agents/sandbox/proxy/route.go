package proxy

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

var dialer = net.Dialer{Timeout: 30 * time.Second}

// route is the way to a host that is allowed.
type route struct {
	host     Host
	trusted  bool // an entry names it exactly, so it may be at any address
	upstream *url.URL
}

type refusedError struct {
	host Host
	why  string
}

func (e *refusedError) Error() string {
	return "Correo refused " + e.host.Entry().String() + ": " + e.why + "."
}

func (p *Proxy) refuse(host Host, private bool, why string) error {
	entry := host.Entry().String()
	p.tell("network: refused "+entry+", since "+why, &Refusal{Host: entry, Private: private, Quiet: p.Quiet.Covers(host)})
	return &refusedError{host, why}
}

func (p *Proxy) reached(host Host) { p.tell("network: reached "+host.Entry().String(), nil) }

// routeTo decides by the name and the port alone.
func (p *Proxy) routeTo(host Host, scheme string) (way route, err error) {
	way = route{host: host, trusted: p.Listed.namesExactly(host)}
	if !p.Listed.Covers(host) && !p.Opened.Covers(host) {
		address, _ := netip.ParseAddr(host.Name)
		return way, p.refuse(host, host.isLoopback() || address.IsValid() && !isPublic(address), "it is not among this agent's hosts")
	}
	if p.Upstream == nil {
		return way, nil
	}
	if way.upstream, err = p.Upstream(&url.URL{Scheme: scheme, Host: host.String()}); err != nil {
		return way, errors.New("the operator's proxy is not a valid URL") // its own words may hold a password
	}
	return way, nil
}

// dial connects to the very addresses that it has checked, so that a second answer from DNS changes nothing.
func (p *Proxy) dial(ctx context.Context, way route) (conn net.Conn, err error) {
	targets := []Host{way.host}
	if !way.trusted {
		if targets, err = p.publicAddresses(ctx, way); err != nil {
			return nil, err
		}
	}
	for _, target := range targets {
		if conn, err = dialVia(ctx, way.upstream, target); err == nil {
			p.reached(way.host)
			return conn, nil
		}
	}
	return nil, err
}

// publicAddresses puts IPv4 first, since a machine whose IPv6 leads nowhere would wait long for each.
func (p *Proxy) publicAddresses(ctx context.Context, way route) (targets []Host, err error) {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", way.host.Name)
	if err != nil && way.upstream != nil {
		return nil, p.refuse(way.host, true, "its address cannot be checked from here, and no entry names it exactly")
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(addresses, func(a, b netip.Addr) int { return a.Unmap().BitLen() - b.Unmap().BitLen() })
	for _, address := range addresses {
		if !isPublic(address) || isOurs(address) {
			return nil, p.refuse(way.host, true, "it leads to a private address, and no entry names it exactly")
		}
		targets = append(targets, Host{address.Unmap().String(), way.host.Port})
	}
	return targets, nil
}

// notPublic are the ranges that netip has no word for.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"), // carriers' and VPNs'
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("64:ff9b:1::/48"),
	netip.MustParsePrefix("2002::/16"),
	netip.MustParsePrefix("fec0::/10"),
}

// nat64 holds an IPv4 address in its last four bytes.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func isPublic(address netip.Addr) bool {
	address = address.Unmap()
	if nat64.Contains(address) {
		address, _ = netip.AddrFromSlice(address.AsSlice()[12:])
	}
	inRange := func(prefix netip.Prefix) bool { return prefix.Contains(address) }
	return address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc(notPublic, inRange)
}

// isOurs reports whether a public address is this machine's, where its services listen too. In doubt, it is.
func isOurs(address netip.Addr) bool {
	own, err := net.InterfaceAddrs()
	return err != nil || slices.ContainsFunc(own, func(a net.Addr) bool {
		prefix, _ := netip.ParsePrefix(a.String())
		return prefix.Addr() == address.Unmap()
	})
}
