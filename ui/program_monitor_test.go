//go:build unix

package ui

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"correo/mail/embedded/loopback"
	"correo/mail/mailtest"
)

const shiftTab, escape = "\x1b[Z", "\x1b"

func (h home) run(stdin string, args ...string) string {
	h.t.Helper()
	program, err := build()
	mailtest.Must(h.t, err)
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stdin = h.env, strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		h.t.Fatalf("correo %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func connectedHome(t testing.TB, server *mailtest.Server, settings string, env ...string) home {
	h := newHome(t, settings, append(env, "SSL_CERT_FILE="+server.CAFile)...)
	h.run(mailtest.Password, "connect", mailtest.Mailbox, "--imap", server.IMAP, "--smtp", server.SMTP, "--authserv", loopback.Authserv, "--password-stdin")
	return h
}

const team = `allow: [ana@example.com]
agents:
  - {name: scout, command: [/bin/echo, Der Kühlschrank ist bestellt.]}
  - {name: clerk, command: [/bin/echo, A first draft.], review: true}
  - {name: ops, command: [/bin/sh, -c, "echo out of tea >&2; exit 3"]}
`

func TestWatchingTheFeedAndSteeringWork(t *testing.T) {
	t.Parallel()
	server := mailtest.Loopback(t)
	term := connectedHome(t, server, team, "EDITOR=/bin/echo My own words. >").open(answering)
	server.ReplyTo(server.Send(mailtest.Letter{Subject: "Order"}))
	server.ReplyTo(server.Send(mailtest.Letter{To: "agents+ops@plane.test", Subject: "Deploy"}))
	server.Send(mailtest.Letter{Forged: true})
	drafted := server.Send(mailtest.Letter{To: "agents+clerk@plane.test", Subject: "Refund"})
	term.await("Order ✓ sent", "Deploy ✗ failed", "out of tea", "Refund ! draft", "2 need you", "not signed · on the list", "1 answered")

	term.press("njx")
	term.await("1 needs you")
	term.press("\r")
	term.await("A first draft.")
	term.press("e")
	term.await("My own words.", "still waits")
	term.press("s")
	term.await("Send the draft to ana@example.com?")
	term.press("y")
	if reply := server.ReplyTo(drafted); !strings.Contains(reply.Plain, "My own words.") {
		t.Error(reply.Plain)
	}

	term.press(escape)
	term.await("Nothing needs you.")
	term.press(escape)
	term.await("Refund ✓ sent")
	term.press("fKUHLSCHRANK \"")
	term.await("ana@example.com → scout Order", "Kühlschrank")
}

func TestWhyDanaGotNoAnswer(t *testing.T) {
	t.Parallel()
	server := mailtest.Loopback(t)
	term := connectedHome(t, server, team).open(answering)
	asked := server.Send(mailtest.Letter{From: "dana@example.com", Subject: "Contract"})
	for i := range 300 {
		server.Send(mailtest.Letter{From: fmt.Sprintf("news@shop%d.example", i), Forged: true, Header: []string{"Precedence: bulk"}})
	}
	term.await("×301")
	term.press("fdana@example.com\r")
	term.await("Contract ! not on the list")
	term.press("ay")
	term.await("Answer 1 waiting mail?")
	term.press("y")
	server.ReplyTo(asked)
	term.await("Contract ✓")
}

func TestEditingALongList(t *testing.T) {
	t.Parallel()
	server := mailtest.Loopback(t)
	h := connectedHome(t, server, team)
	var people strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&people, "person%d@example.org\n", i)
	}
	if said := h.run(people.String()+mailtest.Dana, "allow", "-") + h.run("", "status"); len(said) > 2000 {
		t.Errorf("the list was printed: %.2000s", said)
	}
	term := h.open(answering)
	server.ReplyTo(server.Send(mailtest.Letter{From: mailtest.Dana}))
	term.await("✓ sent")
	term.press(shiftTab + "s")
	term.await("by last mail", "▸ dana@example.com 1", "1 turn")
	term.press("/n1999\rd")
	term.await("Took person1999@example.org off the list")
}

func TestTheWizardFixesADroppedPairingMail(t *testing.T) {
	t.Parallel()
	server := mailtest.Loopback(t)
	term := newHome(t, "agents: [{name: scout, command: [/bin/echo, Hello.]}]\n", "SSL_CERT_FILE="+server.CAFile).open(answering)
	term.await("Welcome to Correo")
	term.press(mailtest.Mailbox + "\r")
	term.await("only a guess")
	term.press(ctrlE + ctrlU + server.IMAP + "\t" + ctrlU + server.SMTP + "\t\t\t" + loopback.Authserv + "\r")
	term.await("as you set them")
	term.press(mailtest.Password + "\r")
	phrase := regexp.MustCompile(`Phrase (\w+)`).FindStringSubmatch(term.await("Waiting for your mail"))[1]

	asked := server.Send(mailtest.Letter{To: "help@example.net", Subject: phrase + " Anyone there?"})
	term.await("Press ctrl+f to add the alias help@example.net")
	term.press("\x06")
	term.await("Agree only if it is yours")
	term.press("y")
	server.ReplyTo(asked)
	term.await("when something breaks?")
	if screen := term.await("ana → scout"); strings.Contains(screen, "was dropped") {
		t.Errorf("the warning outlives its fix: %s", screen)
	}
}

func TestTheCommandLineHelpsAndQuits(t *testing.T) {
	t.Parallel()
	term := connectedHome(t, mailtest.Loopback(t), team).open(answering)
	term.await("● reading")
	term.press(":help\r")
	term.await("the last match asks")
	term.press("q\r")
	term.exits()
}

func TestRaisingALimitPausingAndAnsweringInTheConsole(t *testing.T) {
	t.Parallel()
	server := mailtest.Loopback(t)
	term := connectedHome(t, server, team+"limits: {turns_per_day: 1}\n").open(answering)
	term.await("● reading")
	server.ReplyTo(server.Send(mailtest.Letter{Subject: "First"}))
	server.ReplyTo(server.Send(mailtest.Letter{Subject: "Second"}))
	term.await("is holding every new request", "Second ! held")
	term.press("ne")
	term.await("Empty is its default")
	term.press(ctrlU + "lots\r")
	term.await("a whole number")
	term.press(ctrlU + "9\r")
	term.await("Nothing needs you.")

	term.press(":pause\ry")
	term.await("every agent is paused")
	server.ReplyTo(server.Send(mailtest.Letter{Subject: "Third"}))
	term.await("Third ○ paused")
	term.press("\r")
	term.await("The operator has paused all agents")
	term.press("aBy hand.\r")
	term.await("you, for scout", "By hand.", "✓ sent")

	term.press("q")
	if written := term.exits(); !strings.Contains(written, "\x1b]2;(2) Correo") || !strings.Contains(written, "Correo: the limit turns_per_day") {
		t.Error("the title never had the count, or there was no notification")
	}
}
