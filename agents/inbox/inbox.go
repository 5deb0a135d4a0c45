// Package inbox keeps requests, replies and threads. It is the one way in and out
// of an agent: a mail, a colleague's request and the operator's own words are all
// requests, and every answer is a reply to one.
//
// [Messages] is the storage. It works in its caller's transaction, and trusts that caller.
// [Inbox] is what agents call. It acts for one instance, refuses what that may not do,
// and hands each new message to the [Owner].
//
// Only the two parties can read a message. Waiters are woken after the commit.
package inbox

import (
	"correo/agents/directory"
	"correo/agents/store"
)

// Schema creates the package's tables.
const Schema = `
CREATE TABLE messages (
	id              INTEGER PRIMARY KEY AUTOINCREMENT,
	from_kind       TEXT NOT NULL,
	from_id         TEXT NOT NULL,
	to_kind         TEXT NOT NULL,
	to_id           TEXT NOT NULL,
	thread          TEXT NOT NULL,
	root            INTEGER NOT NULL,
	in_reply_to     INTEGER NOT NULL,
	type            TEXT NOT NULL,
	notice          INTEGER NOT NULL,
	status          TEXT NOT NULL,
	stems_from      INTEGER NOT NULL,
	hops            INTEGER NOT NULL,
	entry           TEXT NOT NULL,
	place           INTEGER NOT NULL,
	created_at      INTEGER NOT NULL,
	updated_at      INTEGER NOT NULL,
	acknowledged_at INTEGER NOT NULL,
	share_subject   INTEGER NOT NULL,
	fingerprint     TEXT NOT NULL,
	status_note     TEXT NOT NULL,
	files           TEXT NOT NULL,
	subject         TEXT NOT NULL,
	text            TEXT NOT NULL
) STRICT;
CREATE INDEX messages_to ON messages (to_id, place);
CREATE INDEX messages_from ON messages (from_id);
CREATE INDEX messages_thread ON messages (thread);
CREATE INDEX messages_parent ON messages (in_reply_to);
CREATE INDEX messages_stem ON messages (stems_from);
CREATE INDEX messages_unread ON messages (to_id, place) WHERE acknowledged_at = 0;
CREATE INDEX messages_withheld ON messages (type) WHERE place = 0;
CREATE INDEX messages_open ON messages (to_id) WHERE ` + isOpen + `;
CREATE TABLE attachments (
	message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
	position   INTEGER NOT NULL,
	data       BLOB,
	PRIMARY KEY (message_id, position)
) STRICT;
CREATE TABLE idempotency (
	sender     TEXT NOT NULL,
	key        TEXT NOT NULL,
	digest     TEXT NOT NULL,
	message_id INTEGER NOT NULL, -- outlives its message, to answer "gone"
	created_at INTEGER NOT NULL,
	PRIMARY KEY (sender, key)
) STRICT;`

// isOpen is the condition that matches requests which are still owed an answer.
const isOpen = `type = 'request' AND status NOT IN ('completed', 'cancelled')`

// Owner keeps the state of the requests to configured agents. It hears what an instance does,
// in that instance's transaction, and an error rolls it back.
type Owner interface {
	// Sent takes a new letter. It delivers or withholds it, and returns it as it then is.
	Sent(*store.Tx, Message) (Message, error)
	// Replied is Sent for the answer to a request, or the notice that closes one.
	Replied(*store.Tx, Message) (Message, error)
	// Updated hears that a message's recipient has read it, or has set its status.
	Updated(tx *store.Tx, id int64) error
}

// Inbox is every agent's inbox. It is safe for concurrent use.
type Inbox struct {
	db        *store.DB
	directory *directory.Directory
	messages  *Messages
	owner     Owner
}

// New returns the inbox in db. Without an owner, every message is delivered at once.
func New(db *store.DB, dir *directory.Directory, messages *Messages, owner Owner) *Inbox {
	if owner == nil {
		owner = noOwner{messages}
	}
	return &Inbox{db: db, directory: dir, messages: messages, owner: owner}
}

type noOwner struct{ messages *Messages }

func (n noOwner) Sent(tx *store.Tx, m Message) (Message, error)    { return n.messages.DeliverNew(tx, m) }
func (n noOwner) Replied(tx *store.Tx, m Message) (Message, error) { return n.Sent(tx, m) }
func (noOwner) Updated(*store.Tx, int64) error                     { return nil }
