package exchange

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/schedule"
	"correo/agents/store"
	"correo/mail/outbox"
	"correo/mail/post/notice"
	"correo/mail/reply"
	"correo/mail/thread"
)

// Ask mails a question. It is no notice, and no cap puts it off: each takes a turn, which the limits bound.
func (w *Mailer) Ask(tx *store.Tx, q question.Question) error {
	o, err := thread.OriginalOf(context.Background(), tx, q.Request)
	if err != nil {
		return err
	}
	item := outbox.Item{Agent: q.Agent, Notice: true}
	if q.Kind == question.Review {
		item.Mail, err = w.reviewMail(tx, q, o)
	} else {
		item.Thread, item.Mail = q.Thread, w.replyTo(o, permissionText(q))
	}
	if err != nil {
		return err
	}
	if q.AfterRestore {
		item.Mail.Markdown = askedAfterRestore + item.Mail.Markdown
	}
	if err := notice.Withdraw(tx, q.Request); err != nil {
		return err
	}
	if err := question.Mailed(tx, q.ID, item.Mail.MessageID); err != nil {
		return err
	}
	return w.send(tx, item)
}

const askedAfterRestore = "Correo was restored from a backup, so an earlier answer to this no longer counts. " +
	"It may have been carried out already: check that before you answer again.\n\n"

func permissionText(q question.Question) string {
	return fmt.Sprintf("%s:\n\n%s\n\nReply yes or no.\n\n"+
		"\"Yes\" allows exactly this, once. Any other reply refuses it, and your words go to %s. Nothing runs meanwhile, and this expires in a day.\n\n%s",
		q.Intro(), reply.LiteralBlock(textutil.Visible(q.Text)), q.Agent, q.Reference())
}

// reviewMail begins a thread of its own, so that no reply to it can reach the sender.
func (w *Mailer) reviewMail(tx *store.Tx, q question.Question, o thread.Original) (m reply.Mail, err error) {
	draft, err := inbox.Load(context.Background(), tx, q.About)
	if err != nil {
		return m, err
	}
	var recipients, files []string
	for _, recipient := range w.Recipients(o) {
		recipients = append(recipients, reply.Literal(recipient))
	}
	for _, f := range draft.Files {
		files = append(files, reply.Literal(f.Name))
	}
	text := fmt.Sprintf("%s has drafted the answer below. Reply send or discard. Any other reply goes back to %[1]s as a note.\n\n"+
		"- To: %s\n- Files: %s\n\n%s\n\n---\n\n%s", q.Agent, strings.Join(recipients, ", "), cmp.Or(strings.Join(files, ", "), "none"), q.Reference(), draft.Text)
	m = w.replyTo(thread.Original{Agent: q.Agent, Mailbox: o.Mailbox, Sender: q.Addressee, Subject: "Review: " + o.Subject + " (" + q.Reference() + ")"}, text)
	m.Generated = true
	m.Files, err = inbox.Attachments(context.Background(), tx, draft)
	return m, err
}

// Note tells a sender how their mail is getting on.
func (w *Mailer) Note(tx *store.Tx, request inbox.Message, text string) error {
	o, err := thread.OriginalOf(context.Background(), tx, request.ID)
	if err != nil {
		return err
	}
	return w.notify(tx, notice.Notice{Original: o, Thread: request.Thread, Request: request.ID, Text: text, Class: notice.Routine})
}

// Discarded ends what was booked for a request, since only its answer would have said so.
func (*Mailer) Discarded(tx *store.Tx, request int64) error {
	return schedule.EndUnannounced(tx, request)
}

// Renamed records that a carrier delivered a mail under an id of its own.
func Renamed(tx *store.Tx, ours, delivered string) error {
	return cmp.Or(thread.Rename(tx, ours, delivered), question.Rename(tx, ours, delivered))
}
