package inbox

import (
	"context"

	"correo/agents/refusal"
	"correo/agents/store"
)

// Delete removes a message for both of its parties, at the wish of either.
func (in *Inbox) Delete(ctx context.Context, caller string, id int64) error {
	return in.db.Write(ctx, func(tx *store.Tx) error {
		m, err := visible(ctx, tx, caller, id)
		if err != nil {
			return err
		}
		return in.remove(tx, m)
	})
}

// Cleared says what [Inbox.Clear] did with one page of an inbox.
type Cleared struct {
	Deleted, Kept int
	More          bool
	Next          int64
}

// Clear deletes up to limit of the messages that an instance has received, between
// two cursors. A before of 0 sets no end. What may not be deleted is passed over.
func (in *Inbox) Clear(ctx context.Context, caller string, after, before int64, limit int) (c Cleared, err error) {
	err = in.db.Write(ctx, func(tx *store.Tx) error {
		found, err := selectWhere(ctx, tx, toCaller+` AND place > ?2 AND (?3 = 0 OR place < ?3) ORDER BY place LIMIT ?4`, caller, after, before, limit+1)
		if err != nil {
			return err
		}
		c = Cleared{More: len(found) > limit, Next: after}
		for _, m := range found[:min(len(found), limit)] {
			switch err := in.remove(tx, m); {
			case err == nil:
				c.Deleted++
			case refusal.KindOf(err) == refusal.Conflict:
				c.Kept++
			default:
				return err
			}
			c.Next = m.Place
		}
		return nil
	})
	return c, err
}

// remove deletes a message, unless someone other than its two parties may depend on it.
func (in *Inbox) remove(tx *store.Tx, m Message) error {
	var consulted bool
	if err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM messages WHERE stems_from = ?)`, m.ID).Scan(&consulted); err != nil {
		return err
	}
	recipient, _ := in.directory.Instance(m.To.ID) // it may have left
	switch {
	case m.From.Kind != Instance || m.To.Kind != Instance:
		return refusal.Conflict.Errorf("message %d is part of a conversation with a person, and is kept; answer or acknowledge it instead", m.ID)
	case m.StemsFrom != 0 || consulted:
		return refusal.Conflict.Errorf("message %d is part of the work on another request, and is kept; acknowledge it instead", m.ID)
	case m.Type == Request && !m.Status.Closed() && recipient.Agent != "":
		return refusal.Conflict.Errorf("%s has yet to answer message %d; delete it once it is completed or cancelled", recipient.Agent, m.ID)
	}
	if _, err := tx.Exec(`UPDATE messages SET in_reply_to = 0 WHERE in_reply_to = ?`, m.ID); err != nil {
		return err
	}
	return in.messages.Delete(tx, m.ID)
}
