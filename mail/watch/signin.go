package watch

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-sasl"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/remedy"
	"correo/mail/account/signin"
)

// greet encrypts the connection if it is not yet, and waits for the server to be ready.
func (s *session) greet(account signin.Account, options *imapclient.Options) (err error) {
	conn, greeting := net.Conn(s.conn), ""
	if account.Server.StartTLS {
		if conn, err = startTLS(conn, account.TLS()); err != nil {
			return err
		}
		greeting = "* OK ready\r\n" // the server greets only once
	}
	s.responses = newRepairedConn(conn, greeting)
	s.client = imapclient.New(s.responses, options)
	return s.client.WaitGreeting()
}

// startTLS is not left to the IMAP client, because [repairedConn] must read
// what is inside TLS. Nothing that came in the clear is kept (RFC 9051 §6.2.1).
func startTLS(conn net.Conn, config *tls.Config) (net.Conn, error) {
	lines := bufio.NewScanner(io.LimitReader(conn, 64<<10))
	for greeted := false; lines.Scan(); greeted = true {
		switch line := strings.ToUpper(lines.Text()); {
		case !greeted && strings.HasPrefix(line, "* OK"):
			if _, err := io.WriteString(conn, "S STARTTLS\r\n"); err != nil {
				return nil, err
			}
		case greeted && strings.HasPrefix(line, "S OK"):
			secure := tls.Client(conn, config)
			return secure, secure.Handshake()
		case !greeted || !strings.HasPrefix(line, "* "):
			return nil, fmt.Errorf("the server does not accept STARTTLS: %.200q", lines.Text())
		}
	}
	return nil, errors.Join(lines.Err(), io.ErrUnexpectedEOF)
}

func (s *session) signIn(login string, credential signin.Credential) error {
	err := s.guard(func() error {
		switch {
		case credential.Bearer:
			return s.client.Authenticate(signin.XOAuth2(login, credential.Secret))
		case s.client.Caps().Has(imap.AuthCap(sasl.Plain)):
			return s.client.Authenticate(sasl.NewPlainClient("", login, credential.Secret))
		}
		return s.client.Login(login, credential.Secret).Wait()
	})
	if no, ok := errors.AsType[*imap.Error](err); ok && !busy(no) {
		return &signin.AuthError{Host: s.host, Words: strings.TrimRight(credential.Scrub(no.Text), ". "), Token: credential.Bearer}
	} else if errors.Is(err, errNotConnected) {
		return fmt.Errorf("sign in to %s: %w", s.host, err)
	} else if err != nil {
		return fmt.Errorf("sign in to %s: %s", s.host, credential.Scrub(err.Error()))
	}
	return s.run("greet the server", func() error {
		caps := s.client.Caps()
		s.canIdle = caps.Has(imap.CapIdle)
		// Some servers refuse every folder until sent ID, and others hang up on it.
		if !caps.Has(imap.CapID) {
			return s.readNamespaces()
		}
		if _, err := s.client.ID(&imap.IDData{Name: "Correo"}).Wait(); err != nil && !declined(err) {
			return err
		}
		return s.readNamespaces()
	})
}

var (
	// busyCodes say nothing about the password (RFC 5530).
	busyCodes = []imap.ResponseCode{
		imap.ResponseCodeUnavailable, imap.ResponseCodeLimit, imap.ResponseCodeInUse, imap.ResponseCodeServerBug, imap.ResponseCodeOverQuota,
	}
	// busyWords are how Gmail and Exchange say the same without a code.
	busyWords = lazyregexp.New(`(?i)too many (?:simultaneous )?connections|bandwidth limits|server unavailable|temporary (?:system )?(?:error|problem)`)
)

// busy reports whether a failed sign-in is the server's trouble, and not the credential's.
func busy(no *imap.Error) bool {
	return slices.Contains(busyCodes, no.Code) || no.Code != imap.ResponseCodeAuthenticationFailed && busyWords().MatchString(no.Text)
}

var errNotConnected = remedy.New(`the server says "User is authenticated but not connected"`,
	"switch IMAP on in the mailbox's settings, and check that you signed in as this mailbox. "+
		"If both are so, Microsoft is throttling it, and Correo keeps trying")

// guard runs commands under the watchdog. Microsoft's "not connected" ends the
// session, since every later command would get it too.
func (s *session) guard(commands func() error) error {
	err := s.conn.guard(commands)
	if no, ok := errors.AsType[*imap.Error](err); ok && strings.Contains(strings.ToLower(no.Text), "authenticated but not connected") {
		return errNotConnected
	}
	return err
}
