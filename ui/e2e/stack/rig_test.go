//go:build stack

package stack

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"correo/mail/control"
	"correo/mail/gate"
	"correo/mail/mailtest"
)

type letter = mailtest.Letter

// rig is the built binary with a home of its own, connected to a mailbox. Its agents, scout and clerk, repeat their mail.
type rig struct {
	account
	home      string
	connected control.Connected
	stop      func()
}

func newRig(t *testing.T, box account, flags ...string) *rig {
	r := &rig{account: box, home: t.TempDir()}
	connect := append([]string{"connect", box.address, "--password-stdin", "--json"}, flags...)
	mailtest.Must(t, json.Unmarshal([]byte(r.correoWith(password, connect...)), &r.connected))
	if r.connected.SendError != "" {
		t.Fatal(r.connected.SendError)
	}
	r.correo("set", "listen", "127.0.0.1:0")
	for _, agent := range []string{"scout", "clerk"} {
		r.correo("agent", "add", agent, "--", "sh", "-c", `echo "$CORREO_AGENT has read:"; echo; cat`)
	}
	r.start()
	t.Cleanup(func() { r.stop() })
	return r
}

// withAna is a rig at Cyrus, and someone on its list whose mail is signed with RSA.
func withAna(t *testing.T, flags ...string) (*rig, account) {
	t.Parallel()
	r, ana := newRig(t, newAccount(t, "host.test"), flags...), newAccount(t, "rsa.test")
	r.correo("allow", ana.address)
	return r, ana
}

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.Command("correo", args...)
	cmd.Env = append(os.Environ(), "HOME="+r.home, "CORREO_HOME="+r.home+"/correo", "CORREO_SECRETS=file")
	return cmd
}

func (r *rig) correo(args ...string) string {
	r.t.Helper()
	return r.correoWith("", args...)
}

func (r *rig) correoWith(stdin string, args ...string) string {
	r.t.Helper()
	cmd := r.command(args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("correo %s: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

// doctor is what it says, whether or not all is well.
func (r *rig) doctor() string {
	out, _ := r.command("doctor").CombinedOutput()
	return strings.Join(strings.Fields(string(out)), " ")
}

func (r *rig) start() {
	engine := r.command("serve")
	var log bytes.Buffer
	engine.Stderr = &log
	mailtest.Must(r.t, engine.Start())
	r.stop = func() {
		r.stop = func() {}
		_ = engine.Process.Signal(syscall.SIGTERM)
		_ = engine.Wait()
		if r.t.Failed() {
			r.t.Log(log.String())
		}
	}
	eventually(r.t, "the engine to read", func() bool { return r.command("status", "--check").Run() == nil })
}

func (r *rig) status() (status control.Status) {
	mailtest.Must(r.t, json.Unmarshal([]byte(r.correo("status", "--json")), &status))
	return status
}

// drops counts them by reason.
func (r *rig) drops() map[gate.Reason]int {
	counts := map[gate.Reason]int{}
	for _, drop := range r.status().Drops {
		counts[drop.Reason] += drop.Count
	}
	return counts
}

// send submits a letter at Postfix, which signs it, and returns its Message-ID.
func (a account) send(l letter) string {
	a.t.Helper()
	l.From, l.ID = a.address, uniqueName()+"@rsa.test"
	client, err := smtp.DialTLS(postfix, nil)
	mailtest.Must(a.t, err)
	defer client.Close()
	mailtest.Must(a.t, client.Hello("client.host.test"))
	mailtest.Must(a.t, client.Auth(sasl.NewPlainClient("", a.address, password)))
	mailtest.Must(a.t, client.SendMail(a.address, strings.Split(l.To, ", "), bytes.NewReader(l.Bytes())))
	return l.ID
}

// inject hands a message to the MX, as anyone on the internet could.
func inject(t *testing.T, from, to string, raw []byte) {
	t.Helper()
	client, err := smtp.Dial(mx)
	mailtest.Must(t, err)
	defer client.Close()
	mailtest.Must(t, client.Hello("elsewhere.example"))
	mailtest.Must(t, client.SendMail(from, []string{to}, bytes.NewReader(raw)))
}

// ask mails scout, and returns an answer that has passed DKIM at the sender's provider.
func (r *rig) ask(sender account, text string) string {
	r.t.Helper()
	id := sender.send(letter{To: r.tagged("scout"), Subject: "A question", Body: text})
	answer := sender.await("INBOX", "In-Reply-To: <"+id+">")
	holds(r.t, answer, "scout has read:", "dkim=pass")
	return answer
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func (r *rig) wantNoDrops() {
	r.t.Helper()
	if drops := r.drops(); len(drops) > 0 {
		r.t.Errorf("the drops are %v", drops)
	}
}
