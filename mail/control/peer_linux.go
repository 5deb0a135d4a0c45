package control

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// peer returns the id of the process at the other end, or 0 if it cannot be seen from here.
func peer(conn *net.UnixConn) (int, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var cred *unix.Ucred
	if failed := raw.Control(func(fd uintptr) {
		cred, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
	}); failed != nil || err != nil {
		return 0, errors.Join(failed, err)
	}
	if cred.Uid != 0 && int(cred.Uid) != os.Geteuid() {
		return 0, errors.New("refused: this engine is another user's")
	}
	return int(cred.Pid), nil
}
