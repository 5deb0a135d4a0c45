//go:build !linux && !darwin

package control

import "net"

// peer returns 0, since this system is not asked who is at the other end.
func peer(*net.UnixConn) (int, error) { return 0, nil }
