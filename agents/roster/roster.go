// Package roster holds the agents of config.yaml and the common limits, as they are in force.
package roster

import (
	"context"
	"fmt"
	"sync"
	"time"

	"correo/agents/directory"
	"correo/agents/runner"
)

// Agent is an agent of config.yaml. A pull agent needs only the Name of its Spec.
type Agent struct {
	runner.Spec
	Pull     bool
	Review   bool   // its answers to mail wait as drafts
	Reviewer string // the address that is asked about each draft, if any
	Parallel int    // conversations at once; 0 is one
	Steer    bool   // a mail interrupts the running turn of its conversation
	Verify   bool
	Address  string
	Card     directory.Card
	Limits   Limits
}

// Limits hold further requests once they are reached. Zero is no limit.
//
// The common limits count all agents together, and an agent's own apply beside
// them, except that its ThreadTurnsPerHour replaces the common one.
type Limits struct {
	TurnsPerDay        int
	ThreadTurnsPerHour int
	CostPerDay         float64 // US dollars
	TokensPerDay       int
	// NoteAfter holds nothing. It is how long a person hears nothing before one note, and is only a common limit.
	NoteAfter time.Duration
}

// Roster is safe for concurrent use.
type Roster struct {
	directory *directory.Directory

	mu     sync.Mutex
	agents []Agent
	limits Limits
}

// New returns a roster that has no agents yet.
func New(dir *directory.Directory) *Roster { return &Roster{directory: dir} }

// Configure applies the agents and the common limits at once, also to the
// directory. A running turn ends under the settings that it began with.
func (r *Roster) Configure(ctx context.Context, agents []Agent, limits Limits) error {
	r.mu.Lock()
	r.agents, r.limits = agents, limits
	r.mu.Unlock()
	var listed []directory.Agent
	for _, a := range agents {
		listed = append(listed, directory.Agent{Name: a.Name, Address: a.Address, Pull: a.Pull, Verify: a.Verify, Card: a.Card})
	}
	if err := r.directory.Sync(ctx, listed); err != nil {
		return fmt.Errorf("apply the agents: %w", err)
	}
	return nil
}

// Agents returns them all. The caller must not change the slice.
func (r *Roster) Agents() []Agent {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.agents
}

// Limits returns the common limits.
func (r *Roster) Limits() Limits {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.limits
}

// Named returns the agent of that name, or the zero Agent.
func (r *Roster) Named(name string) (Agent, bool) {
	agents := r.Agents()
	for i := range agents {
		if agents[i].Name == name {
			return agents[i], true
		}
	}
	return Agent{}, false
}

// Has reports whether an agent is configured.
func (r *Roster) Has(name string) bool {
	_, ok := r.Named(name)
	return ok
}
