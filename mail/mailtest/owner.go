package mailtest

import (
	"crypto/tls"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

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
		s.dovecot.renumber(before + 1)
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
