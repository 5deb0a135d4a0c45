package inbox

import (
	"cmp"
	"context"
	"fmt"

	"correo/agents/refusal"
	"correo/agents/store"
)

// BoundReply is an instance's reply to a request that it was sent.
type BoundReply struct {
	From        string
	Request     int64
	Fingerprint string
	Key         string // makes sending it again harmless
	Answer
}

// Reply answers a request or a broadcast, and returns the reply and the request as it now stands.
func (in *Inbox) Reply(ctx context.Context, r BoundReply) (reply, request Message, err error) {
	r.Status = cmp.Or(r.Status, Completed)
	if err := cmp.Or(checkStatus(r.Status), checkFingerprint(r.Fingerprint), checkContent(r.Text, r.Key, r.Attachments)); err != nil {
		return reply, request, err
	}
	err = in.db.Write(ctx, func(tx *store.Tx) (err error) {
		if reply, err = once(in, tx, r.From, r.Key, r, func() (Message, error) { return in.reply(ctx, tx, r) }); err != nil {
			return err
		}
		request, err = Load(ctx, tx, r.Request)
		return err
	})
	return reply, request, err
}

func (in *Inbox) reply(ctx context.Context, tx *store.Tx, r BoundReply) (Message, error) {
	request, err := visible(ctx, tx, r.From, r.Request)
	switch {
	case err != nil:
		return Message{}, err
	case request.Withheld():
		return Message{}, missing(r.Request)
	case request.To != Party{Instance, r.From}:
		return Message{}, refusal.Forbidden.Errorf("only its recipient can reply to message %d", request.ID)
	case request.Fingerprint == "":
		return Message{}, refusal.Conflict.Errorf("message %d is a %s with no request_fingerprint, so it takes no reply; acknowledge it instead",
			request.ID, request.Type)
	case request.Fingerprint != r.Fingerprint:
		return Message{}, refusal.Conflict.Errorf("that is not the request_fingerprint of message %d; read the request again", request.ID)
	case request.Type == Note:
		if err := in.checkReplyToNote(tx, request, r.Status); err != nil {
			return Message{}, err
		}
	case request.Status.Closed():
		return Message{}, closed(request)
	}
	reply, err := in.messages.AddAnswer(tx, request, r.Answer)
	if err != nil {
		return Message{}, err
	}
	return in.owner.Replied(tx, reply)
}

func closed(m Message) error {
	return refusal.Conflict.Errorf("message %d is already %s", m.ID, m.Status)
}

// SetStatus lets a message's recipient say how it is getting on.
func (in *Inbox) SetStatus(ctx context.Context, caller string, id int64, status Status, note string) (m Message, err error) {
	if err := cmp.Or(checkStatus(status), refusal.Longer("note", note, maxNote)); err != nil {
		return m, err
	}
	err = in.db.Write(ctx, func(tx *store.Tx) (err error) {
		if m, err = received(ctx, tx, caller, id); err != nil {
			return err
		}
		if m.Type == Request && m.Status.Closed() && m.Status != status {
			return closed(m)
		}
		if m.Type == Request && !m.Status.Closed() && status.Closed() {
			if err := in.sayClosed(tx, m, status, note); err != nil {
				return err
			}
		}
		if err := in.messages.Mark(tx, id, status, note); err != nil {
			return err
		}
		if err := in.owner.Updated(tx, id); err != nil {
			return err
		}
		m, err = Load(ctx, tx, id)
		return err
	})
	return m, err
}

// sayClosed tells a sender who would otherwise wait for ever that their request is closed without an answer.
func (in *Inbox) sayClosed(tx *store.Tx, request Message, status Status, note string) error {
	if request.From.Kind == Instance && request.StemsFrom == 0 {
		return nil // it can see the status for itself
	}
	text := fmt.Sprintf("The agent marked this request as %s, and sent no further answer.", status)
	// A note must not reach a person, since no review has seen it.
	if request.From.Kind == Instance && note != "" {
		text += " Its note: " + note
	}
	notice, err := in.messages.AddNotice(tx, request, status, text)
	if err != nil {
		return err
	}
	_, err = in.owner.Replied(tx, notice)
	return err
}

// Ack lets a message's recipient mark it as read.
func (in *Inbox) Ack(ctx context.Context, caller string, id int64) error {
	return in.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := received(ctx, tx, caller, id); err != nil {
			return err
		}
		if err := in.messages.Acknowledge(tx, id); err != nil {
			return err
		}
		return in.owner.Updated(tx, id)
	})
}
