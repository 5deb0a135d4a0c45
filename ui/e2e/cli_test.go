package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"correo/agents/base/suite"
	"correo/mail/control"
	"correo/mail/mailtest"
)

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, environment(env.WorkDir)...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits STATUS COMMAND… runs a command that must end with that status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec(args[1], args[2:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("got %v; want exit status %s", err, args[0])
				}
			},
		},
	})
}

func TestFromAnEmptyHomeToAnAnsweredMail(t *testing.T) {
	mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
		o := newOperator(t)
		o.connect(s)
		_, stop := o.serve("--json")
		phrase := decode[control.Status](o, "status", "--wait").Phrase
		o.run("agent", "add", "scout", "--", "sh", "-c", "echo 'Hello from scout'")

		feed := o.command("feed")
		out, err := feed.StdoutPipe()
		mailtest.Must(t, errors.Join(err, feed.Start()))
		s.Send(mailtest.Letter{From: "news@example.org"})
		holds(t, s.ReplyTo(s.Send(mailtest.Letter{Subject: "Hi \x1b[2J", Body: phrase})).Plain, "Hello from scout")
		var seen string
		for lines := bufio.NewScanner(out); !strings.Contains(seen, "accepted") && lines.Scan(); {
			seen += lines.Text() + "\n"
		}
		mailtest.Must(t, errors.Join(feed.Process.Signal(os.Interrupt), feed.Wait()))
		holds(t, seen, "email  dropped not on the list ×1", "paired: ana@example.com", "scout  answered")
		holds(t, o.run("status", "--check"), "watching, "+mailtest.Mailbox, "not on the list", "accepted")
		holds(t, o.run("doctor"), "signed in")
		holds(t, o.run("drops"), "news@example.org")

		log := stop()
		for line := range strings.Lines(log) {
			if !json.Valid([]byte(line)) {
				t.Errorf("not JSON: %s", line)
			}
		}
		holds(t, log, `"reason":"not_listed"`, `"agent":"scout"`, `"msg":"stopped"`)
		if all := log + seen; strings.Contains(all, mailtest.Password) || strings.Contains(all, phrase) || strings.Contains(all, "\x1b") {
			t.Errorf("a secret or an escape got out:\n%q", all)
		}
	})
}

func TestTheDemoPlaysWithoutATerminalAndLeavesNothing(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	for answer, args := range map[string][]string{"scripted stand-in": {"demo"}, "HELLO, SCOUT": {"demo", "--", "tr", "a-z", "A-Z"}} {
		cmd := o.command(args...)
		cmd.Env = append(cmd.Env, "TMPDIR="+o.dir)
		played := o.output(cmd)
		holds(t, played, "dropped not on the list ×3", "dropped not signed ×1", `no agent "billing" ×1`, "signup-demo accepted", "Re: First contact", answer)
		if _, err := exec.LookPath("git"); err == nil {
			holds(t, played, "+    return amount - amount * discount", "-v1.patch")
		}
	}
	if left, _ := os.ReadDir(o.dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestTheManualsSignUpExample(t *testing.T) {
	t.Parallel()
	suite.Need(t, "curl")
	page, err := os.ReadFile("../../docs/receipts.md")
	mailtest.Must(t, err)
	o, script := newOperator(t), regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(page)[1]
	cmd := exec.Command("sh", "-c", string(script))
	cmd.Env = append(environment(o.dir), "TMPDIR="+o.dir, "SMTP="+net.JoinHostPort("127.0.0.1", strconv.Itoa(mailtest.QuietPort(t))))
	holds(t, o.output(cmd), "100% (3 of 3")
}

func TestAnAgentCannotUseTheControls(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	// Without the sandbox and without its mark, only the socket is left to refuse it.
	mailtest.Must(t, os.Mkdir(filepath.Join(o.dir, "bin"), 0o755))
	broken := filepath.Join(o.dir, "bin", "bwrap")
	for _, sandboxed := range []bool{false, true} {
		if mailtest.Must(t, os.WriteFile(broken, []byte("#!/bin/sh\nexit 1\n"), 0o755)); sandboxed {
			suite.Need(t, "bwrap")
			mailtest.Must(t, os.Remove(broken))
		}
		_, stop := o.serve()
		if got := decode[control.Status](o, "status", "--wait").Confinement; got.Sandboxed != sandboxed && suite.Whole() {
			t.Fatalf("confinement = %+v", got)
		}
		name := fmt.Sprint("sandboxed-", sandboxed)
		o.run("agent", "add", name, "--", "sh", "-c",
			`correo allow eve@example.org 2>&1; env -u CORREO_TURN correo allow eve@example.org 2>&1; echo "status $?"`)
		holds(t, o.run("agent", "ask", name, "Try it."), "an agent cannot use the operator's controls", "status 1")
		if list := decode[control.Status](o, "status").Allow; len(list) != 0 {
			t.Errorf("the list is %v", list)
		}
		stop()
	}
}
