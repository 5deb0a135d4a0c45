package store

import (
	"context"
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"correo/agents/base/remedy"
	"correo/agents/base/textutil"
)

// The faults of the file itself, as opposed to those of one statement.
var (
	ErrDiskFull = errors.New("the disk is full or failing")
	ErrDamaged  = errors.New("is damaged")
)

const restoreOrRestart = "restore it from a backup, or move it away to start afresh"

// IsFault reports whether err is a fault of the disk or the file.
func IsFault(err error) bool { return codeOf(err) != nil }

func codeOf(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xff {
		case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN:
			return ErrDiskFull
		case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
			return ErrDamaged
		}
	}
	return nil
}

// Explain adds the cause and the next step to a fault of the disk or the file,
// and keeps it for [DB.Fault]. Any other error is returned as it is.
func (db *DB) Explain(err error) error {
	switch kind := codeOf(err); {
	case kind == nil, errors.Is(err, kind):
		return err
	case errors.Is(kind, ErrDamaged):
		return db.damaged(err)
	}
	explained := remedy.Wrap(fmt.Errorf("cannot write %s, so %w: %w", db.path, ErrDiskFull, err), "free some space, and mail waits in the mailbox meanwhile")
	if !errors.Is(db.Fault(), ErrDamaged) {
		db.fault.Store(&explained)
	}
	return explained
}

func (db *DB) damaged(detail error) error {
	err := remedy.Wrap(fmt.Errorf("%s %w and was left as it is: %w", db.path, ErrDamaged, detail), "%s", restoreOrRestart)
	db.fault.Store(&err)
	return err
}

// Fault returns the latest fault of the disk or the file. Damage stands until
// [DB.Check] finds none, and a full disk until [DB.Probe] finds room.
func (db *DB) Fault() error {
	if fault := db.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// Check reads the whole file and reports damage.
func (db *DB) Check(ctx context.Context) error {
	before := db.fault.Load()
	result, err := Column[string](db.QueryRowContext(ctx, "PRAGMA quick_check(1)"))
	switch {
	case err != nil:
		return db.Explain(err)
	case result != "ok":
		return db.damaged(errors.New(textutil.OneLine(result)))
	case before != nil && errors.Is(*before, ErrDamaged):
		db.fault.CompareAndSwap(before, nil)
	}
	return nil
}

// Probe finds out whether the disk has room, by writing a megabyte and deleting it.
func (db *DB) Probe(ctx context.Context) error {
	before := db.fault.Load()
	err := db.Write(ctx, func(tx *Tx) error {
		_, err := tx.Exec(`CREATE TABLE probe AS SELECT zeroblob(1 << 20); DROP TABLE probe`)
		return err
	})
	if err == nil && before != nil && errors.Is(*before, ErrDiskFull) {
		db.fault.CompareAndSwap(before, nil)
	}
	return err
}
