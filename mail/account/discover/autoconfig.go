package discover

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"

	"correo/mail/account/signin"
	"correo/mail/address"
)

// document is what Correo reads of draft-ietf-mailmaint-autoconfig. OAuth
// endpoints are left out on purpose: a forged one would be handed a sign-in.
type document struct {
	XMLName  xml.Name `xml:"clientConfig"`
	Name     string   `xml:"emailProvider>displayName"`
	Incoming []offer  `xml:"emailProvider>incomingServer"`
	Outgoing []offer  `xml:"emailProvider>outgoingServer"`
	// Both places are in use.
	Enable      enable `xml:"enable"`
	EnableInner enable `xml:"emailProvider>enable"`
}

type offer struct {
	Type           string   `xml:"type,attr"`
	Host           string   `xml:"hostname"`
	Port           string   `xml:"port"`
	Socket         string   `xml:"socketType"`
	Username       string   `xml:"username"`
	Authentication []string `xml:"authentication"`
}

type enable struct {
	URL          string   `xml:"visiturl,attr"`
	Instructions []string `xml:"instruction"`
}

// noIMAPError is a sound document of a provider that has only POP, or no TLS.
type noIMAPError struct{ provider string }

func (e noIMAPError) Error() string { return e.provider + " offers no encrypted IMAP" }

func lacksIMAP(err error) (provider string, ok bool) {
	e, ok := errors.AsType[noIMAPError](err)
	return e.provider, ok
}

func parse(r io.Reader) (*document, error) {
	decoder := xml.NewDecoder(r)
	decoder.CharsetReader = charset.NewReaderLabel
	var doc document
	if err := decoder.Decode(&doc); err != nil {
		return nil, fmt.Errorf("read autoconfig: %w", err)
	}
	return &doc, nil
}

func (d *document) result(a address.Address, source Source) (Result, error) {
	fill := strings.NewReplacer(
		"%EMAILADDRESS%", a.String(), "%EMAILLOCALPART%", a.Local, "%EMAILDOMAIN%", a.Domain,
		"%EMAILADDRESS", a.String(), // a slip that the ISPDB has
	).Replace
	name := cmp.Or(strings.TrimSpace(fill(d.Name)), a.Domain)
	imap, reading, ok := pick(d.Incoming, signin.IMAP, fill)
	if !ok {
		return Result{}, noIMAPError{name}
	}
	r := readingOnly(a, source, imap)
	if smtp, _, ok := pick(d.Outgoing, signin.SMTP, fill); ok {
		r = newResult(a, source, imap, smtp)
	}
	if _, known := byHost(imap.Host); known {
		return r, nil
	}
	if login := strings.TrimSpace(fill(reading.Username)); login != a.String() {
		r.Login = login
	}
	r.Provider.Name = name
	r.Provider.NoPassword = len(reading.Authentication) > 0 &&
		!slices.ContainsFunc(reading.Authentication, func(way string) bool { return way != "OAuth2" })
	if r.Provider.NoPassword {
		r.Provider.Warnings = append(r.Provider.Warnings, name+" takes no password, and Correo knows the browser sign-in of Google and Microsoft only.")
	}
	for _, e := range []enable{d.Enable, d.EnableInner} {
		if len(e.Instructions) > 0 && strings.HasPrefix(e.URL, "https://") {
			r.Provider.Prerequisite, r.Provider.PasswordPage = strings.TrimSpace(e.Instructions[0]), e.URL
		}
	}
	return r, nil
}

// pick returns the first offer that is encrypted; documents list the best first.
func pick(offers []offer, protocol signin.Protocol, fill func(string) string) (signin.Server, offer, bool) {
	for _, o := range offers {
		socket := strings.ToUpper(strings.TrimSpace(o.Socket))
		host, hostErr := publicHost(fill(o.Host))
		port, portErr := strconv.ParseUint(strings.TrimSpace(o.Port), 10, 16)
		if o.Type == string(protocol) && (socket == "SSL" || socket == "STARTTLS") && hostErr == nil && portErr == nil && port > 0 {
			return signin.Server{Protocol: protocol, Host: host, Port: int(port), StartTLS: socket == "STARTTLS"}, o, true
		}
	}
	return signin.Server{}, offer{}, false
}
