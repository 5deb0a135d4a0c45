//go:build unix

package mail

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"correo/mail/config"
	"correo/mail/control"
	"correo/mail/mailtest"
)

// spawn replaces the rig's engine with one in a process of its own, and returns
// the way to send that a signal and see it gone.
func (r *rig) spawn() (signal func(syscall.Signal), pid int) {
	r.stop()
	cmd := exec.Command(must(os.Executable())(r.t), "engine")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CORREO_HOME="+r.options.Home.State), os.Stderr
	ready := must(cmd.StdoutPipe())(r.t)
	mailtest.Must(r.t, cmd.Start())
	signal = func(s syscall.Signal) {
		r.stop = func() {}
		mailtest.Must(r.t, cmd.Process.Signal(s))
		if err := cmd.Wait(); s != syscall.SIGKILL {
			mailtest.Must(r.t, err)
		}
	}
	r.stop = func() { signal(syscall.SIGKILL) }
	must(bufio.NewReader(ready).ReadString('\n'))(r.t)
	return signal, cmd.Process.Pid
}

// freezeAt swallows the first line that matches and all that follow, and returns
// the way to wait for that.
func freezeAt(t *testing.T, p *mailtest.Proxy, match func(*mailtest.Line) bool) (await func()) {
	var frozen mailtest.Log[bool]
	p.SetRule(func(l *mailtest.Line) {
		if len(frozen.All()) > 0 || match(l) {
			l.Text = ""
			frozen.Add(true)
		}
	})
	return func() { frozen.Await(t, "the stage", func(bool) bool { return true }) }
}

// stuckAgent makes scout's first turn hang, with a child and a daemon of its own.
// All three hold the returned pipe, which therefore ends when they have.
func (r *rig) stuckAgent() (started func() io.ReadCloser) {
	fifo := filepath.Join(r.t.TempDir(), "alive")
	mailtest.Must(r.t, syscall.Mkfifo(fifo, 0o600))
	r.edit(func(c *config.Config) {
		c.Agents[0].Command = append(sh(`if [ -e tried ]; then cat; exit; fi; : >tried; exec 3>"$0"
			sleep 600 & setsid sleep 600 & echo >&3; wait`), fifo)
	})
	return func() io.ReadCloser {
		pipe := must(os.Open(fifo))(r.t)
		must(pipe.Read(make([]byte, 1)))(r.t)
		return pipe
	}
}

func TestSIGKILLAtEachStageLosesNothing(t *testing.T) {
	t.Parallel()
	const counted = `echo >>turns; echo "turn $(wc -l <turns | tr -d ' ')"`
	for stage, hold := range map[string]func(t *testing.T, imap, smtp *mailtest.Proxy) func(){
		"fetched": func(t *testing.T, imap, _ *mailtest.Proxy) func() {
			return freezeAt(t, imap, func(l *mailtest.Line) bool { return strings.Contains(l.Text, "The last line") })
		},
		"answered": func(t *testing.T, _, smtp *mailtest.Proxy) func() {
			return freezeAt(t, smtp, func(l *mailtest.Line) bool { return strings.HasPrefix(l.Text, "MAIL FROM") })
		},
		"sending": func(t *testing.T, _, smtp *mailtest.Proxy) func() {
			var whole bool
			return freezeAt(t, smtp, func(l *mailtest.Line) bool {
				whole = whole || l.Text == ".\r\n"
				return whole && !l.FromClient
			})
		},
	} {
		t.Run(stage, func(t *testing.T) {
			mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
				r := newRig(t, s)
				r.edit(func(c *config.Config) { c.Agents[0].Command = sh(counted) })
				imap, smtp := r.viaProxies()
				signal, _ := r.spawn()
				reached := hold(t, imap, smtp)
				id := r.Send(letter{Body: "The last line"})
				reached()
				signal(syscall.SIGKILL)
				imap.SetRule(nil)
				smtp.SetRule(nil)

				r.start()
				first, copies := r.ReplyTo(id), 1
				if stage == "sending" { // it had gone out, and the engine could not know
					copies = 2
				}
				r.settle(copies)
				for _, reply := range s.Replies.All() {
					holds(t, reply.Plain+reply.Header.MessageID(), "turn 1", first.Header.MessageID())
				}
			})
		})
	}
}

func TestAStopWithOneTurnRunningAndOneStored(t *testing.T) {
	t.Parallel()
	for name, how := range map[string]syscall.Signal{"SIGKILL": syscall.SIGKILL, "SIGTERM": syscall.SIGTERM} {
		t.Run(name, func(t *testing.T) {
			mailtest.Each(t, func(t *testing.T, s *mailtest.Server) {
				r := newRig(t, s)
				started := r.stuckAgent()
				signal, _ := r.spawn()
				running, stored := r.Send(letter{}), r.Send(letter{})
				alive := started()
				defer alive.Close()
				r.until("both", func(u control.Update) bool { return u.Status.Admitted == 2 })
				signal(how)
				must(io.ReadAll(alive))(t)

				r.start()
				holds(t, r.ReplyTo(running).Plain, "cut short")
				holds(t, r.ReplyTo(stored).Plain, "!cut short")
				r.settle(2)
			})
		})
	}
}

func descriptors(t *testing.T, pid int) int {
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	if err != nil {
		t.Skip("this system does not list descriptors")
	}
	return len(open)
}

func TestTurnsAndReconnectionsLeakNothing(t *testing.T) {
	r := quick(t)
	imap, _ := r.viaProxies()
	_, pid := r.spawn()
	const rounds = 15
	r.ask(letter{})
	before := descriptors(t, pid)
	for i := range rounds {
		if i%3 == 0 {
			imap.SetDown(false)
		}
		r.ask(letter{})
	}
	// The slack is for connections in use and the database's pool, and is less than one a round.
	if after := descriptors(t, pid); after >= before+rounds-3 {
		t.Errorf("%d descriptors became %d", before, after)
	}
	tasks := must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid)))(t)
	for _, task := range tasks {
		if children, _ := os.ReadFile(task); len(children) > 0 {
			t.Errorf("processes are left: %s", children)
		}
	}
}
