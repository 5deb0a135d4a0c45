package fileutil

import (
	"errors"
	"io"
	"os"
)

// ErrTooLarge is returned for a file that is larger than its reader allows.
var ErrTooLarge = errors.New("too large")

var (
	errNotRegular = errors.New("not an ordinary file")
	errUnreadable = errors.New("unreadable")
)

// ReadRegular reads a regular file that has no other name: a link of either kind
// could lead to a secret.
func ReadRegular(root *os.Root, name string, limit int64) ([]byte, error) {
	listed, err := root.Lstat(name)
	if err != nil || !listed.Mode().IsRegular() {
		return nil, errNotRegular
	}
	f, err := root.OpenFile(name, os.O_RDONLY|OpenWithoutWaiting, 0)
	if err != nil {
		return nil, errUnreadable
	}
	defer f.Close()
	opened, err := f.Stat()
	switch {
	case err != nil || !os.SameFile(listed, opened) || !singlyLinked(f):
		return nil, errNotRegular
	case opened.Size() > limit:
		return nil, ErrTooLarge
	}
	data := make([]byte, opened.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, errUnreadable
	}
	return data, nil
}
