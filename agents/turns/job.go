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

// Schema creates the package's tables, after those of the inbox.
const Schema = `
CREATE TABLE turns (
	id         INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
	request_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
	agent      TEXT NOT NULL,
	thread     TEXT NOT NULL,
	from_kind  TEXT NOT NULL,
	from_id    TEXT NOT NULL,
	entry      TEXT NOT NULL,
	subject    TEXT NOT NULL,
	state      TEXT NOT NULL,
	since      INTEGER NOT NULL,
	cause      TEXT NOT NULL DEFAULT '',
	usage      TEXT NOT NULL DEFAULT '{}',
	denied     TEXT NOT NULL DEFAULT '[]',
	crashes    INTEGER NOT NULL DEFAULT 0,
	again      INTEGER NOT NULL DEFAULT 0,
	exempt     INTEGER NOT NULL DEFAULT 0,
	told       INTEGER NOT NULL DEFAULT 0,
	header     TEXT NOT NULL DEFAULT '',
	reply_id   INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX turns_state ON turns (state, agent);
CREATE INDEX turns_conversation ON turns (agent, thread);
CREATE INDEX turns_request ON turns (request_id);
CREATE TABLE conversations (
	agent   TEXT NOT NULL,
	thread  TEXT NOT NULL,
	session TEXT NOT NULL, -- the tool's own id for it
	PRIMARY KEY (agent, thread)
) STRICT;
CREATE TABLE starts (
	agent  TEXT NOT NULL,
	thread TEXT NOT NULL,
	at     INTEGER NOT NULL
) STRICT;
CREATE INDEX starts_conversation ON starts (agent, thread, at);
CREATE TABLE spending (
	day           TEXT NOT NULL,
	agent         TEXT NOT NULL,
	turns         INTEGER NOT NULL,
	failures      INTEGER NOT NULL,
	cost          REAL NOT NULL,
	input_tokens  INTEGER NOT NULL,
	output_tokens INTEGER NOT NULL,
	PRIMARY KEY (day, agent)
) STRICT;`

// SteeringSchema adds what a turn takes over from others, and when its sender last heard anything.
const SteeringSchema = `
ALTER TABLE turns ADD COLUMN handover TEXT NOT NULL DEFAULT '{}';
ALTER TABLE turns ADD COLUMN silent_since INTEGER NOT NULL DEFAULT 0;
UPDATE turns SET silent_since = since WHERE state IN ('queued', 'held', 'running', 'offered', 'waiting');`

// State is how far a turn has come.
type State string

// The states of a turn. The last three can be retried.
const (
	Queued    State = "queued"
	Held      State = "held" // by a limit
	Running   State = "running"
	Offered   State = "offered" // in a pull agent's inbox
	Waiting   State = "waiting" // ended, but its request waits on a colleague
	Asking    State = "asking"  // ended at a call that a person must allow
	Answered  State = "answered"
	Merged    State = "merged" // into the turn for a later mail
	Failed    State = "failed"
	Cancelled State = "cancelled"
	Expired   State = "expired"
)

const unfinished = `state IN ('queued', 'held', 'running', 'offered', 'waiting', 'asking')`

// Over reports whether the turn needs nothing more.
func (s State) Over() bool { return s == Answered || s == Merged || s.Retryable() }

// Retryable reports whether the turn ended without an answer.
func (s State) Retryable() bool { return s == Failed || s == Cancelled || s == Expired }

// Turn is an agent's work on one message: a request, or a colleague's answer.
type Turn struct {
	ID    int64        `json:"id"` // the message's
	State State        `json:"state"`
	Since time.Time    `json:"since"`
	Cause string       `json:"cause,omitempty"` // why it is held or has no answer; for the operator alone
	Usage runner.Usage `json:"usage,omitzero"`
	// Denied lists the tools that the agent asked for and was refused.
	Denied []string `json:"denied,omitempty"`
	// Question is the one that it is asking.
	Question int64 `json:"question,omitempty"`
}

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
}

// handover is what a turn is given beside its own message.
type handover struct {
	Earlier     []int64 `json:"earlier,omitempty"` // mails that it answers too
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

// A transaction has its own context, which ends its statements too.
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

// stands reports whether j is still in the state in which it was read. Ending one
// job can end others.
func stands(tx *store.Tx, j job) (bool, error) {
	return store.Column[bool](tx.QueryRow(`SELECT state = ? FROM turns WHERE id = ?`, j.State, j.ID))
}

// eachJob calls f on the jobs that match and still stand, oldest first.
func eachJob(tx *store.Tx, f func(job) error, where string, args ...any) error {
	listed, err := selectJobs(inTx, tx, where+` ORDER BY id`, args...)
	if err != nil {
		return err
	}
	for _, j := range listed {
		unchanged, err := stands(tx, j)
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

// settle finishes the turns whose request has been closed by other means: by a
// pull agent, or by a later turn.
func settle(tx *store.Tx) error {
	open, err := openRequests(inTx, tx, `state IN ('offered', 'waiting')`)
	if err == nil {
		_, err = tx.Exec(`UPDATE turns SET state = 'answered' WHERE state IN ('offered', 'waiting')
			AND request_id NOT IN (SELECT value FROM json_each(?))`, store.JSON(&open))
	}
	return err
}

// openRequests returns the requests of the turns that match, as far as they are still owed an answer.
func openRequests(ctx context.Context, q store.Querier, where string, args ...any) ([]int64, error) {
	requests, err := store.All(ctx, q, store.Column[int64], `SELECT request_id FROM turns WHERE `+where, args...)
	if err != nil || len(requests) == 0 {
		return requests, err
	}
	return inbox.OpenRequests(ctx, q, inbox.Among(requests))
}

// end gives up on j's request and on all other work for it. The cause is for the
// operator, and the notice, if there is one, for the sender.
func (s *Scheduler) end(tx *store.Tx, j job, state State, cause, notice string) error {
	request, err := inbox.Load(inTx, tx, j.request)
	if err != nil {
		return err
	}
	j.Cause = cause
	if err := s.move(tx, j, state); err != nil {
		return err
	}
	tx.AfterCommit(func() { s.interrupt(j) })
	s.announce(tx, s.about(j, map[State]EventKind{Failed: TurnFailed, Cancelled: TurnCancelled, Expired: TurnExpired}[state], cause))
	if err := s.inbox.Acknowledge(tx, j.ID); err != nil {
		return err
	}
	return s.abandon(tx, request, notice)
}

// abandon cancels a request, its turns, and whatever colleagues were asked for it.
func (s *Scheduler) abandon(tx *store.Tx, request inbox.Message, notice string) (err error) {
	switch {
	case request.Status.Closed():
	case notice == "":
		err = s.inbox.Mark(tx, request.ID, inbox.Cancelled, "no longer needed")
	default:
		err = s.notify(tx, request, inbox.Cancelled, notice)
	}
	if err != nil {
		return err
	}
	err = eachJob(tx, func(j job) error { return s.end(tx, j, Cancelled, "its request was given up", "") }, `request_id = ? AND +`+unfinished, request.ID)
	if err != nil {
		return err
	}
	return s.abandonAll(tx, "", inbox.StemmingFrom(request.ID))
}

// abandonAll abandons the open requests that match.
func (s *Scheduler) abandonAll(tx *store.Tx, notice string, match inbox.Match) error {
	open, err := inbox.OpenRequests(inTx, tx, match)
	if err != nil {
		return err
	}
	for _, id := range open {
		request, err := inbox.Load(inTx, tx, id)
		if err == nil {
			err = s.abandon(tx, request, notice)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// notify sends a notice. One that cannot be mailed must not stop the queue.
func (s *Scheduler) notify(tx *store.Tx, request inbox.Message, status inbox.Status, text string) error {
	err := s.inbox.Notify(tx, request, status, text)
	if err == nil || !request.From.Kind.Mailed() || store.IsFault(err) {
		return err
	}
	s.announce(tx, Event{Kind: Trouble, Thread: request.Thread, Text: "mail a notice to " + request.From.ID + ": " + err.Error()})
	return nil
}

// interrupt stops j's process, if it has one.
func (s *Scheduler) interrupt(j job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if turn, ok := s.running[j.ID]; ok {
		turn.stop()
	}
}
