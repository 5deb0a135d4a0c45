package sandbox

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// canBlockAbstractSockets reports whether the kernel's Landlock has scopes, as
// from Linux 6.12. A setuid bubblewrap could not start under it.
func canBlockAbstractSockets() bool {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	bwrap, err := os.Stat(probed().bwrap)
	return errno == 0 && version >= 6 && err == nil && bwrap.Mode()&os.ModeSetuid == 0
}

// blockAbstractSockets keeps the calling thread, and all that it starts, from
// the abstract sockets of other programs. X11 listens on one, and as it has no
// path, no mount can hide it.
func blockAbstractSockets() error {
	if !canBlockAbstractSockets() {
		return nil // [Settings.Gap] says so
	}
	rules := unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&rules)), unsafe.Sizeof(rules), 0)
	if errno != 0 {
		return fmt.Errorf("make a Landlock rule set: %w", errno)
	}
	defer unix.Close(int(ruleset))
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return fmt.Errorf("apply a Landlock rule set: %w", errno)
	}
	return nil
}
