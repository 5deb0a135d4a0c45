//go:build stack

package stack

import (
	"bufio"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"strings"
	"testing"

	"correo/mail/gate"
	"correo/mail/mailtest"
)

func TestDiscoveryPairingAndAnAnswer(t *testing.T) {
	for _, c := range []struct{ way, domain, imap, signature, sender string }{
		{"guess", "host.test", "imaps://imap.host.test", "rsa", "rsa.test"},
		{"SRV", "srv.home.arpa", "imaps://imap.srv.home.arpa", "ed25519", "ed.test"},
		{"autoconfig", "auto.home.arpa", "imap://imap.auto.home.arpa", "both", "both.test"},
	} {
		t.Run(c.way+" and "+c.signature, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, newAccount(t, c.domain))
			holds(t, r.connected.IMAP, c.imap)
			sender := newAccount(t, c.sender)
			r.ask(sender, r.connected.Phrase+" Hello.")
			holds(t, r.ask(sender, "And again."), "And again.")
			r.await("Sent", "And again.")
			r.wantNoDrops()
		})
	}
}

func TestForgedAlteredAndUnsignedMailStaysOut(t *testing.T) {
	r, ana := withAna(t)
	pat := newAccount(t, "plain.test")
	r.correo("allow", pat.address)
	scout := r.tagged("scout")
	claim := "Authentication-Results: mx.host.test; dkim=pass header.d=rsa.test"
	inject(t, ana.address, scout, letter{From: ana.address, To: scout, Header: []string{claim}, Body: "Forged."}.Bytes())
	pat.send(letter{To: scout, Body: "Unsigned."})
	ana.send(letter{To: scout + ", " + ana.address, Body: "Pay ten pounds."})
	inject(t, ana.address, scout, []byte(strings.Replace(ana.await("INBOX", "Pay ten"), "ten pounds", "ten thousand", 1)))
	ana.await("INBOX", "scout has read:")
	eventually(t, "three drops", func() bool { return r.drops()[gate.Unsigned] == 3 })
	if turns := r.status().Agents[0].Today.Turns; turns != 1 {
		t.Errorf("scout has had %d turns", turns)
	}
}

func TestARealBounceFailsItsReplyAndIsNoDrop(t *testing.T) {
	r, ana := withAna(t)
	r.correo("allow", "nobody@rsa.test")
	r.correo("agent", "ask", "scout", "Hello.", "--mail-to", "nobody@rsa.test")
	eventually(t, "the bounce", func() bool { return strings.Contains(r.correo("outbox", "--json"), `"bounced"`) })
	r.ask(ana, "Still there?")
	r.wantNoDrops()
}

// sieve installs a script over ManageSieve.
func (a account) sieve(script string) {
	conn, err := net.Dial("tcp", "imap.host.test:4190")
	mailtest.Must(a.t, err)
	defer conn.Close()
	lines := bufio.NewScanner(conn)
	say := func(command string) {
		fmt.Fprint(conn, command)
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "OK") {
			if strings.HasPrefix(lines.Text(), "NO") {
				a.t.Fatalf("%q: %s", command, lines.Text())
			}
		}
	}
	say("")
	say("STARTTLS\r\n")
	conn = tls.Client(conn, &tls.Config{ServerName: "imap.host.test"})
	lines = bufio.NewScanner(conn)
	mailtest.Must(a.t, conn.(*tls.Conn).Handshake())
	say("")
	say(`AUTHENTICATE "PLAIN" "` + base64.StdEncoding.EncodeToString([]byte("\x00"+a.address+"\x00"+password)) + "\"\r\n")
	say(fmt.Sprintf("PUTSCRIPT \"away\" {%d+}\r\n%s\r\n", len(script), script))
	say("SETACTIVE \"away\"\r\n")
}

func TestAVacationReplyStartsNoTurn(t *testing.T) {
	r, ana := withAna(t)
	ana.sieve(`require "vacation"; vacation :addresses "` + ana.address + `" "I am away.";`)
	r.ask(ana, "Hello.")

	// Sieve answers no automatic mail, which every reply is. So it is set off by a mail from the mailbox itself.
	r.send(letter{To: ana.address, Subject: "Lunch", Body: "At noon?"})
	r.await("INBOX", "I am away.")
	eventually(t, "the drop", func() bool { return r.drops()[gate.Automatic] == 1 })
	if turns := r.status().Agents[0].Today.Turns; turns != 1 {
		t.Errorf("scout has had %d turns", turns)
	}
}

func TestAPatchFromGitSendEmailArrivesWhole(t *testing.T) {
	r, ana := withAna(t)
	const applies = `git init -q . && sed -n '/^diff --git/,$p' | git apply && echo "It applies: $(cat price.txt)"`
	r.correo("agent", "edit", "scout", "--", "sh", "-c", applies)
	const script = `export HOME=$PWD && git init -q . && git config user.name Ana && git config user.email "$0" &&
		printf 'ten pounds\n\tand a tab\n' >price.txt && git add . && git commit -qm 'Add a price' &&
		git send-email --confirm=never --suppress-cc=all --to "$1" --smtp-server smtp.host.test --smtp-server-port 587 --smtp-encryption tls \
			--smtp-domain client.host.test --smtp-user "$0" --smtp-pass "$2" -1`
	run(t, "", "env", "-C", t.TempDir(), "sh", "-c", script, ana.address, r.tagged("scout"), password)
	holds(t, ana.await("INBOX", "[PATCH] Add a price"), "It applies: ten pounds", "dkim=pass")
}

// It is not parallel, since the servers are everyone's.
func TestRestartsOfTheEngineAndTheServersLoseNothing(t *testing.T) {
	r, ana := newRig(t, newAccount(t, "host.test")), newAccount(t, "rsa.test")
	r.correo("allow", ana.address)
	r.ask(ana, "One.")

	r.stop()
	id := ana.send(letter{To: r.tagged("scout"), Body: "Two."})
	r.await("INBOX", id)
	r.start()
	ana.await("INBOX", "In-Reply-To: <"+id+">")

	const restart = `postfix abort && master=$(cat /run/cyrus-master.pid) && kill $master && tail --pid $master -s 0.1 -f /dev/null &&
		/usr/lib/cyrus/bin/master -d -p /run/cyrus-master.pid && postfix start`
	run(t, "", "sh", "-c", "("+restart+") >/dev/null 2>&1")
	r.ask(ana, "Three.")
	if answers := len(ana.mail("INBOX")); answers != 3 {
		t.Errorf("Ana has %d answers", answers)
	}
}
