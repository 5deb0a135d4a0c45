package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"correo/agents/base/remedy"
	"correo/agents/base/textutil"
)

// Protection says what turns run under on this machine.
type Protection struct {
	Sandboxed bool   `json:"sandboxed"`
	Detail    string `json:"detail"`
	Remedy    string `json:"remedy,omitempty"`
}

// Confinement reports the protections in force. The first call tries bubblewrap out.
func Confinement() Protection { return sandbox().Protection }

type confinement struct {
	Protection
	bwrap string
	why   string // there is no sandbox
}

var sandbox = sync.OnceValue(probe)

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
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if message, err := exec.CommandContext(ctx, bwrap, slices.Concat([]string{"--bind", "/", "/"}, isolation, []string{"/bin/sh", "-c", ":"})...).CombinedOutput(); err != nil {
		return unconfined(fmt.Sprintf("bubblewrap cannot run here (%s)", cmp.Or(textutil.Clip(strings.TrimSpace(string(message)), 200), err.Error())),
			"allow it unprivileged user namespaces (see docs/sandbox.md) and restart Correo")
	}
	found := confinement{bwrap: bwrap, Protection: Protection{
		Sandboxed: true,
		Detail:    "bubblewrap: a turn cannot see Correo's files, other agents' folders, the keyring or the engine",
	}}
	if strings.Contains(os.Getenv("DBUS_SESSION_BUS_ADDRESS"), "abstract=") {
		found.Detail = "bubblewrap: a turn cannot see Correo's files, other agents' folders or the engine, but the session bus has an abstract socket, which cannot be hidden"
		found.Remedy = "run Correo outside this desktop session, with CORREO_SECRETS=file"
	}
	return found
}

// confine wraps a command line in the sandbox, where there is one. The caller
// must call release once the program has ended.
func (j *job) confine(argv []string) (_ []string, release func(), err error) {
	release = func() {}
	if j.runner.unconfined || !sandbox().Sandboxed {
		return argv, release, j.checkUnconfined()
	}
	v := view{rootDir: {visibility: writable}}
	if j.spec.Sandbox.Private {
		release, err = j.privateView(v, argv)
	} else {
		err = j.sharedView(v, argv)
	}
	if err != nil {
		return nil, nil, err
	}
	return slices.Concat([]string{sandbox().bwrap}, v.rootMount(), isolation, gpus(), v.mounts(), []string{"--chdir", j.dir, "--"}, argv), release, nil
}

// checkUnconfined refuses a turn whose limits only the sandbox can keep.
func (j *job) checkUnconfined() error {
	if j.spec.Sandbox.Private {
		return noPrivateSandbox()
	}
	for _, path := range j.files.approvals {
		if entries, _ := os.ReadDir(path); len(entries) > 0 {
			return remedy.Wrap(fmt.Errorf("the approvals in %s would run commands without asking, and there is no sandbox to hide them", path),
				"remove them, or choose another level of access")
		}
	}
	return nil
}

func noPrivateSandbox() error {
	return remedy.Wrap(fmt.Errorf("its sandbox is private, but %s", cmp.Or(sandbox().why, "there is no sandbox")),
		"%s, or set the agent's sandbox to shared", cmp.Or(sandbox().Remedy, "install bubblewrap"))
}

// sharedView hides Correo, other agents and the desktop session, and shows the
// turn its own folders and program.
func (j *job) sharedView(v view, argv []string) error {
	home, _ := os.UserHomeDir()
	others := desktopPaths(home)
	if j.runner.Dirs != nil {
		others = append(others, j.runner.Dirs()...)
	}
	for _, path := range others {
		// Hiding the home or the system, because one agent works there, would stop every tool.
		if path, err := resolve(expandHome(path)); err == nil && !containsAny(path, home, os.TempDir(), "/usr/bin") && v[path].visibility == 0 {
			v.set(hidden, path)
		}
	}
	v.set(writable, j.dir, j.scratch.Name())
	v.set(hidden, j.runner.Work)
	v.set(hidden, j.runner.Hide...)
	v.set(hidden, j.files.approvals...)
	work, _ := resolve(j.runner.Work)
	if v[j.dir].visibility == hidden || containsAny(work, j.dir) && !containsAny(filepath.Join(work, j.spec.Name), j.dir) {
		return fmt.Errorf("%s is Correo's own folder, which no turn may see; change the agent's dir", j.dir)
	}
	v.reveal(writable, home)
	if slices.Contains(j.spec.Env, "SSH_AUTH_SOCK") {
		v.reveal(writable, j.getenv("SSH_AUTH_SOCK"))
	}
	v.reveal(readable, programFiles(argv)...)
	v.reveal(readable, j.files.programs...)
	return nil
}

// programFiles are a command's program and, after an interpreter, its script.
func programFiles(argv []string) []string {
	if len(argv) > 1 && slices.Contains(scriptTypes, filepath.Ext(argv[1])) {
		return argv[:2]
	}
	return argv[:1]
}

// scriptTypes tell the script in `python agent.py` from a file that it is given.
var scriptTypes = []string{".sh", ".bash", ".py", ".js", ".mjs", ".ts", ".rb", ".pl"}

// desktopPaths lead to the keyring, or to something that would act for a turn
// outside its sandbox: a service manager, or the operator's terminal.
func desktopPaths(home string) []string {
	data := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local/share"))
	tmux, _, _ := strings.Cut(os.Getenv("TMUX"), ",")
	paths := []string{
		filepath.Join(data, "keyrings"), filepath.Join(data, "kwalletd"), os.Getenv("GNOME_KEYRING_CONTROL"),
		os.Getenv("XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", os.Getuid()),
		"/run/dbus", "/run/systemd/private",
		tmux, fmt.Sprint("/tmp/tmux-", os.Getuid()), "/run/screen",
	}
	for _, field := range strings.FieldsFunc(os.Getenv("DBUS_SESSION_BUS_ADDRESS"), func(r rune) bool { return strings.ContainsRune(":,;", r) }) {
		if socket, ok := strings.CutPrefix(field, "path="); ok {
			paths = append(paths, socket)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

// gpus keeps a command that runs a local model as fast as it is outside.
func gpus() (args []string) {
	devices, _ := filepath.Glob("/dev/nvidia*")
	for _, device := range append(devices, "/dev/dri", "/dev/kfd") {
		args = append(args, "--dev-bind-try", device, device)
	}
	return args
}
