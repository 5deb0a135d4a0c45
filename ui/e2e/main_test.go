package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"correo/mail/embedded/loopback"
	"correo/mail/mailtest"
	_ "correo/ui/cli" // so that a change anywhere in the binary runs these tests again
)

// bin is the folder that holds the built binary.
var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "correo-bin"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(bin)
	if out, err := exec.Command("go", "build", "-ldflags=-w", "-o", bin, "correo").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	_ = flag.Set("test.parallel", "6") // these tests mostly wait, on servers and on processes
	m.Run()
}

// environment is all that the binary gets: nothing of the user's own home, keyring or tools.
func environment(dir string) []string {
	return []string{
		"PATH=" + filepath.Join(dir, "bin") + ":" + bin + ":/usr/bin:/bin",
		"HOME=" + dir, "CORREO_HOME=" + filepath.Join(dir, "home"), "CORREO_SECRETS=file", "CORREO_LISTEN=127.0.0.1:0",
	}
}

// operator is someone at a shell, with a home of their own.
type operator struct {
	t   testing.TB
	dir string
	env []string // more than the usual
}

func newOperator(t testing.TB) operator { return operator{t: t, dir: t.TempDir()} }

func (o operator) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(bin, "correo"), args...)
	cmd.Dir, cmd.Env = o.dir, append(environment(o.dir), o.env...)
	return cmd
}

func (o operator) output(cmd *exec.Cmd) string {
	o.t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		o.t.Fatalf("%v: %v\n%s%s", cmd.Args, err, out, &stderr)
	}
	return string(out)
}

func (o operator) run(args ...string) string {
	o.t.Helper()
	return o.output(o.command(args...))
}

func decode[T any](o operator, args ...string) (result T) {
	o.t.Helper()
	mailtest.Must(o.t, json.Unmarshal([]byte(o.run(append(args, "--json")...)), &result))
	return result
}

func (o operator) connect(s *mailtest.Server) { o.connectVia(s, s.IMAP, s.SMTP) }

func (o operator) connectVia(s *mailtest.Server, imap, smtp string) {
	o.t.Helper()
	cmd := o.command("connect", mailtest.Mailbox, "--imap", imap, "--smtp", smtp, "--authserv", loopback.Authserv, "--ca-file", s.CAFile, "--password-stdin")
	cmd.Stdin = strings.NewReader(mailtest.Password + "\n")
	o.output(cmd)
}

// serve starts an engine without waiting for it. stop ends it and returns its log.
func (o operator) serve(args ...string) (pid int, stop func() string) {
	var log bytes.Buffer
	cmd := o.command(append([]string{"serve"}, args...)...)
	cmd.Stderr = &log
	mailtest.Must(o.t, cmd.Start())
	stop = sync.OnceValue(func() string {
		mailtest.Must(o.t, cmd.Process.Signal(syscall.SIGTERM))
		if err := cmd.Wait(); err != nil {
			o.t.Errorf("serve: %v\n%s", err, &log)
		}
		return log.String()
	})
	o.t.Cleanup(func() { stop() })
	return cmd.Process.Pid, stop
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}
