package proxy

import (
	"net/netip"
	"testing"
)

func TestEntriesAreReadInTheirPlainestForm(t *testing.T) {
	for entry, want := range map[string]string{
		"Packages.Example.": "packages.example", "*.Docs.example:8443": "*.docs.example:8443", "bücher.example": "xn--bcher-kva.example",
		"127.0.0.1:11434": "127.0.0.1:11434", "[::FFFF:10.0.0.1]:81": "10.0.0.1:81", "2001:DB8::1": "2001:db8::1", "gateway": "gateway",
	} {
		if host, err := Parse(entry); err != nil || host.String() != want {
			t.Errorf("%q is read as %q, with %v", entry, host, err)
		}
	}
	for _, entry := range []string{
		"", "*", "*.example", "*.10.0.0.1", "a.*.example", "https://a.example", "a.example/path", "10.0.0.0/8", "a.example:0", "a.example:http",
		"2130706433", "0x7f.1", "a..example", "localhost", "127.0.0.1:80", "[fe80::1%eth0]:80", "a b.example", "a.example\n[Correo]",
	} {
		if host, err := Parse(entry); err == nil {
			t.Errorf("%q is taken for %q", entry, host)
		}
	}
}

func TestWhatAnEntryCovers(t *testing.T) {
	list := ParseAll("a.example", "*.docs.example", "db.example:5432")
	for target, want := range map[string]bool{
		"a.example:80": true, "a.example:443": true, "a.example:22": false, "b.a.example:443": false,
		"x.y.docs.example:443": true, "docs.example:443": false, "evildocs.example:443": false, "db.example:5432": true, "db.example:443": false,
	} {
		if host, _ := parseHost(target); list.Covers(host) != want {
			t.Errorf("that %s is covered should be %v", target, want)
		}
	}
}

func TestWhichAddressesArePublic(t *testing.T) {
	for address, want := range map[string]bool{
		"203.0.113.7": true, "2001:db8::1": true, "64:ff9b::cb00:7107": true,
		"127.0.0.2": false, "0.0.0.0": false, "10.1.2.3": false, "169.254.1.1": false, "100.64.0.1": false, "224.0.0.1": false,
		"::": false, "::1": false, "fd00::1": false, "fe80::1": false, "::ffff:192.168.0.1": false, "64:ff9b::a00:1": false,
	} {
		if isPublic(netip.MustParseAddr(address)) != want {
			t.Errorf("that %s is public should be %v", address, want)
		}
	}
}
