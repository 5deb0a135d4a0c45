//go:build unix

package sandbox

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// reaper ends a turn's processes once its stdin closes, which also happens
// when the engine is killed. It kills the process group that it was told,
// and then, where there is a /proc, all that left the group but carry the mark.
const reaper = `
read -r group
read -r _
[ -z "$group" ] || kill -s KILL -- "-$group"
for _ in 1 2 3 4 5; do
	strays=$(grep -lsE "CORREO_TURN=$1|^Max file locks +$1 " /proc/[0-9]*/environ /proc/[0-9]*/limits)
	killed=
	for file in $strays; do
		pid=${file#/proc/}
		kill -s KILL "${pid%/*}" && killed=1
	done
	[ -n "$killed" ] || break
done
`

// tree is a program and all that it starts.
type tree struct {
	leader      int // of its session and its process group
	mark        string
	reaper      *exec.Cmd
	reaperStdin io.WriteCloser
}

// startTree starts cmd in a session of its own, where it has no terminal to type into.
func startTree(cmd *exec.Cmd) (*tree, error) {
	mark := 1<<30 + rand.Uint64N(1<<30)
	t := &tree{mark: strconv.FormatUint(mark, 10)}
	if err := t.startReaper(); err != nil {
		return nil, fmt.Errorf("start the turn's reaper: %w", err)
	}
	cmd.Env = append(cmd.Env, "CORREO_TURN="+t.mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }

	live.Lock()
	err := cmd.Start()
	if err == nil {
		t.leader = cmd.Process.Pid
		markProcess(t.leader, mark)
		fmt.Fprintln(t.reaperStdin, t.leader)
		live.trees[t] = true
	}
	live.Unlock()
	if err != nil {
		t.end()
		return nil, err
	}
	return t, nil
}

func (t *tree) startReaper() (err error) {
	t.reaper = exec.Command("/bin/sh", "-c", reaper, "correo-reaper", t.mark)
	t.reaper.Env = []string{"LC_ALL=C", "PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	t.reaper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if t.reaperStdin, err = t.reaper.StdinPipe(); err != nil {
		return err
	}
	return t.reaper.Start()
}

func (t *tree) end() {
	defer t.forget()
	t.reaperStdin.Close()
	// Reading /proc hangs on a process that is stuck in the kernel.
	stuck := time.AfterFunc(Grace, func() { _ = syscall.Kill(-t.reaper.Process.Pid, syscall.SIGKILL) })
	defer stuck.Stop()
	if err := t.reaper.Wait(); err != nil && t.leader != 0 {
		_ = syscall.Kill(-t.leader, syscall.SIGKILL) // the reaper was itself killed
	}
}

func (t *tree) contains(pid int) bool {
	if err := unix.Kill(pid, 0); err == unix.ESRCH {
		return true // the caller has exited, so an unknown process may hold its socket
	}
	for ; pid > 1; pid = parentOf(pid) {
		if session, err := unix.Getsid(pid); err == nil && session == t.leader || hasEnv(pid, "CORREO_TURN="+t.mark) {
			return true
		}
	}
	return false
}
