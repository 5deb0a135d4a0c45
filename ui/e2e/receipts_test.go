package e2e

import (
	"bytes"
	"crypto/tls"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"

	"correo/mail/control"
	"correo/mail/embedded/loopback"
	"correo/mail/mailtest"
	"correo/mail/receipt"
)

func TestAServiceInCI(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	cert, err := loopback.NewCertificate()
	mailtest.Must(t, err)
	mailtest.Must(t, os.WriteFile(filepath.Join(o.dir, "cert.pem"), cert.PEM, 0o600))
	mailtest.Must(t, os.WriteFile(filepath.Join(o.dir, "key.pem"), cert.KeyPEM, 0o600))
	const token = "chosen-before-the-start"
	o.env = []string{"CORREO_VERIFY_TOKEN=" + token + "\n"}
	_, stop := o.serve("--embedded", "--smtp-listen", "127.0.0.1:0", "--smtp-cert", "cert.pem", "--smtp-key", "key.pem", "--keep-failed", "failed")
	status := decode[control.Status](o, "status", "--wait")
	refusal := func(run string) string {
		out, err := o.command("verify", "wait", run).CombinedOutput()
		if err == nil {
			t.Errorf("%s was accepted", run)
		}
		return string(out)
	}

	o.run("verify", "start", "--run-id", "good", "--address", "ana@example.com", "--expect", "both")
	sendOverTLS(t, status.Intake, cert.Client(), "Ana@example.com", "Your code is 482913, or open https://example.com/verify?token=a1b2c3")
	if got := o.run("verify", "wait", "good"); got != "https://example.com/verify?token=a1b2c3\n482913\n" {
		t.Errorf("got %q", got)
	}

	broken := decode[receipt.Run](o, "verify", "start", "--run-id", "broken:1", "--fail-fast")
	sendOverTLS(t, status.Intake, cert.Client(), broken.Address, "Confirm: https://example.com/verify?token=undefined")
	holds(t, refusal("broken:1"), "invalid_link (unfilled_link)", "\n  link https://example.com/verify?token=undefined (lost: its token is")
	if kept, _ := os.ReadDir(filepath.Join(o.dir, "failed")); len(kept) != 1 {
		t.Errorf("kept %v", kept)
	}
	holds(t, o.run("verify", "explain", "failed/broken_1-1.eml"), "unfilled_link")

	for path, want := range map[string]int{"/verify/stats": http.StatusOK, "/agents": http.StatusForbidden} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, status.API+path, nil)
		mailtest.Must(t, err)
		req.Header.Set("Authorization", "Bearer "+token)
		res, err := http.DefaultClient.Do(req)
		mailtest.Must(t, err)
		if res.Body.Close(); res.StatusCode != want {
			t.Errorf("%s gave %s", path, res.Status)
		}
	}
	if log := stop(); strings.Contains(log, token) {
		t.Errorf("the token is in the log:\n%s", log)
	}
}

func sendOverTLS(t *testing.T, intake string, trust *tls.Config, to, body string) {
	t.Helper()
	client, err := smtp.DialStartTLS(intake, trust)
	mailtest.Must(t, err)
	defer client.Close()
	mailtest.Must(t, client.SendMail("app@example.org", []string{to}, strings.NewReader("From: app@example.org\r\nTo: "+to+"\r\n\r\n"+body+"\r\n")))
}

func TestANoticeIsKeptWholeAtADomainOfOnesOwn(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	for range 2 { // the second start must not take the first's mailbox for a real one
		_, stop := o.serve("--embedded", "--smtp-listen", "127.0.0.1:0", "--domain", "correo.example", "--keep-all", "kept")
		status := decode[control.Status](o, "status", "--wait")
		run := decode[receipt.Run](o, "verify", "start", "--expect", "any")
		client, err := smtp.Dial(status.Intake)
		mailtest.Must(t, err)
		notice := mailtest.Letter{To: run.Address, Subject: "Changed", Body: "Your password was changed."}
		mailtest.Must(t, client.SendMail(mailtest.Ana, []string{run.Address}, bytes.NewReader(notice.Bytes())))
		client.Close()
		kept, err := os.ReadFile(decode[receipt.Result](o, "verify", "wait", run.RunID).MailFile)
		mailtest.Must(t, err)
		holds(t, string(kept), "@correo.example", notice.Body)
		stop()
	}
	if kept, _ := os.ReadDir(filepath.Join(o.dir, "kept")); len(kept) != 2 {
		t.Errorf("kept %v", kept)
	}
}
