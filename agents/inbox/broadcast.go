package inbox

import (
	"cmp"
	"context"

	"correo/agents/refusal"
	"correo/agents/store"
)

// Broadcast sends a letter to each recipient, as far as their inboxes and the limits on its work allow.
// It is a note unless it says otherwise, and so starts no turn. Each recipient has a thread of its own,
// so none sees another's reply. If the limits on hops let none be sent, the error says so.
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

// sendToEach passes over the recipients for whom the letter is refused.
func (in *Inbox) sendToEach(ctx context.Context, tx *store.Tx, l Letter, to []string) ([]Message, error) {
	sent := []Message{}
	var beyondHops error
	for _, recipient := range to {
		l.To = recipient
		m, err := in.send(ctx, tx, l)
		switch {
		case err == nil:
			sent = append(sent, m)
		case refusal.KindOf(err) == refusal.Conflict:
			beyondHops = err
		case refusal.KindOf(err) == 0:
			return nil, err
		}
	}
	if len(sent) == 0 {
		return sent, beyondHops
	}
	return sent, nil
}
