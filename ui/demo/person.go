package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	gomail "github.com/emersion/go-message/mail"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"correo/mail/address"
	"correo/mail/control"
	"correo/mail/embedded/loopback"
	"correo/mail/message"
	"correo/mail/reply"
)

// Person is the listed sender, with an account at the same provider.
type Person struct {
	provider *loopback.Provider
	password string

	mu      sync.Mutex
	letters []control.Letter
	grown   chan struct{}
}

func (*Person) Address() string { return you }

// Write sends through the provider's SMTP, which signs the letter.
func (p *Person) Write(_ context.Context, l control.Letter) error {
	to, err := address.Parse(l.To)
	if err != nil {
		return err
	}
	l.ID, l.At, l.From, l.To = reply.NewMessageID("example.com"), time.Now(), you, to.String()
	raw, err := compose(l)
	if err != nil {
		return err
	}
	client, err := smtp.DialTLS(strings.TrimPrefix(p.provider.SMTP, "smtps://"), p.provider.Cert.Client())
	if err != nil {
		return err
	}
	defer client.Close()
	// Held until the letter is listed, so that its answer cannot come before it.
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.To == you {
		return errors.New("that is your own address; write to " + Scout)
	}
	if err = client.Auth(sasl.NewPlainClient("", you, p.password)); err == nil {
		err = client.SendMail(you, []string{l.To}, bytes.NewReader(raw))
	}
	if err != nil {
		return fmt.Errorf("send to %s: %w; the demo's mail cannot leave this machine, so write to %s", l.To, err, Scout)
	}
	p.add(l)
	return nil
}

func compose(l control.Letter) ([]byte, error) {
	var h gomail.Header
	h.SetAddressList("From", []*gomail.Address{{Address: l.From}})
	h.SetAddressList("To", []*gomail.Address{{Address: l.To}})
	h.SetSubject(l.Subject)
	h.SetMessageID(l.ID)
	h.SetDate(l.At)
	h.SetContentType("text/plain", map[string]string{"charset": "utf-8"})
	if l.InReplyTo != "" {
		h.SetMsgIDList("In-Reply-To", []string{l.InReplyTo})
	}
	var raw bytes.Buffer
	body, err := gomail.CreateSingleInlineWriter(&raw, h)
	if err != nil {
		return nil, err
	}
	_, err = io.WriteString(body, l.Text)
	err = errors.Join(err, body.Close())
	return raw.Bytes(), err
}

func (p *Person) receive(recipient string, raw []byte) {
	if recipient != you {
		return
	}
	m, err := message.Read(raw)
	if err != nil {
		return
	}
	from, _ := m.Header.Addresses("From") // it is Correo's own
	p.mu.Lock()
	defer p.mu.Unlock()
	p.add(control.Letter{
		ID: m.Header.MessageID(), InReplyTo: m.Header.InReplyTo(), At: time.Now(),
		From: strings.Join(from, ", "), To: you, Subject: m.Subject, Text: m.Plain, Received: true,
	})
}

func (p *Person) add(l control.Letter) {
	p.letters = append(p.letters, l)
	close(p.grown)
	p.grown = make(chan struct{})
}

func (p *Person) Letters(ctx context.Context, known int) ([]control.Letter, error) {
	for {
		p.mu.Lock()
		letters, grown := slices.Clone(p.letters), p.grown
		p.mu.Unlock()
		if len(letters) > known {
			return letters, nil
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
