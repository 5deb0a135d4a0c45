package secrets

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"correo/agents/base/suite"
)

const password = "abcd efgh ijkl"

func noDesktop(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("this system's keyring cannot be put out of reach")
	}
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "")
	t.Setenv("XDG_RUNTIME_DIR", "")
}

func wantSecret(t *testing.T, s *Store, place Place) {
	t.Helper()
	got, err := s.Get("KEY")
	if where, _ := s.Where("KEY"); got != password || err != nil || where != place {
		t.Fatalf("Get = %q, %v, from the %s; want the password from the %s", got, err, where, place)
	}
}

func TestFallsBackToAPrivateFile(t *testing.T) {
	noDesktop(t)
	s := Open(filepath.Join(t.TempDir(), "secrets.json"), Automatic)
	if place, err := s.Set("KEY", password); place != File || err != nil {
		t.Fatalf("Set = %q, %v", place, err)
	}
	wantSecret(t, s, File)
	if info, _ := os.Stat(s.Path()); info.Mode().Perm() != 0o600 {
		t.Errorf("mode = %v", info.Mode())
	}
	if err := s.Delete("KEY"); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Get("KEY"); !errors.Is(err, ErrMissing) {
		t.Errorf("after Delete, Get = %v", err)
	}
}

func TestADemandedKeyringDoesNotFallBack(t *testing.T) {
	noDesktop(t)
	s := Open(filepath.Join(t.TempDir(), "secrets.json"), Keyring)
	if _, err := s.Set("KEY", password); err == nil || !strings.Contains(err.Error(), "CORREO_SECRETS=file") {
		t.Errorf("Set = %v", err)
	}
	if _, saved := s.Where("KEY"); saved {
		t.Error("the secret was saved all the same")
	}
}

func TestADamagedFileIsNeitherQuotedNorOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secrets.json")
	if err := os.WriteFile(path, []byte(`{"KEY": hunter2`), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Open(path, File).Set("OTHER", "x")
	if data, _ := os.ReadFile(path); err == nil || strings.Contains(err.Error(), "hunter") || !strings.Contains(string(data), "hunter2") {
		t.Errorf("Set = %v, leaving %q", err, data)
	}
}

// TestKeyring runs itself again on a private session bus with gnome-keyring.
func TestKeyring(t *testing.T) {
	if os.Getenv("CORREO_TEST_PRIVATE_BUS") != "" {
		useKeyring(t)
		return
	}
	suite.Need(t, "dbus-run-session", "dbus-send", "gnome-keyring-daemon")
	const script = `printf test | gnome-keyring-daemon --foreground --unlock --components=secrets & daemon=$!
		until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetNameOwner string:org.freedesktop.secrets >/dev/null 2>&1
		do kill -0 $daemon || exit 1; done
		"$0" -test.run '^TestKeyring$'; status=$?; kill $daemon; exit $status`
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "dbus-run-session", "--", "sh", "-c", script, os.Args[0])
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "XDG_RUNTIME_DIR=" + dir, "CORREO_TEST_PRIVATE_BUS=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func useKeyring(t *testing.T) {
	dir := t.TempDir()
	s, moved := Open(filepath.Join(dir, "a.json"), Automatic), Open(filepath.Join(dir, "b.json"), Automatic)
	for _, store := range []*Store{s, moved} {
		if place, err := store.Set("KEY", password); place != Keyring || err != nil {
			t.Fatalf("Set = %q, %v", place, err)
		}
	}
	if data, _ := os.ReadFile(s.Path()); strings.Contains(string(data), password) {
		t.Error("the file holds the password")
	}
	records, _ := moved.load()
	if n, err := moved.MoveToFile(); n != 1 || err != nil {
		t.Fatalf("MoveToFile = %d, %v", n, err)
	}
	if _, err := keyringGet(records["KEY"].Keyring); err == nil {
		t.Error("the moved secret stayed in the keyring")
	}
	wantSecret(t, s, Keyring)

	wantRemedy := func(t *testing.T) {
		t.Helper()
		if _, err := s.Get("KEY"); err == nil || errors.Is(err, ErrMissing) || !strings.Contains(err.Error(), "move-to-file") {
			t.Errorf("Get = %v; want the remedy", err)
		}
		wantSecret(t, moved, File)
	}
	t.Run("under a service", func(t *testing.T) {
		noDesktop(t)
		wantRemedy(t)
	})
	t.Run("locked", func(t *testing.T) {
		bus, err := dbus.SessionBus()
		if err != nil {
			t.Fatal(err)
		}
		login := []dbus.ObjectPath{"/org/freedesktop/secrets/collection/login"}
		if err := bus.Object("org.freedesktop.secrets", "/org/freedesktop/secrets").Call("org.freedesktop.Secret.Service.Lock", 0, login).Err; err != nil {
			t.Fatal(err)
		}
		patience /= 10
		wantRemedy(t)
	})
}
