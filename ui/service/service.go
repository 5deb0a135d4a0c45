// Package service has the system keep `correo serve` running: as a systemd user
// unit on Linux, and a launchd agent on macOS. It needs no root, and writes no
// secret into a unit.
package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"correo/agents/runner"
	"correo/secrets/atomicfile"
)

// Unit is what a service runs.
type Unit struct {
	Program string
	Env     []Variable
	// LeftOut names the variables that it would need, and that hold a password.
	LeftOut []string
}

// Variable is one variable of a service's environment.
type Variable struct{ Name, Value string }

// Manager is the system's keeper of services. Its actions say what they did, a
// sentence at a time, even when a later step fails.
type Manager interface {
	Render(Unit) string
	Install(context.Context, Unit) ([]string, error)
	Uninstall(context.Context) ([]string, error)
	// HasKeyring reports whether its services can open the user's keyring.
	HasKeyring() bool
}

var validName = regexp.MustCompile(`^\w[\w-]*$`)

// For returns the manager of the named service on a system.
func For(goos, name string) (Manager, error) {
	if !validName.MatchString(name) {
		return nil, fmt.Errorf("%q cannot name a service; use letters, digits, - and _", name)
	}
	switch goos {
	case "linux":
		dir, err := os.UserConfigDir()
		return systemd{name + ".service", filepath.Join(dir, "systemd", "user", name+".service")}, err
	case "darwin":
		home, err := os.UserHomeDir()
		return launchd{name, filepath.Join(home, "Library")}, err
	}
	return nil, fmt.Errorf("no service can be installed on %s; have the system's scheduler start `correo serve` at sign-in", goos)
}

// engineVariables are those that the engine reads, beside the ones that its turns inherit.
var engineVariables = []string{"CORREO_SECRETS", "CORREO_LISTEN", "GOMEMLIMIT"}

// Here is a unit that runs this program as this shell would.
func Here() (unit Unit, err error) {
	if unit.Program, err = os.Executable(); err != nil {
		return unit, err
	}
	if strings.Contains(unit.Program, "go-build") {
		return unit, errors.New("this binary is `go run`'s passing copy; run `go install .`, and install the service with that one")
	}
	inherited, withheld := runner.Inherited()
	unit.LeftOut = withheld
	for _, name := range slices.Concat(inherited, engineVariables) {
		value := os.Getenv(name)
		if name == "CORREO_HOME" && value != "" {
			value, err = filepath.Abs(value)
		}
		if value != "" {
			unit.Env = append(unit.Env, Variable{name, value})
		}
	}
	return unit, err
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(text))
}

// remove stops a service and deletes its file, even where the manager no longer knows it.
func remove(path string, stop func() error) ([]string, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return []string{"No service is installed at " + path + "."}, nil
	}
	done := []string{"Removed " + path + ". The settings, secrets and conversations stay."}
	if err := stop(); err != nil {
		done = append(done, fmt.Sprintf("It could not be stopped, so it may not have been running: %v", err))
	}
	if err := os.Remove(path); err != nil {
		return nil, err
	}
	return done, nil
}

func run(ctx context.Context, command ...string) (string, error) {
	out, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput()
	words := strings.TrimSpace(string(out))
	if err != nil && words != "" {
		err = errors.New(words)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	return words, nil
}
