// Package restore notices that the database is a copy from an earlier time.
//
// Such a copy does not know what was done since. A "yes" in the mailbox may have been
// acted on already, so none that came before the restore counts after it.
package restore

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"correo/agents/store"
	"correo/secrets/atomicfile"
)

// Schema creates the package's one row.
const Schema = `
CREATE TABLE restore_guard (
	generation INTEGER NOT NULL, -- counts the engine's starts and stops
	unread     INTEGER NOT NULL, -- it was restored, and the mailbox has not been read since
	read_at    INTEGER NOT NULL  -- when it was first read after the last restore, or 0
) STRICT;
INSERT INTO restore_guard VALUES (0, false, 0);`

// Guard knows which mail came before the last restore. It is safe for concurrent use.
//
// It knows `correo backup`'s copy by the file itself. It knows a copy made by other means
// by its generation, which is also kept in a file beside the database.
type Guard struct {
	db   *store.DB
	path string // of that file

	mu     sync.Mutex
	unread bool
	readAt time.Time
}

// Open returns the guard of a database that has [Schema].
func Open(ctx context.Context, db *store.DB, generationFile string) (*Guard, error) {
	g := &Guard{db: db, path: generationFile}
	err := db.QueryRowContext(ctx, `SELECT unread, read_at FROM restore_guard`).Scan(&g.unread, store.Time(&g.readAt))
	return g, db.Explain(err)
}

// Check reports whether the database has just been restored. If so, it calls takeBack,
// to undo the consent that the copy holds and has not acted on.
func (g *Guard) Check(ctx context.Context, takeBack func(*store.Tx) error) (restored bool, err error) {
	restored, err = g.isCopy(ctx)
	if err != nil || !restored {
		return false, err
	}
	err = g.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.Exec(`UPDATE restore_guard SET unread = true`); err != nil {
			return err
		}
		return takeBack(tx)
	})
	if err != nil {
		return false, err
	}
	g.mu.Lock()
	g.unread = true
	g.mu.Unlock()
	if err := g.db.PutInUse(ctx); err != nil {
		return false, err
	}
	return true, g.Advance(ctx)
}

func (g *Guard) isCopy(ctx context.Context) (bool, error) {
	if g.db.Created {
		return false, g.Advance(ctx) // so that a file which a lost database has left is not ahead of this one
	}
	if backup, err := g.db.IsBackup(ctx); err != nil || backup {
		return backup, err
	}
	stored, err := store.Column[int64](g.db.QueryRowContext(ctx, `SELECT generation FROM restore_guard`))
	if err != nil {
		return false, g.db.Explain(err)
	}
	latest := g.generationBeside()
	movedAlone := latest == 0 && stored > 0
	return stored < latest || movedAlone, nil
}

// generationBeside is 0 if the file is missing or spoilt.
func (g *Guard) generationBeside() int64 {
	text, _ := os.ReadFile(g.path)
	generation, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return generation
}

// Advance outdates every copy that has been made so far. The database goes first, so that a
// crash in between is not taken for a restore.
func (g *Guard) Advance(ctx context.Context) error {
	var generation int64
	err := g.db.Write(ctx, func(tx *store.Tx) error {
		return tx.QueryRow(`UPDATE restore_guard SET generation = max(generation, ?) + 1 RETURNING generation`, g.generationBeside()).Scan(&generation)
	})
	if err != nil {
		return err
	}
	return atomicfile.Write(g.path, fmt.Appendln(nil, generation))
}

// MailboxRead says that a whole pass over the mailbox has ended, so that any further mail is new.
func (g *Guard) MailboxRead(ctx context.Context) error {
	g.mu.Lock()
	unread := g.unread
	g.mu.Unlock()
	if !unread {
		return nil
	}
	now := time.Now().Truncate(time.Second) // as servers give the time of arrival
	err := g.db.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`UPDATE restore_guard SET unread = false, read_at = ?`, store.At(now))
		return err
	})
	if err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.unread, g.readAt = false, now
	return nil
}

// Precedes reports whether a mail that is being judged came before the last restore. All that
// the first pass finds did, whatever the clocks say. Its time tells for one that is tried later.
func (g *Guard) Precedes(received time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.unread || received.Before(g.readAt)
}
