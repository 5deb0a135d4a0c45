package message_test

import (
	"reflect"
	"strings"
	"testing"

	"correo/mail/message"
)

const (
	daemon   = "From: MAILER-DAEMON@example.org\nTo: agents@example.com\n"
	returned = "Received: by example.com\nMessage-ID: <a2@example.com>\nReferences: <a1@example.com>\nTo: ana@example.org\nSubject: Re: delay\n\nHello"
)

func dsn(recipients ...string) string {
	status := "Content-Type: message/delivery-status\n\nReporting-MTA: dns; example.org\n\n" + strings.Join(recipients, "\n\n")
	return daemon + multipart("report", text("plain", "About your mail."), status, "Content-Type: message/rfc822\n\n"+returned)
}

const (
	failed    = "Final-Recipient: rfc822; ana@example.org\nAction: failed\nStatus: 5.1.1\nDiagnostic-Code: smtp; 550 5.1.1\n no such user"
	delivered = "Final-Recipient: rfc822; bo@example.org\nAction: delivered\nStatus: 2.0.0"
)

func bounce(reason string, delayed bool) *message.Bounce {
	return &message.Bounce{MessageIDs: []string{"a2@example.com"}, Recipient: "ana@example.org", Reason: reason, Delayed: delayed}
}

var bounces = []struct {
	name, raw string
	want      *message.Bounce
}{
	{"failure", dsn(delivered, failed), bounce("550 5.1.1 no such user", false)},
	{"cut short", strings.Split(dsn(failed), "References")[0], bounce("550 5.1.1 no such user", false)},
	{"delay", dsn("Final-Recipient: rfc822;<ana@example.org>\nAction: delayed\nStatus: 4.4.1"), bounce("4.4.1", true)},
	{
		"free text", daemon + "Subject: failure notice\n\nNo luck.\n\n<ana@example.org>:\nRemote host said: 552 over quota\n\n--- Your mail:\n\n" + returned,
		bounce("Remote host said: 552 over quota", false),
	},
	{
		"free-text delay", daemon + "References: <a1@example.com> <a2@example.com>\n\nMail to ana@example.org is delayed. We will keep trying.",
		bounce("Mail to ana@example.org is delayed. We will keep trying.", true),
	},
	{"success", dsn(delivered), nil},
	{"out of office", "Return-Path: <>\nFrom: ana@example.org\nSubject: Re: Budget\n\nI am away, so expect a delay. Call: 555 0100", nil},
	{"out of office about errors", "Return-Path: <>\nFrom: ana@example.org\nSubject: Away\nAuto-Submitted: auto-replied\n\nFor errors ring: 550 1234", nil},
	{"read receipt", daemon + multipart("report", text("plain", "No error."), "Content-Type: message/disposition-notification\n\nx"), nil},
	{"a person's question", "From: ana@example.org\nSubject: Why?\n\nI got 550 5.1.1 user unknown", nil},
}

func TestReadBounce(t *testing.T) {
	for _, c := range bounces {
		got, ok := message.ReadBounce([]byte(strings.ReplaceAll(c.raw, "\n", "\r\n")))
		if ok != (c.want != nil) || ok && !reflect.DeepEqual(got, *c.want) {
			t.Errorf("%s: %+v, %v", c.name, got, ok)
		}
	}
}
