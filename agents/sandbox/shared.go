package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"correo/agents/base/fileutil"
)

// sharedView hides Correo, other agents and the desktop session, and shows the
// turn its own folders and program.
func (s *Sandbox) sharedView(v view, argv []string) error {
	home, _ := os.UserHomeDir()
	for _, path := range slices.Concat(desktopPaths(home), s.OtherDirs) {
		path, err := fileutil.Resolve(fileutil.ExpandHome(path))
		if err != nil {
			continue
		}
		// Hiding the home folder or the system, because one agent works there, would stop every tool.
		if !containsAny(path, home, os.TempDir(), "/usr/bin") && v[path].visibility == 0 {
			v.set(hidden, path)
		}
	}
	v.set(writable, s.Dir, s.Scratch, s.Mail)
	v.set(readable, s.Store)
	v.set(hidden, s.Work)
	v.set(hidden, s.Hide...)
	v.set(hidden, s.Files.Approvals...)
	work, _ := fileutil.Resolve(s.Work)
	if v[s.Dir].visibility == hidden || containsAny(work, s.Dir) && !containsAny(filepath.Join(work, filepath.Base(s.Own)), s.Dir) {
		return fmt.Errorf("%s is Correo's own folder, which no turn may see; change the agent's dir", s.Dir)
	}
	v.reveal(writable, home)
	if s.SSHAgent {
		v.reveal(writable, s.Env.Get("SSH_AUTH_SOCK"))
	}
	v.reveal(readable, programFiles(argv)...)
	v.reveal(readable, s.Files.Programs...)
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
