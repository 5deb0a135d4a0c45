// Package post is the one way that mail leaves. It writes answers, notices, questions and
// alerts, and queues each in the outbox inside its caller's transaction.
//
// An answer reaches each person who asked for it in a copy of their own, so that one's trouble
// does not cost another theirs. What becomes of each copy is reported to the request.
package post

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"correo/agents/question"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/config/settings"
	"correo/mail/feed"
	"correo/mail/outbox"
	"correo/mail/reply"
	"correo/mail/thread"
)

// Mailer writes to people.
type Mailer struct {
	settings *settings.Live
	outbox   *outbox.Outbox
	feed     *feed.Feed
}

var _ work.Post = (*Mailer)(nil)

// New joins a mailer to its parts.
func New(live *settings.Live, queue *outbox.Outbox, events *feed.Feed) *Mailer {
	return &Mailer{live, queue, events}
}

func originalOf(ctx context.Context, q store.Querier, request int64) (thread.Original, error) {
	o, err := thread.OriginalOf(ctx, q, request)
	if err != nil {
		return o, fmt.Errorf("find the mail behind request %d: %w", request, err)
	}
	return o, nil
}

// replyTo returns a mail to the sender of o, which threads under it.
func (m *Mailer) replyTo(o thread.Original, text string) reply.Mail {
	from := o.Mailbox
	if s := m.settings.Get(); s != nil && !s.Embedded { // a real reply must not come to name the embedded mailbox
		from = cmp.Or(s.AddressOf(o.Agent), from)
	}
	return reply.Mail{
		MessageID: reply.NewMessageID(from[strings.LastIndexByte(from, '@')+1:]), Date: time.Now(),
		From: from, FromName: cmp.Or(o.Agent, "Correo"), ReplyTo: from, To: []string{o.Sender},
		Subject: o.Subject, InReplyTo: o.MessageID, References: o.References, Markdown: text, Generated: len(o.To) > 0,
	}
}

// perRecipient returns o, or where it begins a thread, a copy of it for each recipient who is on
// the list. If none is, each gets one, for the outbox to hold: the mail would otherwise be lost.
func (m *Mailer) perRecipient(o thread.Original) (all []thread.Original) {
	if len(o.To) == 0 {
		return []thread.Original{o}
	}
	noneListed := !slices.ContainsFunc(o.To, m.settings.Lists)
	for _, recipient := range o.To {
		if noneListed || m.settings.Lists(recipient) {
			o.Sender, o.Entry = recipient, recipient
			all = append(all, o)
		}
	}
	return all
}

// send queues a mail, and returns its entry in the outbox.
func (m *Mailer) send(tx *store.Tx, item outbox.Item) (int64, error) {
	if item.Thread != "" {
		if err := thread.Wrote(tx, item.Mail.MessageID, item.Agent, item.Thread); err != nil {
			return 0, err
		}
	}
	return m.outbox.Enqueue(tx, item)
}

// Renamed records that a carrier delivered a mail under an id of its own.
func Renamed(tx *store.Tx, ours, delivered string) error {
	if err := thread.Rename(tx, ours, delivered); err != nil {
		return err
	}
	return question.Rename(tx, ours, delivered)
}
