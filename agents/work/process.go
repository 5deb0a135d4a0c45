package work

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"correo/agents/store"
)

// processes are the turns that this process is running, by request.
type processes struct {
	mu      sync.Mutex
	running map[int64]*process
	// markers is the folder for an empty file about each cancellation that the database has refused.
	// Such a file needs no room on the disk, and outlasts a restart.
	markers string
}

func (p *processes) marker(request int64) string {
	return filepath.Join(p.markers, fmt.Sprint("cancelled-", request))
}

// takeMarker reports whether a request has a marker, which goes once the transaction is stored.
func (p *processes) takeMarker(tx *store.Tx, request int64) bool {
	if _, err := os.Stat(p.marker(request)); err != nil {
		return false
	}
	tx.AfterCommit(func() { _ = os.Remove(p.marker(request)) }) // it was made, so it can be removed
	return true
}

type process struct {
	turn  int64
	agent string
	stop  func()
	// cancelled is a cancellation that the database has refused.
	cancelled *reason
}

// Track has stop called if the request is cancelled or merged, until forget is called. Call it
// in the transaction that starts the turn, so that no cancellation can slip between the two.
func (s *Service) Track(r Request, stop func()) (forget func()) {
	p := &s.processes
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running == nil {
		p.running = map[int64]*process{}
	}
	p.running[r.ID] = &process{turn: r.Turn, agent: r.Agent, stop: stop}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.running, r.ID)
	}
}

// stopAfterCommit ends the process that a request has just now, if it has one.
func (p *processes) stopAfterCommit(tx *store.Tx, request int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if running, ok := p.running[request]; ok {
		tx.AfterCommit(running.stop)
	}
}

// cancelUnstored stops a turn whose cancellation the database has refused, since that turn may be
// what fills the disk. The cancellation is stored with the turn's result, once there is room.
func (p *processes) cancelUnstored(turn int64, why func(agent string) reason) (wasRunning bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for request, running := range p.running {
		if turn == running.turn || turn == request {
			running.cancelled = new(why(running.agent))
			_ = os.WriteFile(p.marker(request), nil, 0o600) // without it, only a restart forgets this
			running.stop()
			return true
		}
	}
	return false
}

func (p *processes) unstoredCancellation(tx *store.Tx, request int64) *reason {
	p.mu.Lock()
	defer p.mu.Unlock()
	running, ok := p.running[request]
	if !ok || running.cancelled == nil {
		return nil
	}
	p.takeMarker(tx, request)
	return running.cancelled
}
