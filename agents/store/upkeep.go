package store

import (
	"context"
	"fmt"
	"os"
	"slices"
)

// Backup writes a consistent copy to a new file, while the database stays in use.
func (db *DB) Backup(ctx context.Context, path string) error {
	if _, err := db.ExecContext(ctx, "VACUUM INTO ?", path); err != nil {
		return fmt.Errorf("copy the database to %s: %w", path, err)
	}
	return os.Chmod(path, 0o600)
}

// IsBackup reports whether the file is as [DB.Backup] wrote it: without the write-ahead log
// that every other has. It stays so until [DB.PutInUse].
func (db *DB) IsBackup(ctx context.Context) (bool, error) {
	mode, err := Column[string](db.QueryRowContext(ctx, "PRAGMA journal_mode"))
	return mode != "wal", db.Explain(err)
}

// PutInUse gives a backup its write-ahead log, so that reads run beside writes.
func (db *DB) PutInUse(ctx context.Context) error {
	_, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
	return db.Explain(err)
}

// AllowShrinking rewrites a database that was made without auto_vacuum, once, so that [DB.Shrink] can work
// on it. That takes as long as a backup, so call it before the work begins.
func (db *DB) AllowShrinking(ctx context.Context) error {
	const incremental = 2
	if mode, err := Column[int](db.QueryRowContext(ctx, "PRAGMA auto_vacuum")); err != nil || mode == incremental {
		return err
	}
	db.writing.Lock()
	defer db.writing.Unlock()
	_, err := db.ExecContext(ctx, "PRAGMA auto_vacuum = INCREMENTAL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

// Shrink gives the space of deleted rows back to the disk, in steps short enough
// that no other write waits long.
func (db *DB) Shrink(ctx context.Context) error {
	for last := -1; ; {
		free, err := Column[int](db.QueryRowContext(ctx, "PRAGMA freelist_count"))
		if err != nil {
			return db.Explain(err)
		}
		if free == 0 || free == last {
			_, err := db.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)") // which is when the file is cut
			return db.Explain(err)
		}
		last = free
		if err := db.Write(ctx, func(tx *Tx) error {
			// It frees one page for each row that is read.
			_, err := All(ctx, tx, func(Row) (struct{}, error) { return struct{}{}, nil }, "PRAGMA incremental_vacuum(256)")
			return err
		}); err != nil {
			return err
		}
	}
}

// deleteStep is how many rows one transaction of [DB.DeleteInSteps] deletes.
const deleteStep = 200

// DeleteInSteps deletes the rows that match a condition, a few in each transaction,
// so that no other write waits long. key is the column that identifies a row.
func (db *DB) DeleteInSteps(ctx context.Context, table, key, where string, args ...any) error {
	keys, err := All(ctx, db, Column[any], `SELECT `+key+` FROM `+table+` WHERE `+where, args...)
	for step := range slices.Chunk(keys, deleteStep) {
		err = db.Write(ctx, func(tx *Tx) error {
			_, err := tx.Exec(`DELETE FROM `+table+` WHERE (`+where+`) AND `+key+` IN (SELECT value FROM json_each(?))`, append(args, JSON(&step))...)
			return err
		})
		if err != nil {
			break
		}
	}
	return err
}
