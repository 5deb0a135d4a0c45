// Package mailtest is what tests need to put Correo in front of real mail
// servers: the embedded provider or a private Dovecot behind one interface, a
// proxy that misbehaves on request, and letters to send.
package mailtest

import (
	"crypto/tls"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"correo/mail/loopback"
	"correo/mail/message"
	"correo/mail/signin"
)

// The accounts that every server has.
const (
	Mailbox  = "agents@plane.test"
	Password = "correct horse battery"
	Ana      = "ana@example.com"
	Bo       = "bo@example.com"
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
	if _, err := exec.LookPath("dovecot"); err != nil {
		return Loopback(t)
	}
	return Dovecot(t)
}

// Need skips a test that lacks a program, or fails it when CORREO_TEST_ALL is set.
func Need(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CORREO_TEST_ALL") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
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
		Accounts: []loopback.Account{{Address: Mailbox, Password: Password}, {Address: Ana}, {Address: Bo}},
		Delivered: func(recipient string, raw []byte) {
			if m, err := message.Read(raw); err == nil && (recipient == Ana || recipient == Bo) {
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
	raw := s.Raw(l)
	if s.dovecot != nil {
		s.dovecot.deliver(l.From, l.Envelope, raw)
	} else {
		Must(s.t, s.File(Mailbox, "INBOX", time.Now(), raw))
	}
	return l.ID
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

// Client signs in as the mailbox's owner would with a mail program.
func (s *Server) Client(options *imapclient.Options) *imapclient.Client {
	s.t.Helper()
	conn, err := tls.Dial("tcp", s.Account(s.IMAP).Server.Addr(), s.Cert.Client())
	Must(s.t, err)
	client := imapclient.New(conn, options)
	s.t.Cleanup(func() { client.Close() })
	Must(s.t, client.Login(Mailbox, Password).Wait())
	return client
}

// Delimiter is what parts a folder's name from its parent's.
func (s *Server) Delimiter() string {
	if s.dovecot != nil {
		return "."
	}
	return "/"
}

// Put files letters in a folder, which it creates if need be, as received at a given time.
func (s *Server) Put(folder string, received time.Time, letters ...Letter) {
	s.t.Helper()
	client := s.Client(nil)
	defer client.Close()
	_ = client.Create(folder, nil).Wait() // it may exist
	for _, l := range letters {
		s.append(client, folder, received, s.Raw(l))
	}
}

func (s *Server) append(client *imapclient.Client, folder string, received time.Time, raw []byte) {
	command := client.Append(folder, int64(len(raw)), &imap.AppendOptions{Time: received})
	_, err := command.Write(raw)
	Must(s.t, err)
	Must(s.t, command.Close())
	_, err = command.Wait()
	Must(s.t, err)
}

// Move moves everything in one folder to another.
func (s *Server) Move(from, to string) {
	s.t.Helper()
	client := s.Client(nil)
	defer client.Close()
	_ = client.Create(to, nil).Wait() // it may exist
	_, err := client.Select(from, nil).Wait()
	Must(s.t, err)
	_, err = client.Move(imap.SeqSet{{Start: 1}}, to).Wait()
	Must(s.t, err)
}

// Folder returns a folder's messages with their flags, changing nothing.
func (s *Server) Folder(name string) []*imapclient.FetchMessageBuffer {
	s.t.Helper()
	client := s.Client(nil)
	defer client.Close()
	if data, err := client.Select(name, &imap.SelectOptions{ReadOnly: true}).Wait(); err != nil || data.NumMessages == 0 {
		return nil
	}
	messages, err := client.Fetch(imap.SeqSet{{Start: 1}}, &imap.FetchOptions{
		Flags: true, InternalDate: true, BodySection: []*imap.FetchItemBodySection{{Peek: true}},
	}).Collect()
	Must(s.t, err)
	return messages
}

// Renumber gives the inbox a new UIDVALIDITY, as a rebuilt index does.
func (s *Server) Renumber() {
	s.t.Helper()
	before := s.validity()
	if s.dovecot != nil {
		s.dovecot.renumber()
	} else {
		s.rebuild()
	}
	if s.validity() == before {
		s.t.Fatal("UIDVALIDITY did not change")
	}
}

func (s *Server) validity() uint32 {
	client := s.Client(nil)
	defer client.Close()
	status, err := client.Status("INBOX", &imap.StatusOptions{UIDValidity: true}).Wait()
	Must(s.t, err)
	return status.UIDValidity
}

func (s *Server) rebuild() {
	messages, client := s.Folder("INBOX"), s.Client(nil)
	defer client.Close()
	Must(s.t, client.Create("Rebuilt", nil).Wait())
	for _, m := range messages {
		s.append(client, "Rebuilt", m.InternalDate, m.BodySection[0].Bytes)
	}
	Must(s.t, client.Delete("INBOX").Wait())
	Must(s.t, client.Rename("Rebuilt", "INBOX", nil).Wait())
}
