package receipt

import (
	"context"
	"time"

	"correo/agents/store"
)

// A link or a code is erased this long after it was first handed to its owner,
// which leaves room to retry a lost response, or else this long after the deadline.
const (
	keepCollected   = time.Minute
	keepUncollected = 10 * time.Minute
)

// Wait returns a run's result as soon as it is decided, or, after patience, with
// the decision [Pending].
func (s *Service) Wait(ctx context.Context, owner, id string, patience time.Duration) (Result, error) {
	r, err := load(ctx, s.opt.DB, owner, id)
	if err == nil && r.Decision == Pending {
		r, err = s.await(ctx, owner, id, patience)
	}
	if err != nil {
		return Result{}, err
	}
	result := Result{Receipt: r.Receipt, MailFile: r.mailFile, Copies: r.copies}
	switch {
	case r.Fingerprint == "": // it never had a link or a code
		return result, nil
	case !s.now().Before(r.eraseAt):
		result.Erased = true
		return result, nil
	}
	result.Link, result.Code = r.value.link, r.value.code
	if soon := s.now().Add(keepCollected); owner == r.Owner && soon.Before(r.eraseAt) {
		err = s.opt.DB.Write(ctx, func(tx *store.Tx) error {
			_, err := tx.ExecContext(ctx, `UPDATE runs SET erase_at = min(erase_at, ?) WHERE id = ?`, store.At(soon), id)
			return err
		})
		s.reschedule()
	}
	return result, err
}

func (s *Service) await(ctx context.Context, owner, id string, patience time.Duration) (*run, error) {
	decided := s.decision(id)
	// The decision may have come just before the channel was made.
	if r, err := load(ctx, s.opt.DB, owner, id); err != nil {
		return nil, err
	} else if r.Decision != Pending {
		s.release(id)
	}
	select {
	case <-decided:
	case <-time.After(patience):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return load(ctx, s.opt.DB, owner, id)
}
