package exchange

import (
	"fmt"
	"strings"
	"testing"

	"correo/mail/config"
	"correo/mail/gate"
	"correo/mail/receipt"
)

func TestASavedMailWhoseLinesEndInCRSaysSo(t *testing.T) {
	const cause = "lines end in CR alone"
	saved := []byte("From: shop@example.com\rSubject: Sign in\r\rYour code is 482913\r")
	if _, err := ExplainForRun(saved, receipt.Spec{}); !strings.Contains(fmt.Sprint(err), cause) {
		t.Errorf("for a run, it gives %v", err)
	}
	judged, err := Explain(t.Context(), &config.Config{}, saved)
	if err != nil || judged.Reason != gate.Malformed || !strings.Contains(judged.Why, cause) {
		t.Errorf("at the gate, it gives %+v and %v", judged, err)
	}
}
