package turns

import (
	"context"
	"time"

	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/refusal"
	"correo/agents/runner"
	"correo/agents/store"
)

// job is a turn's row.
type job struct {
	Turn
	// The request that the turn's output answers, and its particulars.
	request int64
	agent   string
	thread  string
	from    inbox.Party
	entry   string // what held turns are counted by: the list entry, or else the sender
	subject string

	crashes     int
	again       bool // an earlier try was cut short
	exempt      bool // from the limits
	told        bool // the sender knows that it is taking a while
	header      string
	reply       int64
	handover    handover
	silentSince time.Time

	stoppedBy string // the sender who is ending it just now; not stored
}

// handover is what a turn is given beside its own message.
type handover struct {
	Earlier     []int64 `json:"earlier,omitempty"` // mails that it answers too, and colleagues' answers about them
	Interrupted bool    `json:"interrupted,omitempty"`
	// Asked is the call at which the conversation has stopped. Once it is Decided, the next start spends it.
	Asked    *runner.Permission `json:"asked,omitempty"`
	Question int64              `json:"question,omitempty"`
	Decided  bool               `json:"decided,omitempty"`
	Allowed  bool               `json:"allowed,omitempty"`
	Note     string             `json:"note,omitempty"` // the operator's, with a refusal
}

func scanJob(row store.Row) (j job, err error) {
	err = row.Scan(&j.ID, &j.request, &j.agent, &j.thread, &j.from.Kind, &j.from.ID, &j.entry, &j.subject, &j.State, store.Time(&j.Since),
		&j.Cause, store.JSON(&j.Usage), store.JSON(&j.Denied), &j.crashes, &j.again, &j.exempt, &j.told, &j.header, &j.reply, store.JSON(&j.handover), store.Time(&j.silentSince))
	if j.State == Asking {
		j.Question = j.handover.Question
	}
	return j, err
}

func selectJobs(ctx context.Context, q store.Querier, where string, args ...any) ([]job, error) {
	return store.All(ctx, q, scanJob, `SELECT id, request_id, agent, thread, from_kind, from_id, entry, subject, state, since,
		cause, usage, denied, crashes, again, exempt, told, header, reply_id, handover, silent_since FROM turns WHERE `+where, args...)
}

// inTx is the context for statements in a transaction, which are cancelled with it and need none of their own.
var inTx = context.Background()

func loadJob(tx *store.Tx, id int64) (job, error) {
	found, err := selectJobs(inTx, tx, `id = ?`, id)
	if err != nil {
		return job{}, err
	}
	if len(found) == 0 {
		return job{}, refusal.NotFound.Errorf("there is no turn %d", id)
	}
	return found[0], nil
}

// stateUnchanged reports whether j is still in the state in which it was read. Ending one
// job can end others.
func stateUnchanged(tx *store.Tx, j job) (bool, error) {
	return store.Column[bool](tx.QueryRow(`SELECT state = ? FROM turns WHERE id = ?`, j.State, j.ID))
}

// eachJob calls f on the jobs that match, and that f has not changed meanwhile, oldest first.
func eachJob(tx *store.Tx, f func(job) error, where string, args ...any) error {
	listed, err := selectJobs(inTx, tx, where+` ORDER BY id`, args...)
	if err != nil {
		return err
	}
	for _, j := range listed {
		unchanged, err := stateUnchanged(tx, j)
		if unchanged {
			err = f(j)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func save(tx *store.Tx, j job) error {
	_, err := tx.Exec(`UPDATE turns SET state = ?, since = ?, cause = ?, usage = ?, denied = ?, crashes = ?, again = ?, exempt = ?, told = ?,
		header = ?, reply_id = ?, handover = ?, silent_since = ? WHERE id = ?`,
		j.State, store.At(j.Since), j.Cause, store.JSON(&j.Usage), store.JSON(&j.Denied), j.crashes, j.again, j.exempt, j.told, j.header, j.reply,
		store.JSON(&j.handover), store.At(j.silentSince), j.ID)
	return err
}

// move saves j in a new state.
func (s *Scheduler) move(tx *store.Tx, j job, to State) error {
	if to == Queued {
		j.Cause = ""
		tx.AfterCommit(s.wakeUp.Raise)
	}
	if j.State == Asking { // unless it has just been answered, its question goes with it
		if err := question.Close(tx, question.Permission, j.ID, question.Withdrawn); err != nil {
			return err
		}
		tx.AfterCommit(s.wakeUp.Raise)
	}
	j.State, j.Since = to, s.now()
	return save(tx, j)
}

// closeAnswered finishes the turns whose request has been closed by other means: by a
// pull agent, or by a later turn.
func closeAnswered(tx *store.Tx) error {
	open, err := inbox.OpenRequests(inTx, tx, inbox.Among(`SELECT request_id FROM turns WHERE state IN ('offered', 'waiting')`))
	if err == nil {
		_, err = tx.Exec(`UPDATE turns SET state = 'answered' WHERE state IN ('offered', 'waiting')
			AND request_id NOT IN (SELECT value FROM json_each(?))`, store.JSON(&open))
	}
	return err
}
