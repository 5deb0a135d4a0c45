package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"correo/agents/base/lazyregexp"
)

// Host is a name or an address, with a port. It is an entry of a list, or where a program wants to go.
type Host struct {
	Name string // in lower-case ASCII without a final dot, or an address; an entry's may begin with "*."
	Port uint16 // 0 stands for both 80 and 443
}

const wildcard = "*."

var hostName = lazyregexp.New(`^([a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9_])?\.)*[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`)

// Parse reads an entry: a name, *.domain, or a name or an address with a port.
func Parse(entry string) (Host, error) {
	entry = strings.TrimSpace(entry)
	if strings.ContainsAny(entry, "/@ ") {
		return Host{}, fmt.Errorf("%q is more than a host; write only its name, like packages.example or 127.0.0.1:11434", entry)
	}
	rest, wild := strings.CutPrefix(entry, wildcard)
	host, err := parseHost(rest)
	if err != nil {
		return Host{}, fmt.Errorf("%q %w; write it like packages.example, \"*.docs.example\" or 127.0.0.1:11434", entry, err)
	}
	switch {
	case wild && (host.isAddress() || !strings.Contains(host.Name, ".")):
		return Host{}, fmt.Errorf("%q is too wide; a wildcard stands before a domain, like \"*.docs.example\"", entry)
	case wild:
		host.Name = wildcard + host.Name
	case host.isLoopback() && host.Port < firstFreePort:
		return Host{}, fmt.Errorf("%q is on this machine, where a turn can be given only a port from %d up; name one, like 127.0.0.1:11434",
			entry, firstFreePort)
	}
	return host, nil
}

// firstFreePort is the lowest that a process without privileges can listen on.
const firstFreePort = 1024

// parseHost takes no wildcard. It refuses the odd ways to write an address, such as 0x7f.1, since no name ends in a number.
func parseHost(text string) (host Host, err error) {
	name, port, err := net.SplitHostPort(text)
	if err != nil {
		name = strings.Trim(text, "[]")
	} else if host.Port, err = parsePort(port); err != nil {
		return Host{}, err
	}
	if address, err := netip.ParseAddr(name); err == nil && address.Zone() == "" {
		host.Name = address.Unmap().String()
		return host, nil
	}
	host.Name, err = idna.ToASCII(strings.ToLower(strings.TrimSuffix(name, ".")))
	if err != nil || len(host.Name) > 253 || !hostName().MatchString(host.Name) {
		return Host{}, errors.New("is not a host's name or address")
	}
	return host, nil
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("has no port from 1 to 65535")
	}
	return uint16(port), nil
}

// HostOf returns where an http or https URL leads.
func HostOf(u *url.URL) (Host, error) {
	usual := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	return parseHost(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), usual)))
}

func (h Host) String() string {
	if h.Port == 0 {
		return h.Name
	}
	return net.JoinHostPort(h.Name, strconv.Itoa(int(h.Port)))
}

// Entry is the shortest entry that covers a host.
func (h Host) Entry() Host {
	if h.Port == 80 || h.Port == 443 {
		h.Port = 0
	}
	return h
}

func (h Host) isWildcard() bool { return strings.HasPrefix(h.Name, wildcard) }

func (h Host) isAddress() bool {
	_, err := netip.ParseAddr(h.Name)
	return err == nil
}

func (h Host) isLoopback() bool {
	address, _ := netip.ParseAddr(h.Name)
	return h.Name == "localhost" || address.IsLoopback()
}

// Covers reports whether an entry is for a host. A wildcard is for the names under its domain, and not for that itself.
func (h Host) Covers(other Host) bool {
	if h.Port != other.Port && h.Port != other.Entry().Port {
		return false
	}
	if h.isWildcard() {
		return strings.HasSuffix(other.Name, h.Name[1:])
	}
	return h.Name == other.Name
}

// Hosts is a list of entries.
type Hosts []Host

// ParseAll reads entries that are known to be good, and leaves out any that is not.
func ParseAll(entries ...string) (hosts Hosts) {
	for _, entry := range entries {
		if host, err := Parse(entry); err == nil {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// Covers reports whether any entry is for a host.
func (all Hosts) Covers(host Host) bool {
	return slices.ContainsFunc(all, func(entry Host) bool { return entry.Covers(host) })
}

func (all Hosts) namesExactly(host Host) bool {
	return slices.ContainsFunc(all, func(entry Host) bool { return !entry.isWildcard() && entry.Covers(host) })
}
