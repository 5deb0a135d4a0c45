package sandbox

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"

	"correo/agents/base/fileutil"
)

// SeedCaches copies what one folder of caches has, and another lacks. A turn may have put anything in the
// second, so nothing is written through a link that leads out of it. What cannot be copied is downloaded again.
func SeedCaches(from, to string) error {
	if !fileutil.IsDir(from) {
		return nil
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	source, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer target.Close()
	return fs.WalkDir(source.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if _, missing := target.Lstat(name); err == nil && missing != nil {
			_ = copyEntry(source, target, name, entry)
		}
		return nil
	})
}

func copyEntry(source, target *os.Root, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return target.Mkdir(name, 0o700)
	case info.Mode().Type() == fs.ModeSymlink:
		link, err := source.Readlink(name)
		if err != nil {
			return err
		}
		return target.Symlink(link, name)
	case !info.Mode().IsRegular():
		return nil
	}
	in, err := source.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	// Under another name at first, since a turn of another conversation may be reading.
	partial := name + "." + rand.Text()[:8]
	out, err := target.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, target.Remove(partial))
	}
	return target.Rename(partial, name)
}
