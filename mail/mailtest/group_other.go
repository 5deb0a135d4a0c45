//go:build !unix

package mailtest

import "os/exec"

func grouped(cmd *exec.Cmd) (kill func()) {
	return func() { _ = cmd.Process.Kill() } // it may have gone already
}
