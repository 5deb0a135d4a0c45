//go:build unix

package fileutil

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// OpenWithoutWaiting keeps the opening of a named pipe from blocking.
const OpenWithoutWaiting = syscall.O_NONBLOCK

func singlyLinked(f *os.File) bool {
	var stat unix.Stat_t
	return unix.Fstat(int(f.Fd()), &stat) == nil && stat.Nlink == 1
}
