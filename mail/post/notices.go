package post

import (
	"context"
	"time"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/config/settings"
	"correo/mail/feed"
	"correo/mail/outbox"
	"correo/mail/post/notice"
	"correo/mail/thread"
)

// Notice mails why there is no answer. A schedule's readers asked nothing, and hear only if it pauses.
func (m *Mailer) Notice(tx *store.Tx, r work.Request, why inbox.Message) error {
	if r.From.Kind == inbox.Schedule {
		return nil
	}
	o, err := originalOf(store.InTx, tx, r.ID)
	if err != nil {
		return err
	}
	text, err := withWayToEnd(tx, r, textutil.Paragraphs(why.Text, m.describeFailed(r)))
	if err != nil {
		return err
	}
	return m.notifyEach(tx, notice.Notice{Original: o, Thread: r.Thread, Request: r.ID, Reply: why.ID, Text: text})
}

// Note tells a sender how their mail is getting on.
func (m *Mailer) Note(tx *store.Tx, r work.Request, text string) error {
	o, err := originalOf(store.InTx, tx, r.ID)
	if err != nil {
		return err
	}
	return m.Notify(tx, notice.Notice{Original: o, Thread: r.Thread, Request: r.ID, Text: text, Class: notice.Routine})
}

// Withdraw forgets what was put off about a request.
func (*Mailer) Withdraw(tx *store.Tx, request int64) error { return notice.Withdraw(tx, request) }

// NewThread is the original of a thread that answers no mail.
func NewThread(s *settings.Snapshot, agent, subject string, to []string) thread.Original {
	return thread.Original{Agent: agent, Mailbox: s.AddressOf(agent), Sender: to[0], Entry: to[0], Subject: subject, To: to}
}

// Tell starts a thread with each recipient, in Correo's own words.
func (m *Mailer) Tell(tx *store.Tx, agent, subject, text string, to []string) error {
	return m.notifyEach(tx, notice.Notice{Original: NewThread(m.settings.Get(), agent, subject, to), Text: text, Class: notice.Trouble})
}

// Alert tells the operator of a problem, or of its end.
func (m *Mailer) Alert(tx *store.Tx, to, subject, text string) error {
	return m.notifyEach(tx, notice.Notice{Original: NewThread(m.settings.Get(), "", subject, []string{to}), Text: text, Class: notice.Alert})
}

func (m *Mailer) notifyEach(tx *store.Tx, n notice.Notice) error {
	for _, each := range m.perRecipient(n.Original) {
		n.Original = each
		if err := m.Notify(tx, n); err != nil {
			return err
		}
	}
	return nil
}

// Notify mails a notice to the sender alone, or puts it off if they have had too many.
func (m *Mailer) Notify(tx *store.Tx, n notice.Notice) error {
	n, ok, err := notice.Submit(tx, n, time.Now())
	if err != nil {
		return err
	}
	if ok {
		return m.sendNotice(tx, n)
	}
	tx.AfterCommit(func() {
		m.feed.Update("notices "+n.Original.Entry, feed.Event{
			Source: "email", Kind: feed.Note, Level: feed.Warning, Count: 1,
			Text: "a notice to " + n.Original.Sender + " is put off, after many in a short time",
		})
	})
	return nil
}

// SendPutOff mails the notices that were put off, as far as the caps now allow.
func (m *Mailer) SendPutOff(ctx context.Context, db *store.DB, now time.Time) error {
	if some, err := notice.AnyPutOff(ctx, db); err != nil || !some {
		return err
	}
	return db.Write(ctx, func(tx *store.Tx) error {
		due, err := notice.Due(tx, now)
		if err != nil {
			return err
		}
		for _, n := range due {
			if err := m.sendNotice(tx, n); err != nil {
				return err
			}
		}
		return nil
	})
}

func (m *Mailer) sendNotice(tx *store.Tx, n notice.Notice) error {
	_, err := m.send(tx, outbox.Item{Mail: m.replyTo(n.Original, n.Text), Agent: n.Original.Agent, Thread: n.Thread, Reply: n.Reply, Notice: true})
	return err
}
