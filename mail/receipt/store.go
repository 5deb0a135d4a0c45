package receipt

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"correo/agents/refusal"
	"correo/agents/store"
)

// Schema is this package's first migration.
const Schema = `
CREATE TABLE runs (
	seq           INTEGER PRIMARY KEY,
	id            TEXT NOT NULL UNIQUE,
	owner         TEXT NOT NULL,
	tag           TEXT NOT NULL,
	deadline_at   INTEGER NOT NULL,
	decision      TEXT NOT NULL,
	cause         TEXT NOT NULL,
	first_message REAL,             -- seconds from the trigger
	erase_at      INTEGER NOT NULL, -- of value; 0 when there is none
	kind          TEXT NOT NULL,
	value         TEXT NOT NULL,
	copies        INTEGER NOT NULL,
	seen          TEXT NOT NULL,
	spec          TEXT NOT NULL,
	receipt       TEXT NOT NULL
) STRICT;
CREATE INDEX runs_tag ON runs (tag);
CREATE INDEX runs_owner ON runs (owner);
CREATE INDEX runs_outcome ON runs (decision, cause, first_message);
CREATE INDEX runs_open ON runs (deadline_at) WHERE decision = 'pending';
CREATE INDEX runs_values ON runs (erase_at) WHERE erase_at > 0;
`

// AddressSchema is the migration that lets a run have an address of its owner's choosing.
const AddressSchema = `
ALTER TABLE runs ADD COLUMN address TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_address ON runs (address) WHERE address != '';
`

// MailFileSchema is the migration that notes where an accepted mail is saved.
const MailFileSchema = `ALTER TABLE runs ADD COLUMN mail_file TEXT NOT NULL DEFAULT ''`

// run is a receipt with what is kept beside it.
type run struct {
	Receipt
	tag      string
	address  string // if its owner chose one; mail to it is filed under the tag
	spec     Spec   // cleared at the decision
	value    value
	eraseAt  time.Time
	copies   int
	mailFile string
	seen     []string // ids of the mail that has reached the address, in this run or an earlier one
}

// value is a link, a code, or both.
type value struct{ link, code string }

// stored is the value as the columns kind and value hold it.
func (v value) stored() (Kind, string) {
	switch {
	case v.link != "" && v.code != "":
		return Both, v.link + "\n" + v.code
	case v.link != "":
		return Link, v.link
	case v.code != "":
		return Code, v.code
	}
	return "", ""
}

func storedValue(kind Kind, text string) (v value) {
	if kind == Code {
		return value{code: text}
	}
	v.link, v.code, _ = strings.Cut(text, "\n")
	return v
}

func (v value) describe() string {
	if kind, _ := v.stored(); kind != Both {
		return "one valid " + string(kind)
	}
	return "one valid link and one valid code"
}

const selectRun = `SELECT tag, address, erase_at, kind, value, copies, seen, spec, receipt, mail_file FROM runs `

func scanRun(row store.Row) (*run, error) {
	r := new(run)
	var kind Kind
	var text string
	err := row.Scan(&r.tag, &r.address, store.Time(&r.eraseAt), &kind, &text, &r.copies,
		store.JSON(&r.seen), store.JSON(&r.spec), store.JSON(&r.Receipt), &r.mailFile)
	r.value = storedValue(kind, text)
	return r, err
}

// ownedBy is a condition on its first argument, the owner who asks.
const ownedBy = `?1 IN (owner, '` + Operator + `')`

// load returns a run that the owner may see. Another's looks like none at all.
func load(ctx context.Context, q store.Querier, owner, id string) (*run, error) {
	r, err := scanRun(q.QueryRowContext(ctx, selectRun+`WHERE `+ownedBy+` AND id = ?2`, owner, id))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, refusal.NotFound.Errorf("there is no run %.130q; check the id, or its receipt may have expired", id)
	}
	if err != nil {
		return nil, fmt.Errorf("read run %s: %w", id, err)
	}
	return r, nil
}

// latest returns the newest run at a tag, or nil. Only that one can be open.
func latest(ctx context.Context, q store.Querier, tag string) (*run, error) {
	return newest(ctx, q, `tag = ?`, tag)
}

// latestAt is [latest] for an address that a run's owner chose.
func latestAt(ctx context.Context, q store.Querier, address string) (*run, error) {
	return newest(ctx, q, `address != '' AND address = ?`, address)
}

func newest(ctx context.Context, q store.Querier, where, key string) (*run, error) {
	r, err := scanRun(q.QueryRowContext(ctx, selectRun+`WHERE `+where+` ORDER BY seq DESC LIMIT 1`, key))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return r, err
}

func (r *run) save(tx *store.Tx) error {
	var first sql.NullFloat64
	if len(r.Observations) > 0 {
		first = sql.NullFloat64{Float64: r.Observations[0].ObservedAt.Sub(r.TriggeredAt).Seconds(), Valid: true}
	}
	kind, text := r.value.stored()
	_, err := tx.Exec(`
		INSERT INTO runs (id, owner, tag, deadline_at, decision, cause, first_message, erase_at, kind, value, copies, seen, spec, receipt, address, mail_file)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)
		ON CONFLICT (id) DO UPDATE SET
			(decision, cause, first_message, erase_at, kind, value, copies, seen, spec, receipt, mail_file) =
			(?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?16)`,
		r.RunID, r.Owner, r.tag, store.At(r.DeadlineAt), r.Decision, r.Cause, first, store.At(r.eraseAt), kind, text,
		r.copies, store.JSON(&r.seen), store.JSON(&r.spec), store.JSON(&r.Receipt), r.address, r.mailFile)
	if err != nil {
		return fmt.Errorf("save run %s: %w", r.RunID, err)
	}
	return nil
}
