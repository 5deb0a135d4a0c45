package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"correo/agents/base/fileutil"
	"correo/agents/base/remedy"
)

// privateView makes the system read-only, and the home and temporary folders
// empty. It then brings back only what the turn needs.
func (s *Sandbox) privateView(v view, argv []string) (release func(), err error) {
	throwaway, err := os.MkdirTemp(filepath.Dir(s.Scratch), filepath.Base(s.Scratch)+HomeInfix)
	if err != nil {
		return nil, fmt.Errorf("make the turn's home folder: %w", err)
	}
	defer func() {
		if err != nil {
			fileutil.RemoveAll(throwaway)
		}
	}()
	v[rootDir] = mount{visibility: readable}
	if err := errors.Join(s.emptyFolders(v, throwaway), s.sharedView(v, argv), s.showNamedPaths(v)); err != nil {
		return nil, err
	}
	v.set(hidden, s.servicePaths()...)
	v.reveal(readable, "/etc/resolv.conf", "/run/current-system", "/run/opengl-driver") // the last two on NixOS
	v.reveal(readable, s.Env.Get("SSL_CERT_FILE"), s.Env.Get("SSL_CERT_DIR"), s.Env.Get("NODE_EXTRA_CA_CERTS"))
	for _, program := range slices.Concat(programFiles(argv), s.Files.Programs) {
		showProgram(v, program)
	}
	signIns, err := s.showToolFiles(v, throwaway)
	if err != nil {
		return nil, err
	}
	if s.Caches != "" {
		if err := s.equip(v, throwaway); err != nil {
			return nil, err
		}
	}
	stopSync, err := s.syncSignIns(throwaway, signIns)
	if err != nil {
		return nil, err
	}
	setAside := s.guardProjectSettings(v)
	return func() {
		stopSync()
		setAside()
		fileutil.RemoveAll(throwaway)
	}, nil
}

// emptyFolders replaces each with a new folder, at the same path under throwaway.
func (s *Sandbox) emptyFolders(v view, throwaway string) error {
	home, _ := os.UserHomeDir()
	if !fileutil.IsDir(home) || v.locate(home) == rootDir {
		return remedy.New("a private sandbox needs a home folder to replace", "set HOME in the engine's environment")
	}
	if containsAny(s.Dir, home) {
		return remedy.Wrap(fmt.Errorf("its dir, %s, holds the whole home folder, which a private sandbox hides", s.Dir), "choose a folder inside it")
	}
	folders := slices.Concat([]string{home, "/tmp", "/var/tmp"}, s.Files.Folders)
	if account, err := user.Current(); err == nil && !containsAny(account.HomeDir, "/usr/bin") {
		folders = append(folders, account.HomeDir)
	}
	for _, name := range []string{"TMPDIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		folders = append(folders, s.Env.Get(name))
	}
	v.set(hidden, "/run")
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			continue
		}
		folder = v.locate(folder)
		if fileutil.IsDir(folder) || v.covered(folder) {
			v[folder] = mount{replaced, filepath.Join(throwaway, folder)}
			if err := os.MkdirAll(v[folder].source, 0o700); err != nil {
				return fmt.Errorf("make the turn's home folder: %w", err)
			}
		}
	}
	// Codex's own sandbox looks up where /tmp really is, and fails if it cannot mount over a folder there.
	v.set(writable, v[v.locate("/tmp")].source)
	return nil
}

// servicePaths lead to the display or a container engine. Most lie in folders
// that are empty anyway, unless the operator has named one of those.
func (s *Sandbox) servicePaths() []string {
	paths := []string{"/tmp/.X11-unix", "/run/docker.sock", "/var/run/docker.sock", "/var/snap/lxd/common/lxd/unix.socket", "/var/lib/incus/unix.socket"}
	for _, name := range []string{"DOCKER_HOST", "CONTAINER_HOST", "XAUTHORITY", "SSH_AUTH_SOCK"} {
		if path := strings.TrimPrefix(os.Getenv(name), "unix://"); filepath.IsAbs(path) && (name != "SSH_AUTH_SOCK" || s.Env.Get(name) == "") {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *Sandbox) showNamedPaths(v view) error {
	for as, paths := range [][]string{readable: s.Read, writable: s.Write} {
		for _, path := range paths {
			resolved, err := fileutil.Resolve(fileutil.ExpandHome(path))
			switch {
			case err != nil:
				return missingSandboxPath(path)
			case s.Owns(resolved):
				return remedy.Wrap(fmt.Errorf("its sandbox names %s, which is Correo's own", path), "take it off the list")
			}
			v.set(visibility(as), fileutil.ExpandHome(path))
		}
	}
	return nil
}

func missingSandboxPath(path string) error {
	return remedy.Wrap(fmt.Errorf("its sandbox names %s, which does not exist", path), "create it, or take it off the list")
}

// Owns reports whether a path is among Correo's own files.
func (s *Sandbox) Owns(path string) bool {
	return slices.ContainsFunc(append([]string{s.Work}, s.Hide...), func(own string) bool {
		own, err := fileutil.Resolve(own)
		return err == nil && containsAny(own, path)
	})
}

// showProgram reveals a program with the package that it belongs to, and its interpreter.
func showProgram(v view, program string) {
	for range 4 { // a script's interpreter may itself be a script
		if !filepath.IsAbs(program) {
			return
		}
		file := v.locate(program)
		if packages, _, ok := strings.Cut(file, "/node_modules/"); ok {
			v.reveal(readable, packages+"/node_modules")
		}
		for _, bin := range []string{filepath.Dir(program), filepath.Dir(file)} {
			if filepath.Base(bin) == "bin" { // an installation of Node or Python, or a virtual environment
				v.reveal(readable, fileutil.InFolder(filepath.Dir(bin), "lib", "lib64", "pyvenv.cfg")...)
			}
		}
		v.reveal(readable, file)
		program = interpreter(file)
	}
}

// interpreter is the program that a script's first line names, or "".
func interpreter(script string) string {
	file, err := os.OpenFile(script, os.O_RDONLY|fileutil.OpenWithoutWaiting, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	head := make([]byte, 256)
	n, _ := file.Read(head)
	line, _, _ := strings.Cut(string(head[:n]), "\n")
	if line, ok := strings.CutPrefix(line, "#!"); ok {
		for _, word := range strings.Fields(line) {
			if filepath.Base(word) != "env" && word[0] != '-' && !strings.Contains(word, "=") {
				path, _ := exec.LookPath(word)
				return path
			}
		}
	}
	return ""
}

// showToolFiles fills the empty home, and returns the sign-in files that it copied.
func (s *Sandbox) showToolFiles(v view, throwaway string) (signIns []string, err error) {
	for _, folder := range s.Files.Sessions {
		v[v.locate(folder)] = mount{replaced, s.SessionFolder(folder)}
		if err := os.MkdirAll(s.SessionFolder(folder), 0o700); err != nil {
			return nil, fmt.Errorf("make the folder for the tool's sessions: %w", err)
		}
	}
	for _, pattern := range slices.Concat(s.Files.Settings, s.Files.SignIn) {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			path = v.locate(path)
			if s.Owns(path) || v[path].visibility != 0 {
				continue
			}
			data, err := os.ReadFile(path)
			if err != nil || v.above(path) != replaced {
				v.reveal(readable, path)
				continue
			}
			copied := filepath.Join(throwaway, path)
			if err := errors.Join(os.MkdirAll(filepath.Dir(copied), 0o700), os.WriteFile(copied, data, 0o600)); err != nil {
				return nil, fmt.Errorf("copy the tool's settings: %w", err)
			}
			if slices.Contains(s.Files.SignIn, pattern) {
				signIns = append(signIns, path)
			}
		}
	}
	return signIns, nil
}

// SessionFolder is where one of the tool's session folders really is. A private
// agent has its own: the operator's hold other conversations, and programs too.
func (s *Sandbox) SessionFolder(folder string) string {
	if !s.Private {
		return folder
	}
	return filepath.Join(s.Own, "sessions", strings.TrimLeft(filepath.Base(filepath.Dir(folder)), ".")+"-"+filepath.Base(folder))
}
