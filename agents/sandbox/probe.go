package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"correo/agents/base/textutil"
)

// Protection says what turns run under on this machine.
type Protection struct {
	Sandboxed bool   `json:"sandboxed"`
	Detail    string `json:"detail"`
	Remedy    string `json:"remedy,omitempty"`
	// LimitsNetwork means that a turn can be given a network of its own.
	LimitsNetwork bool `json:"limits_network"`
}

// Confinement reports the protections in force. The first call tries bubblewrap out.
func Confinement() Protection { return probed().Protection }

type confinement struct {
	Protection
	bwrap string
	why   string // there is no sandbox, or it cannot limit the network
}

var probed = sync.OnceValue(probe)

// isolation leaves a turn the network, but no capability, no raw device and no
// sight of other processes. It follows the mount of the root.
var isolation = []string{
	"--dev", "/dev", "--proc", "/proc",
	"--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent",
}

func probe() confinement {
	unconfined := func(why, remedy string) confinement {
		return confinement{why: why, Protection: Protection{
			Detail: why + ": a turn gets a minimal environment and is refused by the control socket, but can read and change Correo's files",
			Remedy: remedy,
		}}
	}
	if runtime.GOOS != "linux" {
		return unconfined("no sandbox on "+runtime.GOOS, "run Correo on Linux with bubblewrap, or run agents under another account as pull agents")
	}
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return unconfined("bubblewrap is not installed", "install it (`apt install bubblewrap`, `dnf install bubblewrap`) and restart Correo")
	}
	noNetwork := tryBubblewrap(bwrap, "--unshare-net")
	if noNetwork != nil {
		if err := tryBubblewrap(bwrap); err != nil {
			return unconfined(fmt.Sprintf("bubblewrap cannot run here (%v)", err),
				"allow it unprivileged user namespaces (see docs/sandbox.md) and restart Correo")
		}
	}
	found := confinement{bwrap: bwrap, Protection: Protection{
		Sandboxed: true, LimitsNetwork: noNetwork == nil,
		Detail: "bubblewrap: a turn cannot see Correo's files, other agents' folders, the keyring or the engine",
	}}
	if noNetwork != nil {
		found.why = fmt.Sprintf("bubblewrap cannot give a turn a network of its own here (%v)", noNetwork)
	}
	if strings.Contains(os.Getenv("DBUS_SESSION_BUS_ADDRESS"), "abstract=") {
		found.Detail = "bubblewrap: a turn cannot see Correo's files, other agents' folders or the engine, " +
			"but the session bus has an abstract socket, which cannot be hidden"
		found.Remedy = "run Correo outside this desktop session, with CORREO_SECRETS=file"
	}
	return found
}

// tryBubblewrap returns what it says if it cannot run a shell.
func tryBubblewrap(bwrap string, more ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	args := slices.Concat([]string{"--bind", "/", "/"}, isolation, more, []string{"/bin/sh", "-c", ":"})
	message, err := exec.CommandContext(ctx, bwrap, args...).CombinedOutput()
	if err == nil {
		return nil
	}
	return errors.New(cmp.Or(textutil.Clip(strings.TrimSpace(string(message)), 200), err.Error()))
}
