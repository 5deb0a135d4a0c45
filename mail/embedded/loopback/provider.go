// Package loopback is a small, real mail provider that lives in memory and
// listens only on this machine: IMAP and SMTP over TLS, DKIM signing and
// checking, and Authentication-Results. The demo, `serve --embedded` and the
// tests run on it.
package loopback

import (
	"bytes"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"sync"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"

	"correo/mail/address"
)

// Authserv is the id in the provider's Authentication-Results.
const Authserv = "mx.loopback.test"

// Options describe a provider.
type Options struct {
	Accounts []Account
	// StartTLS serves both protocols by STARTTLS, in place of TLS from the first byte.
	StartTLS bool
	// Token, if set, makes XOAUTH2 the only way to sign in, and checks each token.
	Token func(token string) bool
	// Delivering is told of each message before any client can see it.
	Delivering func(recipient string, raw []byte)
	// Delivered is told of each message that has reached an account.
	Delivered func(recipient string, raw []byte)
}

// Account is one mailbox.
type Account struct {
	Address  string
	Login    string // the address, if empty
	Password string
}

// Provider is a running provider.
type Provider struct {
	IMAP, SMTP string // the servers, as URLs
	Cert       Certificate

	options  Options
	key      ed25519.PrivateKey
	accounts map[string]*account // by address
	servers  []io.Closer
	serving  sync.WaitGroup

	mu      sync.Mutex
	changed chan struct{} // closed and replaced when mail arrives
}

type account struct {
	Account
	folders *imapmemserver.User
}

var discardLog = log.New(io.Discard, "", 0)

// Start starts a provider on free ports.
func Start(o Options) (*Provider, error) {
	p := &Provider{options: o, accounts: map[string]*account{}, changed: make(chan struct{})}
	var err error
	if p.Cert, err = NewCertificate(); err != nil {
		return nil, err
	}
	if _, p.key, err = ed25519.GenerateKey(nil); err != nil {
		return nil, err
	}
	for _, a := range o.Accounts {
		folders := imapmemserver.NewUser(a.Address, a.Password)
		for _, name := range []string{"INBOX", "Sent", "Junk"} {
			err = errors.Join(err, folders.Create(name, nil))
		}
		p.accounts[a.Address] = &account{a, folders}
	}
	if err == nil {
		p.IMAP, err = p.listen("imap", p.imapServer())
	}
	if err == nil {
		p.SMTP, err = p.listen("smtp", p.smtpServer(p.Cert.Server(), nil))
	}
	if err != nil {
		p.Close()
		return nil, fmt.Errorf("start the embedded provider: %w", err)
	}
	return p, nil
}

type server interface {
	io.Closer
	Serve(net.Listener) error
}

func (p *Provider) listen(scheme string, s server) (url string, err error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	if !p.options.StartTLS {
		scheme, l = scheme+"s", tls.NewListener(l, p.Cert.Server())
	}
	p.serve(s, l)
	return scheme + "://" + l.Addr().String(), nil
}

func (p *Provider) serve(s server, l net.Listener) {
	p.servers = append(p.servers, s, l)
	p.serving.Go(func() { _ = s.Serve(l) }) // it ends only when closed
}

// Intake also takes SMTP on l, from anyone and with any credentials, as an
// application under test sends it. With secure, it offers STARTTLS. route
// rewrites each message's recipients, and those without an account are discarded.
func (p *Provider) Intake(l net.Listener, secure *tls.Config, route func(recipients []string) ([]string, error)) {
	p.serve(p.smtpServer(secure, route), l)
}

// Close stops the servers. The mail goes with them.
func (p *Provider) Close() {
	for _, s := range p.servers {
		s.Close()
	}
	p.serving.Wait()
}

func (p *Provider) accountOf(recipient string) *account {
	a, _ := address.FromSpec(recipient)
	base, _ := a.Untag()
	return p.accounts[base.String()]
}

// signIn returns the account of a login, if valid accepts it.
func (p *Provider) signIn(login string, valid func(*account) bool) *account {
	for _, a := range p.accounts {
		if (a.Login == login || a.Login == "" && a.Address == login) && valid(a) {
			return a
		}
	}
	return nil
}

func (p *Provider) withPassword(login, password string) *account {
	return p.signIn(login, func(a *account) bool { return p.options.Token == nil && a.Password == password })
}

// Deliver receives a message from outside: it checks the signatures, stamps the
// result on top, and files the message in the recipient's inbox.
func (p *Provider) Deliver(sender, recipient string, raw []byte) error {
	stamped := p.Stamp(sender, recipient, raw)
	if p.options.Delivering != nil {
		p.options.Delivering(recipient, stamped)
	}
	if err := p.File(recipient, "INBOX", time.Now(), stamped); err != nil {
		return err
	}
	if p.options.Delivered != nil {
		p.options.Delivered(recipient, stamped)
	}
	return nil
}

// File puts a message, as it is, in one of an account's folders, which it
// creates if need be.
func (p *Provider) File(recipient, folder string, received time.Time, raw []byte) error {
	a := p.accountOf(recipient)
	if a == nil {
		return fmt.Errorf("no account takes mail for %s", recipient)
	}
	_ = a.folders.Create(folder, nil) // it usually exists
	_, err := a.folders.Append(folder, bytes.NewReader(raw), &imap.AppendOptions{Time: received})
	p.notifyChange()
	return err
}

// Purge deletes from the inbox what was delivered to one exact address, up to a UID.
func (p *Provider) Purge(recipient string, lastUID uint32) error {
	session := imapmemserver.NewUserSession(p.accountOf(recipient).folders)
	defer session.Close()
	if _, err := session.Select("INBOX", nil); err != nil {
		return err
	}
	found, err := session.Search(imapserver.NumKindUID, &imap.SearchCriteria{
		UID:    []imap.UIDSet{{{Start: 1, Stop: imap.UID(lastUID)}}},
		Header: []imap.SearchCriteriaHeaderField{{Key: "Delivered-To", Value: recipient}},
	}, &imap.SearchOptions{})
	if err != nil || len(found.AllUIDs()) == 0 {
		return err
	}
	deleted := &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: []imap.Flag{imap.FlagDeleted}}
	return errors.Join(session.Store(nil, found.All, deleted, nil), session.Expunge(nil, nil))
}

func (p *Provider) notifyChange() {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *Provider) nextChange() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.changed
}
