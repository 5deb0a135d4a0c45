package work

import (
	"context"

	"correo/agents/store"
)

// PauseSchema keeps the pauses, and who has been told of each. An agent's own row overrides that of [AllAgents].
const PauseSchema = `
CREATE TABLE pauses (agent TEXT PRIMARY KEY, paused INTEGER NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE pause_notices (
	agent  TEXT NOT NULL REFERENCES pauses ON DELETE CASCADE,
	sender TEXT NOT NULL,
	PRIMARY KEY (agent, sender)
) STRICT, WITHOUT ROWID;`

// AllAgents stands for every agent, also one that is added later.
const AllAgents = ""

// IsPaused reports whether an agent may start no turn.
func IsPaused(ctx context.Context, q store.Querier, agent string) (bool, error) {
	return store.Column[bool](q.QueryRowContext(ctx,
		`SELECT coalesce((SELECT paused FROM pauses WHERE agent IN (?, ?) ORDER BY agent DESC), false)`, agent, AllAgents))
}

// Pause keeps an agent, or [AllAgents], from starting turns. Those that are running finish.
func (s *Service) Pause(ctx context.Context, agent string) error {
	return s.db.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.Exec(`DELETE FROM pauses WHERE NOT paused AND ? IN ('', agent)`, agent); err != nil {
			return err
		}
		if _, err := tx.Exec(`INSERT OR IGNORE INTO pauses VALUES (?, true)`, agent); err != nil {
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
	paused, err := IsPaused(store.InTx, tx, agent)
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
		r.wasPaused = true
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
	var pause string
	var someGoOn bool
	err := tx.QueryRow(`SELECT min(agent), EXISTS (SELECT 1 FROM pauses WHERE NOT paused) FROM pauses WHERE agent IN (?, ?)`, r.Agent, AllAgents).
		Scan(&pause, &someGoOn)
	if err != nil {
		return err
	}
	whom := r.Agent
	if pause == AllAgents && !someGoOn {
		whom = "all agents"
	}
	text := "The operator has paused " + whom + ". This is kept, and will be answered once that ends. " +
		"So will anything else that you send meanwhile."
	askers, err := Askers(store.InTx, tx, r.ID)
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
		if err := endPause(tx, agent); err != nil {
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

// endPause leaves a pause of all in force for the others, if only one agent is to go on.
func endPause(tx *store.Tx, agent string) error {
	if _, err := tx.Exec(`DELETE FROM pauses WHERE ? IN ('', agent)`, agent); err != nil {
		return err
	}
	_, err := tx.Exec(`INSERT INTO pauses SELECT ?, false FROM pauses WHERE agent = ?`, agent, AllAgents)
	return err
}
