//go:build unix

package ui

import (
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"correo/mail/account/oauth/oauthtest"
	"correo/mail/embedded/loopback"
	"correo/mail/mailtest"
)

const ctrlE, ctrlU = "\x05", "\x15"

func TestFromFirstRunToAnAnsweredMail(t *testing.T) {
	t.Parallel()
	server := mailtest.Loopback(t)
	h := newHome(t, "", "SSL_CERT_FILE="+server.CAFile)
	term := h.open(answering)
	term.await("Welcome to Correo")
	term.press(mailtest.Mailbox + "\r")
	term.await("only a guess")
	term.press(ctrlE + ctrlU + server.IMAP + "\t" + ctrlU + server.SMTP + "\t\t" + server.CAFile + "\t" + loopback.Authserv + "\r")
	term.await("as you set them")
	term.press("wrong\r")
	term.await("replaces the old one")
	term.paste(mailtest.Password + "\n")
	term.press("\r")
	term.await("Your first agent", "Command")
	term.press("\r/bin/echo '**All** is well'\r")
	phrase := regexp.MustCompile(`Phrase (\w+)`).FindStringSubmatch(term.await(mailtest.Scout, "Waiting for your mail"))[1]

	server.Send(mailtest.Letter{Body: phrase, Forged: true})
	term.await("is not proven")
	id := server.Send(mailtest.Letter{Subject: "Hello \x1b]0;owned\a", Body: phrase + " How are things?"})
	if reply := server.ReplyTo(id); !strings.Contains(reply.Raw, "**All** is well") {
		t.Errorf("the reply is\n%s", reply.Raw)
	}
	term.await("when something breaks?")
	term.press("Ay")
	term.await("alerts is now")
	term.await("Who may write", "ana → scout", "✓ sent", "1 answered")
	term.press("\r")
	term.await("How are things?", "All is well", "✓ sent")

	term.press("q")
	written := term.exits()
	term.await("Mail will wait")
	settings, err := os.ReadFile(filepath.Join(h.dir, "config.yaml"))
	mailtest.Must(t, err)
	if strings.Contains(written+string(settings), "battery") || strings.Contains(written, "\x1b]0;owned") {
		t.Error("the password or a subject's command got out")
	}

	if !strings.Contains(string(settings), "note_after: 5m") || !strings.Contains(string(settings), "alerts: "+mailtest.Ana) {
		t.Errorf("the wizard wrote\n%s", settings)
	}

	h.open(answering).await("ana → scout", "✓ sent", "1 dropped") // the feed and the counters outlive a restart
}

func TestTheWizardSignsInWithOAuth(t *testing.T) {
	t.Parallel()
	auth := oauthtest.Start(t)
	server, client := mailtest.Loopback(t, func(o *loopback.Options) { o.Token = auth.Valid }), auth.Client("microsoft")
	term := newHome(t, fmt.Sprintf("mailbox: {imap: %q, smtp: %q, ca_file: %q, oauth: {provider: microsoft, client_id: %q, auth_url: %q, token_url: %q}}\n",
		server.IMAP, server.SMTP, server.CAFile, client.ID, client.AuthURL, client.TokenURL)).open(answering)
	term.await("Welcome to Correo")
	term.press(mailtest.Mailbox + "\r")
	term.await("Client id " + client.ID)
	term.press("\r")
	term.await("Waiting for the browser")

	_, written := term.look()
	link := regexp.MustCompile(`\x1b\]8;;(` + regexp.QuoteMeta(client.AuthURL) + `[^\a]*)`).FindStringSubmatch(written)[1]
	page, err := http.Get(link)
	mailtest.Must(t, err)
	page.Body.Close()
	term.await(mailtest.Mailbox+" is connected", "Your first agent")
}

func TestTheWizardLeadsToTheDemo(t *testing.T) {
	t.Parallel()
	term := newHome(t, "").open(answering)
	term.await("Try the demo")
	term.press("\t\r")
	term.await("This is a demo", "● reading")
	term.press("wHello\rAnyone there?\r")
	term.await("has answered")
	term.press("4")
	term.await("Re: Hello")
	term.press("q")
	term.await("That was the demo")
	term.exits()
}

func TestASignalEndsTheConsoleAndRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // under nohup, the console would inherit ignoring it
	h := newHome(t, "")
	for _, sent := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		term := h.open(answering)
		term.await("Try the demo")
		mailtest.Must(t, term.cmd.Process.Signal(sent))
		if written := term.exits(); !strings.Contains(written, "\x1b[?1049l") {
			t.Errorf("after %v, it stayed on the alternate screen", sent)
		}
	}
}

func TestAttachingSurvivesTheEnginesRestart(t *testing.T) {
	t.Parallel()
	h := newHome(t, "allow: [ana@example.com]\n", "NO_COLOR=1")
	serve := func() *terminal {
		engine := h.open(silent, "serve", "--embedded", "--smtp-listen", "127.0.0.1:0")
		h.open(silent, "status", "--wait").exits()
		return engine
	}
	engine := serve()
	term := h.open(answering)
	term.await("● reading", "ana@example.com")

	mailtest.Must(t, engine.cmd.Process.Signal(syscall.SIGTERM))
	engine.exits()
	term.await("The engine is not running")
	serve()
	term.await("● reading")
	term.press("/email allow bo@example.com\r")
	term.await("bo@example.com may now instruct")

	h.write("allow: [cy@example.com]\n")
	term.press("\x1b")
	term.await("Who may write", "cy@example.com")
	h.write("allow: [cy@example.com\nalow: 3\n")
	term.await("line", "cy@example.com")

	term.press("q")
	if written := term.exits(); strings.Contains(written, "Mail will wait") || regexp.MustCompile(`\x1b\[[0-9;]*[349][0-8][;m]`).MatchString(written) {
		t.Errorf("an attached console without colour wrote %q", written)
	}
}

func TestASubcommandAsksTheTerminalNothing(t *testing.T) {
	t.Parallel()
	if written := newHome(t, "").open(silent, "version").exits(); strings.Contains(written, "\x1b") {
		t.Errorf("it wrote %q", written)
	}
}

// BenchmarkKeyToScreen times a key from the terminal back to the terminal, through
// the real program, while its engine drops strangers' mail as fast as it comes.
