package carrier_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"correo/agents/attachment"
	"correo/mail/carrier"
	"correo/mail/carrier/carriertest"
	"correo/mail/reply"
)

var (
	overHTTP = []string{"mailgun", "resend", "postmark", "sendgrid"}
	all      = append([]string{"smtp"}, overHTTP...)
)

func key(value string) func() (string, error) { return func() (string, error) { return value, nil } }

// each runs one clause of the contract over the named carriers.
func each(t *testing.T, names []string, clause func(*testing.T, *carriertest.Server, carrier.Carrier)) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			server := carriertest.Start(t, name)
			clause(t, server, server.Carrier(t, key(carriertest.Key)))
		})
	}
}

func answer() reply.Mail {
	return reply.Mail{
		MessageID: "ours@example.com", From: "agents+scout@example.com", FromName: "scout",
		To: []string{"ana@example.net"}, Cc: []string{"bo@example.net"},
		Subject: "Año 2027", InReplyTo: "q2@example.net", References: []string{"q1@example.net"},
		Date: time.Unix(1800000000, 0), Markdown: "**Sí**, <b>done</b>\n.\n",
		Files: []attachment.File{{Name: "gráfico.png", MediaType: "image/png", Data: []byte("\x89PNG\x00\xff")}, {Name: "notes.txt", Data: []byte("one")}},
	}
}

func send(t *testing.T, c carrier.Carrier, m reply.Mail) carrier.Sent {
	t.Helper()
	sent, err := c.Send(t.Context(), m)
	if err != nil {
		t.Fatal(err)
	}
	return sent
}

func failure(t *testing.T, err error, kind carrier.Kind, words string) *carrier.Error {
	t.Helper()
	got, ok := errors.AsType[*carrier.Error](err)
	if !ok || got.Kind != kind || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), carriertest.Key) {
		t.Fatalf("got %#v: %v\nwant kind %d with %q", got, err, kind, words)
	}
	return got
}

func TestEveryCarrierSendsTheSameReply(t *testing.T) {
	each(t, all, func(t *testing.T, server *carriertest.Server, c carrier.Carrier) {
		m := answer()
		sent := send(t, c, m)
		got := server.Mails()[0]
		want := got
		want.From, want.FromName, want.ReplyTo = "agents+scout@"+carriertest.Domain, "scout", "agents+scout@example.com"
		if c.Name() == "smtp" {
			want.From = m.From
		}
		if c.Name() != "resend" && c.Name() != "postmark" {
			want.MessageID = "<ours@example.com>"
		}
		want.To, want.Cc, want.Recipients = m.To, m.Cc, slices.Concat(m.To, m.Cc)
		want.Subject, want.Text = "Re: Año 2027", m.Markdown
		want.HTML, _ = m.Render()
		want.InReplyTo, want.References, want.AutoSubmitted = "<q2@example.net>", "<q1@example.net> <q2@example.net>", "auto-replied"
		want.Files = []carriertest.File{{Name: "gráfico.png", Type: "image/png", Data: "\x89PNG\x00\xff"}, {Name: "notes.txt", Type: "text/plain", Data: "one"}}
		if !reflect.DeepEqual(got, want) || sent.From != want.From {
			t.Errorf("\n got %q\nwant %q\nsent %+v", got, want, sent)
		}
	})
}

func TestAwkwardRepliesStillGo(t *testing.T) {
	each(t, all, func(t *testing.T, server *carriertest.Server, c carrier.Carrier) {
		m := answer()
		m.Markdown, m.Subject, m.Files = "", "", []attachment.File{{}}
		m.To, m.Cc = []string{"ana@bücher.example"}, []string{"ana@bücher.example"}
		send(t, c, m)
		if got := server.Mails()[0]; got.Recipients[0] != "ana@xn--bcher-kva.example" || len(got.Files) != 1 {
			t.Errorf("got %q", got)
		}
	})
}

func TestBadAddressesAreRefusedBeforeSending(t *testing.T) {
	each(t, all, func(t *testing.T, server *carriertest.Server, c carrier.Carrier) {
		for _, to := range [][]string{nil, {"ana@example.net, eve@example.org"}, {"ana@example.net\r\nBcc: eve@example.org"}} {
			m := answer()
			m.To = to
			_, err := c.Send(t.Context(), m)
			_ = failure(t, err, carrier.Rejected, "write the reply")
		}
		if got := server.Mails(); len(got) > 0 {
			t.Errorf("sent %q", got)
		}
	})
}

func TestFaultsSayWhatToDo(t *testing.T) {
	each(t, all, func(t *testing.T, server *carriertest.Server, c carrier.Carrier) {
		for fault, kind := range map[carriertest.Fault]carrier.Kind{
			carriertest.Unpaid: carrier.Broken, carriertest.Unverified: carrier.Broken, carriertest.RateLimited: carrier.Unavailable,
			carriertest.Crashing: carrier.Later, carriertest.Rejecting: carrier.Rejected,
		} {
			server.Set(carriertest.Behaviour{Fault: fault})
			_, err := c.Send(t.Context(), answer())
			wait := failure(t, err, kind, carriertest.Words).Wait
			if asked := fault == carriertest.RateLimited && c.Name() != "smtp"; asked != (wait > 0) || wait > carriertest.Wait*time.Second {
				t.Errorf("%s: wait = %v", fault, wait)
			}
		}
		server.Set(carriertest.Behaviour{})
		if send(t, c, answer()); len(server.Mails()) != 1 {
			t.Errorf("mails = %q", server.Mails())
		}
	})
}

func TestErrorsHiddenInA200(t *testing.T) {
	each(t, overHTTP, func(t *testing.T, server *carriertest.Server, c carrier.Carrier) {
		server.Set(carriertest.Behaviour{Fault: carriertest.Hidden})
		if _, err := c.Send(t.Context(), answer()); c.Name() == "postmark" {
			_ = failure(t, err, carrier.Rejected, "inactive addresses: ana@example.net")
		} else {
			_ = failure(t, err, carrier.Broken, "check the carrier's url")
		}
	})
}

func TestKeyIsReadAtEachUseAndNeverShown(t *testing.T) {
	each(t, all, func(t *testing.T, server *carriertest.Server, _ carrier.Carrier) {
		current := carriertest.Key + "-revoked"
		c := server.Carrier(t, func() (string, error) { return current, nil })
		_, err := c.Check(t.Context())
		_ = failure(t, err, carrier.Broken, "")
		_, err = c.Send(t.Context(), answer())
		_ = failure(t, err, carrier.Broken, "")

		current = carriertest.Key
		if report, err := c.Check(t.Context()); err != nil || report.SendOnly || len(server.Mails()) > 0 {
			t.Errorf("check: %+v, %v", report, err)
		}
		send(t, c, answer())
	})
}

func TestCheckFindsAnUnverifiedDomain(t *testing.T) {
	each(t, []string{"mailgun", "resend", "sendgrid"}, func(t *testing.T, server *carriertest.Server, c carrier.Carrier) {
		server.Set(carriertest.Behaviour{Fault: carriertest.Unverified})
		_, err := c.Check(t.Context())
		_ = failure(t, err, carrier.Broken, carriertest.Domain+" is ")
	})
}

func TestCheckWarnsOfTrackingThatCannotBeSwitchedOff(t *testing.T) {
	each(t, []string{"resend", "postmark"}, func(t *testing.T, server *carriertest.Server, c carrier.Carrier) {
		for _, on := range []bool{false, true} {
			server.Set(carriertest.Behaviour{Tracking: on})
			if report, err := c.Check(t.Context()); err != nil || strings.Contains(strings.Join(report.Warnings, ""), "tracking is on") != on {
				t.Errorf("tracking %v: %+v, %v", on, report, err)
			}
		}
	})
}

func TestSendOnlyKey(t *testing.T) {
	each(t, []string{"mailgun", "resend", "sendgrid"}, func(t *testing.T, server *carriertest.Server, c carrier.Carrier) {
		server.Set(carriertest.Behaviour{SendOnly: true})
		if report, err := c.Check(t.Context()); err != nil || !report.SendOnly || len(server.Mails()) > 0 {
			t.Errorf("check: %+v, %v", report, err)
		}
		if _, err := c.(carrier.Tracker).Track(t.Context(), send(t, c, answer())); !errors.Is(err, carrier.ErrUntracked) {
			t.Errorf("track: %v", err)
		}
	})
}

func TestDeliveryIsTracked(t *testing.T) {
	each(t, overHTTP, func(t *testing.T, server *carriertest.Server, c carrier.Carrier) {
		tracker := c.(carrier.Tracker)
		sent := send(t, c, answer())
		for _, noEvents := range []bool{false, true} {
			for _, fate := range []carrier.Fate{carrier.Pending, carrier.Delayed, carrier.Delivered, carrier.Bounced} {
				server.Set(carriertest.Behaviour{Fate: fate, NoEvents: noEvents})
				got, err := tracker.Track(t.Context(), sent)
				if err != nil || got.Fate != fate {
					t.Errorf("fate %d: %+v, %v", fate, got, err)
				}
				if fate == carrier.Bounced && got.Reason != carriertest.BounceReason && c.Name() != "resend" {
					t.Errorf("reason = %q", got.Reason)
				}
				if seen := server.Mails()[0].MessageID; fate == carrier.Delivered && seen != "<ours@example.com>" && seen != "<"+got.MessageID+">" {
					t.Errorf("delivered as %s, reported as %q", seen, got.MessageID)
				}
			}
			if got, err := tracker.Track(t.Context(), carrier.Sent{ID: "too-early", To: sent.To}); err != nil || got.Fate != carrier.Pending {
				t.Errorf("a mail not yet recorded: %+v, %v", got, err)
			}
		}
	})
}
