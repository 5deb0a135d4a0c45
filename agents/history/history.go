// Package history shows what has been asked and answered: requests, conversations, search and usage.
// It only reads. Each state is the one that package work has stored, under its released name.
package history

import (
	"time"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/store"
	"correo/agents/work"
)

// Reader is safe for concurrent use.
type Reader struct {
	db        *store.DB
	directory *directory.Directory
	now       func() time.Time
}

// New returns a reader. now's time zone decides when a day ends, and nil means [time.Now].
func New(db *store.DB, dir *directory.Directory, now func() time.Time) *Reader {
	if now == nil {
		now = time.Now
	}
	return &Reader{db, dir, now}
}

func (h *Reader) sender(p inbox.Party) work.Sender { return work.SenderOf(h.directory, p) }
