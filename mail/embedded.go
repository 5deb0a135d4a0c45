package mail

import (
	"context"
	"crypto/rand"

	"correo/agents/store"
	"correo/mail/config"
	"correo/mail/loopback"
	"correo/mail/signin"
	"correo/mail/watch"
)

// embeddedAddress is the mailbox of `serve --embedded`.
const embeddedAddress = "agents@correo.test"

// Embedded is a mailbox in memory that an application under test sends straight to.
type Embedded struct {
	// Intake is the address that takes its plain SMTP.
	Intake string

	provider *loopback.Provider
	password string
}

// Embed starts the embedded provider, taking SMTP at addr.
func Embed(addr string) (*Embedded, error) {
	m := &Embedded{password: rand.Text()}
	var err error
	m.provider, err = loopback.Start(loopback.Options{Accounts: []loopback.Account{{Address: embeddedAddress, Password: m.password}}})
	if err != nil {
		return nil, err
	}
	if m.Intake, err = m.provider.Intake(addr); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// Close stops the provider.
func (m *Embedded) Close() { m.provider.Close() }

func (m *Embedded) mailbox() config.Mailbox {
	return config.Mailbox{Address: embeddedAddress, IMAP: m.provider.IMAP, SMTP: m.provider.SMTP, Authserv: loopback.Authserv}
}

func (m *Embedded) account(protocol signin.Protocol) (signin.Account, error) {
	server, err := signin.ParseServer(protocol, m.mailbox().Server(protocol))
	return signin.Account{Server: server, Login: embeddedAddress, Roots: m.provider.Cert.Client().RootCAs, Credential: signin.Password(m.password)}, err
}

// begin forgets the last embedded mailbox, whose UIDs this one repeats. This one
// has no history, so mail that is sent before the first look is new too.
func (m *Embedded) begin(ctx context.Context, db *store.DB) error {
	return db.Write(ctx, func(tx *store.Tx) error {
		if err := watch.Forget(tx, embeddedAddress); err != nil {
			return err
		}
		return watch.Empty().Save(tx, embeddedAddress)
	})
}

func (m *Embedded) purge(tag string) {
	_ = m.provider.Purge("agents+" + tag + "@correo.test") // at worst it stays in memory
}
