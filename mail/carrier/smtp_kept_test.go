package carrier_test

import (
	"sync/atomic"
	"testing"

	"github.com/emersion/go-smtp"

	"correo/mail/carrier"
	"correo/mail/carrier/carriertest"
)

func TestOneSignInServesATurnAndABurstUntilItGoesStale(t *testing.T) {
	var signIns, mails atomic.Int32
	var stale atomic.Bool
	account := carriertest.SMTP(t, carriertest.SMTPOptions{
		Take: func(carriertest.Mail) { mails.Add(1) },
		Reply: func(step, _, _ string) error {
			if step == "AUTH" {
				signIns.Add(1)
			} else if step == "MAIL" && stale.Swap(false) {
				return &smtp.SMTPError{Code: 421, Message: "idle for too long"}
			}
			return nil
		},
	})
	var pool carrier.SMTPPool
	defer pool.Close()
	want := func(wantSignIns, wantMails int32) {
		t.Helper()
		if signIns.Load() != wantSignIns || mails.Load() != wantMails {
			t.Errorf("%d sign-ins and %d mails; want %d and %d", signIns.Load(), mails.Load(), wantSignIns, wantMails)
		}
	}
	pool.Warm(t.Context(), account)
	want(1, 0)
	for range 60 {
		pool.Warm(t.Context(), account)
		send(t, pool.Carrier(account), answer())
	}
	want(1, 60)
	stale.Store(true)
	send(t, pool.Carrier(account), answer())
	want(2, 61)
}
