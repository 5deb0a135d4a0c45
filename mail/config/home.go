package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"correo/agents/base/remedy"
)

// Home is where one Correo keeps its files: config.yaml in Config, and all that
// is private in State. They may be the same folder.
type Home struct {
	Config string
	State  string
}

// HomeIn puts everything in one folder.
func HomeIn(dir string) Home { return Home{Config: dir, State: dir} }

// FindHome returns CORREO_HOME if it is set, and otherwise the platform's folders.
func FindHome() (Home, error) {
	dir := os.Getenv("CORREO_HOME")
	if dir == "" {
		return PlatformHome()
	}
	dir, err := filepath.Abs(dir)
	return HomeIn(dir), err
}

// PlatformHome returns the platform's config and state folders.
func PlatformHome() (Home, error) {
	base, err := os.UserConfigDir()
	if err != nil {
		return Home{}, remedy.Wrap(fmt.Errorf("find a folder for Correo's files: %w", err), "set CORREO_HOME")
	}
	state := base
	switch runtime.GOOS {
	case "darwin":
	case "windows":
		state = cmp.Or(os.Getenv("LocalAppData"), base)
	default:
		state = os.Getenv("XDG_STATE_HOME")
		if state == "" {
			user, err := os.UserHomeDir()
			if err != nil {
				return Home{}, remedy.Wrap(fmt.Errorf("find a folder for Correo's state: %w", err), "set CORREO_HOME")
			}
			state = filepath.Join(user, ".local", "state")
		}
	}
	return Home{Config: filepath.Join(base, "correo"), State: filepath.Join(state, "correo")}, nil
}

// Create makes the folders, private to the user, if they are missing.
func (h Home) Create() error {
	for _, dir := range []string{h.Config, h.State} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return remedy.Wrap(fmt.Errorf("create Correo's folder: %w", err), "set CORREO_HOME to one that you may write")
		}
	}
	return nil
}

func (h Home) ConfigFile() string { return filepath.Join(h.Config, "config.yaml") }
func (h Home) Database() string   { return filepath.Join(h.State, "correo.db") }
func (h Home) Secrets() string    { return filepath.Join(h.State, "secrets.json") }
func (h Home) Generation() string { return filepath.Join(h.State, "generation") }
func (h Home) Lock() string       { return filepath.Join(h.State, "engine.lock") }
func (h Home) Socket() string     { return filepath.Join(h.State, "control.sock") }
func (h Home) Work() string       { return filepath.Join(h.State, "agents") }

// Path resolves a path written in config.yaml: ~ is the user's home, and a
// relative one starts beside the file, wherever the engine was started.
func (h Home) Path(path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		if user, err := os.UserHomeDir(); err == nil {
			return filepath.Join(user, rest)
		}
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(h.Config, path)
}

// HasSettings reports whether config.yaml is there, and not empty. One that cannot be read counts.
func (h Home) HasSettings() bool {
	info, err := os.Stat(h.ConfigFile())
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	return info.Size() > 0
}

// HasDatabase reports whether the database is there.
func (h Home) HasDatabase() bool {
	_, err := os.Stat(h.Database())
	return !errors.Is(err, fs.ErrNotExist)
}
