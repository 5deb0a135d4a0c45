// Package storetest gives a test a real database of its own.
package storetest

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"correo/agents/store"
)

// Open returns a fresh database with the given migrations, closed when the test ends.
func Open(t testing.TB, migrations ...string) *store.DB {
	t.Helper()
	path := filepath.Join(t.TempDir(), "correo.db")
	Create(t, path, migrations...)
	db, err := store.Open(t.Context(), path, migrations...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// Create writes an empty database with the given migrations. They run once for all of a package's tests.
func Create(t testing.TB, path string, migrations ...string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, emptyDatabase(t, migrations), 0o600); err != nil {
		t.Fatal(err)
	}
}

// migrated holds the file that each list of migrations makes.
var migrated = struct {
	sync.Mutex
	files map[string][]byte
}{files: map[string][]byte{}}

func emptyDatabase(t testing.TB, migrations []string) []byte {
	migrated.Lock()
	defer migrated.Unlock()
	key := strings.Join(migrations, "\n")
	if file, ok := migrated.files[key]; ok {
		return file
	}
	path := filepath.Join(t.TempDir(), "empty.db")
	db, err := store.Open(t.Context(), path, migrations...)
	if err != nil {
		t.Fatal(err)
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	migrated.files[key] = file
	return file
}
