package work

import (
	"context"
	"slices"

	"correo/agents/store"
)

// Delivery is the mail that carries an answer to one of those who asked for it.
type Delivery struct {
	Request   int64
	Recipient string
	Mail      int64 // the outbox's entry
	State     State // Sending, Sent, Delivered or Undelivered
	Cause     string
}

// DeliveriesOf lists the mails that carry a request's latest answer.
func DeliveriesOf(ctx context.Context, q store.Querier, request int64) ([]Delivery, error) {
	return store.All(ctx, q, func(row store.Row) (d Delivery, err error) {
		err = row.Scan(&d.Request, &d.Recipient, &d.Mail, &d.State, &d.Cause)
		return d, err
	}, `SELECT request, recipient, mail, state, cause FROM deliveries WHERE request = ? ORDER BY mail`, request)
}

// addDeliveries records the mails of a new answer, in place of those of any interim one.
func (l *Ledger) addDeliveries(tx *store.Tx, mails []Delivery) error {
	for _, d := range mails {
		if _, err := tx.Exec(`DELETE FROM deliveries WHERE request = ?`, d.Request); err != nil {
			return err
		}
	}
	for _, d := range mails {
		if _, err := tx.Exec(`REPLACE INTO deliveries VALUES (?, ?, ?, ?, '')`, d.Request, d.Recipient, d.Mail, Sending); err != nil {
			return err
		}
	}
	return nil
}

// RecordDelivery takes in what has become of a mail, and moves the request that it answers, if any.
func (l *Ledger) RecordDelivery(tx *store.Tx, mail int64, state State, cause string) error {
	if _, err := tx.Exec(`UPDATE deliveries SET state = ?, cause = ? WHERE mail = ?`, state, cause, mail); err != nil {
		return err
	}
	return each(tx, func(r Request) error {
		if !r.State.mailed() && r.State != Merged {
			return nil // it was an interim answer, or the agent is at work again
		}
		return l.followMail(tx, &r)
	}, `id IN (SELECT request FROM deliveries WHERE mail = ?)`, mail)
}

// leastAdvanced orders the mails to several recipients. The first decides their request's state.
var leastAdvanced = []State{Undelivered, Sending, Sent, Delivered}

// followMail gives an answered request the state of its mail, if it has any.
func (l *Ledger) followMail(tx *store.Tx, r *Request) error {
	mails, err := DeliveriesOf(store.InTx, tx, r.ID)
	if err != nil || len(mails) == 0 {
		return err
	}
	deciding := slices.MinFunc(mails, func(a, b Delivery) int {
		return slices.Index(leastAdvanced, a.State) - slices.Index(leastAdvanced, b.State)
	})
	r.Mail = deciding.Mail
	if r.MergedInto != 0 && deciding.State != Undelivered {
		return l.move(tx, r, Merged, deciding.Cause)
	}
	return l.move(tx, r, deciding.State, deciding.Cause)
}

// markAnswered moves a request whose agent has done its work to wherever its answer is.
func (l *Ledger) markAnswered(tx *store.Tx, r *Request) error {
	// Where the agent wrote no final answer, an interim one stands for it.
	drafted, err := store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM drafts WHERE request = ? AND (final OR ? = 0))`, r.ID, r.Answer))
	if err != nil {
		return err
	}
	if err := l.move(tx, r, Answered, ""); err != nil {
		return err
	}
	if drafted {
		return l.move(tx, r, Draft, "")
	}
	return l.followMail(tx, r)
}
