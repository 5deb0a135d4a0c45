package turns

import (
	"context"
	"time"

	"correo/agents/directory"
	"correo/agents/roster"
	"correo/agents/work"
)

// Activity is what an agent is doing.
type Activity string

// A pull agent is online or offline; any other is working or idle.
const (
	Idle    Activity = "idle"
	Working Activity = "working"
	Online  Activity = "online"
	Offline Activity = "offline"
)

// Status is where one agent stands.
type Status struct {
	State Activity `json:"state"`
	// Queue counts the requests that wait for a turn, or for a pull agent's answer.
	Queue  int      `json:"queue"`
	Held   int      `json:"held"`
	Drafts int      `json:"drafts"`
	Asking int      `json:"asking"` // the requests that have stopped at a question
	Paused bool     `json:"paused"`
	Today  Spending `json:"today"`
	// Running counts its turns. The fields below are of the oldest.
	Running int       `json:"running,omitempty"`
	Turn    int64     `json:"turn,omitempty"`
	Thread  string    `json:"thread,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Progress is the end of what the running or the last turn reported.
	Progress []string `json:"progress,omitempty"`
}

// Label is the state for a person to read. An agent that is not working may be paused, or waiting for a yes.
func (s Status) Label() string {
	switch {
	case s.Paused && s.State == Working:
		return "pausing"
	case s.Paused:
		return "paused"
	case s.Asking > 0 && s.State != Working:
		return "asking"
	}
	return string(s.State)
}

// Status returns where each configured agent stands, by name. Its cost does not grow with history.
func (d *Dispatcher) Status(ctx context.Context) (map[string]Status, error) {
	all := map[string]Status{}
	for _, a := range d.roster.Agents() {
		status, err := d.statusOf(ctx, a)
		if err != nil {
			return nil, err
		}
		all[a.Name] = status
	}
	return all, nil
}

func (d *Dispatcher) statusOf(ctx context.Context, a roster.Agent) (Status, error) {
	status := d.activity(a)
	counts, err := work.Count(ctx, d.db, a.Name)
	if err != nil {
		return Status{}, err
	}
	cutShort := max(0, counts.Running-status.Running) // or only just started
	status.Queue, status.Held, status.Drafts = counts.Queued+cutShort, counts.Held, counts.Drafts
	status.Asking = counts.Asking
	if status.Paused, err = work.IsPaused(ctx, d.db, a.Name); err != nil {
		return Status{}, err
	}
	status.Today, err = spent(ctx, d.db, `day = ? AND agent = ?`, d.meter.today(), a.Name)
	return status, err
}

func (d *Dispatcher) activity(a roster.Agent) Status {
	if a.Pull {
		if in, err := d.directory.Instance(directory.AgentID(a.Name)); err == nil && in.Online {
			return Status{State: Online}
		}
		return Status{State: Offline}
	}
	attempts := d.attemptsOf(a.Name)
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(attempts) > 0 {
		oldest := attempts[0]
		return Status{
			State: Working, Running: len(attempts), Progress: oldest.progress(),
			Turn: oldest.request.Turn, Thread: oldest.request.Thread, Since: oldest.request.Since,
		}
	}
	if last := d.last[a.Name]; last != nil {
		return Status{State: Idle, Progress: last.progress()}
	}
	return Status{State: Idle}
}

// Progress is the last line that a request's running turn has reported, or "".
func (d *Dispatcher) Progress(request int64) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if at := d.running[request]; at != nil && at.steps.Count > 0 {
		return at.steps.Kept[len(at.steps.Kept)-1].Text
	}
	return ""
}

// UnstoredSteps are those of a turn's present try, which are stored when that ends.
func (d *Dispatcher) UnstoredSteps(request, turn int64) work.Steps {
	d.mu.Lock()
	defer d.mu.Unlock()
	if at := d.running[request]; at != nil && at.request.Turn == turn {
		return at.steps
	}
	return work.Steps{}
}
