package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A program that is behind a proxy is started by a copy of Correo, inside the sandbox. That copy opens the
// proxy's listeners there, hands them to the engine, and then becomes the program. So nothing has to relay.
const (
	enterFlag = "--enter-the-sandbox"
	// These are the first of a command's further files.
	handoverFD = 3
	selfFD     = 4

	maxListeners = 250 // that one message can carry
)

var proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"}

// It is done before main, so that any program that runs turns can be that copy.
func init() {
	if len(os.Args) < 4 || os.Args[1] != enterFlag {
		return
	}
	err := enter(strings.Fields(os.Args[2]), os.Args[3:])
	fmt.Fprintln(os.Stderr, "correo: start the turn behind its proxy:", err)
	os.Exit(126)
}

// enter returns only if it fails.
func enter(forwards, argv []string) error {
	var listeners []int
	for _, address := range forwards {
		fd, _, err := listen(address)
		if err == nil {
			listeners = append(listeners, fd)
		} else if !strings.HasPrefix(address, "[") { // a system may have no IPv6
			return err
		}
	}
	fd, address, err := listen("127.0.0.1:0")
	if err != nil {
		return err
	}
	if err := unix.Sendmsg(handoverFD, []byte{0}, unix.UnixRights(append(listeners, fd)...), nil, 0); err != nil {
		return err
	}
	unix.CloseOnExec(handoverFD)
	unix.CloseOnExec(selfFD)
	for _, name := range proxyVariables {
		os.Setenv(name, "http://"+address)
	}
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		os.Setenv(name, "localhost,127.0.0.1,::1") // which are the sandbox's own
	}
	os.Setenv("NODE_USE_ENV_PROXY", "1")
	err = syscall.Exec(argv[0], argv, os.Environ())
	if errors.Is(err, syscall.ENOEXEC) { // a script without #!, which bubblewrap too would give to the shell
		err = syscall.Exec("/bin/sh", append([]string{"sh"}, argv...), os.Environ())
	}
	return fmt.Errorf("run %s: %w", argv[0], err)
}

// listen returns a listening socket that no collector will close, and its address.
func listen(address string) (fd int, bound string, err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return 0, "", err
	}
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return 0, "", err
	}
	fd, err = unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	runtime.KeepAlive(file)
	return fd, listener.Addr().String(), err
}

// throughProxy is the command line that starts a program behind the proxy.
func (s *Sandbox) throughProxy(argv []string) []string {
	forwards := slices.Sorted(maps.Keys(s.Proxy.Forwards()))
	return slices.Concat([]string{fmt.Sprint("/proc/self/fd/", selfFD), enterFlag, strings.Join(forwards, " ")}, argv)
}

// serveProxy gives a command what [enter] needs, and serves the listeners that come back until stop is called.
func (s *Sandbox) serveProxy(cmd *exec.Cmd) (stop func(), err error) {
	self, err := os.Open("/proc/self/exe") // which is still there after an upgrade
	if err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		self.Close()
		return nil, err
	}
	ours, theirs := pair[0], os.NewFile(uintptr(pair[1]), "handover")
	cmd.ExtraFiles = []*os.File{theirs, self}
	// The operator's own may hold a password, which bubblewrap's environment would show inside.
	cmd.Env = slices.DeleteFunc(cmd.Env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(proxyVariables, name)
	})

	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { s.Proxy.Serve(ctx, receiveListeners(ours)) })
	return func() {
		cancel()
		_ = unix.Shutdown(ours, unix.SHUT_RDWR) // in case none has come
		serving.Wait()
		unix.Close(ours)
		theirs.Close()
		self.Close()
	}, nil
}

// receiveListeners returns none if the program never started, which has then said why.
func receiveListeners(socket int) (listeners []net.Listener) {
	control := make([]byte, unix.CmsgSpace(4*maxListeners))
	_, size, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	for errors.Is(err, unix.EINTR) {
		_, size, _, _, err = unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	}
	messages, _ := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) == 0 {
		return nil
	}
	fds, _ := unix.ParseUnixRights(&messages[0])
	for _, fd := range fds {
		file := os.NewFile(uintptr(fd), "listener")
		if listener, err := net.FileListener(file); err == nil {
			listeners = append(listeners, listener)
		}
		file.Close()
	}
	return listeners
}
