// Package store opens and migrates the one SQLite file. Each package keeps its
// own tables and SQL and hands its migrations to [Open].
//
// Writes are serialised and synced before they return, so whatever a
// transaction promised survives a crash or a power cut. Reads run beside them.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"correo/agents/base/remedy"
	"correo/secrets/atomicfile"
)

// ErrNewer is returned for a database that a later release has written.
var ErrNewer = errors.New("written by a newer Correo")

// DB is the open database. Read through it directly and write through [DB.Write].
type DB struct {
	*sql.DB
	path    string
	writing sync.Mutex
	writer  *writer
	fault   atomic.Pointer[error] // see [DB.Fault]

	preview *sql.Tx // see [Preview]
	scratch string  // a folder that is removed with it

	// Created reports that the file was missing, and that Open made a new one.
	Created bool
}

// Open opens or creates the database at path and applies the migrations that it
// lacks. The schema version is the number of migrations applied, so the list
// may only ever grow at its end.
func Open(ctx context.Context, path string, migrations ...string) (*DB, error) {
	db, err := connect(ctx, path)
	if err != nil {
		return nil, err
	}
	if err := db.migrate(ctx, migrations); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func connect(ctx context.Context, path string) (*DB, error) {
	info, err := os.Stat(path)
	created := errors.Is(err, os.ErrNotExist)
	if created {
		err = create(ctx, path)
	} else if err == nil && info.Size() == 0 { // SQLite would take it for a new database
		return nil, remedy.Wrap(fmt.Errorf("%s is empty, so what it held is lost", path), "%s", restoreOrRestart)
	}
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	pool, err := sql.Open("sqlite", dsn(path))
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	pool.SetMaxOpenConns(3)
	writer, err := openWriter(path)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), pool.Close())
	}
	return &DB{DB: pool, writer: writer, path: path, Created: created}, nil
}

// create makes an empty database under another name first, so that a crash
// never leaves a file of 0 bytes at path.
func create(ctx context.Context, path string) error {
	fresh := path + ".new"
	// SQLite would create the file world-readable, and its journals copy that mode.
	if err := os.WriteFile(fresh, nil, 0o600); err != nil {
		return err
	}
	defer os.Remove(fresh)
	pool, err := sql.Open("sqlite", dsn(fresh))
	if err != nil {
		return err
	}
	_, err = pool.ExecContext(ctx, "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
	if err := errors.Join(err, pool.Close(), atomicfile.Adopt(fresh)); err != nil {
		return err
	}
	_ = os.Rename(path+"-wal", path+"-wal.lost") // a lost database's log would corrupt this one
	return os.Rename(fresh, path)
}

func dsn(path string) string {
	query := url.Values{
		// Without fullfsync, a commit on macOS does not survive a power cut.
		"_pragma": {"busy_timeout(10000)", "synchronous(FULL)", "fullfsync(1)", "foreign_keys(1)", "secure_delete(1)", "journal_size_limit(4194304)"},
		"_txlock": {"immediate"},
	}
	escape := strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23")
	return "file:" + escape.Replace(filepath.ToSlash(path)) + "?" + query.Encode()
}

func (db *DB) migrate(ctx context.Context, migrations []string) error {
	var version int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return db.Explain(err)
	}
	if version > len(migrations) {
		return fmt.Errorf("%s was %w (schema %d, and this one knows %d), so it was left untouched: upgrade Correo",
			db.path, ErrNewer, version, len(migrations))
	}
	if version == len(migrations) {
		return nil
	}
	if err := db.Check(ctx); err != nil { // a damaged file is left as it is
		return err
	}
	return db.Write(ctx, func(tx *Tx) error {
		for i, migration := range migrations[version:] {
			if _, err := tx.ExecContext(ctx, migration); err != nil {
				return fmt.Errorf("migrate %s to schema %d: %w", db.path, version+i+1, err)
			}
		}
		_, err := tx.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version = %d", len(migrations)))
		return err
	})
}
