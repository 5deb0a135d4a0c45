package receipt

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"correo/agents/refusal"
	"correo/agents/store"
	"correo/mail/address"
)

// maxOpen bounds one owner's open runs.
const maxOpen = 2000

// Start opens a run. Its address is given out here and nowhere else.
func (s *Service) Start(ctx context.Context, owner string, spec Spec) (Run, error) {
	spec, err := spec.checked()
	if err != nil {
		return Run{}, err
	}
	r := &run{tag: address.RunPrefix + random(20), address: spec.Address, spec: spec}
	if spec.After != "" {
		if err := s.reuse(ctx, owner, r); err != nil {
			return Run{}, err
		}
	}
	tagged, err := s.opt.Address(r.tag)
	if err != nil {
		return Run{}, refusal.Conflict.Errorf("cannot start a run: %v", err)
	}
	if err := s.checkOwnAddress(r.address, tagged); err != nil {
		return Run{}, err
	}
	recipient := cmp.Or(r.address, tagged)
	r.Receipt = Receipt{
		RunID: cmp.Or(spec.RunID, "r-"+random(10)), Owner: owner, After: spec.After,
		InboxID:       "inbox-" + digest(strings.Replace(tagged, r.tag, "", 1))[:12],
		RecipientHash: digest(recipient),
		Observations:  []Observation{}, Decision: Pending, Reason: "waiting for mail",
	}
	if err := s.opt.DB.Write(ctx, func(tx *store.Tx) error { return s.trigger(ctx, tx, r) }); err != nil {
		return Run{}, err
	}
	s.reschedule()
	return Run{r.RunID, recipient, r.TriggeredAt, r.DeadlineAt}, nil
}

// reuse gives r the address of an earlier run, once all mail that is already there
// has been observed. Whatever is observed later therefore came after the trigger.
func (s *Service) reuse(ctx context.Context, owner string, r *run) error {
	earlier, err := load(ctx, s.opt.DB, owner, r.spec.After)
	if err != nil {
		return err
	}
	r.address = earlier.address
	if r.address != "" {
		return nil // each run there has a new tag, under which no old mail is filed
	}
	if err := s.sweep(ctx); err != nil {
		return refusal.Busy.Errorf("cannot reuse the address of run %s while the mailbox is unreadable, since old mail would pass for new; try again: %v",
			earlier.RunID, err)
	}
	r.tag = earlier.tag
	return nil
}

func (s *Service) trigger(ctx context.Context, tx *store.Tx, r *run) error {
	var taken bool
	var open int
	if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM runs WHERE id = ?),
		(SELECT count(*) FROM runs INDEXED BY runs_open WHERE decision = 'pending' AND owner = ?)`, r.RunID, r.Owner).Scan(&taken, &open); err != nil {
		return fmt.Errorf("start a run: %w", err)
	}
	earlier, err := latest(ctx, tx, r.tag)
	if r.address != "" {
		earlier, err = latestAt(ctx, tx, r.address)
	}
	switch {
	case err != nil:
		return fmt.Errorf("start a run: %w", err)
	case taken:
		return refusal.Conflict.Errorf("run_id %s is taken; choose another, or leave it out", r.RunID)
	case open >= maxOpen:
		return refusal.Busy.Errorf("you have %d open runs; wait for some to end", open)
	case earlier != nil && earlier.Decision == Pending && r.Owner != earlier.Owner && r.Owner != Operator:
		return refusal.Conflict.Errorf("someone else's run is still open at that address; wait for it to end")
	case earlier != nil && earlier.Decision == Pending:
		return refusal.Conflict.Errorf("run %s is still open at that address; wait for it to end", earlier.RunID)
	case earlier != nil:
		r.seen = earlier.seen
	}
	limit := cmp.Or(s.opt.Limits().MaxTimeout, DefaultTimeout)
	seconds := min(cmp.Or(r.spec.TimeoutSeconds, DefaultTimeout.Seconds()), limit.Seconds())
	timeout := time.Duration(seconds * float64(time.Second)).Round(time.Millisecond)
	r.TriggeredAt = s.now()
	r.DeadlineAt = r.TriggeredAt.Add(timeout)
	s.announce(tx, Event{RunID: r.RunID, Text: fmt.Sprintf("waits up to %g s for mail", timeout.Seconds())})
	return r.save(tx)
}

// Sent records that the application says it sent the mail. A second report, or
// one after the deadline or the decision, changes nothing.
func (s *Service) Sent(ctx context.Context, owner, id string) (Receipt, error) {
	var receipt Receipt
	err := s.opt.DB.Write(ctx, func(tx *store.Tx) error {
		r, err := load(ctx, tx, owner, id)
		if err != nil {
			return err
		}
		if now := s.now(); r.Decision == Pending && r.SentAt.IsZero() && !now.After(r.DeadlineAt) {
			r.SentAt = now
			s.announce(tx, Event{RunID: id, Text: "was reported sent"})
			err = r.save(tx)
		}
		receipt = r.Receipt
		return err
	})
	return receipt, err
}

// random returns n characters of five random bits each.
func random(n int) string { return strings.ToLower(rand.Text()[:n]) }

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
