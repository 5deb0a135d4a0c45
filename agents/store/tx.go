package store

import (
	"context"
	"database/sql"

	"correo/agents/base/bug"
)

// Tx is one write transaction.
type Tx struct {
	*sql.Tx
	writer    *writer // nil in a preview
	committed []func()
	faulted   []func()
}

// InTx is the context for statements in a transaction, which are cancelled with it and need none of their own.
var InTx = context.Background()

// AfterCommit runs f once the transaction is durable, and never if it is rolled back.
func (tx *Tx) AfterCommit(f func()) { tx.committed = append(tx.committed, f) }

// AfterFault runs f if the disk or the file keeps the transaction from being stored.
func (tx *Tx) AfterFault(f func()) { tx.faulted = append(tx.faulted, f) }

// Try runs a step that may fail alone. If it fails or panics, all that it did is undone, the
// reason is returned as failure, and the transaction goes on. An err ends the transaction.
func (tx *Tx) Try(step func() error) (failure, err error) {
	if _, err := tx.Exec(`SAVEPOINT step`); err != nil {
		return nil, err
	}
	committed, faulted := len(tx.committed), len(tx.faulted)
	failure = bug.Catch(step)
	if IsFault(failure) {
		return nil, failure
	}
	if failure != nil {
		tx.committed, tx.faulted = tx.committed[:committed], tx.faulted[:faulted]
		if _, err := tx.Exec(`ROLLBACK TO step`); err != nil {
			return nil, err
		}
	}
	_, err = tx.Exec(`RELEASE step`)
	return failure, err
}

// Write runs f in a transaction, which commits if f returns nil. Inside f, read
// through tx and not through db, and do not call Write again.
func (db *DB) Write(ctx context.Context, f func(*Tx) error) error {
	tx := &Tx{}
	err := db.commit(ctx, tx, f)
	switch {
	case err == nil:
		runAll(tx.committed)
	case IsFault(err):
		runAll(tx.faulted)
	}
	return db.Explain(err)
}

func (db *DB) commit(ctx context.Context, tx *Tx, f func(*Tx) error) (err error) {
	db.writing.Lock()
	defer db.writing.Unlock()
	if db.preview != nil {
		return db.pretend(tx, f)
	}
	tx.writer = db.writer
	if tx.Tx, err = db.writer.BeginTx(ctx, nil); err != nil {
		return err
	}
	defer db.writer.prepareUsed()
	defer tx.Rollback()
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// runAll runs the functions in order. They are deferred, so that one that panics does not skip the rest.
func runAll(functions []func()) {
	for i := len(functions) - 1; i >= 0; i-- {
		defer functions[i]()
	}
}
