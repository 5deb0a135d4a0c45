package carrier_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-smtp"

	"correo/agents/attachment"
	"correo/mail/account/signin"
	"correo/mail/carrier"
	"correo/mail/carrier/carriertest"
)

func TestProvidersWords(t *testing.T) {
	for _, c := range []struct {
		step     string
		code     int
		enhanced smtp.EnhancedCode
		words    string
		kind     carrier.Kind
		shown    string
	}{
		{"DATA", 554, smtp.EnhancedCode{5, 2, 0}, "STOREDRV.Submission.Exception:SubmissionQuotaExceededException", carrier.Broken, "answers wait"},
		{
			"DATA", 554, smtp.EnhancedCode{5, 2, 0}, "STOREDRV.Submission.Exception:OutboundSpamException; WASCL verdict is RefuseQuota",
			carrier.Broken, "answers wait",
		},
		{"DATA", 550, smtp.EnhancedCode{5, 4, 5}, "Daily user limit exceeded.", carrier.Broken, "answers wait"},
		{
			"DATA", 552, smtp.EnhancedCode{5, 7, 0}, "This message was blocked because its content presents a potential security issue.",
			carrier.Rejected, "blocked",
		},
		{"RCPT", 550, smtp.EnhancedCode{5, 1, 1}, "no such user", carrier.Rejected, "no such user"},
		{"AUTH", 454, smtp.EnhancedCode{4, 7, 0}, "Too many login attempts, please try again later.", carrier.Unavailable, "Too many"},
		{
			"AUTH", 535, smtp.EnhancedCode{5, 7, 139}, "Authentication unsuccessful, SmtpClientAuthentication is disabled for the Mailbox.",
			carrier.Broken, "Authenticated SMTP",
		},
	} {
		var tries atomic.Int32
		via, _ := submission(t, carriertest.SMTPOptions{Reply: func(step, _, _ string) error {
			if step != c.step {
				return nil
			}
			tries.Add(1)
			return &smtp.SMTPError{Code: c.code, EnhancedCode: c.enhanced, Message: c.words}
		}})
		m := answer()
		m.Cc = nil // so that each RCPT is a try
		_, err := via.Send(t.Context(), m)
		_, wrongPassword := errors.AsType[*signin.AuthError](err)
		if got := failure(t, err, c.kind, c.shown); got.Recipient != (c.step == "RCPT") || tries.Load() != 1 || wrongPassword {
			t.Errorf("%s: %+v after %d tries", c.words, got, tries.Load())
		}
	}
}

func TestARefusedTagIsRememberedForEveryAgent(t *testing.T) {
	var refused atomic.Int32
	account := carriertest.SMTP(t, carriertest.SMTPOptions{Reply: func(step, from, _ string) error {
		if step == "DATA" && from != carriertest.Login {
			refused.Add(1)
			return &smtp.SMTPError{Code: 554, Message: "SendAsDenied"}
		}
		return nil
	}})
	var pool carrier.SMTPPool
	defer pool.Close()
	for _, agent := range []string{"scout", "scout", "clerk"} {
		via, m := pool.Carrier(account), answer()
		m.From = "agents+" + agent + "@example.com"
		send(t, via, m)
	}
	if refused.Load() != 1 {
		t.Errorf("refused %d times", refused.Load())
	}
}

func TestPostmarksLimitCountsBase64(t *testing.T) {
	server, m := carriertest.Start(t, "postmark"), answer()
	m.Files = []attachment.File{{Name: "dump.bin", Data: make([]byte, 8<<20)}}
	_, err := server.Carrier(t, key(carriertest.Key)).Send(t.Context(), m)
	_ = failure(t, err, carrier.Rejected, "10.7 MB once encoded, and the limit is 10 MB")
}

func TestResendsPartlyVerifiedDomainCanSend(t *testing.T) {
	for _, status := range []string{"partially_verified", "partially_failed"} {
		via, _ := against(t, "resend", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"data":[{"name":%q,"status":%q}]}`, carriertest.Domain, status)
		})
		if report, err := via.Check(t.Context()); err != nil || !strings.Contains(fmt.Sprint(report.Warnings), "partly verified") {
			t.Errorf("%s: %+v, %v", status, report, err)
		}
	}
}

func TestEveryCarrierSendsGeneratedMailAndInlineImages(t *testing.T) {
	each(t, all, func(t *testing.T, server *carriertest.Server, c carrier.Carrier) {
		m := answer()
		m.Generated, m.Markdown, m.Files[0].Data = true, "![Sales](gráfico.png)", []byte("\x89PNG\r\n\x1a\n")
		send(t, c, m)
		got := server.Mails()[0]
		ids := []string{got.Files[0].ContentID, got.Files[1].ContentID}
		if got.Subject != "Año 2027" || got.AutoSubmitted != "auto-generated" || slices.Index(ids, "") != 1 || !strings.Contains(got.HTML, `<img src="cid:`+ids[0]+`" alt="Sales"`) {
			t.Errorf("got %q", got)
		}
	})
}
