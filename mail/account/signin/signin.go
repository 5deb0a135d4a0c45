// Package signin holds what IMAP and SMTP share on the way in: where a server
// is, how its certificate is checked, and which secret proves the account.
//
// No connection is ever used in the clear, and certificates are always verified.
package signin

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/emersion/go-sasl"

	"correo/agents/base/remedy"
)

const dialTimeout = 20 * time.Second

// Credential is a password or, with Bearer, an OAuth access token.
type Credential struct {
	Secret string
	Bearer bool
}

// Scrub removes the secret from a server's words, since some servers echo it.
func (c Credential) Scrub(words string) string {
	if c.Secret == "" {
		return words
	}
	return strings.ReplaceAll(words, c.Secret, "[secret]")
}

// Source fetches the credential at the moment of signing in, so that a new
// password or a refreshed token needs no restart.
type Source func(context.Context) (Credential, error)

// Password is a Source of one fixed password.
func Password(password string) Source {
	return func(context.Context) (Credential, error) { return Credential{Secret: password}, nil }
}

// Account is everything needed to sign in to one server.
type Account struct {
	Server     Server
	Login      string
	Roots      *x509.CertPool // nil means the system's
	Credential Source
}

// TLS is the configuration for this server, implicit or by STARTTLS.
func (a Account) TLS() *tls.Config {
	return &tls.Config{ServerName: a.Server.Host, RootCAs: a.Roots, MinVersion: tls.VersionTLS12}
}

// Dial connects. The result speaks TLS already unless the server uses STARTTLS,
// which the caller must then negotiate before it sends anything else.
func (a Account) Dial(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", a.Server.Addr())
	if err != nil {
		return nil, a.Explain(err)
	}
	if a.Server.StartTLS {
		return conn, nil
	}
	secure := tls.Client(conn, a.TLS())
	if err := secure.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, a.Explain(err)
	}
	return secure, nil
}

// Explain words a failure to reach the server, with the next step if there is one.
func (a Account) Explain(err error) error {
	if plain := Unreachable(a.Server.Host, a.Server.Addr(), err); plain != nil {
		return plain
	}
	err = fmt.Errorf("connect to %s: %w", a.Server.Addr(), err)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return remedy.Wrap(err, "if the server has a private certificate, name it with --ca-file (mailbox.ca_file)")
	} else if _, ok := errors.AsType[tls.RecordHeaderError](err); ok && !a.Server.StartTLS {
		starttls := a.Server
		starttls.StartTLS = true
		return remedy.Wrap(err, "this port may expect STARTTLS, so try %s", starttls)
	}
	return err
}

// Unreachable words the network's usual failures to reach a host at an address. It is nil for any other error.
func Unreachable(host, addr string, err error) error {
	plain := func(format, step string) error {
		return remedy.Wrap(plainError{fmt.Sprintf(format, addr), err}, "%s", step)
	}
	dns, lookup := errors.AsType[*net.DNSError](err)
	network, _ := errors.AsType[net.Error](err)
	switch {
	case lookup && dns.IsNotFound:
		return remedy.Wrap(plainError{host + " was not found", err}, "check the name")
	case lookup:
		return remedy.Wrap(plainError{host + " could not be looked up", err}, "check that this machine is online")
	case errors.Is(err, syscall.ECONNREFUSED):
		return plain("%s refused the connection", "check the port, and that the server is running")
	case errors.Is(err, syscall.ENETUNREACH), errors.Is(err, syscall.EHOSTUNREACH):
		return plain("%s cannot be reached", "check that this machine is online")
	case network != nil && network.Timeout():
		return plain("%s did not answer in time", "check the port, and whether a firewall blocks it")
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET):
		return plain("%s closed the connection", "check the port, or try again later")
	}
	return nil
}

// plainError says in plain words what its cause says in the network's.
type plainError struct {
	words string
	cause error
}

func (e plainError) Error() string { return e.words }
func (e plainError) Unwrap() error { return e.cause }

// AuthError says that a server turned the credential down. Trying the same
// one again soon only gets the account locked.
type AuthError struct {
	Host  string
	Words string // the server's own, scrubbed of the secret
	// Token means that it was an access token, which the next sign-in replaces.
	Token bool
}

func (e *AuthError) Error() string {
	return fmt.Sprintf("sign in to %s: refused: %s", e.Host, e.Words)
}

// Roots returns the system's roots with the certificates of caFile added, or
// nil for the system's alone when caFile is empty.
func Roots(caFile string) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("read mailbox.ca_file: %w", err)
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if !pool.AppendCertsFromPEM(pem) {
		return nil, remedy.Wrap(fmt.Errorf("mailbox.ca_file %s holds no PEM certificate", caFile), "export the server's certificate as PEM")
	}
	return pool, nil
}

// XOAuth2 is the SASL mechanism by which Google and Microsoft take an access token.
func XOAuth2(login, token string) sasl.Client { return xoauth2{login, token} }

type xoauth2 struct{ login, token string }

func (x xoauth2) Start() (mechanism string, response []byte, err error) {
	return "XOAUTH2", []byte("user=" + x.login + "\x01auth=Bearer " + x.token + "\x01\x01"), nil
}

// Next acknowledges the error details, after which the server answers.
func (xoauth2) Next([]byte) ([]byte, error) { return []byte{}, nil }
