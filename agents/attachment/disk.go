package attachment

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"
)

// SafeName turns any text into the name of one ordinary file.
func SafeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	if len(name) > 200 {
		name = strings.ToValidUTF8(name[:180]+name[len(name)-20:], "")
	}
	name = strings.TrimRight(strings.TrimLeft(name, ".- "), ". ")
	if !filepath.IsLocal(name) {
		return "attachment"
	}
	return name
}

// UniqueName numbers a name that is taken, and takes the result. Case does not count.
func UniqueName(name string, taken map[string]bool) string {
	ext := path.Ext(name)
	stem := strings.TrimSuffix(name, ext)
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprintf("%s-%d%s", stem, n, ext)
	}
	taken[strings.ToLower(name)] = true
	return name
}

// SaveIn writes the file into a folder, which it makes if need be, and returns its path. It overwrites nothing.
func (f File) SaveIn(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	taken := map[string]bool{}
	for {
		path := filepath.Join(dir, UniqueName(SafeName(f.Name), taken))
		out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, os.ErrExist) {
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = out.Write(f.Data)
		return path, errors.Join(err, out.Close())
	}
}
