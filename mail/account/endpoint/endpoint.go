// Package endpoint says where a key or a token may be sent over HTTP: by TLS or
// to this machine, and never onward through a redirect.
package endpoint

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"

	"correo/agents/base/remedy"
)

// Check refuses a URL that would expose a secret.
func Check(text string) error {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.User != nil: // not echoed: it may hold a password
		return remedy.New("the URL is malformed or holds a user name", "write it like https://api.example.com")
	case u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return remedy.Wrap(fmt.Errorf("%q is not a web address", text), "write it like https://api.example.com")
	case u.Scheme == "http" && !loopback(u.Hostname()):
		return remedy.Wrap(fmt.Errorf("%s would get a secret in the clear", text), "use https, or http on loopback only")
	}
	return nil
}

func loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// Client hands a redirect back instead of following it.
var Client = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}
