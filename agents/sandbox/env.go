package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"correo/agents/base/fileutil"
)

// Env is a program's environment. Of two entries with one name, the later counts.
type Env []string

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Folder is the path in a variable, or else fallback under the home.
func (e Env) Folder(variable, fallback string) string {
	if path := fileutil.ExpandHome(e.Get(variable)); filepath.IsAbs(path) {
		return path
	}
	return fileutil.ExpandHome("~/" + fallback)
}

// Set sets a variable.
func (e *Env) Set(name, value string) {
	*e = append(*e, name+"="+strings.ReplaceAll(value, "\x00", ""))
}

// Inherit passes on the engine's variables, unless the agent has its own value.
func (e *Env) Inherit(names ...string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok && e.Get(name) == "" {
			e.Set(name, value)
		}
	}
}
