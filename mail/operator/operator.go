// Package operator carries out the operator's actions. They come in groups, each
// of which holds only the parts that it acts on; [Operator] puts them together.
package operator

import (
	"fmt"

	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/watch"
)

// Operator is every action, in this process.
type Operator struct {
	*Monitor
	*Diagnostics
	*Mailbox
	*Senders
	*Drops
	*Agents
	*Configuration
	*Carriers
	*Work
	*Review
	*Clones
	*History
	*Scheduling
	*Directory
	*Verification
	*Upkeep
}

var _ control.Operator = Operator{}

// Watcher returns the mailbox's watcher, or why there is none.
type Watcher func() (*watch.Watcher, error)

// Running reports whether the engine is at work, and not only open for one command.
type Running func() bool

// when says how soon queued work will be done.
func (running Running) when() string {
	if !running() {
		return " once an engine is running"
	}
	return ""
}

// said is an action's outcome.
func said(format string, args ...any) control.Outcome {
	return control.Outcome{Text: fmt.Sprintf(format, args...)}
}

// done words the outcome of an action that worked, and shows it on every screen.
func done(events *feed.Feed, err error, format string, args ...any) (control.Outcome, error) {
	if err != nil {
		return control.Outcome{}, err
	}
	events.Touch()
	return said(format, args...), nil
}
