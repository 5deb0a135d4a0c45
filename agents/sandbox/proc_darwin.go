package sandbox

import (
	"bytes"

	"golang.org/x/sys/unix"
)

func markProcess(int, uint64) {}

func isMarked(int) bool { return false }

func parentOf(pid int) int {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(info.Eproc.Ppid)
}

func hasEnv(pid int, entry string) bool {
	argsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argsAndEnv, []byte("\x00"+entry+"\x00"))
}
