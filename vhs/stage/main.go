// Stage plays a new operator's surroundings for the wizard's recording, which
// then needs no account: the real engine and console, a DNS in which Fastmail
// hosts example.com, the embedded provider in place of Fastmail's servers, and a
// person who mails the pairing phrase.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"correo/mail"
	"correo/mail/account/discover"
	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/embedded/loopback"
	"correo/mail/mailtest"
	"correo/secrets"
	"correo/theme/hush"
	"correo/ui"
)

const mailbox = "agents@example.com"

func main() {
	hush.Restore()
	if err := play(); err != nil {
		log.Fatal(err)
	}
}

func play() error {
	dir, err := os.MkdirTemp("", "correo-stage")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	provider, err := loopback.Start(loopback.Options{Accounts: []loopback.Account{
		{Address: mailbox, Password: "4x7k9m2p8w3n6r5t"}, {Address: mailtest.Ana},
	}})
	if err != nil {
		return err
	}
	defer provider.Close()
	s := stage{provider: provider, caFile: filepath.Join(dir, "ca.pem")}
	if err := os.WriteFile(s.caFile, provider.Cert.PEM, 0o600); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	finder := discover.Finder{DNS: s, HTTP: s}
	engine, err := mail.Open(ctx, mail.Options{Home: config.HomeIn(dir), Secrets: secrets.File, Listen: "127.0.0.1:0", Finder: finder})
	if err != nil {
		return err
	}
	defer engine.Close()
	s.Operator = engine.Operator
	wait, err := engine.Start(ctx)
	if err != nil {
		return err
	}
	defer wait()
	defer stop()
	return ui.Run(ctx, ui.Options{Operator: s, Finder: finder})
}

type stage struct {
	control.Operator
	provider *loopback.Provider
	caFile   string
}

func (s stage) Connect(ctx context.Context, c control.Connection) (control.Connected, error) {
	c.Mailbox.IMAP, c.Mailbox.SMTP, c.Mailbox.CAFile, c.Mailbox.Authserv = s.provider.IMAP, s.provider.SMTP, s.caFile, loopback.Authserv
	return s.Operator.Connect(ctx, c)
}

// AddAgent is the person's cue: they write once they have had time to read the phrase.
func (s stage) AddAgent(ctx context.Context, a config.Agent) (control.AgentAdded, error) {
	added, err := s.Operator.AddAgent(ctx, a)
	if err != nil {
		return added, err
	}
	status, err := s.Status(ctx)
	if err != nil {
		return added, err
	}
	letter := mailtest.Letter{To: added.Address, ID: "first@example.com", Subject: "Hello", Body: fmt.Sprintln(status.Phrase, "Are you there?")}
	signed, err := s.provider.Sign("example.com", letter.Bytes())
	time.AfterFunc(4*time.Second, func() { _ = s.provider.Deliver(mailtest.Ana, added.Address, signed) })
	return added, err
}

func (stage) LookupMX(context.Context, string) ([]*net.MX, error) {
	return []*net.MX{{Host: "in1-smtp.messagingengine.com."}}, nil
}

func (stage) LookupSRV(context.Context, string, string, string) (string, []*net.SRV, error) {
	return "", nil, net.ErrClosed
}

func (stage) RoundTrip(*http.Request) (*http.Response, error) { return nil, net.ErrClosed }
