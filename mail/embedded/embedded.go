// Package embedded is the mailbox of `serve --embedded`: one in memory, which an
// application under test sends straight to. A run's mail is deleted when the run
// is decided, and reaches the disk only if that was asked for.
package embedded

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"correo/agents/base/remedy"
	"correo/agents/store"
	"correo/mail/account/signin"
	"correo/mail/address"
	"correo/mail/config"
	"correo/mail/embedded/loopback"
	"correo/mail/receipt"
	"correo/mail/watch"
)

// Address is the embedded mailbox's, unless it is given a domain. Its cursors always have this name, and so never a real mailbox's.
const Address = "agents@correo.test"

// CertificateFile is where, in the home's state folder, the intake's own certificate is written.
const CertificateFile = "intake.pem"

// Options are the flags of `serve --embedded`.
type Options struct {
	Listen string // where it takes SMTP
	// StartTLS offers STARTTLS there, with Keys or else a self-signed certificate. It is off by
	// default, since many applications would try it, and then not trust the certificate.
	StartTLS bool
	Keys     config.KeyPair
	Domain   string
	// These are the folders for the mail of failed runs, and of all runs. Without them, none is kept.
	KeepFailed, KeepAll string
}

// Mailbox is the running provider and its one account.
type Mailbox struct {
	// Intake is the address that takes SMTP.
	Intake string

	address    string
	provider   *loopback.Provider
	password   string
	listener   net.Listener
	tls        *tls.Config
	selfSigned bool
	keeper     *keeper
	db         *store.DB // from Begin on
}

// Start starts the provider. The intake listens, and answers once [Mailbox.Begin] is called.
func Start(o Options) (_ *Mailbox, err error) {
	m := &Mailbox{address: Address, password: rand.Text()}
	if o.Domain != "" {
		domain, err := address.Domain(strings.TrimPrefix(strings.TrimSpace(o.Domain), "@"))
		if err != nil || !strings.Contains(domain, ".") {
			return nil, remedy.Wrap(fmt.Errorf("%q is not a domain", o.Domain), "give --domain one such as correo.example")
		}
		m.address = "agents@" + domain
	}
	if m.keeper, err = newKeeper(o); err != nil {
		return nil, err
	}
	if o.Keys != (config.KeyPair{}) {
		pair, err := tls.LoadX509KeyPair(o.Keys.Cert, o.Keys.Key)
		if err != nil {
			return nil, remedy.Wrap(fmt.Errorf("read the intake's certificate: %w", err), "give --smtp-cert and --smtp-key as a pair of PEM files")
		}
		m.tls = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	if m.listener, err = net.Listen("tcp", o.Listen); err != nil {
		return nil, remedy.Wrap(fmt.Errorf("take SMTP: %w", err), "choose another address with --smtp-listen")
	}
	m.provider, err = loopback.Start(loopback.Options{Accounts: []loopback.Account{{Address: m.address, Password: m.password}}, Delivering: m.keeper.hold})
	if err != nil {
		m.listener.Close()
		return nil, err
	}
	m.selfSigned = o.StartTLS && m.tls == nil
	if m.selfSigned {
		m.tls = m.provider.Cert.Server()
	}
	m.Intake = m.listener.Addr().String()
	return m, nil
}

// Close stops the provider.
func (m *Mailbox) Close() {
	m.listener.Close()
	m.provider.Close()
}

// Config is what stands in for the mailbox of config.yaml.
func (m *Mailbox) Config() config.Mailbox {
	return config.Mailbox{Address: m.address, IMAP: m.provider.IMAP, SMTP: m.provider.SMTP, Authserv: loopback.Authserv}
}

// Account is how to sign in to one of its servers.
func (m *Mailbox) Account(protocol signin.Protocol) (signin.Account, error) {
	server, err := signin.ParseServer(protocol, m.Config().Server(protocol))
	return signin.Account{Server: server, Login: m.address, Roots: m.provider.Cert.Client().RootCAs, Credential: signin.Password(m.password)}, err
}

// Begin starts taking mail, which runs routes. It forgets the last embedded mailbox, whose
// UIDs this one repeats. This one has no history, so mail sent before the first look is new too.
func (m *Mailbox) Begin(ctx context.Context, home config.Home, db *store.DB, runs *receipt.Service) error {
	m.db = db
	if m.selfSigned {
		if err := os.WriteFile(filepath.Join(home.State, CertificateFile), m.provider.Cert.PEM, 0o644); err != nil {
			return fmt.Errorf("write the intake's certificate: %w", err)
		}
	}
	err := db.Write(ctx, func(tx *store.Tx) error {
		if err := watch.Forget(tx, Address); err != nil {
			return err
		}
		return watch.Empty().Save(tx, Address)
	})
	if err == nil {
		m.provider.Intake(m.listener, m.tls, func(recipients []string) ([]string, error) { return runs.Route(ctx, recipients) })
	}
	return err
}

// KeepAccepted saves the mail that a run has accepted, and returns its path. That is "" unless all mail is kept.
func (m *Mailbox) KeepAccepted(tag, run string, raw []byte) (string, error) {
	if m.keeper.all == "" {
		return "", nil
	}
	m.keeper.drop(tag, raw)
	path, err := save(m.keeper.all, run, raw)
	if err != nil {
		return "", fmt.Errorf("keep the mail of run %s: %w", run, err)
	}
	return path, nil
}

// Finish deletes the mail that came under a decided run's tag, after saving it if that was asked for.
func (m *Mailbox) Finish(tag string, r receipt.Receipt) (err error) {
	for _, raw := range m.keeper.take(tag) {
		err = errors.Join(err, m.keeper.saveRest(r, raw))
	}
	// What has not been read yet stays, to be counted as a copy or as late. That brings it here again.
	if read, _ := watch.LastRead(context.Background(), m.db, Address); read > 0 {
		_ = m.provider.Purge(strings.Replace(m.address, "@", "+"+tag+"@", 1), read) // at worst it stays in memory
	}
	if err != nil {
		return fmt.Errorf("keep the mail of run %s: %w", r.RunID, err)
	}
	return nil
}
