package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"correo/agents/base/fileutil"
)

// projectSettings are the names in a project's folder from which a coding tool
// takes hooks, plugins or servers to run.
var projectSettings = []string{".claude", ".mcp.json", ".codex", ".gemini", ".opencode", "opencode.json", "opencode.jsonc", ".pi", ".goose"}

// ProtectedNames lists what may not be written by a tool's file tools below full access.
// Git is among them, since the tools run it and its settings can name commands.
func ProtectedNames() []string { return append([]string{".git"}, projectSettings...) }

// guardProjectSettings makes the settings in the agent's dir read-only. Mounting
// over an absent one would leave litter there, so the returned function instead
// renames any that has appeared, and no tool then loads it.
func (s *Sandbox) guardProjectSettings(v view) (setAside func()) {
	if s.ReadsOnly {
		return func() {} // whatever appears is the operator's doing
	}
	names := slices.Clone(projectSettings)
	switch _, err := os.Lstat(filepath.Join(s.Dir, ".git")); {
	case err != nil:
	case s.Store != "": // in a conversation's clone, git runs only inside the sandbox
	case fileutil.IsDir(filepath.Join(s.Dir, ".git")):
		names = append(names, ".git/config", ".git/hooks", ".git/commondir")
	default: // a worktree's pointer to its repository
		names = append(names, ".git")
	}
	before := map[string]string{}
	for _, path := range fileutil.InFolder(s.Dir, names...) {
		before[path] = identity(path)
		if target := v.locate(path); !v.covered(target) && v[target].visibility == 0 {
			v.set(readable, target)
		}
	}
	return func() {
		for path, was := range before {
			if now := identity(path); now == was || now == "" || os.Remove(path+"/") == nil { // an empty folder is only litter
				continue
			}
			aside := path + time.Now().Format(".from-agent-20060102-150405")
			if err := os.Rename(path, aside); err != nil {
				s.Warn(fmt.Sprintf("the turn made %s, which a tool would run, and it could not be renamed: %v", path, err))
			} else {
				s.Warn(fmt.Sprintf("the turn made %s, which a tool would run; it is now %s", path, filepath.Base(aside)))
			}
		}
	}
}

// identity changes when a path appears, or when it is a link and leads elsewhere.
func identity(path string) string {
	if _, err := os.Lstat(path); err != nil {
		return ""
	}
	target, err := fileutil.Resolve(path)
	if err != nil {
		return "broken link"
	}
	return target
}
