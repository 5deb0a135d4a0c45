package signin

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"correo/agents/base/remedy"
)

// Protocol is what a server speaks.
type Protocol string

// The protocols, as they are spelled in a URL.
const (
	IMAP Protocol = "imap"
	SMTP Protocol = "smtp"
)

// Server is a mail server. As a URL, imaps:// and smtps:// mean TLS from the
// first byte, and imap:// and smtp:// mean STARTTLS, required.
type Server struct {
	Protocol Protocol
	Host     string
	Port     int
	StartTLS bool
}

// The ports of RFC 8314.
var (
	tlsPort      = map[Protocol]int{IMAP: 993, SMTP: 465}
	startTLSPort = map[Protocol]int{IMAP: 143, SMTP: 587}
)

// ParseServer reads a server's URL. A bare host or host:port means TLS, except
// on the protocol's usual STARTTLS port.
func ParseServer(protocol Protocol, text string) (Server, error) {
	text = strings.TrimSpace(text)
	full, bare := text, !strings.Contains(text, "://")
	if bare {
		full = string(protocol) + "s://" + text
	}
	example := fmt.Sprintf("%[1]ss://%[1]s.example.com:%d", protocol, tlsPort[protocol])
	u, err := url.Parse(full)
	switch {
	case strings.Contains(text, "@"): // not echoed: it may hold a password
		return Server{}, remedy.Wrap(errors.New("a server's URL takes no user or password"), "write it like %s", example)
	case err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || u.RawQuery != "":
		return Server{}, remedy.Wrap(fmt.Errorf("%q is not a server", text), "write it like %s", example)
	case strings.TrimSuffix(u.Scheme, "s") != string(protocol):
		return Server{}, fmt.Errorf("%q must begin %[2]ss:// (TLS) or %[2]s:// (STARTTLS)", text, protocol)
	}
	s := Server{Protocol: protocol, Host: strings.ToLower(u.Hostname()), StartTLS: u.Scheme == string(protocol)}
	if u.Port() == "" {
		s.Port = tlsPort[protocol]
		if s.StartTLS {
			s.Port = startTLSPort[protocol]
		}
		return s, nil
	}
	if s.Port, err = strconv.Atoi(u.Port()); err != nil || s.Port < 1 || s.Port > 65535 {
		return Server{}, remedy.Wrap(fmt.Errorf("%q has no valid port", text), "write it like %s", example)
	}
	s.StartTLS = s.StartTLS || bare && s.Port == startTLSPort[protocol]
	return s, nil
}

// Addr is the server as host:port.
func (s Server) Addr() string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }

// String is the server as a URL.
func (s Server) String() string {
	if s.StartTLS {
		return string(s.Protocol) + "://" + s.Addr()
	}
	return string(s.Protocol) + "s://" + s.Addr()
}
