package outbox

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"correo/agents/store"
	"correo/mail/carrier"
)

// Report is what a delivery report says.
type Report struct {
	MessageIDs []string // that the mail may have
	Recipients []string // whom it is about, as far as it says
	Reason     string
	Delayed    bool // the server is still trying
}

// Bounced records a delivery report, and says whether it is about a reply. It counts
// against the recipient whom it names, so that a Cc's bounce is not taken for the sender's.
func (o *Outbox) Bounced(tx *store.Tx, report Report) (matched bool, err error) {
	// A report quotes References too, so of several mails the latest is meant.
	copies, err := store.All(store.InTx, tx, scanEntry, `SELECT `+entryColumns+` FROM outbox WHERE message_id = (
		SELECT message_id FROM json_each(?) AS named JOIN outbox ON trim(named.value, '<>') IN (message_id, nullif(delivered_id, ''))
		ORDER BY outbox.id DESC LIMIT 1) ORDER BY id`, store.JSON(&report.MessageIDs))
	if err != nil || len(copies) == 0 {
		return false, err
	}
	cc, err := ccOf(tx, copies[0].ID)
	if err != nil {
		return false, err
	}
	known := false
	for _, recipient := range report.Recipients {
		same := func(address string) bool { return strings.EqualFold(address, recipient) }
		if i := slices.IndexFunc(copies, func(e Entry) bool { return same(e.To[0]) }); i >= 0 {
			err = o.applyReport(tx, copies[i].ID, report)
		} else if slices.ContainsFunc(cc, same) {
			err = o.noteCopyBounced(tx, copies[0].ID, recipient, report)
		} else {
			continue
		}
		if err != nil {
			return false, err
		}
		known = true
	}
	if known {
		return true, nil
	}
	// It names nobody, or an address that mail is forwarded to. Among several askers, that could be anyone's.
	if len(copies) > 1 {
		return true, o.noteCopyBounced(tx, copies[0].ID, cmp.Or(strings.Join(report.Recipients, ", "), "someone"), report)
	}
	return true, o.applyReport(tx, copies[0].ID, report)
}

func ccOf(tx *store.Tx, id int64) (cc []string, err error) {
	err = tx.QueryRow(`SELECT coalesce(mail -> 'cc', '[]') FROM outbox_mail WHERE id = ?`, id).Scan(store.JSON(&cc))
	return cc, err
}

func (o *Outbox) applyReport(tx *store.Tx, id int64, report Report) error {
	return o.update(tx, id, func(e *Entry) error {
		aboutResent := slices.ContainsFunc(report.MessageIDs, func(id string) bool { return strings.Trim(id, "<>") == e.DeliveredID })
		switch {
		case e.sent.FilesRefused != "" && !aboutResent:
			// It is a further report on the mail that had the files.
		case !report.Delayed:
			return o.bounce(tx, e, report.Reason)
		case e.State == Accepted || e.State == Unknown || e.State == Delayed:
			e.State, e.Detail = Delayed, report.Reason
		}
		return nil
	})
}

func (o *Outbox) noteCopyBounced(tx *store.Tx, id int64, recipient string, report Report) error {
	return o.update(tx, id, func(e *Entry) error {
		if !report.Delayed && (e.State == Accepted || e.State == Delivered || e.State == Unknown) {
			e.sent.Note = "the copy to " + recipient + " bounced: " + report.Reason
			e.Detail = e.sent.note()
		}
		return nil
	})
}

// bounceWindow is how long servers keep trying: RFC 5321 §4.5.4.1, and a day more.
const bounceWindow = 6 * 24 * time.Hour

// AwaitsBounce reports whether a bounce in the mailbox could be about a reply.
func (o *Outbox) AwaitsBounce(ctx context.Context) bool {
	awaits, err := store.Column[bool](o.db.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM outbox WHERE accepted_at > ? AND carrier = ?)`,
		store.At(time.Now().Add(-bounceWindow)), carrier.NameSMTP))
	return awaits || err != nil
}
