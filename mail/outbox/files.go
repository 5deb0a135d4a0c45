package outbox

import (
	"time"

	"correo/agents/store"
	"correo/mail/carrier"
	"correo/mail/reply"
)

// sending is what is stored of an entry's latest send.
type sending struct {
	carrier.Sent
	// FilesRefused is why the mail with its files was refused. Once it is set, the mail goes without them.
	FilesRefused string `json:"files_refused,omitempty"`
}

// note is what the operator should know about a mail that went out.
func (s sending) note() string {
	switch {
	case s.FilesRefused == "":
		return s.Note
	case s.Note == "":
		return "sent without its files: " + s.FilesRefused
	}
	return s.Note + "; sent without its files: " + s.FilesRefused
}

// retryWithoutFiles queues a refused mail again, if it went with files, so that
// the answer is not lost with them. The stored mail keeps them for [Outbox.Retry].
func (o *Outbox) retryWithoutFiles(tx *store.Tx, e *Entry) error {
	files, err := store.Column[int](tx.QueryRow(`SELECT coalesce(json_array_length(mail, '$.files'), 0) FROM outbox_mail WHERE id = ?`, e.ID))
	if err != nil || files == 0 || e.sent.FilesRefused != "" {
		return err
	}
	e.sent.FilesRefused = e.Detail
	e.State, e.RetryAt, e.trackAt, e.copyAt = Queued, time.Now(), time.Time{}, time.Time{}
	tx.AfterCommit(o.toSend.Raise)
	return o.rename(tx, e, reply.Mail{MessageID: e.MessageID}.WithoutFiles().MessageID)
}

// bounce records that a mail came back.
func (o *Outbox) bounce(tx *store.Tx, e *Entry, reason string) error {
	e.State, e.Detail, e.RetryAt, e.trackAt = Bounced, reason, time.Time{}, time.Time{}
	if !carrier.BlamesFiles(reason) {
		return nil
	}
	return o.retryWithoutFiles(tx, e)
}
