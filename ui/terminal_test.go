//go:build unix

package ui

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"golang.org/x/sys/unix"

	"correo/mail/mailtest"
)

var buildDir string

func TestMain(m *testing.M) {
	m.Run()
	if buildDir != "" {
		os.RemoveAll(buildDir)
	}
}

var build = sync.OnceValues(func() (program string, err error) {
	if buildDir, err = os.MkdirTemp("", "correo-ui"); err != nil {
		return "", err
	}
	program = filepath.Join(buildDir, "correo")
	if out, err := exec.Command("go", "build", "-ldflags=-w", "-buildvcs=false", "-o", program, "..").CombinedOutput(); err != nil {
		return "", fmt.Errorf("build correo: %w\n%s", err, out)
	}
	return program, nil
})

// home is where the real program runs, with no coding tool on its PATH.
type home struct {
	t   testing.TB
	dir string
	env []string
}

func newHome(t testing.TB, settings string, env ...string) home {
	if runtime.GOOS == "darwin" && strings.Contains(strings.Join(env, " "), "SSL_CERT_FILE=") {
		t.Skip("Go ignores SSL_CERT_FILE on macOS")
	}
	h := home{t: t, dir: t.TempDir()}
	h.env = append([]string{
		"CORREO_HOME=" + h.dir, "HOME=" + t.TempDir(), "PATH=" + t.TempDir(), "TMPDIR=" + t.TempDir(),
		"TERM=xterm-256color", "CORREO_SECRETS=file", "CORREO_LISTEN=127.0.0.1:0",
	}, env...)
	h.write(settings)
	return h
}

func (h home) write(settings string) {
	mailtest.Must(h.t, os.WriteFile(filepath.Join(h.dir, "config.yaml"), []byte(settings), 0o600))
}

// terminal is the real program on a pseudo-terminal, with an emulator at the other end.
type terminal struct {
	t       testing.TB
	cmd     *exec.Cmd
	tty     *os.File
	changed chan struct{}
	ended   chan struct{}

	mu     sync.Mutex
	screen *vt.Emulator
	raw    bytes.Buffer
}

// open starts the program. The emulator's answers to queries go where answers says.
func (h home) open(answers func(tty io.Writer) io.Writer, args ...string) *terminal {
	program, err := build()
	mailtest.Must(h.t, err)
	term := &terminal{t: h.t, cmd: exec.Command(program, args...), screen: vt.NewEmulator(80, 24), changed: make(chan struct{}, 1), ended: make(chan struct{})}
	term.cmd.Env = h.env
	term.tty = startOnPty(h.t, term.cmd)
	go func() { _, _ = io.Copy(answers(term.tty), term.screen) }()
	go func() {
		_, _ = io.Copy(term, term.tty)
		_ = term.cmd.Wait()
		close(term.ended)
	}()
	h.t.Cleanup(func() {
		_ = term.cmd.Process.Kill()
		<-term.ended
		term.tty.Close()
		term.screen.InputPipe().(io.Closer).Close()
	})
	return term
}

// startOnPty starts a program on a new terminal of 80 by 24, and returns the other end.
func startOnPty(t testing.TB, cmd *exec.Cmd) *os.File {
	master, slave, err := openPty()
	mailtest.Must(t, err)
	defer slave.Close()
	mailtest.Must(t, unix.IoctlSetWinsize(int(master.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: 80, Row: 24}))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &unix.SysProcAttr{Setsid: true, Setctty: true}
	mailtest.Must(t, cmd.Start())
	return master
}

func answering(tty io.Writer) io.Writer { return tty }
func silent(io.Writer) io.Writer        { return io.Discard }

func (term *terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.raw.Write(p)
	select {
	case term.changed <- struct{}{}:
	default:
	}
	return term.screen.Write(p)
}

func (term *terminal) look() (screen, raw string) {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.String(), term.raw.String()
}

// await waits until all the texts are on the screen at once, and returns it as running text.
func (term *terminal) await(texts ...string) string {
	term.t.Helper()
	giveUp := time.After(mailtest.GiveUp)
	for {
		screen, _ := term.look()
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(words(screen), text) }) {
			return words(screen)
		}
		select {
		case <-term.changed:
		case <-giveUp:
			term.t.Fatalf("%q never showed:\n%s", texts, screen)
		}
	}
}

func (term *terminal) press(keys string) {
	_, err := term.tty.WriteString(keys)
	mailtest.Must(term.t, err)
}

func (term *terminal) paste(text string) { term.press("\x1b[200~" + text + "\x1b[201~") }

// exits waits for a clean end, and returns all that was ever written.
func (term *terminal) exits() string {
	term.t.Helper()
	select {
	case <-term.ended:
	case <-time.After(mailtest.GiveUp):
	}
	screen, raw := term.look()
	if state := term.cmd.ProcessState; state == nil || !state.Success() {
		term.t.Fatalf("it ended with %v:\n%s", state, screen)
	}
	return raw
}
