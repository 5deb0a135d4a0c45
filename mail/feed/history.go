package feed

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"correo/agents/store"
)

// Schema creates this package's tables.
const Schema = `
CREATE TABLE feed_lines (id INTEGER PRIMARY KEY, event TEXT NOT NULL);
CREATE TABLE feed_samples (id INTEGER PRIMARY KEY, sample TEXT NOT NULL);
`

// DaysSchema adds the totals of the last seven days.
const DaysSchema = `CREATE TABLE feed_days (date TEXT PRIMARY KEY, counts TEXT NOT NULL) STRICT`

// Open returns the feed with the lines, dropped messages and daily totals that were saved.
func Open(ctx context.Context, db *store.DB) (*Feed, error) {
	f := newFeed()
	_, linesErr := store.All(ctx, db, func(row store.Row) (*line, error) {
		l := &line{version: f.version}
		err := row.Scan(store.JSON(&l.Event))
		f.lines, f.lastID = append(f.lines, l), max(f.lastID, l.ID)
		return l, err
	}, `SELECT event FROM feed_lines ORDER BY id`)
	_, samplesErr := store.All(ctx, db, func(row store.Row) (s Sample, err error) {
		err = row.Scan(store.JSON(&s))
		f.samples.put(s)
		f.lastID = max(f.lastID, s.ID)
		return s, err
	}, `SELECT sample FROM feed_samples ORDER BY id`)
	_, daysErr := store.All(ctx, db, func(row store.Row) (date string, err error) {
		d := &day{}
		err = row.Scan(&date, store.JSON(d))
		f.days[date] = d
		return date, err
	}, `SELECT date, counts FROM feed_days`)
	f.savedID = f.lastID
	return f, db.Explain(errors.Join(linesErr, samplesErr, daysErr))
}

// Prune forgets what is older than before.
func (f *Feed) Prune(before time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	had := len(f.lines)
	f.lines = slices.DeleteFunc(f.lines, func(l *line) bool {
		if l.At.Before(before) {
			delete(f.topics, l.topic)
		}
		return l.At.Before(before)
	})
	samplesGone := f.samples.deleteFunc(func(s Sample) bool { return s.At.Before(before) })
	if !samplesGone && len(f.lines) == had {
		return
	}
	f.touch()
	f.pruned = f.version
	f.dirty.Raise()
}

// Keep saves the feed shortly after each change, until ctx ends. History is a
// convenience, so a failed save only waits for the next.
func (f *Feed) Keep(ctx context.Context, db *store.DB) {
	for {
		select {
		case <-f.dirty:
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(time.Second):
			_ = f.Save(ctx, db)
		case <-ctx.Done():
		}
	}
}

// Save writes what has changed.
func (f *Feed) Save(ctx context.Context, db *store.DB) error {
	f.saving.Lock()
	defer f.saving.Unlock()
	f.mu.Lock()
	events, version, lastID := f.since(f.saved), f.version, f.lastID
	pruned := f.pruned > f.saved
	var kept []int64
	for _, l := range f.lines {
		kept = append(kept, l.ID)
	}
	unsaved := f.samples.where(func(s Sample) bool {
		kept = append(kept, s.ID)
		return s.ID > f.savedID || f.samples.changed[s.ID]
	})
	days, err := json.Marshal(f.days)
	f.mu.Unlock()
	if err != nil || len(events)+len(unsaved) == 0 && !pruned {
		return err
	}
	return db.Write(ctx, func(tx *store.Tx) error {
		tx.AfterCommit(func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.saved, f.savedID = version, lastID
			for _, s := range unsaved {
				if s.Request != 0 {
					delete(f.samples.changed, s.ID)
				}
			}
		})
		_, err := tx.Exec(`
			REPLACE INTO feed_lines SELECT value ->> 'id', value FROM json_each(?1) WHERE type = 'object';
			REPLACE INTO feed_samples SELECT value ->> 'id', value FROM json_each(?2) WHERE type = 'object';
			DELETE FROM feed_lines WHERE id NOT IN (SELECT value FROM json_each(?3) WHERE type = 'integer');
			DELETE FROM feed_samples WHERE id NOT IN (SELECT value FROM json_each(?3) WHERE type = 'integer');
			DELETE FROM feed_days;
			INSERT INTO feed_days SELECT key, value FROM json_each(?4)`,
			store.JSON(&events), store.JSON(&unsaved), store.JSON(&kept), string(days))
		return err
	})
}
