package post

import (
	"strings"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/outbox"
	"correo/mail/post/notice"
	"correo/mail/reply"
)

// Answer mails an answer to each person who asked for it, and returns those mails.
func (m *Mailer) Answer(tx *store.Tx, r work.Request, answer inbox.Message) ([]work.Delivery, error) {
	a, err := m.audienceOf(store.InTx, tx, r.ID)
	if err != nil {
		return nil, err
	}
	text, err := withBookings(tx, r, answer.Text)
	if err != nil {
		return nil, err
	}
	if len(a.leftOff) > 0 {
		text = reply.WithFooter(text, "Not sent to "+fewLiterals(a.leftOff)+": Correo writes only to people on its operator's list.")
	}
	if unread := a.original.Unread; len(unread) > 0 {
		text = reply.WithFooter(text, "Correo could not read "+strings.Join(unread, "; nor ")+".")
	}
	files, err := inbox.Attachments(store.InTx, tx, answer)
	if err != nil {
		return nil, err
	}
	report, err := work.ReportOn(store.InTx, tx, answer.ID)
	if err != nil {
		return nil, err
	}
	var deliveries []work.Delivery
	for i, mail := range m.copiesFor(a, text) {
		mail.Files = files
		mail.Report = m.describeReport(r.Agent, report)
		id, err := m.sendChange(tx, outbox.Item{Mail: mail, Agent: r.Agent, Thread: r.Thread, Reply: answer.ID}, report.Change)
		if err != nil {
			return nil, err
		}
		to := a.askers[i]
		if err := notice.Withdraw(tx, to.request); err != nil {
			return nil, err
		}
		deliveries = append(deliveries, work.Delivery{Request: to.request, Recipient: to.original.Sender, Mail: id})
	}
	return deliveries, nil
}

// copiesFor returns one mail for each asker. A report starts a thread with each of its readers.
// An answer to several people's mail is one message, and those in Cc get it with the first copy.
func (m *Mailer) copiesFor(a audience, text string) (copies []reply.Mail) {
	if len(a.original.To) > 0 {
		for _, to := range a.askers {
			copies = append(copies, m.replyTo(to.original, text))
		}
		return copies
	}
	mail := m.replyTo(a.original, text)
	mail.Cc = a.recipients()[1:]
	if len(a.askers) == 1 {
		return []reply.Mail{mail}
	}
	for i, to := range a.askers {
		mail.Only = []string{to.original.Sender}
		if i == 0 {
			mail.Only = append(mail.Only, a.cc...)
		}
		copies = append(copies, mail)
	}
	return copies
}

func fewLiterals(names []string) string {
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = reply.Literal(name)
	}
	return textutil.Few(shown)
}
