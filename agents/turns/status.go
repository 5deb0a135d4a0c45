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
	Today  Spending `json:"today"`
	// Running counts its turns. The fields below are of the oldest.
	Running int       `json:"running,omitempty"`
	Turn    int64     `json:"turn,omitempty"`
	Thread  string    `json:"thread,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Progress is the end of what the running or the last turn reported.
	Progress []string `json:"progress,omitempty"`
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
			State: Working, Running: len(attempts), Progress: oldest.progress,
			Turn: oldest.request.Turn, Thread: oldest.request.Thread, Since: oldest.request.Since,
		}
	}
	if last := d.last[a.Name]; last != nil {
		return Status{State: Idle, Progress: last.progress}
	}
	return Status{State: Idle}
}

// Progress is the last line that a request's running turn has reported, or "".
func (d *Dispatcher) Progress(request int64) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if at := d.running[request]; at != nil && len(at.progress) > 0 {
		return at.progress[len(at.progress)-1]
	}
	return ""
}
