package feed

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"correo/agents/store"
)

// SeenSchema keeps when the operator last used a console.
const SeenSchema = `CREATE TABLE feed_seen (
	id      INTEGER PRIMARY KEY CHECK (id = 1),
	at      INTEGER NOT NULL,
	dropped INTEGER NOT NULL -- on that day, until then
) STRICT`

// MarkSeen records that the operator is at a console now.
func (f *Feed) MarkSeen(ctx context.Context, db *store.DB, now time.Time) error {
	dropped := f.droppedFrom(now)
	return db.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`REPLACE INTO feed_seen VALUES (1, ?, ?)`, store.At(now), dropped)
		return err
	})
}

// LastSeen returns when that last was, and the drops since, of which a week is kept. It is zero if it never was.
func (f *Feed) LastSeen(ctx context.Context, db *store.DB) (at time.Time, dropped int, err error) {
	var before int
	err = db.QueryRowContext(ctx, `SELECT at, dropped FROM feed_seen`).Scan(store.Time(&at), &before)
	if errors.Is(err, sql.ErrNoRows) {
		return time.Time{}, 0, nil
	}
	f.mu.Lock()
	if f.days[date(at.Local())] == nil {
		before = 0
	}
	f.mu.Unlock()
	return at, max(0, f.droppedFrom(at)-before), err
}

// droppedFrom counts the drops of a day, and of all later ones.
func (f *Feed) droppedFrom(first time.Time) (dropped int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, d := range f.days {
		if name < date(first.Local()) {
			continue
		}
		for _, t := range d.Drops {
			dropped += t.Count
		}
	}
	return dropped
}
