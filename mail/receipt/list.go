package receipt

import (
	"context"
	"fmt"
	"math"

	"correo/agents/store"
)

// Get returns a run's receipt as it stands, without its link or code.
func (s *Service) Get(ctx context.Context, owner, id string) (Receipt, error) {
	r, err := load(ctx, s.opt.DB, owner, id)
	if err != nil {
		return Receipt{}, err
	}
	return r.Receipt, nil
}

// List returns the owner's receipts, open runs among them, the newest first. A
// limit of 0 returns them all.
func (s *Service) List(ctx context.Context, owner string, limit int) ([]Receipt, error) {
	if limit <= 0 {
		limit = -1
	}
	return s.receipts(ctx, `ORDER BY seq DESC LIMIT ?2`, owner, limit)
}

// Open returns the owner's open runs, the nearest deadline first.
func (s *Service) Open(ctx context.Context, owner string) ([]Receipt, error) {
	return s.receipts(ctx, `AND decision = 'pending' ORDER BY deadline_at`, owner)
}

func (s *Service) receipts(ctx context.Context, rest string, args ...any) ([]Receipt, error) {
	scan := func(row store.Row) (r Receipt, err error) {
		err = row.Scan(store.JSON(&r))
		return r, err
	}
	all, err := store.All(ctx, s.opt.DB, scan, `SELECT receipt FROM runs WHERE `+ownedBy+` `+rest, args...)
	if err != nil {
		return nil, fmt.Errorf("list receipts: %w", err)
	}
	return all, nil
}

// Stats sums up the owner's receipts.
func (s *Service) Stats(ctx context.Context, owner string) (Stats, error) {
	scan := func(row store.Row) (f Failure, err error) {
		err = row.Scan(&f.Decision, &f.Cause, &f.Count)
		return f, err
	}
	outcomes, err := store.All(ctx, s.opt.DB, scan,
		`SELECT decision, cause, count(*) FROM runs WHERE `+ownedBy+` GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2`, owner)
	if err != nil {
		return Stats{}, fmt.Errorf("count receipts: %w", err)
	}
	stats := Stats{Failures: []Failure{}}
	for _, o := range outcomes {
		switch o.Decision {
		case Pending:
			stats.Open += o.Count
			continue
		case Accepted:
			stats.Accepted += o.Count
		default:
			stats.Failures = append(stats.Failures, o)
		}
		stats.Decided += o.Count
	}
	stats.AcceptedShare = float64(stats.Accepted) / float64(max(stats.Decided, 1))

	times, err := store.All(ctx, s.opt.DB, store.Column[float64],
		`SELECT first_message FROM runs WHERE `+ownedBy+` AND first_message IS NOT NULL ORDER BY 1`, owner)
	if err != nil {
		return Stats{}, fmt.Errorf("time receipts: %w", err)
	}
	if n := len(times); n > 0 {
		stats.FirstMessage = Latency{n, (times[(n-1)/2] + times[n/2]) / 2, times[int(math.Ceil(0.95*float64(n)))-1]}
	}
	return stats, nil
}

// Prune erases the links and codes whose time is up, and deletes expired
// receipts. [Service.Run] does both by itself.
func (s *Service) Prune(ctx context.Context) error {
	now := s.now()
	var erased int64
	err := s.opt.DB.Write(ctx, func(tx *store.Tx) error {
		done, err := tx.ExecContext(ctx, `UPDATE runs SET value = '', erase_at = 0 WHERE erase_at > 0 AND erase_at <= ?`, store.At(now))
		if err != nil {
			return err
		}
		erased, _ = done.RowsAffected()
		if keep := s.opt.Limits().Keep; keep > 0 {
			_, err = tx.ExecContext(ctx, `DELETE FROM runs WHERE decision != 'pending' AND deadline_at < ?`, store.At(now.Add(-keep)))
		}
		return err
	})
	if err == nil && erased > 0 {
		// The write-ahead log still holds the old pages.
		_, err = s.opt.DB.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
	}
	if err != nil {
		return fmt.Errorf("prune receipts: %w", err)
	}
	return nil
}
