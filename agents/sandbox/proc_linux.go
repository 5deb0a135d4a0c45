package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// markProcess marks a process and all that it will start, by lowering the hard limit
// on file locks. Linux has not enforced that limit since 2.4, but it is
// inherited, and only root can raise it again: unlike a parent, a session or an
// environment, a daemon cannot shed it.
func markProcess(pid int, mark uint64) {
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: mark, Max: mark}, nil) // the session and CORREO_TURN still identify it
}

func isMarked(pid int) bool {
	var ours, theirs unix.Rlimit
	return unix.Getrlimit(unix.RLIMIT_LOCKS, &ours) == nil &&
		unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &theirs) == nil && theirs.Max < ours.Max
}

func parentOf(pid int) int {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]) // after the name: state, parent
	if len(fields) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(string(fields[1]))
	return parent
}

func hasEnv(pid int, entry string) bool {
	environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return bytes.Contains(environ, []byte(entry+"\x00"))
}
