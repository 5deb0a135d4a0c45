package post

import (
	"context"

	"correo/agents/base/textutil"
	"correo/agents/store"
	"correo/agents/workspace"
	"correo/mail/outbox"
	"correo/mail/thread"
)

// ShownSchema records which revision of a conversation's branch each mail has shown to whom.
const ShownSchema = `
CREATE TABLE shown (
	agent    TEXT NOT NULL,
	thread   TEXT NOT NULL,
	person   TEXT NOT NULL COLLATE NOCASE,
	mail     INTEGER NOT NULL, -- the outbox's entry
	revision TEXT NOT NULL
) STRICT;
CREATE INDEX shown_conversation ON shown (agent, thread);`

// sendChange queues a mail, and records that it shows a change, if it does.
func (m *Mailer) sendChange(tx *store.Tx, item outbox.Item, change *workspace.Change) (int64, error) {
	id, err := m.send(tx, item)
	if err != nil || change == nil {
		return id, err
	}
	for _, person := range item.Mail.Recipients() {
		if _, err := tx.Exec(`INSERT INTO shown VALUES (?, ?, ?, ?, ?)`, item.Agent, item.Thread, person, id, store.JSON(&change.Revision)); err != nil {
			return id, err
		}
	}
	return id, nil
}

// Show mails a change by itself, in reply to someone who has asked for it.
func (m *Mailer) Show(tx *store.Tx, to thread.Original, conversation string, change workspace.Change) error {
	mail := m.replyTo(to, "")
	mail.Report = textutil.Paragraphs(describeFiles(change), m.describeDiff(to.Agent, change))
	mail.Files = change.Attachments()
	_, err := m.sendChange(tx, outbox.Item{Mail: mail, Agent: to.Agent, Thread: conversation, Notice: true}, &change)
	return err
}

// LastShown returns the revision in the latest mail to a person, or with "" to anyone. A mail
// that could not be sent, or has bounced, does not count. It is zero if they have had none.
func LastShown(ctx context.Context, q store.Querier, c workspace.Conversation, person string) (revision workspace.Revision, err error) {
	err = q.QueryRowContext(ctx, `SELECT coalesce((SELECT revision FROM shown WHERE agent = ?1 AND thread = ?2 AND (person = ?3 OR ?3 = '')
		AND NOT EXISTS (SELECT 1 FROM outbox WHERE id = mail AND (state IN ('failed', 'bounced') OR state = 'queued' AND attempts > 0))
		ORDER BY mail DESC LIMIT 1), '{}')`, c.Agent, c.Thread, person).Scan(store.JSON(&revision))
	return revision, err
}

// PruneShown forgets what was shown in conversations that are no longer kept.
func PruneShown(ctx context.Context, db *store.DB) error {
	return db.DeleteInSteps(ctx, "shown", "rowid", `NOT EXISTS (SELECT 1 FROM requests WHERE agent = shown.agent AND thread = shown.thread)`)
}
