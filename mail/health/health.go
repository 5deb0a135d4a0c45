// Package health is the one list of problems. The console's header, `status --check`,
// the doctor, the metrics and the alerts all read it, so none is green while another is red.
package health

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"correo/agents/base/remedy"
)

// Kind is what a problem is about.
type Kind string

// The kinds of problem, the gravest first.
const (
	Stopped    Kind = "engine" // none is running
	Database   Kind = "database"
	NoMailbox  Kind = "mailbox"
	Connecting Kind = "connecting" // which passes by itself
	Reading    Kind = "reading"
	Sending    Kind = "sending"
	Deferred   Kind = "deferred" // a mail cannot be taken in, and is tried again
	Config     Kind = "config"
	Queue      Kind = "queue"    // turns cannot be started or stored
	Paused     Kind = "paused"   // every agent is
	Limit      Kind = "limit"    // a daily limit holds every new request
	Failing    Kind = "agent"    // its turns fail
	Unready    Kind = "unready"  // an agent lacks its program, folder or key
	Removed    Kind = "removed"  // work is held for an agent that an edit has removed
	Unlisted   Kind = "unlisted" // work is held for someone who is off the list, or a setting names them
	Schedule   Kind = "schedule" // one has paused itself
	Copying    Kind = "copying"  // replies cannot be filed in Sent
	API        Kind = "api"
	Metrics    Kind = "metrics"
	Pruning    Kind = "pruning"
)

var order = []Kind{
	Stopped, Database, NoMailbox, Connecting, Reading, Sending, Deferred, Config, Queue, Paused, Limit,
	Failing, Unready, Removed, Unlisted, Schedule, Copying, API, Metrics, Pruning,
}

// HasOwnField reports whether the status shows this kind in a field of its own.
func (k Kind) HasOwnField() bool {
	return k == Stopped || k == NoMailbox || k == Connecting || k == Reading || k == Sending
}

// HoldsEverything reports whether nobody gets an answer while this kind stands.
func (k Kind) HoldsEverything() bool {
	return slices.Contains([]Kind{Stopped, Database, Reading, Sending, Queue, Paused, Limit}, k)
}

// Problem is something that stands until it is fixed.
type Problem struct {
	Kind    Kind   `json:"kind"`
	Subject string `json:"subject,omitempty"` // the agent, schedule or setting, where there can be several
	Cause   string `json:"cause"`
	Remedy  string `json:"remedy,omitempty"`
	// Detail may hold an agent's stderr, so it is shown to the operator and never mailed.
	Detail string    `json:"detail,omitempty"`
	Since  time.Time `json:"since,omitzero"`
}

// Of makes a problem of an error, with its remedy.
func Of(kind Kind, subject string, err error) Problem {
	cause, step := remedy.Split(err)
	return Problem{Kind: kind, Subject: subject, Cause: cause, Remedy: step}
}

// Key tells a problem from all others that stand.
func (p Problem) Key() string { return strings.TrimSpace(string(p.Kind) + " " + p.Subject) }

func (p Problem) String() string { return strings.TrimSuffix(p.Cause+"; "+p.Remedy, "; ") }

// List is safe for concurrent use.
type List struct {
	look     func(context.Context) []Problem
	announce func(Problem)

	mu       sync.Mutex
	reported map[Kind]Problem
	since    map[string]time.Time
}

// NewList returns a list of what look finds at each moment, and of what is reported
// with [List.Set]. announce hears of each new one of those.
func NewList(look func(context.Context) []Problem, announce func(Problem)) *List {
	return &List{look: look, announce: announce, reported: map[Kind]Problem{}}
}

// Set reports a fault, or with nil its end.
func (l *List) Set(kind Kind, err error) {
	l.mu.Lock()
	old := l.reported[kind]
	delete(l.reported, kind)
	if err != nil {
		l.reported[kind] = Of(kind, "", err)
	}
	now := l.reported[kind]
	l.mu.Unlock()
	if err != nil && now != old {
		l.announce(now)
	}
}

// All returns what stands, the gravest first. It is never nil.
func (l *List) All(ctx context.Context) []Problem {
	all := append([]Problem{}, l.look(ctx)...)
	l.mu.Lock()
	defer l.mu.Unlock()
	all = slices.AppendSeq(all, maps.Values(l.reported))
	slices.SortStableFunc(all, func(a, b Problem) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	since := map[string]time.Time{}
	for i, p := range all {
		all[i].Since = cmp.Or(p.Since, l.since[p.Key()], time.Now())
		since[p.Key()] = all[i].Since
	}
	if ctx.Err() == nil { // or else some may have been missed, and would seem new next time
		l.since = since
	}
	return all
}
