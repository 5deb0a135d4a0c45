package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"correo/agents/base/fileutil"
)

const rootDir = "/"

// visibility is how a path, and all below it, appears in the sandbox.
type visibility int

const (
	writable visibility = iota + 1
	readable
	hidden   // an empty, read-only folder or file
	replaced // another folder, the source, stands in its place
	linked   // a symbolic link to the source
)

type mount struct {
	visibility
	source string
}

// view says how the file system appears, by resolved path. The nearest entry
// above a file decides, and the root always has one.
type view map[string]mount

// set skips paths that do not exist.
func (v view) set(as visibility, paths ...string) {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			v[v.locate(path)] = mount{visibility: as}
		}
	}
}

// reveal brings back what the turn needs from inside a hidden or replaced folder.
func (v view) reveal(as visibility, paths ...string) {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		path = v.locate(path)
		if v[path].visibility == 0 && v.covered(path) {
			v.set(as, path)
		}
	}
}

// locate resolves a path, whose end need not exist, and keeps each symbolic link
// on the way, so that the path also leads there in the sandbox.
func (v view) locate(path string) string {
	path, _ = filepath.Abs(path)
	found, rest := rootDir, strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(found, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || links == 40 { // the kernel's own limit
			found = next
			continue
		}
		links++
		v[next] = mount{linked, target}
		rest = append(strings.Split(target, "/"), rest...)
		if filepath.IsAbs(target) {
			found = rootDir
		}
	}
	return found
}

// above is the visibility that path inherits.
func (v view) above(path string) visibility {
	for _, dir := range ancestors(path) {
		if m, ok := v[dir]; ok {
			return m.visibility
		}
	}
	return v[rootDir].visibility
}

// covered reports whether a folder above path keeps the real one out of sight.
func (v view) covered(path string) bool {
	return v.above(path) == hidden || v.above(path) == replaced
}

func (v view) rootMount() []string {
	if v[rootDir].visibility == writable {
		return []string{"--bind", rootDir, rootDir}
	}
	return []string{"--ro-bind", rootDir, rootDir}
}

// mounts are bubblewrap's arguments for all but the root.
func (v view) mounts() []string {
	// Each folder above an entry is mounted on itself, since a mount point cannot be
	// renamed: otherwise a turn could move it aside and put its own config.yaml there.
	all := maps.Clone(v)
	for path, m := range v {
		for _, dir := range ancestors(path) {
			if m.visibility != linked && all[dir].visibility == 0 && v.above(dir) == writable {
				all[dir] = mount{visibility: writable}
			}
		}
	}
	delete(all, rootDir)
	var args, seal []string
	for _, path := range slices.Sorted(maps.Keys(all)) { // a folder sorts before its contents
		switch m := all[path]; {
		case m.visibility == writable:
			args = append(args, "--bind", path, path)
		case m.visibility == readable:
			args = append(args, "--ro-bind", path, path)
		case m.visibility == replaced:
			args = append(args, "--bind", m.source, path)
		case m.visibility == linked && v.covered(path):
			args = append(args, "--symlink", m.source, path)
		case m.visibility == linked || v.covered(path): // it already appears as it should
		case fileutil.IsDir(path):
			args = append(args, "--tmpfs", path)
			seal = append(seal, "--remount-ro", path) // last, once the mount points in it are made
		default:
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	return append(args, seal...)
}

// ancestors lists the folders above an absolute path, nearest first, without the root.
func ancestors(path string) (dirs []string) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

func containsAny(dir string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		path, _ = fileutil.Resolve(path)
		rel, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(rel)
	})
}
