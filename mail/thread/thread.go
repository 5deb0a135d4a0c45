// Package thread remembers mail between messages: which conversation each
// Message-ID belongs to, what a reply must carry to land under its question, and
// which proven messages have been judged.
package thread

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"correo/agents/inbox"
	"correo/agents/store"
	"correo/mail/gate"
	"correo/mail/message"
)

// Schema creates this package's tables. It follows the inbox's.
const Schema = `
CREATE TABLE mail_ids (
	message_id TEXT NOT NULL,
	agent      TEXT NOT NULL,
	thread     TEXT NOT NULL,
	wrote      INTEGER NOT NULL, -- the agent is its author
	at         INTEGER NOT NULL,
	PRIMARY KEY (message_id, agent)
) WITHOUT ROWID;
CREATE TABLE questions (request INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE, question TEXT NOT NULL);
-- Never pruned, so that a replay is refused for ever.
CREATE TABLE proven_mail (key BLOB PRIMARY KEY, admitted INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE notices (entry TEXT NOT NULL, at INTEGER NOT NULL);
`

// maxAncestors bounds the ids of one message that are looked up and stored.
const maxAncestors = 50

// ancestors returns what a message answers, the nearest first and the root last.
func ancestors(h message.Header) []string {
	ids := h.References()
	if parent := h.InReplyTo(); parent != "" {
		ids = append(slices.DeleteFunc(ids, func(id string) bool { return id == parent }), parent)
	}
	if len(ids) > maxAncestors {
		ids = slices.Delete(ids, 1, len(ids)-maxAncestors+1)
	}
	slices.Reverse(ids)
	return ids
}

type link struct {
	id, agent, thread string
	wrote             bool
}

// links returns what is known of the ids, in their order.
func links(ctx context.Context, q store.Querier, ids []string) ([]link, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return store.All(ctx, q, func(row store.Row) (l link, err error) {
		err = row.Scan(&l.id, &l.agent, &l.thread, &l.wrote)
		return l, err
	}, `SELECT message_id, agent, thread, wrote FROM json_each(?) j JOIN mail_ids ON message_id = j.value ORDER BY j.key, wrote DESC`, store.JSON(&ids))
}

// Agents returns who a message answers: the agent that wrote its nearest known
// ancestor, or else those that it was sent to.
func Agents(ctx context.Context, q store.Querier, h message.Header) (agents []string, err error) {
	known, err := links(ctx, q, ancestors(h))
	for _, l := range known {
		if l.id == known[0].id && l.wrote == known[0].wrote {
			agents = append(agents, l.agent)
		}
	}
	return agents, err
}

// Join puts a message in an agent's conversation, and returns its thread. seen
// is false if the message rests on mail that the agent has not had.
func Join(ctx context.Context, tx *store.Tx, agent string, h message.Header) (thread string, seen bool, err error) {
	earlier := ancestors(h)
	ids := slices.Clone(earlier)
	if own := h.MessageID(); own != "" {
		ids = append(ids, own)
	}
	known, err := links(ctx, tx, ids)
	if err != nil {
		return "", false, err
	}
	thread = uuid.NewString()
	if len(known) > 0 {
		thread = known[max(0, slices.IndexFunc(known, func(l link) bool { return l.agent == agent }))].thread
	}
	seen = len(earlier) > 0 && !slices.ContainsFunc(earlier, func(id string) bool {
		return !slices.ContainsFunc(known, func(l link) bool { return l.id == id && l.agent == agent })
	})
	_, err = tx.Exec(`INSERT INTO mail_ids SELECT value, ?, ?, false, ? FROM json_each(?) WHERE type = 'text'
		ON CONFLICT DO UPDATE SET at = excluded.at`, agent, thread, store.At(time.Now()), store.JSON(&ids))
	return thread, seen, err
}

// Ancestors returns an agent's conversations among the mails that a message answers, the nearest first.
// There are several where one was begun afresh.
func Ancestors(ctx context.Context, q store.Querier, agent string, h message.Header) (threads []string, err error) {
	known, err := links(ctx, q, ancestors(h))
	for _, l := range known {
		if l.agent == agent && !slices.Contains(threads, l.thread) {
			threads = append(threads, l.thread)
		}
	}
	return threads, err
}

// Restart moves a message, and the agent's own mail in its conversation, to a new one, so that
// replies to any of them begin afresh. The senders' earlier mail stays, and leads to what is still running.
func Restart(tx *store.Tx, agent, old, messageID string) (thread string, err error) {
	thread = uuid.NewString()
	_, err = tx.Exec(`UPDATE mail_ids SET thread = ? WHERE agent = ? AND thread = ? AND (wrote OR message_id = ?)`, thread, agent, old, messageID)
	return thread, err
}

// IsOurs reports whether an agent's mail is known under a Message-ID.
func IsOurs(ctx context.Context, q store.Querier, messageID string) (bool, error) {
	return store.Column[bool](q.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM mail_ids WHERE message_id = ? AND wrote)`, messageID))
}

// Wrote records an agent's own reply in its thread.
func Wrote(tx *store.Tx, messageID, agent, thread string) error {
	_, err := tx.Exec(`INSERT OR IGNORE INTO mail_ids VALUES (?, ?, ?, true, ?)`, messageID, agent, thread, store.At(time.Now()))
	return err
}

// Rename records that a carrier delivered a reply under an id of its own.
func Rename(tx *store.Tx, ours, delivered string) error {
	_, err := tx.Exec(`INSERT OR REPLACE INTO mail_ids SELECT ?, agent, thread, wrote, at FROM mail_ids WHERE message_id = ? AND wrote`, delivered, ours)
	return err
}

// Judged reports whether a proven message has been judged, and if so, whether it got in.
func Judged(ctx context.Context, q store.Querier, keys []gate.Key) (judged, admitted bool, err error) {
	for _, key := range keys {
		found, err := store.All(ctx, q, store.Column[bool], `SELECT admitted FROM proven_mail WHERE key = ?`, key[:])
		if err != nil {
			return false, false, err
		}
		judged, admitted = judged || len(found) > 0, admitted || slices.Contains(found, true)
	}
	return judged, admitted, nil
}

// MarkJudged records a proven message. Once admitted, it stays so.
func MarkJudged(tx *store.Tx, keys []gate.Key, admitted bool) error {
	for _, key := range keys {
		_, err := tx.Exec(`INSERT INTO proven_mail VALUES (?, ?) ON CONFLICT DO UPDATE SET admitted = max(admitted, excluded.admitted)`, key[:], admitted)
		if err != nil {
			return err
		}
	}
	return nil
}

// Prune forgets the Message-IDs of conversations that have gone from the inbox.
func Prune(ctx context.Context, db *store.DB, before time.Time) error {
	old, err := store.All(ctx, db, store.Column[string], `SELECT DISTINCT thread FROM mail_ids WHERE at < ?`, store.At(before))
	if err != nil {
		return err
	}
	gone, err := inbox.EmptyThreads(ctx, db, old)
	for threads := range slices.Chunk(gone, 1000) {
		if err := db.DeleteInSteps(ctx, "mail_ids", "message_id",
			`at < ? AND thread IN (SELECT value FROM json_each(?))`, store.At(before), store.JSON(&threads)); err != nil {
			return err
		}
	}
	return err
}
