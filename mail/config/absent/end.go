package absent

import (
	"context"
	"time"

	"correo/agents/store"
	"correo/agents/turns"
	"correo/mail/post/notice"
)

// EndPeople ends all that is held for the people who match and are off the list. None of them is written to.
func (k *Keeper) EndPeople(ctx context.Context, match func(address string) bool) (Tally, error) {
	return k.end(ctx, func(gone key) bool { return gone.kind == aPerson && match(gone.name) })
}

// EndAgent ends all that is held for an agent that is not in config.yaml, and tells those who were waiting.
func (k *Keeper) EndAgent(ctx context.Context, name string) (Tally, error) {
	return k.end(ctx, func(gone key) bool { return gone == key{anAgent, name} })
}

// EndSchedule forgets a schedule that is not in config.yaml.
func (k *Keeper) EndSchedule(ctx context.Context, name string) error {
	_, err := k.end(ctx, func(gone key) bool { return gone == key{aSchedule, name} })
	return err
}

// Expire ends what has been held for a week.
func (k *Keeper) Expire(ctx context.Context, now time.Time) (Tally, error) {
	if err := k.Note(ctx, now); err != nil {
		return Tally{}, err
	}
	known, err := noted(ctx, k.DB)
	if err != nil {
		return Tally{}, err
	}
	overdue := map[key]bool{}
	for _, a := range known {
		if now.Sub(a.since) >= grace {
			overdue[a.key] = true
		}
	}
	if len(overdue) == 0 {
		return Tally{}, nil
	}
	return k.end(ctx, func(gone key) bool { return overdue[gone] })
}

func (k *Keeper) end(ctx context.Context, match func(key) bool) (ended Tally, err error) {
	var agents []string
	err = k.DB.Write(ctx, func(tx *store.Tx) error {
		held, err := k.held(ctx, tx)
		if err != nil {
			return err
		}
		for gone, tally := range held {
			if !match(gone) {
				continue
			}
			if err := k.endOne(tx, gone); err != nil {
				return err
			}
			if err := forget(tx, gone); err != nil {
				return err
			}
			ended = ended.plus(tally)
			if gone.kind == anAgent {
				agents = append(agents, gone.name)
			}
		}
		return nil
	})
	if err != nil {
		return Tally{}, err
	}
	for _, agent := range agents { // the directory takes its own transactions
		if err := k.Directory.Forget(ctx, agent); err != nil {
			return ended, err
		}
	}
	return ended, nil
}

func (k *Keeper) endOne(tx *store.Tx, gone key) error {
	switch gone.kind {
	case aPerson:
		return k.endPerson(tx, gone.name)
	case anAgent:
		if err := k.Work.CancelFor(tx, gone.name); err != nil {
			return err
		}
		if err := turns.ClearFailures(tx, gone.name); err != nil {
			return err
		}
		return k.Schedules.EndBookingsWith(tx, gone.name)
	}
	return k.Schedules.Forget(tx, gone.name)
}

func (k *Keeper) endPerson(tx *store.Tx, person string) error {
	if err := k.Work.CancelFrom(tx, person); err != nil {
		return err
	}
	if err := k.Schedules.EndBookingsOf(tx, person); err != nil {
		return err
	}
	if err := notice.GiveUpOn(tx, person); err != nil {
		return err
	}
	return k.Outbox.GiveUpOn(tx, person)
}
