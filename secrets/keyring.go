package secrets

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/zalando/go-keyring"
)

const service = "correo"

// patience bounds a call, since a locked keyring waits for a prompt that nobody
// may be there to see.
var patience = 5 * time.Second

// asking admits one call at a time. One that was given up cannot be cancelled, and on macOS each is a process.
var asking = make(chan struct{}, 1)

var errNoAnswer = errors.New("no answer")

func keyringGet(account string) (string, error) {
	return ask(func() (string, error) { return keyring.Get(service, account) })
}

func keyringSet(account, value string) error {
	_, err := ask(func() (string, error) { return "", keyring.Set(service, account, value) })
	return err
}

// keyringDelete is best effort: Correo has forgotten the account either way.
func keyringDelete(account string) {
	_, _ = ask(func() (string, error) { return "", keyring.Delete(service, account) })
}

func ask(call func() (string, error)) (string, error) {
	if !hasSession() {
		return "", errors.New("no desktop session")
	}
	type result struct {
		value string
		err   error
	}
	giveUp := time.After(patience)
	select {
	case asking <- struct{}{}:
	case <-giveUp:
		return "", errNoAnswer
	}
	done := make(chan result, 1)
	go func() {
		defer func() { <-asking }()
		value, err := call()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-giveUp:
		return "", errNoAnswer
	}
}

// hasSession looks for the session bus first, because the D-Bus library would
// otherwise launch one and leave it running.
func hasSession() bool {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return true
	}
	if bus := os.Getenv("DBUS_SESSION_BUS_ADDRESS"); bus != "" && bus != "autolaunch:" {
		return true
	}
	dir := os.Getenv("XDG_RUNTIME_DIR")
	_, err := os.Stat(filepath.Join(dir, "bus"))
	return dir != "" && err == nil
}
