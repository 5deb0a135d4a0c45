package mail

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"correo/agents/store"
	"correo/mail/account/signin"
	"correo/mail/embedded"
	"correo/mail/mailtest"
	"correo/mail/receipt"
	"correo/mail/watch"
)

func TestTheEmbeddedMailboxTakesAnyCredentialsAndKeepsNoMail(t *testing.T) {
	t.Parallel()
	r := idle(t, mailtest.Loopback(t))
	for range 2 { // the second mailbox repeats the first one's UIDs
		mailbox := must(embedded.Start(embedded.Options{Listen: "127.0.0.1:0"}))(t)
		r.options.Embedded = mailbox
		r.start()
		var tests sync.WaitGroup
		for i := range 40 {
			tests.Go(func() {
				if err := signUp(r, mailbox.Intake, i); err != nil {
					t.Error(err)
				}
			})
		}
		tests.Wait()
		r.stop()
		if survey := must(watch.Look(r.ctx, must(mailbox.Account(signin.IMAP))(t)))(t); survey.Messages != 0 {
			t.Errorf("%d messages are left", survey.Messages)
		}
		mailbox.Close()
	}
}

func TestACopyThatIsUnreadWhenItsRunIsDecidedIsStillCounted(t *testing.T) {
	t.Parallel()
	r := idle(t, mailtest.Loopback(t))
	mailbox := must(embedded.Start(embedded.Options{Listen: "127.0.0.1:0"}))(t)
	defer mailbox.Close()
	r.options.Embedded = mailbox
	r.start()
	run := must(r.StartRun(r.ctx, receipt.Spec{}))(t)
	client := must(smtp.Dial(mailbox.Intake))(t)
	defer client.Close()
	// While this transaction lasts, the first copy cannot decide the run.
	mailtest.Must(t, r.engine.db.Write(r.ctx, func(*store.Tx) error {
		mail := "From: app@example.org\r\nTo: " + run.Address + "\r\n\r\nYour code is 482913.\r\n"
		send := func() error {
			return client.SendMail("app@example.org", []string{run.Address}, strings.NewReader(mail))
		}
		return errors.Join(send(), send())
	}))
	r.says("got a second copy")
}

func signUp(r *rig, intake string, i int) error {
	run, err := r.StartRun(r.ctx, receipt.Spec{Expect: receipt.Code})
	if err != nil {
		return err
	}
	client, err := smtp.Dial(intake)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Auth([]sasl.Client{sasl.NewPlainClient("", "any", "thing"), sasl.NewLoginClient("any", "thing")}[i%2]); err != nil {
		return err
	}
	code := fmt.Sprint(482900 + i)
	mail := "From: app@example.org\r\nTo: " + run.Address + "\r\n\r\nYour code is " + code + ".\r\n"
	if err := client.SendMail("app@example.org", []string{run.Address, "audit@example.org"}, strings.NewReader(mail)); err != nil {
		return err
	}
	if result, err := r.AwaitRun(r.ctx, run.RunID); err != nil || result.Code != code {
		return fmt.Errorf("got %+v, %w; want %s", result, err, code)
	}
	return nil
}
