package work

import (
	"cmp"
	"context"

	"correo/agents/store"
)

// PauseSchema keeps the pauses, and who has been told of each. The agent ” stands for all.
const PauseSchema = `
CREATE TABLE pauses (agent TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TABLE pause_notices (
	agent  TEXT NOT NULL REFERENCES pauses ON DELETE CASCADE,
	sender TEXT NOT NULL,
	PRIMARY KEY (agent, sender)
) STRICT, WITHOUT ROWID;`

// AllAgents stands for every agent, also one that is added later.
const AllAgents = ""

// IsPaused reports whether an agent may start no turn.
func IsPaused(ctx context.Context, q store.Querier, agent string) (bool, error) {
	return store.Column[bool](q.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM pauses WHERE agent IN (?, ?))`, agent, AllAgents))
}

// Pause keeps an agent, or [AllAgents], from starting turns. Those that are running finish.
func (s *Service) Pause(ctx context.Context, agent string) error {
	return s.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.Exec(`INSERT OR IGNORE INTO pauses VALUES (?)`, agent); err != nil {
			return err
		}
		for _, a := range s.roster.Agents() {
			if err := s.HoldForPause(tx, a.Name); err != nil {
				return err
			}
		}
		return nil
	})
}

// HoldForPause holds an agent's line if it is paused, and tells each sender once.
func (s *Service) HoldForPause(tx *store.Tx, agent string) error {
	paused, err := IsPaused(inTx, tx, agent)
	if err != nil || !paused {
		return err
	}
	return each(tx, func(r Request) error {
		person, err := personBehind(tx, r)
		if err != nil {
			return err
		}
		if s.unlisted(person) {
			return s.keepUnlisted(tx, r)
		}
		if err := s.hold(tx, &r, ByPause, agent+" is paused"); err != nil {
			return err
		}
		return s.explainPause(tx, r)
	}, `state IN ('queued', 'held') AND agent = ? AND hold != ?`, agent, ByPause)
}

// keepUnlisted holds a request for someone who is off the list, unless it is held for that already.
func (s *Service) keepUnlisted(tx *store.Tx, r Request) error {
	if r.Hold == SenderUnlisted {
		return nil
	}
	return s.holdUnlisted(tx, r)
}

func (s *Service) explainPause(tx *store.Tx, r Request) error {
	if r.Answer != 0 || r.From.Kind.Timed() {
		return nil // nobody is waiting for it
	}
	pause, err := store.Column[string](tx.QueryRow(`SELECT min(agent) FROM pauses WHERE agent IN (?, ?)`, r.Agent, AllAgents))
	if err != nil {
		return err
	}
	text := "The operator has paused " + cmp.Or(pause, "all agents") + ". This is kept, and will be answered once that ends. " +
		"So will anything else that you send meanwhile."
	askers, err := Askers(inTx, tx, r.ID)
	if err != nil {
		return err
	}
	for _, asker := range askers {
		knows, err := store.Column[bool](tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM pause_notices WHERE agent IN (?, ?) AND sender = ?)`,
			r.Agent, AllAgents, asker.From.ID))
		if err != nil {
			return err
		}
		if knows || s.fromUnlisted(asker) {
			continue
		}
		if _, err := tx.Exec(`INSERT INTO pause_notices VALUES (?, ?)`, pause, asker.From.ID); err != nil {
			return err
		}
		if err := s.explainDelay(tx, asker, text); err != nil {
			return err
		}
	}
	return nil
}

// Resume ends the pause of an agent, or of [AllAgents], and counts the requests that go back in the queue.
func (s *Service) Resume(ctx context.Context, agent string) (queued int, err error) {
	err = s.db.Write(ctx, func(tx *store.Tx) error {
		if err := s.endPause(tx, agent); err != nil {
			return err
		}
		return each(tx, func(r Request) error {
			queued++
			s.announce(tx, r, TurnReleased, "")
			return s.move(tx, &r, Queued, "")
		}, `state = 'held' AND hold = ? AND ? IN ('', agent)`, ByPause, agent)
	})
	return queued, err
}

// endPause turns a pause of all into one of each other agent, if only one is to go on.
func (s *Service) endPause(tx *store.Tx, agent string) error {
	if agent == AllAgents {
		_, err := tx.Exec(`DELETE FROM pauses`)
		return err
	}
	for _, other := range s.roster.Agents() {
		if _, err := tx.Exec(`INSERT OR IGNORE INTO pauses SELECT ? FROM pauses WHERE agent = ?`, other.Name, AllAgents); err != nil {
			return err
		}
		if _, err := tx.Exec(`INSERT OR IGNORE INTO pause_notices SELECT ?, sender FROM pause_notices WHERE agent = ?`, other.Name, AllAgents); err != nil {
			return err
		}
	}
	_, err := tx.Exec(`DELETE FROM pauses WHERE agent IN (?, ?)`, agent, AllAgents)
	return err
}
