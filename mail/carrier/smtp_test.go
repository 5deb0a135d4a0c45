package carrier_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-smtp"

	"correo/mail/account/signin"
	"correo/mail/carrier"
	"correo/mail/carrier/carriertest"
)

func submission(t *testing.T, opts carriertest.SMTPOptions) (carrier.Carrier, <-chan carriertest.Mail) {
	mails := make(chan carriertest.Mail, 10)
	opts.Take = func(m carriertest.Mail) { mails <- m }
	account := carriertest.SMTP(t, opts)
	account.Credential = func(context.Context) (signin.Credential, error) {
		return signin.Credential{Secret: carriertest.Key, Bearer: opts.Mechanism == "XOAUTH2"}, nil
	}
	return carriertest.Submitter(t, account), mails
}

func TestEveryWayToSignIn(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "LOGIN", "XOAUTH2"} {
		for _, startTLS := range []bool{false, true} {
			c, _ := submission(t, carriertest.SMTPOptions{Mechanism: mechanism, StartTLS: startTLS})
			if _, err := c.Send(t.Context(), answer()); err != nil {
				t.Errorf("%s, STARTTLS %v: %v", mechanism, startTLS, err)
			}
		}
	}
	c, _ := submission(t, carriertest.SMTPOptions{Mechanism: "GSSAPI"})
	_, err := c.Check(t.Context())
	_ = failure(t, err, carrier.Broken, "GSSAPI")
}

func TestPasswordNeverTravelsUnprotected(t *testing.T) {
	opts := carriertest.SMTPOptions{StartTLS: true, Reply: func(step, _, _ string) error {
		t.Errorf("reached %s", step)
		return nil
	}}
	untrusted := carriertest.SMTP(t, opts)
	untrusted.Roots = nil
	_, err := carriertest.Submitter(t, untrusted).Check(t.Context())
	_ = failure(t, err, carrier.Unavailable, "mailbox.ca_file")

	opts.NoTLS = true
	_, err = carriertest.Submitter(t, carriertest.SMTP(t, opts)).Check(t.Context())
	_ = failure(t, err, carrier.Unavailable, "STARTTLS")
}

func TestRefusedPasswordIsGivenInTheServersWords(t *testing.T) {
	account := carriertest.SMTP(t, carriertest.SMTPOptions{Mechanism: "LOGIN"})
	account.Credential = signin.Password("mistyped")
	_, err := carriertest.Submitter(t, account).Check(t.Context())
	if refused, ok := errors.AsType[*signin.AuthError](err); !ok || refused.Words != "535 5.0.0 not accepted: [secret]" {
		t.Errorf("err = %v", err)
	}
}

func TestRefusedFromIsRetriedPlain(t *testing.T) {
	for _, from := range []string{"agents+scout@example.com", "scout@squad.example"} {
		for _, at := range []string{"MAIL", "RCPT", "DATA"} {
			c, mails := submission(t, carriertest.SMTPOptions{Reply: func(step, from, _ string) error {
				if step == at && from != carriertest.Login {
					return &smtp.SMTPError{Code: 550, Message: "not yours"}
				}
				return nil
			}})
			m := answer()
			m.From = from
			sent := send(t, c, m)
			if got := <-mails; got.From != carriertest.Login || got.ReplyTo != from || sent.From != got.From {
				t.Errorf("refused at %s: from %s, reply to %s", at, got.From, got.ReplyTo)
			}
		}
	}
}

func TestRefusedFromCostsABacklogNoSignIns(t *testing.T) {
	var signIns atomic.Int32
	c, _ := submission(t, carriertest.SMTPOptions{Reply: func(step, from, _ string) error {
		if step == "AUTH" {
			signIns.Add(1)
		} else if from != carriertest.Login {
			return &smtp.SMTPError{Code: 553, Message: "not yours"}
		}
		return nil
	}})
	for range 5 {
		send(t, c, answer())
	}
	if signIns.Load() != 1 {
		t.Errorf("%d sign-ins", signIns.Load())
	}
}

func TestRefusedCcDoesNotKeepTheAnswerFromTheAsker(t *testing.T) {
	c, mails := submission(t, carriertest.SMTPOptions{Reply: func(_, _, to string) error {
		if to == "bo@example.net" {
			return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "no such user"}
		}
		return nil
	}})
	m := answer()
	sent := send(t, c, m)
	if got := <-mails; !slices.Equal(got.Recipients, m.To) || sent.Note != "not sent to bo@example.net (550 5.1.1 no such user)" {
		t.Errorf("reached %v, note %q", got.Recipients, sent.Note)
	}
	m.To, m.Cc = m.Cc, m.To
	_, err := c.Send(t.Context(), m)
	_ = failure(t, err, carrier.Rejected, "no such user")
}

func TestInternationalAddresses(t *testing.T) {
	m := answer()
	m.Cc = []string{"josé@example.net"}
	able, mails := submission(t, carriertest.SMTPOptions{UTF8: true})
	if send(t, able, m); !slices.Contains((<-mails).Recipients, "josé@example.net") {
		t.Error("the Cc was lost")
	}
	unable, _ := submission(t, carriertest.SMTPOptions{})
	if note := send(t, unable, m).Note; !strings.Contains(note, "josé@example.net") {
		t.Errorf("note = %q", note)
	}
	m.To = m.Cc
	_, err := unable.Send(t.Context(), m)
	_ = failure(t, err, carrier.Rejected, "SMTPUTF8")
}

func TestConnectionIsKeptAndReplacedWhenItTires(t *testing.T) {
	var signIns, senders atomic.Int32
	c, mails := submission(t, carriertest.SMTPOptions{Reply: func(step, _, _ string) error {
		if step == "AUTH" {
			signIns.Add(1)
		} else if step == "MAIL" && senders.Add(1) == 4 {
			return &smtp.SMTPError{Code: 421, Message: "too many messages"}
		}
		return nil
	}})
	for range 5 {
		send(t, c, answer())
	}
	if signIns.Load() != 2 || len(mails) != 5 {
		t.Errorf("%d sign-ins for %d mails", signIns.Load(), len(mails))
	}
}

func TestSilentServerIsLeftWhenTheContextEnds(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		conn, err := listener.Accept()
		if cancel(); err == nil {
			<-t.Context().Done()
			conn.Close()
		}
	}()
	server := signin.Server{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, StartTLS: true}
	_, err = carriertest.Submitter(t, signin.Account{Server: server, Credential: signin.Password("x")}).Send(ctx, answer())
	_ = failure(t, err, carrier.Unavailable, "connect to")
}
