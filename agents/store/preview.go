package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Preview is [Open] for a command that only reads. It sees the database as Open and its own
// writes would leave it, but all of that is one transaction, which is never committed.
func Preview(ctx context.Context, path string, migrations ...string) (*DB, error) {
	db, err := connectWithoutCreating(ctx, path)
	if err != nil {
		return nil, err
	}
	if err := db.beginPreview(ctx, migrations); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// connectWithoutCreating lets an empty database elsewhere stand in for a missing one.
func connectWithoutCreating(ctx context.Context, path string) (*DB, error) {
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return connect(ctx, path)
	}
	scratch, err := os.MkdirTemp("", "correo-preview-")
	if err != nil {
		return nil, fmt.Errorf("stand in for the missing %s: %w", path, err)
	}
	db, err := connect(ctx, filepath.Join(scratch, filepath.Base(path)))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	db.scratch = scratch
	return db, nil
}

func (db *DB) beginPreview(ctx context.Context, migrations []string) (err error) {
	if db.preview, err = db.BeginTx(context.WithoutCancel(ctx), nil); err != nil {
		return db.Explain(err)
	}
	// Otherwise SQLite would park a large migration's pages in the file.
	if _, err := db.preview.Exec(`PRAGMA cache_spill = off`); err != nil {
		return db.Explain(err)
	}
	return db.migrate(ctx, migrations)
}

// IsPreview reports whether the database was opened by [Preview].
func (db *DB) IsPreview() bool { return db.preview != nil }

// pretend is a preview's [DB.Write].
func (db *DB) pretend(tx *Tx, f func(*Tx) error) error {
	tx.Tx = db.preview
	failure, err := tx.Try(func() error { return f(tx) })
	if err != nil {
		db.preview.Rollback() // SQLite may have ended the transaction, and would store any further write
		return err
	}
	return failure
}

func (db *DB) reader() Querier {
	if db.preview != nil {
		return db.preview
	}
	return db.DB
}

// QueryContext also sees a preview's writes.
func (db *DB) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return db.reader().QueryContext(ctx, query, args...)
}

// QueryRowContext also sees a preview's writes.
func (db *DB) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return db.reader().QueryRowContext(ctx, query, args...)
}

// Close closes the database, and forgets a preview's writes.
func (db *DB) Close() error {
	if db.preview != nil {
		db.preview.Rollback()
	}
	return errors.Join(db.writer.Close(), db.DB.Close(), os.RemoveAll(db.scratch))
}
