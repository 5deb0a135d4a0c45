package exchange

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"correo/agents/attachment"
	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/store"
	"correo/mail/config/settings"
	"correo/mail/feed"
	"correo/mail/outbox"
	"correo/mail/post/notice"
	"correo/mail/reply"
	"correo/mail/thread"
)

// Mailer writes to people.
type Mailer struct {
	settings *settings.Live
	outbox   *outbox.Outbox
	feed     *feed.Feed
}

// NewMailer joins a mailer to its parts.
func NewMailer(live *settings.Live, queue *outbox.Outbox, events *feed.Feed) *Mailer {
	return &Mailer{live, queue, events}
}

// Reply is the inbox's way to the outbox, inside the reply's own transaction.
func (w *Mailer) Reply(tx *store.Tx, request, answer inbox.Message, files []attachment.File) error {
	o, err := thread.OriginalOf(context.Background(), tx, request.ID)
	if err != nil {
		return fmt.Errorf("find the mail behind request %d: %w", request.ID, err)
	}
	if answer.Text, err = withBookings(tx, request, answer.Text); err != nil {
		return err
	}
	if answer.Notice {
		return w.explain(tx, request, o, answer)
	}
	if err := notice.Withdraw(tx, request.ID); err != nil {
		return err
	}
	cc, leftOff := w.copies(o)
	text := answer.Text
	if len(leftOff) > 0 {
		text = reply.WithFooter(text, "Not sent to "+fewAddresses(leftOff)+": Correo writes only to people on its operator's list.")
	}
	for _, each := range w.perRecipient(o) {
		m := w.replyTo(each, text)
		m.Cc, m.Files = cc, files
		if err := w.send(tx, outbox.Item{Mail: m, Agent: o.Agent, Thread: request.Thread, Reply: answer.ID}); err != nil {
			return err
		}
	}
	return nil
}

// explain mails why there is no answer. A schedule's readers asked nothing, and hear only if it pauses.
func (w *Mailer) explain(tx *store.Tx, request inbox.Message, o thread.Original, why inbox.Message) (err error) {
	if request.From.Kind == inbox.Schedule {
		return nil
	}
	for _, each := range w.perRecipient(o) {
		err = cmp.Or(err, w.notify(tx, notice.Notice{Original: each, Thread: request.Thread, Request: request.ID, Reply: why.ID, Text: why.Text}))
	}
	return err
}

// perRecipient returns o, or where it begins a thread, a copy of it for each recipient who is on
// the list. If none is, each gets one, for the outbox to hold: the mail would otherwise be lost.
func (w *Mailer) perRecipient(o thread.Original) (all []thread.Original) {
	if len(o.To) == 0 {
		return []thread.Original{o}
	}
	noneListed := !slices.ContainsFunc(o.To, w.settings.Lists)
	for _, recipient := range o.To {
		if noneListed || w.settings.Lists(recipient) {
			o.Sender, o.Entry = recipient, recipient
			all = append(all, o)
		}
	}
	return all
}

// Recipients are all who would get the answer just now.
func (w *Mailer) Recipients(o thread.Original) (all []string) {
	for _, each := range w.perRecipient(o) {
		all = append(all, each.Sender)
	}
	cc, _ := w.copies(o)
	return append(all, cc...)
}

// copies returns who gets a copy of the answer to a mail just now, and who was written to and does not.
func (w *Mailer) copies(o thread.Original) (cc, leftOff []string) {
	leftOff = slices.Clone(o.LeftOff)
	for _, other := range o.Others {
		if w.settings.Lists(other) {
			cc = append(cc, other)
		} else {
			leftOff = append(leftOff, other)
		}
	}
	return cc, leftOff
}

func fewAddresses(addresses []string) string {
	shown := make([]string, len(addresses))
	for i, a := range addresses {
		shown[i] = reply.Literal(a)
	}
	return textutil.Few(shown)
}

// notify mails a notice to the sender alone, or puts it off.
func (w *Mailer) notify(tx *store.Tx, n notice.Notice) error {
	n, ok, err := notice.Submit(tx, n, time.Now())
	if err != nil {
		return err
	}
	if ok {
		return w.sendNotice(tx, n)
	}
	tx.AfterCommit(func() {
		w.feed.Update("notices "+n.Original.Entry, feed.Event{
			Source: "email", Kind: feed.Note, Level: feed.Warning, Count: 1,
			Text: "a notice to " + n.Original.Sender + " is put off, after many in a short time",
		})
	})
	return nil
}

// SendPutOff mails the notices that were put off, as far as the caps now allow.
func (w *Mailer) SendPutOff(ctx context.Context, db *store.DB, now time.Time) error {
	if waiting, err := notice.Waiting(ctx, db); err != nil || !waiting {
		return err
	}
	return db.Write(ctx, func(tx *store.Tx) error {
		due, err := notice.Due(tx, now)
		if err != nil {
			return err
		}
		for _, n := range due {
			if err := w.sendNotice(tx, n); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *Mailer) sendNotice(tx *store.Tx, n notice.Notice) error {
	return w.send(tx, outbox.Item{Mail: w.replyTo(n.Original, n.Text), Agent: n.Original.Agent, Thread: n.Thread, Reply: n.Reply, Notice: true})
}

// replyTo returns a mail to the sender of o, which threads under it.
func (w *Mailer) replyTo(o thread.Original, text string) reply.Mail {
	from := o.Mailbox
	if s := w.settings.Get(); s != nil && !s.Embedded { // a real reply must not come to name the embedded mailbox
		from = cmp.Or(s.AddressOf(o.Agent), from)
	}
	return reply.Mail{
		MessageID: reply.NewMessageID(from[strings.LastIndexByte(from, '@')+1:]), Date: time.Now(),
		From: from, FromName: cmp.Or(o.Agent, "Correo"), ReplyTo: from, To: []string{o.Sender},
		Subject: o.Subject, InReplyTo: o.MessageID, References: o.References, Markdown: text, Generated: len(o.To) > 0,
	}
}

// send is the only way that mail leaves.
func (w *Mailer) send(tx *store.Tx, item outbox.Item) error {
	if item.Thread != "" {
		if err := thread.Wrote(tx, item.Mail.MessageID, item.Agent, item.Thread); err != nil {
			return err
		}
	}
	return w.outbox.Enqueue(tx, item)
}
