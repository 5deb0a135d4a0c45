package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"correo/agents/base/fileutil"
)

// Identity is who git says has made a commit.
type Identity struct{ Name, Email string }

// equip makes a private sandbox fit for development.
func (s *Sandbox) equip(v view, throwaway string) error {
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	home = v.locate(home)
	if err := s.Identity.write(filepath.Join(throwaway, home, ".gitconfig")); err != nil {
		return fmt.Errorf("give git its identity: %w", err)
	}
	s.showToolchains(v, home)
	if err := s.keepCaches(v, home); err != nil {
		return fmt.Errorf("make the agent's caches: %w", err)
	}
	return nil
}

// write saves the identity as git's settings. The operator's own may hold tokens, and name programs that are not there.
func (id Identity) write(path string) error {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ").Replace
	text := "[user]\n"
	if id.Name != "" {
		text += "\tname = \"" + quote(id.Name) + "\"\n"
	}
	if id.Email != "" {
		text += "\temail = \"" + quote(id.Email) + "\"\n"
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// besideBin is what an installation keeps next to its bin or shims. The whole of that folder is not
// shown, since it may hold a registry's token, or be no installation at all.
var besideBin = []string{
	"lib", "lib64", "libexec", "include", "share", "ssl", "pyvenv.cfg", // Unix prefixes, Node, Python and conda
	"conf", "jmods", "release", // Java
	"bin", "versions", "version", "installs", "plugins", "tools", // version managers
}

// showToolchains reveals the folders on PATH that the empty home has covered, with what their programs need.
func (s *Sandbox) showToolchains(v view, home string) {
	show := func(paths ...string) {
		for _, path := range paths {
			if _, err := os.Stat(path); err == nil && v.above(v.locate(path)) == replaced && !s.Owns(v.locate(path)) {
				v.reveal(readable, path)
			}
		}
	}
	for _, bin := range filepath.SplitList(s.Env.Get("PATH")) {
		if !filepath.IsAbs(bin) || !fileutil.IsDir(bin) || v.above(v.locate(bin)) != replaced || containsAny(v.locate(bin), home) {
			continue
		}
		show(bin)
		show(installationOf(v.locate(bin), home)...)
		entries, _ := os.ReadDir(bin)
		for _, entry := range entries {
			program := filepath.Join(bin, entry.Name())
			if entry.Type() != fs.ModeSymlink || fileutil.IsDir(program) || s.Owns(v.locate(program)) {
				continue
			}
			if target := v.locate(program); v.above(target) == replaced {
				show(installationOf(filepath.Dir(target), home)...)
				showProgram(v, program)
			}
		}
	}
}

// installationOf lists what the programs in a folder may need. Not all of it exists.
func installationOf(bin, home string) []string {
	root := filepath.Dir(bin)
	_, notGo := os.Stat(filepath.Join(root, "go.env"))
	switch {
	case filepath.Base(bin) != "bin" && filepath.Base(bin) != "shims", root == home:
		return nil
	case root == filepath.Join(home, ".local"): // its share holds every application's data
		return fileutil.InFolder(root, "lib")
	case filepath.Base(root) == ".cargo":
		return fileutil.InFolder(home, ".rustup")
	case notGo == nil:
		return []string{root}
	}
	return append(fileutil.InFolder(root, besideBin...), fileutil.InFolder(home, ".tool-versions", ".config/mise/config.toml")...)
}

// caches are where package managers keep their downloads, under the home.
var caches = []string{
	".cache", ".npm", ".local/share/pnpm/store", ".bun/install/cache", ".yarn/berry/cache",
	"go/pkg", ".cargo/registry", ".cargo/git", ".m2/repository", ".gradle/caches", ".gradle/wrapper", ".nuget/packages",
}

// keepCaches puts a folder of the agent's own in the place of each cache, unless the operator has named that.
func (s *Sandbox) keepCaches(v view, home string) error {
	for _, name := range caches {
		path := filepath.Join(home, name)
		if name == ".cache" {
			path = s.Env.Folder("XDG_CACHE_HOME", name)
		}
		path = v.locate(path)
		if v[path].visibility != replaced && (v[path].visibility != 0 || v.above(path) != replaced) {
			continue
		}
		kept := filepath.Join(s.Caches, strings.ReplaceAll(strings.TrimPrefix(name, "."), "/", "-"))
		if err := os.MkdirAll(kept, 0o700); err != nil {
			return err
		}
		v[path] = mount{replaced, kept}
		if err := clearMountPoints(v, path, kept); err != nil {
			return err
		}
	}
	return nil
}

// clearMountPoints removes any link that an earlier turn has left in a cache where something is to be mounted.
func clearMountPoints(v view, cache, kept string) error {
	root, err := os.OpenRoot(kept)
	if err != nil {
		return err
	}
	defer root.Close()
	for path := range v {
		inside, ok := strings.CutPrefix(path, cache+"/")
		if !ok {
			continue
		}
		name := ""
		for part := range strings.SplitSeq(inside, "/") {
			name = filepath.Join(name, part)
			if info, err := root.Lstat(name); err == nil && info.Mode().Type() == fs.ModeSymlink {
				if err := root.Remove(name); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
