package carriertest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"correo/mail/account/signin"
	"correo/mail/carrier"
)

// Login is the account at the SMTP stand-in, whose password or token is [Key].
const Login = "agents@example.com"

// SMTPOptions shape an SMTP stand-in.
type SMTPOptions struct {
	StartTLS  bool
	NoTLS     bool   // with StartTLS, does not offer it
	Mechanism string // the only one offered; PLAIN if empty
	UTF8      bool
	// Reply may refuse a step: "AUTH", "MAIL", "RCPT" or "DATA".
	Reply func(step, from, to string) error
	Take  func(Mail)
}

// SMTP runs a submission server until the test ends, and returns its account.
func SMTP(t testing.TB, opts SMTPOptions) signin.Account {
	t.Helper()
	lender := httptest.NewTLSServer(nil) // of a certificate for loopback
	lender.Close()
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	secure := &tls.Config{Certificates: lender.TLS.Certificates}

	if opts.Mechanism == "" {
		opts.Mechanism = sasl.Plain
	}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &smtpSession{SMTPOptions: opts}, nil }))
	server.EnableSMTPUTF8, server.AllowInsecureAuth, server.ErrorLog = opts.UTF8, opts.NoTLS, log.New(io.Discard, "", 0)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if !opts.StartTLS {
		listener = tls.NewListener(listener, secure)
	} else if !opts.NoTLS {
		server.TLSConfig = secure
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		server.Close()
		listener.Close()
	})
	return signin.Account{
		Server: signin.Server{Protocol: signin.SMTP, Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, StartTLS: opts.StartTLS},
		Login:  Login, Roots: roots, Credential: signin.Password(Key),
	}
}

// Submitter is the real SMTP carrier, with a connection of its own until the test ends.
func Submitter(t testing.TB, account signin.Account) carrier.Carrier {
	var pool carrier.SMTPPool
	t.Cleanup(pool.Close)
	return pool.Carrier(account)
}

func withKey(account signin.Account, key func() (string, error)) signin.Account {
	account.Credential = func(context.Context) (signin.Credential, error) {
		password, err := key()
		return signin.Credential{Secret: password}, err
	}
	return account
}

func (s *Server) smtpReply(step, _, _ string) (err error) {
	s.locked(func() {
		code, ok := map[string]int{
			"AUTH" + string(Unpaid): 535, "MAIL" + string(Unverified): 553, "MAIL" + string(RateLimited): 421,
			"DATA" + string(Crashing): 451, "DATA" + string(Rejecting): 554,
		}[step+string(s.behaviour.Fault)]
		if ok {
			err = &smtp.SMTPError{Code: code, Message: Words}
		}
	})
	return err
}

type smtpSession struct {
	SMTPOptions
	signedIn bool
	answers  []string
	from     string
	to       []string
}

func (s *smtpSession) reply(step, to string) error {
	if s.Reply == nil {
		return nil
	}
	return s.Reply(step, s.from, to)
}

func (s *smtpSession) AuthMechanisms() []string { return []string{s.Mechanism} }

func (s *smtpSession) Auth(mechanism string) (sasl.Server, error) {
	if mechanism != s.Mechanism {
		return nil, smtp.ErrAuthUnknownMechanism
	}
	return s, nil
}

// Next takes the client's answers. Like some real servers, it echoes a wrong one.
func (s *smtpSession) Next(response []byte) (challenge []byte, done bool, err error) {
	want := map[string][]string{
		sasl.Plain: {"\x00" + Login + "\x00" + Key},
		sasl.Login: {Login, Key},
		"XOAUTH2":  {"user=" + Login + "\x01auth=Bearer " + Key + "\x01\x01"},
	}[s.Mechanism]
	if response != nil {
		if string(response) != want[len(s.answers)] {
			return nil, true, &smtp.SMTPError{Code: 535, Message: "not accepted: " + string(response)}
		}
		s.answers = append(s.answers, string(response))
	}
	if len(s.answers) < len(want) {
		return []byte("go on"), false, nil
	}
	err = s.reply("AUTH", "")
	s.signedIn = err == nil
	return nil, true, err
}

func (s *smtpSession) Mail(from string, _ *smtp.MailOptions) error {
	if !s.signedIn {
		return smtp.ErrAuthRequired
	}
	s.from = from
	return s.reply("MAIL", "")
}

func (s *smtpSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	err := s.reply("RCPT", to)
	if err == nil {
		s.to = append(s.to, to)
	}
	return err
}

func (s *smtpSession) Data(r io.Reader) error {
	m, err := readMIME(r, s.to)
	if err == nil {
		err = s.reply("DATA", "")
	}
	if err == nil && s.Take != nil {
		s.Take(m)
	}
	return err
}

func (s *smtpSession) Reset() { s.from, s.to = "", nil }

func (*smtpSession) Logout() error { return nil }
