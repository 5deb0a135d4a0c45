package inbox

import (
	"cmp"
	"context"

	"correo/agents/directory"
	"correo/agents/refusal"
	"correo/agents/store"
)

// Letter is a message from one instance to another.
type Letter struct {
	From, To     string
	Type         Type // Request if empty
	Subject      string
	Text         string
	ShareSubject bool
	InReplyTo    int64 // continues that message's thread
	Attachments  Attached
	Key          string // makes sending it again harmless
	// Turn is the work that the sender is doing, if Correo runs it.
	Turn directory.Turn `json:"-"`

	invitesReply bool // a note that its recipient may answer
}

// Send delivers a letter. One to an offline instance waits for it.
func (in *Inbox) Send(ctx context.Context, l Letter) (m Message, err error) {
	l.Type = cmp.Or(l.Type, Request)
	if err := l.check(); err != nil {
		return Message{}, err
	}
	err = in.db.Write(ctx, func(tx *store.Tx) (err error) {
		m, err = once(in, tx, l.From, l.Key, l, func() (Message, error) { return in.send(ctx, tx, l) })
		return err
	})
	return m, err
}

func (l Letter) check() error {
	switch {
	case l.Type != Request && l.Type != Reply && l.Type != Note:
		return refusal.Invalid.Errorf("message_type %.40q is none of request, reply and note", l.Type)
	case l.Type == Reply && l.InReplyTo == 0:
		return refusal.Invalid.Errorf("a reply needs in_reply_to")
	case l.Turn.Request != 0 && l.Type == Reply:
		return refusal.Forbidden.Errorf("a turn replies by ending: its output is the reply")
	case l.Turn.Request != 0 && l.From == l.To:
		return refusal.Invalid.Errorf("that id is your own; ask a colleague")
	}
	return cmp.Or(refusal.Longer("subject", l.Subject, maxSubject), checkContent(l.Text, l.Key, l.Attachments))
}

func (in *Inbox) send(ctx context.Context, tx *store.Tx, l Letter) (Message, error) {
	if _, err := in.directory.Instance(l.To); err != nil {
		return Message{}, err
	}
	m := Message{From: Party{Instance, l.From}, To: Party{Instance, l.To}, Type: l.Type, Subject: l.Subject, Text: l.Text, ShareSubject: l.ShareSubject}
	work := l.Turn
	if l.InReplyTo != 0 {
		parent, err := visible(ctx, tx, l.From, l.InReplyTo)
		if err != nil {
			return Message{}, err
		}
		askedOfSender := parent.Type == Request && parent.To == m.From
		if askedOfSender && work.Request == 0 && !parent.Status.Closed() {
			work = directory.Turn{Request: parent.ID, Hops: parent.Hops}
		}
		// A third party gets a thread of its own, and so no way into this conversation.
		switch {
		case parent.From == m.To || parent.To == m.To:
			m.Thread, m.InReplyTo, m.Subject = parent.Thread, parent.ID, cmp.Or(m.Subject, parent.Subject)
		case l.Type == Reply:
			return Message{}, refusal.Invalid.Errorf("message %d is not between you and that instance", parent.ID)
		}
		if l.Type == Reply && askedOfSender && !parent.Status.Closed() {
			m.StemsFrom, m.Hops, m.Entry = parent.StemsFrom, parent.Hops, parent.Entry
		}
	}
	if l.invitesReply {
		m.Fingerprint = newFingerprint()
	}
	if l.Type != Request {
		m.Status = Completed
	} else if err := stem(ctx, tx, &m, work); err != nil {
		return Message{}, err
	}
	if err := checkRoom(tx, m, l.Attachments); err != nil {
		return Message{}, err
	}
	m, err := in.messages.Add(tx, m, l.Attachments)
	if err != nil {
		return Message{}, err
	}
	return in.owner.Sent(tx, m)
}

// stem ties a request to the work that it serves, and bounds how far and how
// wide that work may spread.
func stem(ctx context.Context, tx *store.Tx, m *Message, work directory.Turn) error {
	m.StemsFrom, m.Hops = work.Request, work.Hops+1
	if work.Request == 0 {
		return nil
	}
	origin, err := Load(ctx, tx, work.Request)
	if err != nil {
		return err
	}
	m.Entry = origin.Entry
	var asked int
	if err := tx.QueryRow(`SELECT count(*) FROM messages WHERE stems_from = ? AND type = 'request'`, origin.ID).Scan(&asked); err != nil {
		return err
	}
	switch {
	case origin.Status == Cancelled:
		return refusal.Conflict.Errorf("request %d was cancelled, so nothing more is needed for it", origin.ID)
	case m.Hops > MaxHops:
		return refusal.Conflict.Errorf("this work has already made %d hops between agents; answer with what you have", MaxHops)
	case asked >= maxAsked:
		return refusal.Conflict.Errorf("colleagues have been asked %d times for this request; answer with what you have", maxAsked)
	}
	return nil
}
