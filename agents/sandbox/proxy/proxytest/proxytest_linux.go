package proxytest

import (
	"bytes"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"correo/agents/base/suite"
	"correo/agents/sandbox"
)

// Public is an address that is local in a test's own network, and that a proxy takes for one on the internet.
const Public = "203.0.113.7"

// Own is that network's machine's own public address.
const Own = "203.0.113.1"

const insideVariable = "CORREO_TEST_OWN_NETWORK"

// InOwnNetwork runs the test again in a network that has only loopback, where names is /etc/hosts and any port
// can be listened on. It reports whether this is that run. If not, the test is over, and must return.
func InOwnNetwork(t *testing.T, names string) bool {
	t.Helper()
	if os.Getenv(insideVariable) != "" {
		addPublicRange(t)
		return true
	}
	suite.SkipOn(t, sandbox.CanLimitNetwork())
	t.Parallel()
	hosts := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(hosts, []byte("127.0.0.1 localhost\n"+names+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "bwrap", "--dev-bind", "/", "/", "--ro-bind", hosts, "/etc/hosts", "--die-with-parent",
		"--unshare-user", "--uid", "0", "--gid", "0", "--unshare-net", "--cap-add", "ALL", self, "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(slices.DeleteFunc(os.Environ(), namesAProxy), insideVariable+"=1")
	runtime.LockOSThread() // bubblewrap dies with the thread that started it, which a turn could otherwise take over and end
	defer runtime.UnlockOSThread()
	if output, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name())) {
		t.Errorf("in its own network: %v\n%s", err, output)
	}
	return false
}

func namesAProxy(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.HasSuffix(strings.ToLower(name), "_proxy")
}

// addPublicRange gives loopback the address [Own], which makes all of that range local.
func addPublicRange(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(socket)
	alias, err := unix.NewIfreq("lo:public")
	if err != nil {
		t.Fatal(err)
	}
	if err := alias.SetInet4Addr(netip.MustParseAddr(Own).AsSlice()); err != nil {
		t.Fatal(err)
	}
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFADDR, alias); err != nil {
		t.Fatal(err)
	}
}

// Serve serves at an address until the test ends.
func Serve(t *testing.T, address string, handler http.Handler) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	t.Cleanup(func() { server.Close() })
	go server.Serve(listener) //nolint:errcheck // it returns when it is closed
}
