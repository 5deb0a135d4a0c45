// Package mailtest is what tests need to put Correo in front of real mail
// servers: the embedded provider or a private Dovecot behind one interface, a
// proxy that misbehaves on request, and letters to send.
package mailtest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"correo/mail/account/signin"
	"correo/mail/embedded/loopback"
	"correo/mail/message"
)

// The accounts that every server has.
const (
	Mailbox  = "agents@plane.test"
	Password = "correct horse battery"
	Ana      = "ana@example.com"
	Bo       = "bo@example.com"
	Dana     = "dana@example.com" // whom no rig lists
)

// Server is a mailbox. Replies always leave through the embedded provider's SMTP.
type Server struct {
	*loopback.Provider
	IMAP   string // in place of the provider's, if this is Dovecot
	CAFile string
	// Replies is what people have received.
	Replies Log[Reply]

	t       testing.TB
	dovecot *dovecot
}

// Reply is a mail that reached a person.
type Reply struct {
	Recipient string
	Raw       string
	*message.Message
}

// Each runs a test against the embedded provider and against Dovecot, side by side.
func Each(t *testing.T, test func(*testing.T, *Server)) {
	t.Parallel()
	t.Run("loopback", func(t *testing.T) {
		t.Parallel()
		test(t, Loopback(t))
	})
	t.Run("dovecot", func(t *testing.T) {
		t.Parallel()
		test(t, Dovecot(t))
	})
}

// Best is Dovecot where it is installed, and otherwise the embedded provider.
func Best(t testing.TB) *Server {
	t.Helper()
	if dovecotUsable() != nil {
		return Loopback(t)
	}
	return Dovecot(t)
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Loopback starts the embedded provider.
func Loopback(t testing.TB, changes ...func(*loopback.Options)) *Server {
	t.Helper()
	s := &Server{t: t, CAFile: filepath.Join(t.TempDir(), "ca.pem")}
	options := loopback.Options{
		Accounts: []loopback.Account{{Address: Mailbox, Password: Password}, {Address: Ana}, {Address: Bo}, {Address: Dana}},
		Delivered: func(recipient string, raw []byte) {
			if m, err := message.Read(raw); err == nil && slices.Contains([]string{Ana, Bo, Dana}, recipient) {
				s.Replies.Add(Reply{recipient, string(raw), m})
			}
		},
	}
	for _, change := range changes {
		change(&options)
	}
	var err error
	s.Provider, err = loopback.Start(options)
	Must(t, err)
	t.Cleanup(s.Close)
	s.IMAP = s.Provider.IMAP
	Must(t, os.WriteFile(s.CAFile, s.Cert.PEM, 0o644))
	return s
}

// Account signs in to the server at url as the mailbox.
func (s *Server) Account(url string) signin.Account {
	server, err := signin.ParseServer(signin.Protocol(url[:4]), url)
	Must(s.t, err)
	return signin.Account{Server: server, Login: Mailbox, Roots: s.Cert.Client().RootCAs, Credential: signin.Password(Password)}
}

// Send delivers a letter as if from outside, and returns its Message-ID.
func (s *Server) Send(l Letter) string {
	s.t.Helper()
	l = l.complete()
	s.Arrive(l.From, l.Envelope, s.Raw(l))
	return l.ID
}

// Arrive delivers a message as it is.
func (s *Server) Arrive(from, to string, raw []byte) {
	s.t.Helper()
	if s.dovecot != nil {
		s.dovecot.deliver(from, to, raw)
	} else {
		Must(s.t, s.File(Mailbox, "INBOX", time.Now(), raw))
	}
}

// Raw is a letter as it arrives: signed unless it is forged, and stamped by the provider.
func (s *Server) Raw(l Letter) []byte {
	l = l.complete()
	raw := l.Bytes()
	if !l.Forged {
		var err error
		raw, err = s.Sign(l.domain(), raw)
		Must(s.t, err)
	}
	return s.Stamp(l.From, l.Envelope, raw)
}
