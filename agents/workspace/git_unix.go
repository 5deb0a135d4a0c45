//go:build unix

package workspace

import (
	"os/exec"
	"syscall"
)

// leaveTerminal keeps ssh from asking for a passphrase in the middle of the console.
func leaveTerminal(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
