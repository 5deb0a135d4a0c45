package loopback

import (
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
	"github.com/emersion/go-sasl"
)

func (p *Provider) imapServer() *imapserver.Server {
	return imapserver.New(&imapserver.Options{
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return &imapSession{provider: p}, nil, nil
		},
		Caps:      imap.CapSet{imap.CapIMAP4rev1: {}, imap.CapMove: {}, imap.CapUIDPlus: {}},
		TLSConfig: p.Cert.Server(),
		Logger:    discardLog,
	})
}

type imapSession struct {
	*imapmemserver.UserSession // nil until signed in
	provider                   *Provider
}

func (s *imapSession) enter(a *account) error {
	if a == nil {
		return imapserver.ErrAuthFailed
	}
	s.UserSession = imapmemserver.NewUserSession(a.folders)
	return nil
}

func (s *imapSession) Login(login, password string) error {
	return s.enter(s.provider.withPassword(login, password))
}

func (s *imapSession) AuthenticateMechanisms() []string { return s.provider.mechanisms() }

func (s *imapSession) Authenticate(mechanism string) (sasl.Server, error) {
	return s.provider.sasl(mechanism, s.enter), nil
}

// Idle polls before each wait. The library's own waits first, and so misses mail
// that came just before the client asked.
func (s *imapSession) Idle(w *imapserver.UpdateWriter, stop <-chan struct{}) error {
	for {
		changed := s.provider.nextChange()
		if err := s.Poll(w, true); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-stop:
			return nil
		}
	}
}

func (s *imapSession) Append(folder string, r imap.LiteralReader, options *imap.AppendOptions) (*imap.AppendData, error) {
	defer s.provider.notifyChange()
	return s.UserSession.Append(folder, r, options)
}

func (s *imapSession) Move(w *imapserver.MoveWriter, set imap.NumSet, folder string) error {
	defer s.provider.notifyChange()
	return s.UserSession.Move(w, set, folder)
}

const xoauth2 = "XOAUTH2"

func (p *Provider) mechanisms() []string {
	if p.options.Token != nil {
		return []string{xoauth2}
	}
	return []string{sasl.Plain}
}

// sasl signs a client in to either server. enter gets nil for a wrong secret.
func (p *Provider) sasl(mechanism string, enter func(*account) error) sasl.Server {
	if mechanism != xoauth2 || p.options.Token == nil {
		return sasl.NewPlainServer(func(_, login, password string) error { return enter(p.withPassword(login, password)) })
	}
	return saslFunc(func(response []byte) ([]byte, bool, error) {
		if response == nil {
			return nil, false, nil
		}
		login, token, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(string(response), "user="), "\x01\x01"), "\x01auth=Bearer ")
		return nil, true, enter(p.signIn(login, func(*account) bool { return p.options.Token(token) }))
	})
}

type saslFunc func(response []byte) (challenge []byte, done bool, err error)

func (f saslFunc) Next(response []byte) ([]byte, bool, error) { return f(response) }
