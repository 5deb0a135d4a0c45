package loopback

import (
	"crypto/tls"
	"io"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"correo/mail/address"
)

// smtpServer takes mail from signed-in accounts or, as the intake, which has a route, from anyone.
func (p *Provider) smtpServer(secure *tls.Config, route func([]string) ([]string, error)) *smtp.Server {
	intake := route != nil
	s := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) {
		return &smtpSession{provider: p, intake: intake, route: route}, nil
	}))
	s.Domain, s.ErrorLog, s.EnableSMTPUTF8, s.AllowInsecureAuth = Authserv, discardLog, true, intake
	s.MaxMessageBytes, s.MaxLineLength, s.ReadTimeout = 64<<20, 1<<20, 5*time.Minute
	s.TLSConfig = secure
	return s
}

type smtpSession struct {
	provider *Provider
	intake   bool
	route    func([]string) ([]string, error)
	account  *account
	from     string
	to       []string
}

func (s *smtpSession) AuthMechanisms() []string {
	if s.intake {
		return []string{sasl.Plain, sasl.Login}
	}
	return s.provider.mechanisms()
}

func (s *smtpSession) Auth(mechanism string) (sasl.Server, error) {
	if s.intake {
		return anyCredentials(mechanism), nil
	}
	return s.provider.sasl(mechanism, func(a *account) error {
		s.account = a
		if a == nil {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func anyCredentials(mechanism string) sasl.Server {
	prompts := []string{""}
	if mechanism == sasl.Login {
		prompts = []string{"Username:", "Password:"}
	}
	return saslFunc(func(response []byte) ([]byte, bool, error) {
		if response != nil {
			prompts = prompts[1:]
		}
		if len(prompts) == 0 {
			return nil, true, nil
		}
		return []byte(prompts[0]), false, nil
	})
}

func (s *smtpSession) Mail(from string, _ *smtp.MailOptions) error {
	switch s.from = from; {
	case s.intake:
	case s.account == nil:
		return smtp.ErrAuthRequired
	case s.provider.accountOf(from) != s.account:
		return &smtp.SMTPError{Code: 553, EnhancedCode: smtp.EnhancedCode{5, 7, 1}, Message: "Sender address not owned by this account"}
	}
	return nil
}

func (s *smtpSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	// The intake takes any recipient, so that an application's other mail does not fail.
	if !s.intake && s.provider.accountOf(to) == nil {
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "No such account here"}
	}
	s.to = append(s.to, to)
	return nil
}

func (s *smtpSession) Data(r io.Reader) error {
	raw, err := io.ReadAll(r)
	if err == nil && s.intake {
		s.to, err = s.route(s.to)
	} else if err == nil {
		sender, _ := address.FromSpec(s.from)
		raw, err = s.provider.Sign(sender.Domain, raw)
	}
	for _, to := range s.to {
		if err == nil && s.provider.accountOf(to) != nil {
			err = s.provider.Deliver(s.from, to, raw)
		}
	}
	return err
}

func (s *smtpSession) Reset() { s.from, s.to = "", nil }

func (s *smtpSession) Logout() error { return nil }
