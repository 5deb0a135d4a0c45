package store

import (
	"context"
	"database/sql"
	"strings"
)

// maxPrepared bounds the statements that are kept.
const maxPrepared = 256

// writer is the one connection that writes. It keeps its statements prepared, since
// parsing them would take nearly half of a transaction's time. It needs [DB.writing].
type writer struct {
	*sql.DB
	prepared map[string]*sql.Stmt
	used     map[string]bool // by the last transaction, and not prepared yet
}

func openWriter(path string) (*writer, error) {
	pool, err := sql.Open("sqlite", dsn(path))
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(1)
	return &writer{DB: pool, prepared: map[string]*sql.Stmt{}, used: map[string]bool{}}, nil
}

// prepareUsed runs between transactions, when the connection is free. A statement that fails here simply stays unprepared.
func (w *writer) prepareUsed() {
	for query := range w.used {
		repeatable := !strings.Contains(query, ";") && !strings.HasPrefix(query, "PRAGMA")
		if !repeatable || len(w.prepared) >= maxPrepared {
			continue
		}
		if statement, err := w.Prepare(query); err == nil {
			w.prepared[query] = statement
		}
	}
	clear(w.used)
}

// statement returns a query's prepared form, or nil.
func (tx *Tx) statement(query string) *sql.Stmt {
	if tx.writer == nil {
		return nil
	}
	prepared := tx.writer.prepared[query]
	if prepared == nil {
		tx.writer.used[query] = true
		return nil
	}
	return tx.Stmt(prepared)
}

// Exec is [sql.Tx.Exec].
func (tx *Tx) Exec(query string, args ...any) (sql.Result, error) {
	if statement := tx.statement(query); statement != nil {
		return statement.Exec(args...)
	}
	return tx.Tx.Exec(query, args...)
}

// QueryRow is [sql.Tx.QueryRow].
func (tx *Tx) QueryRow(query string, args ...any) *sql.Row {
	return tx.QueryRowContext(context.Background(), query, args...)
}

// QueryRowContext is [sql.Tx.QueryRowContext].
func (tx *Tx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	if statement := tx.statement(query); statement != nil {
		return statement.QueryRowContext(ctx, args...)
	}
	return tx.Tx.QueryRowContext(ctx, query, args...)
}

// QueryContext is [sql.Tx.QueryContext]. Close its rows before the same query is made again.
func (tx *Tx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if statement := tx.statement(query); statement != nil {
		return statement.QueryContext(ctx, args...)
	}
	return tx.Tx.QueryContext(ctx, query, args...)
}
