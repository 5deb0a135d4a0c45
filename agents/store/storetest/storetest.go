// Package storetest gives a test a real database of its own.
package storetest

import (
	"path/filepath"
	"testing"

	"correo/agents/store"
)

// Open returns a fresh database with the given migrations, closed when the test ends.
func Open(t testing.TB, migrations ...string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "correo.db"), migrations...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}
