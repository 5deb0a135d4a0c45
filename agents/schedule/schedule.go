// Package schedule decides when a request is due: for the operator's schedules, and for what
// agents book on a person's behalf.
//
// A run is an ordinary request in its agent's inbox, under the ordinary limits. It is made in the
// transaction that sets the next time, so a crash neither loses nor repeats one. A schedule has one
// run at a time, and however many times pass while it cannot run, one late run follows.
package schedule

import (
	"context"
	"sync"
	"time"

	"correo/agents/base/wake"
	"correo/agents/inbox"
	"correo/agents/roster"
	"correo/agents/runner"
	"correo/agents/store"
	"correo/agents/work"
)

// Schema creates the package's tables, after those of the inbox.
const Schema = `
CREATE TABLE schedules (
	name      TEXT PRIMARY KEY,
	spec      TEXT NOT NULL,
	owner     TEXT NOT NULL,    -- the person that it was booked for
	root      TEXT NOT NULL,    -- the name of the first in its chain
	depth     INTEGER NOT NULL, -- in that chain
	booked_by INTEGER NOT NULL, -- a request, or 0 for config.yaml
	thread    TEXT NOT NULL,    -- of that request
	announced INTEGER NOT NULL,
	next_at   INTEGER NOT NULL, -- 0 once it is over
	forced    INTEGER NOT NULL,
	paused    TEXT NOT NULL,
	running   INTEGER NOT NULL, -- the request of an unfinished run
	failures  INTEGER NOT NULL,
	last_at   INTEGER NOT NULL,
	last      TEXT NOT NULL,
	cause     TEXT NOT NULL
) STRICT;
CREATE INDEX schedules_due ON schedules (next_at) WHERE paused = '' AND running = 0 AND next_at > 0;
CREATE INDEX schedules_busy ON schedules (running) WHERE running > 0;
CREATE INDEX schedules_forced ON schedules (forced) WHERE forced;
CREATE INDEX schedules_failing ON schedules (failures) WHERE failures > 0;
CREATE INDEX schedules_booked ON schedules (thread) WHERE booked_by > 0;
CREATE TABLE schedule_runs (
	request INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
	thread  TEXT NOT NULL,
	name    TEXT NOT NULL,
	root    TEXT NOT NULL
) STRICT;
CREATE INDEX schedule_runs_thread ON schedule_runs (thread);`

// LatestRunSchema replaces the stored result of a run with its request, whose state is read instead.
// The failures in a row leave the latest run out until it is counted, since its mail may yet bounce.
const LatestRunSchema = `
DROP INDEX schedules_due;
DROP INDEX schedules_busy;
ALTER TABLE schedules RENAME COLUMN running TO request;
ALTER TABLE schedules ADD COLUMN counted INTEGER NOT NULL DEFAULT 0;
UPDATE schedules SET counted = true WHERE request = 0;
UPDATE schedules SET request = coalesce((SELECT max(request) FROM schedule_runs WHERE name = schedules.name), 0) WHERE last = 'reported';
CREATE INDEX schedules_due ON schedules (next_at) WHERE paused = '' AND next_at > 0;`

// RootSchema lets a run find the earlier ones of its schedule.
const RootSchema = `CREATE INDEX schedule_runs_root ON schedule_runs (root)`

// Spec is what runs, and when: at the times of Cron, or without one, once.
type Spec struct {
	Name   string   `json:"name"`
	Agent  string   `json:"agent"`
	Cron   string   `json:"cron,omitempty"`
	Zone   string   `json:"zone,omitempty"`
	To     []string `json:"to"`
	Prompt string   `json:"prompt"`
	Check  []string `json:"check,omitempty"`
	// Note is what an agent has left for its own follow-up of the same task.
	Note string `json:"note,omitempty"`
}

// Result is how a run ended.
type Result string

// The results. A schedule that has never run has none.
const (
	Running   Result = "running"
	Drafted   Result = "draft" // its report waits for review
	Reported  Result = "reported"
	Quiet     Result = "nothing to report"
	Failed    Result = "failed"
	Cancelled Result = "cancelled"
)

// Schedule is one schedule or booking, and where it stands.
type Schedule struct {
	Spec
	When   string    `json:"when"`             // in words
	Owner  string    `json:"owner,omitempty"`  // the person that it was booked for
	Booked bool      `json:"booked"`           // by an agent, and not in config.yaml
	Next   time.Time `json:"next"`             // zero while it is paused
	Paused string    `json:"paused,omitempty"` // why
	Held   string    `json:"held,omitempty"`   // what keeps it from running
	Last   Result    `json:"last"`
	LastAt time.Time `json:"last_at,omitzero"`
	// Checking is set while its check runs.
	Checking bool `json:"checking,omitempty"`
	// Cause is why the last run failed. It may hold stderr, and so is for the operator alone.
	Cause string `json:"cause,omitempty"`
}

// Starter makes a request whose answer starts a thread with each recipient.
type Starter interface {
	Begin(tx *store.Tx, request work.Incoming, to []string) (inbox.Message, error)
}

// Post starts a thread with each recipient, in Correo's own words.
type Post interface {
	Tell(tx *store.Tx, agent, subject, text string, to []string) error
}

// Options are a service's parts. Now may be nil.
type Options struct {
	DB      *store.DB
	Roster  *roster.Roster
	Starter Starter
	Post    Post
	// Check runs a command where a turn of the agent would run.
	Check  func(ctx context.Context, agent string, command []string) (runner.CheckResult, error)
	Listed func(address string) bool
	// CanMail reports whether a report has an address to come from. Until it has, what is due waits.
	CanMail func() bool
	// CatchingUp reports whether mail may lie unread. Bookings wait for that; call [Service.Wake] when it ends.
	CatchingUp func() bool
	// Changed is called after a commit, with a line for the operator if there is one. It must not block.
	Changed func(line string)
	Now     func() time.Time
}

// Service keeps the schedules. All state is in the database, so the operator's actions work
// whether or not [Service.Run] is running.
type Service struct {
	Options
	wakeUp wake.Signal

	mu         sync.Mutex
	checks     map[string]*runningCheck // by name
	configured map[string]bool          // the names in config.yaml
	fault      error
}

// New returns a service over a database that has [Schema].
func New(o Options) *Service {
	if o.Now == nil {
		o.Now = time.Now
	}
	return &Service{Options: o, wakeUp: wake.NewSignal(), checks: map[string]*runningCheck{}}
}

// Wake makes the service look at the clock, and at the runs that may have ended.
func (s *Service) Wake() { s.wakeUp.Raise() }

func (s *Service) changed(tx *store.Tx, line string) {
	tx.AfterCommit(func() {
		s.Wake()
		s.Changed(line)
	})
}
