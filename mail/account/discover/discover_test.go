package discover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"correo/mail/account/signin"
)

// world is the DNS and the web as a test wants them.
type world struct {
	pages map[string]string
	mx    []*net.MX
	srv   map[string]*net.SRV
}

const (
	silence  = "never answers"
	redirect = "redirects"
)

func (w world) RoundTrip(r *http.Request) (*http.Response, error) {
	page, ok := w.pages[r.URL.String()]
	response := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(page))}
	switch {
	case !ok:
		response.StatusCode = http.StatusNotFound
	case page == silence:
		<-r.Context().Done()
		return nil, r.Context().Err()
	case page == redirect:
		response.StatusCode, response.Header = http.StatusFound, http.Header{"Location": {"https://elsewhere.test/"}}
	}
	return response, nil
}

func (w world) LookupMX(context.Context, string) ([]*net.MX, error) { return w.mx, nil }

func (w world) LookupSRV(_ context.Context, service, _, _ string) (string, []*net.SRV, error) {
	if record := w.srv[service]; record != nil {
		return "", []*net.SRV{record}, nil
	}
	return "", nil, errors.New("no such record")
}

func (w world) finder() Finder { return Finder{DNS: w, HTTP: w} }

func offering(host, socket string) string {
	return fmt.Sprintf(`<clientConfig><emailProvider><displayName>Squad</displayName><novelty/>
		<incomingServer type="imap"><hostname>%[1]s</hostname><port>993</port><socketType>%[2]s</socketType><username>%%EMAILLOCALPART%%</username></incomingServer>
		<outgoingServer type="smtp"><hostname>%[1]s</hostname><port>587</port><socketType>STARTTLS</socketType></outgoingServer>
		</emailProvider></clientConfig>`, host, socket)
}

func TestFindPrefersTheBetterSource(t *testing.T) {
	type pages = map[string]string
	own, wellKnown, db := autoconfigURL("squad.test"), "https://squad.test/.well-known/autoconfig/mail/config-v1.1.xml", ispdbURL("squad.test")
	a, b := offering("a.%EMAILDOMAIN%", "SSL"), offering("b.test", "SSL")
	const foundA, foundB = " imaps://a.squad.test:993 smtp://a.squad.test:587 ana Squad", " imaps://b.test:993 smtp://b.test:587 ana Squad"
	const guessed = "guess imaps://imap.squad.test:993 smtps://smtp.squad.test:465  squad.test"
	mx := func(host string) []*net.MX { return []*net.MX{{Host: "backup.test.", Pref: 20}, {Host: host, Pref: 1}} }
	srv := map[string]*net.SRV{"imaps": {Target: "."}, "imap": {Target: "in.test.", Port: 143}, "submissions": {Target: "out.test.", Port: 465}}
	for name, c := range map[string]struct {
		world
		want string
	}{
		"autoconfig":  {world{pages: pages{own: a, wellKnown: b, db: b}}, "autoconfig" + foundA},
		"well-known":  {world{pages: pages{own: "<html>", wellKnown: a, db: b}}, "well-known" + foundA},
		"silent site": {world{pages: pages{own: silence, wellKnown: silence, db: b}}, "ispdb" + foundB},
		"host's autoconfig": {
			world{pages: pages{autoconfigURL("eu.host.test"): a, ispdbURL("host.test"): b}, mx: mx("mx.eu.host.test."), srv: srv}, "mx" + foundA,
		},
		"host in the ISPDB": {world{pages: pages{ispdbURL("host.test"): b}, mx: mx("mx.eu.host.test.")}, "mx" + foundB},
		"Workspace":         {world{mx: mx("ASPMX.L.GOOGLE.COM.")}, "mx imaps://imap.gmail.com:993 smtps://smtp.gmail.com:465  Google Workspace"},
		"Microsoft 365": {
			world{mx: mx("squad-test.mail.protection.outlook.com.")},
			"mx imaps://outlook.office365.com:993 smtp://smtp.office365.com:587  Microsoft 365",
		},
		"look-alike MX":  {world{mx: mx("mx.notgoogle.com.")}, guessed},
		"null MX":        {world{mx: mx(".")}, guessed},
		"SRV":            {world{srv: srv}, "srv imap://in.test:143 smtps://out.test:465  squad.test"},
		"no TLS":         {world{pages: pages{own: offering("a.test", "plain")}}, guessed},
		"private server": {world{pages: pages{own: offering("192.168.1.1", "SSL"), db: offering("localhost", "SSL")}}, guessed},
		"redirect":       {world{pages: pages{own: redirect, "https://elsewhere.test/": a}}, guessed},
		"oversized":      {world{pages: pages{own: strings.Repeat(" ", maxDocument) + a}}, guessed},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				r, err := c.finder().Find(t.Context(), " Ana@Squad.test ")
				if got := fmt.Sprint(r.Source, " ", r.IMAP, " ", r.SMTP, " ", r.Login, " ", r.Provider.Name); err != nil || got != c.want {
					t.Errorf("got %q, %v\nwant %q", got, err, c.want)
				}
				if took := time.Since(began); took > 5*time.Second {
					t.Errorf("took %v of the test's clock", took)
				}
			})
		})
	}
}

func TestFindCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	w := world{pages: map[string]string{autoconfigURL("squad.test"): silence}}
	if _, err := w.finder().Find(ctx, "ana@squad.test"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestReservedNamesAreNotLookedUp(t *testing.T) {
	for _, domain := range []string{"example.com", "mail.example.org", "squad.test", "a.example", "a.invalid", "a.localhost"} {
		// Were it asked, this DNS would name Google and this web would list the domain.
		f := Finder{DNS: world{mx: []*net.MX{{Host: "smtp.google.com."}}}}
		if !f.offLimits(domain) {
			t.Fatalf("%s would be looked up", domain)
		}
		if r, err := f.Find(t.Context(), "ana@"+domain); err != nil || r.Source != Guess {
			t.Errorf("%s: got %+v, %v", domain, r, err)
		}
		if (Finder{HTTP: world{pages: map[string]string{ispdbURL(domain): offering("a.test", "SSL")}}}).Listed(t.Context(), domain) {
			t.Errorf("%s is listed", domain)
		}
	}
}

func TestListed(t *testing.T) {
	f := world{pages: map[string]string{ispdbURL("free.test"): offering("a.test", "plain"), ispdbURL("portal.test"): "<html></html>"}}.finder()
	for domain, want := range map[string]bool{"Free.test": true, "portal.test": false, "squad.test": false, "../x": false} {
		if f.Listed(t.Context(), domain) != want {
			t.Errorf("Listed(%q) = %v", domain, !want)
		}
	}
}

func TestDifficultProvidersAreNamed(t *testing.T) {
	for domain, want := range map[string]string{
		"gmail.com": "2-Step Verification", "fastmail.com": "plan with IMAP", "hotmail.com": "takes no password",
		"pm.me": "Bridge must be running", "yahoo.com": "no plus addresses",
	} {
		r, err := world{}.finder().Find(t.Context(), "agents@"+domain)
		if said := fmt.Sprint(r.Provider.Prerequisite, r.Provider.Warnings); err != nil || r.Source != Known || !strings.Contains(said, want) {
			t.Errorf("%s: got %+v, %v", domain, r, err)
		}
	}
}

func TestByHost(t *testing.T) {
	for host, want := range map[string]string{"SMTP.gmail.com.": "Gmail", "smtp.office365.com": "Microsoft 365", "127.0.0.1": "", "gmail.com": "", "": ""} {
		if p, ok := ByHost(host); p.Name != want || ok != (want != "") {
			t.Errorf("ByHost(%q) = %q, %v", host, p.Name, ok)
		}
	}
	for _, k := range providers {
		for protocol, url := range map[signin.Protocol]string{signin.IMAP: k.imap, signin.SMTP: k.smtp} {
			if server, err := signin.ParseServer(protocol, url); err != nil || server.String() != url {
				t.Errorf("%s: %s: %v", k.Name, url, err)
			}
		}
	}
}

func TestPrivateAddressesAreRefused(t *testing.T) {
	for addr, refused := range map[string]bool{
		"127.0.0.1:443": true, "10.1.2.3:443": true, "169.254.0.1:443": true, "100.64.0.1:443": true,
		"[::1]:443": true, "[::ffff:192.168.0.1]:443": true, "[fd00::1]:443": true, "192.0.2.1:443": false,
	} {
		if err := refusePrivate(addr); (err != nil) != refused {
			t.Errorf("%s: %v", addr, err)
		}
	}
}
