//go:build unix

package e2e

import (
	"bufio"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"testing"

	"correo/agents/history"
	"correo/mail/mailtest"
)

// awaitLine reads a log until a line holds the text.
func awaitLine(t *testing.T, log *bufio.Scanner, text string) {
	t.Helper()
	for log.Scan() {
		if strings.Contains(log.Text(), text) {
			return
		}
	}
	t.Fatalf("the log ended without %q", text)
}

func TestTheEngineOutlivesItsLogAndParksItsWorkOnAHangUp(t *testing.T) {
	t.Parallel()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // under nohup, the engine would inherit ignoring it
	o, server := newOperator(t), mailtest.Loopback(t)
	o.run("agent", "add", "scout", "--", "sh", "-c", "grep -q forever && exec tail -f /dev/null; echo done")
	o.run("allow", mailtest.Ana)
	o.connect(server)
	serve := o.command("serve")
	log, err := serve.StderrPipe()
	mailtest.Must(t, err)
	mailtest.Must(t, serve.Start())
	t.Cleanup(func() { _ = serve.Process.Kill() })
	awaitLine(t, bufio.NewScanner(log), "watching")
	log.Close()
	server.ReplyTo(server.Send(mailtest.Letter{}))

	feed := o.command("feed")
	lines, err := feed.StdoutPipe()
	mailtest.Must(t, err)
	mailtest.Must(t, feed.Start())
	t.Cleanup(func() { _, _ = feed.Process.Kill(), feed.Wait() })
	server.Send(mailtest.Letter{Subject: "Take forever"})
	followed := bufio.NewScanner(lines)
	awaitLine(t, followed, "Take forever")
	awaitLine(t, followed, "working for")
	for range 2 {
		mailtest.Must(t, serve.Process.Signal(syscall.SIGHUP))
	}
	mailtest.Must(t, serve.Wait())
	if latest := decode[struct{ Requests []history.Request }](o, "requests").Requests[0]; latest.State != history.Queued {
		t.Errorf("the request is %s; want it queued again", latest.State)
	}
}

func TestASuspendedEngineIsNamed(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	serve := o.command("serve")
	pipe, err := serve.StderrPipe()
	mailtest.Must(t, err)
	mailtest.Must(t, serve.Start())
	t.Cleanup(func() { _, _ = serve.Process.Kill(), serve.Wait() })
	log := bufio.NewScanner(pipe)
	awaitLine(t, log, "started")
	mailtest.Must(t, serve.Process.Signal(syscall.SIGTSTP))
	awaitLine(t, log, "mail will wait")
	mailtest.Must(t, serve.Process.Signal(syscall.SIGSTOP)) // so that it has stopped, and is not only about to
	var commands sync.WaitGroup
	for _, args := range [][]string{{"status", "--check"}, {"doctor"}, {"allow", mailtest.Ana}} {
		commands.Go(func() {
			if out, err := o.command(args...).CombinedOutput(); err == nil || !strings.Contains(string(out), "suspended") {
				t.Errorf("%v: %v\n%s", args, err, out)
			}
		})
	}
	commands.Wait()
}
