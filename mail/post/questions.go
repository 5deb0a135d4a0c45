package post

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/outbox"
	"correo/mail/post/notice"
	"correo/mail/reply"
	"correo/mail/thread"
)

const askedAfterRestore = "Correo was restored from a backup, so an earlier answer to this no longer counts. " +
	"It may have been carried out already: check that before you answer again.\n\n"

// Ask mails a question. It is no notice, and no cap puts it off: each takes a turn, which the limits bound, or the operator.
func (m *Mailer) Ask(tx *store.Tx, q question.Question) (err error) {
	item := outbox.Item{Agent: q.Agent, Notice: true}
	switch q.Kind {
	case question.Permission:
		item.Thread = q.Thread
		item.Mail, err = m.permissionMail(tx, q)
	case question.Review:
		item.Mail, err = m.reviewMail(tx, q)
	case question.Signer:
		item.Mail = m.signerMail(q)
		_, err = m.send(tx, item) // the gate knows its answer by the code, before any Message-ID is looked at
		return err
	}
	if err != nil {
		return err
	}
	if q.AfterRestore {
		item.Mail.Markdown = askedAfterRestore + item.Mail.Markdown
	}
	if err := question.Mailed(tx, q.ID, item.Mail.MessageID); err != nil {
		return err
	}
	_, err = m.send(tx, item)
	return err
}

func (m *Mailer) permissionMail(tx *store.Tx, q question.Question) (reply.Mail, error) {
	o, err := originalOf(store.InTx, tx, q.Request)
	if err != nil {
		return reply.Mail{}, err
	}
	var reason string
	if q.Reason != "" {
		reason = "Its reason, in its own words: " + reply.Literal(textutil.Visible(q.Reason))
	}
	rules := fmt.Sprintf(`"Yes" allows exactly this, once. "Always" allows %s for the rest of this conversation. `+
		"Any other reply refuses it, and your words go to %s. Nothing runs meanwhile, and this expires in a day.", q.Always(), q.Agent)
	text := textutil.Paragraphs(q.Intro()+":", reply.LiteralBlock(q.Shown()), reason, "Reply yes or no.", rules, q.Reference())
	return m.replyTo(o, text), notice.Withdraw(tx, q.Request)
}

// reviewMail begins a thread of its own, so that no reply to it can reach the sender.
func (m *Mailer) reviewMail(tx *store.Tx, q question.Question) (mail reply.Mail, err error) {
	o, err := originalOf(store.InTx, tx, q.Request)
	if err != nil {
		return mail, err
	}
	draft, err := inbox.Load(store.InTx, tx, q.About)
	if err != nil {
		return mail, err
	}
	outline, err := m.OutlineOf(store.InTx, tx, q.Request)
	if err != nil {
		return mail, err
	}
	var recipients, files []string
	for _, recipient := range outline.Recipients {
		recipients = append(recipients, reply.Literal(recipient))
	}
	for _, f := range draft.Files {
		files = append(files, reply.Literal(f.Name))
	}
	facts := append([]string{"To: " + strings.Join(recipients, ", "), "Files: " + cmp.Or(strings.Join(files, ", "), "none")}, outline.Bookings...)
	asked, err := quoteRequests(tx, q.Request)
	if err != nil {
		return mail, err
	}
	intro := fmt.Sprintf("%s has drafted the answer below. Reply send or discard. Any other reply goes back to %[1]s as a note.", q.Agent)
	text := textutil.Paragraphs(intro, textutil.Bullets(facts, len(facts)), q.Reference(), asked, "---", draft.Text)
	mail = m.replyTo(thread.Original{
		Agent: q.Agent, Mailbox: o.Mailbox, Sender: q.Addressee, Subject: "Review: " + o.Subject + " (" + q.Reference() + ")",
	}, text)
	mail.Generated = true
	report, err := work.ReportOn(store.InTx, tx, draft.ID)
	if err != nil {
		return mail, err
	}
	mail.Report = m.describeReport("", report) // a reviewer cannot push it
	mail.Files, err = inbox.Attachments(store.InTx, tx, draft)
	return mail, err
}

// requestShown is how many characters of a request its reviewer gets.
const requestShown = 4000

// quoteRequests gives what a draft answers, oldest first.
func quoteRequests(tx *store.Tx, id int64) (text string, err error) {
	requests, err := work.Together(store.InTx, tx, id)
	if err != nil {
		return "", err
	}
	excerpts, err := inbox.Excerpts(store.InTx, tx, work.IDs(requests), requestShown+1)
	if err != nil {
		return "", err
	}
	for _, r := range slices.Backward(requests) {
		words := textutil.Truncate(excerpts[r.ID].Text, requestShown)
		text = textutil.Paragraphs(text, "The request, from "+reply.Literal(r.From.ID)+":", reply.LiteralBlock(words))
	}
	return text, nil
}

func (m *Mailer) signerMail(q question.Question) reply.Mail {
	mailbox := m.settings.Get().Mailbox.Address
	text := fmt.Sprintf("Mail from your address has come to %s, and could not be proven to be yours.\n\n"+
		"To use its agents, reply to this mail yourself within a day, and leave this text quoted. Do not forward it to anyone.\n\n%s", mailbox, q.Reference())
	mail := m.replyTo(thread.Original{Mailbox: mailbox, Sender: q.Addressee, Subject: "Reply to confirm your address"}, text)
	mail.Generated = true
	return mail
}
