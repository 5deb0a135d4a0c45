package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	first  = `CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('kept')`
	second = `ALTER TABLE notes ADD COLUMN at INTEGER`
)

func open(t *testing.T, path string, migrations ...string) *DB {
	t.Helper()
	db, err := Open(t.Context(), path, migrations...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func TestMigratesForwardAndRefusesANewerFileUntouched(t *testing.T) {
	path := filepath.Join(t.TempDir(), "what? 100%.db")
	open(t, path, first).Close()
	if _, err := Open(t.Context(), path, first, second, "nonsense"); err == nil {
		t.Fatal("a broken migration was accepted")
	}
	db := open(t, path, first, second)
	if got, err := All(t.Context(), db, Column[string], `SELECT text FROM notes WHERE at IS NULL`); len(got) != 1 || err != nil {
		t.Fatalf("rows = %v, %v", got, err)
	}
	db.Close()

	before, _ := os.ReadFile(path)
	_, err := Open(t.Context(), path, first)
	if after, _ := os.ReadFile(path); !errors.Is(err, ErrNewer) || !bytes.Equal(before, after) {
		t.Errorf("Open = %v, and the file changed: %v", err, !bytes.Equal(before, after))
	}
}

func TestADamagedFileIsNamedAndKept(t *testing.T) {
	path, junk := filepath.Join(t.TempDir(), "correo.db"), bytes.Repeat([]byte("junk"), 2000)
	if err := os.WriteFile(path, junk, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Open(t.Context(), path, first)
	if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "is damaged") || !bytes.Equal(after, junk) {
		t.Errorf("Open = %v", err)
	}
}

func TestAFullDiskRollsBackAndSaysSo(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "correo.db"), first)
	err := db.Write(t.Context(), func(tx *Tx) error {
		tx.AfterCommit(func() { t.Error("ran after a failed transaction") })
		_, err := tx.Exec(`DELETE FROM notes; PRAGMA max_page_count = 4; INSERT INTO notes VALUES (zeroblob(100000))`)
		return err
	})
	if got, _ := All(t.Context(), db, Column[string], `SELECT text FROM notes`); err == nil || !strings.Contains(err.Error(), "disk is full") || len(got) != 1 {
		t.Errorf("Write = %v, leaving %v", err, got)
	}
}

func TestAPreviewSeesItsWritesAndLeavesTheFileAsItWas(t *testing.T) {
	path := filepath.Join(t.TempDir(), "correo.db")
	open(t, path, first).Close()
	before, _ := os.ReadFile(path)

	db, err := Preview(t.Context(), path, first, `ALTER TABLE notes ADD COLUMN newer`)
	if err != nil {
		t.Fatal(err)
	}
	err = db.Write(t.Context(), func(tx *Tx) error {
		_, err := tx.Exec(`UPDATE notes SET newer = 'changed'`)
		return err
	})
	if got, _ := All(t.Context(), db, Column[string], `SELECT newer FROM notes`); err != nil || !slices.Equal(got, []string{"changed"}) {
		t.Errorf("the preview has %v, %v", got, err)
	}
	db.Close()
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Error("the file has changed")
	}
}
