package embedded

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"correo/agents/base/remedy"
	"correo/mail/address"
	"correo/mail/receipt"
)

// keeper holds each run's mail until the run is decided, to save it then.
type keeper struct {
	failed, all string // the folders; either may be empty

	mu   sync.Mutex
	held map[string][][]byte // by tag
}

func newKeeper(o Options) (*keeper, error) {
	failed, err := makeFolder(o.KeepFailed, "--keep-failed")
	if err != nil {
		return nil, err
	}
	all, err := makeFolder(o.KeepAll, "--keep-all")
	return &keeper{failed: failed, all: all, held: map[string][][]byte{}}, err
}

// makeFolder returns the full path, since a test may run elsewhere.
func makeFolder(dir, flag string) (string, error) {
	if dir == "" {
		return "", nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", remedy.Wrap(fmt.Errorf("make the folder for the runs' mail: %w", err), "choose another with %s", flag)
	}
	return filepath.Abs(dir)
}

func (k *keeper) hold(recipient string, raw []byte) {
	to, _ := address.FromSpec(recipient)
	if _, tag := to.Untag(); k.failed+k.all != "" && strings.HasPrefix(tag, address.RunPrefix) {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.held[tag] = append(k.held[tag], raw)
	}
}

func (k *keeper) take(tag string) [][]byte {
	k.mu.Lock()
	defer k.mu.Unlock()
	mails := k.held[tag]
	delete(k.held, tag)
	return mails
}

// drop forgets a mail that has been saved already.
func (k *keeper) drop(tag string, raw []byte) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if i := slices.IndexFunc(k.held[tag], func(held []byte) bool { return bytes.HasSuffix(raw, held) }); i >= 0 {
		k.held[tag] = slices.Delete(k.held[tag], i, i+1)
	}
}

// saveRest saves a mail of a decided run in each folder that it belongs in.
func (k *keeper) saveRest(r receipt.Receipt, raw []byte) error {
	if k.all != "" {
		if _, err := save(k.all, r.RunID, raw); err != nil {
			return err
		}
	}
	if k.failed == "" || k.failed == k.all || r.Decision == receipt.Accepted {
		return nil
	}
	_, err := save(k.failed, r.RunID, raw)
	return err
}

// save writes a mail as RUN-N.eml, with the first N that is free.
func save(dir, run string, raw []byte) (path string, err error) {
	for n := 1; ; n++ {
		path = filepath.Join(dir, fmt.Sprintf("%s-%d.eml", strings.ReplaceAll(run, ":", "_"), n))
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return "", err
		}
		_, err = f.Write(raw)
		return path, errors.Join(err, f.Close())
	}
}
