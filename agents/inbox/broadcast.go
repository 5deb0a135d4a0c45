package inbox

import (
	"cmp"
	"context"

	"correo/agents/refusal"
	"correo/agents/store"
)

// Broadcast sends a letter to each recipient, as far as their inboxes and the limits on its work allow.
// It is a note unless it says otherwise, and so starts no turn. Each recipient has a thread of its own,
// so none sees another's reply.
func (in *Inbox) Broadcast(ctx context.Context, l Letter, to []string) ([]Message, error) {
	l.Type = cmp.Or(l.Type, Note)
	if l.Type == Reply {
		return nil, refusal.Invalid.Errorf("a broadcast is a request or a note")
	}
	if err := l.check(); err != nil {
		return nil, err
	}
	if len(to) > maxBroadcast {
		return nil, refusal.TooLarge.Errorf("a broadcast would reach %d instances, and %d is the most; narrow it by kinds or online_only",
			len(to), maxBroadcast)
	}
	// A turn hears only the answers to its requests, so a reply to its note would be lost.
	l.invitesReply = l.Type == Note && l.Turn.Request == 0

	var sent []Message
	err := in.db.Write(ctx, func(tx *store.Tx) (err error) {
		sent, err = in.sendToEach(ctx, tx, l, to)
		return err
	})
	return sent, err
}

// sendToEach passes over the recipients for whom the letter is refused. If it
// reaches nobody, and not merely because inboxes are full, the error says why.
func (in *Inbox) sendToEach(ctx context.Context, tx *store.Tx, l Letter, to []string) ([]Message, error) {
	sent := []Message{}
	var whyNot error
	for _, recipient := range to {
		l.To = recipient
		m, err := in.send(ctx, tx, l)
		if err == nil {
			sent = append(sent, m)
			continue
		}
		kind := refusal.KindOf(err)
		if kind == 0 { // a fault of the engine's
			return nil, err
		}
		if kind != refusal.Busy {
			whyNot = err
		}
	}
	if len(sent) == 0 {
		return sent, whyNot
	}
	return sent, nil
}

// checkReplyToNote lets a broadcast's note have one answer, while its sender is there to read it.
func (in *Inbox) checkReplyToNote(tx *store.Tx, note Message, status Status) error {
	if status != Completed {
		return refusal.Invalid.Errorf("message %d is a note, which cannot become %s; give your answer with no status, or acknowledge it", note.ID, status)
	}
	if _, err := in.directory.Instance(note.From.ID); err != nil {
		return refusal.Conflict.Errorf("the sender of message %d has left; acknowledge it instead", note.ID)
	}
	replies, err := countReplies(tx, note.ID)
	if err != nil {
		return err
	}
	if replies > 0 {
		return refusal.Conflict.Errorf("message %d is already answered", note.ID)
	}
	return nil
}
