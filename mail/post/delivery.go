package post

import (
	"cmp"
	"errors"

	"correo/agents/refusal"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/outbox"
)

// deliveryStates is what each state in the outbox means for the request. Any other is [work.Sent].
var deliveryStates = map[outbox.State]work.State{
	outbox.Queued: work.Sending, outbox.Delivered: work.Delivered, outbox.Failed: work.Undelivered, outbox.Bounced: work.Undelivered,
}

// Recorder returns the outbox's way to report what becomes of each mail.
func Recorder(ledger *work.Ledger) func(*store.Tx, outbox.Entry) error {
	return func(tx *store.Tx, e outbox.Entry) error {
		var cause string
		if e.Detail != "" && e.State != outbox.Delivered {
			cause = "mail " + e.State.Label() + ": " + e.Detail
		}
		return ledger.RecordDelivery(tx, e.ID, cmp.Or(deliveryStates[e.State], work.Sent), cause)
	}
}

// Resend tries a mail again that was refused, or has bounced.
func (m *Mailer) Resend(tx *store.Tx, mail int64) error {
	err := m.outbox.Retry(tx, mail)
	if errors.Is(err, outbox.ErrNotFound) {
		return refusal.Gone.Errorf("that answer could not be delivered, and is no longer kept; ask again")
	}
	return err
}

// DeliverySchema gives the requests of an earlier format their deliveries, and the states that follow from those.
const DeliverySchema = `
CREATE TEMP TABLE latest_answers AS SELECT id AS request, thread,
	(SELECT max(id) FROM messages WHERE in_reply_to = requests.id AND type = 'reply' AND place > 0 AND NOT notice) AS reply FROM requests;
REPLACE INTO deliveries
SELECT request, recipients ->> 0, id,
	CASE state WHEN 'queued' THEN 'sending' WHEN 'delivered' THEN 'delivered'
		WHEN 'failed' THEN 'undelivered' WHEN 'bounced' THEN 'undelivered' ELSE 'sent' END,
	iif(detail = '' OR state = 'delivered', '', 'mail ' || state || ': ' || detail)
FROM latest_answers JOIN outbox USING (thread, reply);
DROP TABLE latest_answers;

UPDATE requests SET (state, cause, mail) = (SELECT state, cause, mail FROM deliveries WHERE request = requests.id
	ORDER BY CASE state WHEN 'undelivered' THEN 1 WHEN 'sending' THEN 2 WHEN 'sent' THEN 3 ELSE 4 END, mail LIMIT 1)
WHERE state = 'answered' AND id IN (SELECT request FROM deliveries);
UPDATE requests SET since = outbox.updated_at FROM outbox WHERE outbox.id = mail;`
