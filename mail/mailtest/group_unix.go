//go:build unix

package mailtest

import (
	"os/exec"
	"syscall"
)

// grouped gives a command a process group of its own, and returns the way to end that.
func grouped(cmd *exec.Cmd) (kill func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // it may have gone already
}
