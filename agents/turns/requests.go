package turns

import (
	"context"
	"slices"

	"correo/agents/inbox"
	"correo/agents/store"
)

// Request is something that an agent was asked, with the turn that decides its state.
type Request struct {
	inbox.RequestSummary
	ID      int64
	Agent   string
	Thread  string
	Subject string // without one, its first words
	From    Sender
	// Turn is the one that is unfinished, or else the last. Its Usage is that of them all.
	Turn Turn
	// Progress is the last line that it has reported, while it runs.
	Progress string
}

// LatestRequests returns the ids of the newest requests: everyone's, or one sender's.
func (s *Scheduler) LatestRequests(ctx context.Context, sender string, limit int) ([]int64, error) {
	if sender == "" {
		return store.All(ctx, s.db, store.Column[int64], `SELECT id FROM turns WHERE id = request_id ORDER BY id DESC LIMIT ?`, limit)
	}
	return store.All(ctx, s.db, store.Column[int64], `SELECT id FROM turns WHERE from_id = ? AND id = request_id ORDER BY id DESC LIMIT ?`, sender, limit)
}

// RequestsIn returns the ids of the newest requests that have a turn in one of the states.
func (s *Scheduler) RequestsIn(ctx context.Context, states []State, limit int) ([]int64, error) {
	return store.All(ctx, s.db, store.Column[int64],
		`SELECT request_id FROM turns WHERE state IN (SELECT value FROM json_each(?)) ORDER BY id DESC LIMIT ?`, store.JSON(&states), limit)
}

// Requests returns those of the requests that are still kept, newest first.
func (s *Scheduler) Requests(ctx context.Context, ids []int64) ([]Request, error) {
	jobs, err := selectJobs(ctx, s.db, `request_id IN (SELECT value FROM json_each(?)) ORDER BY request_id DESC, id`, store.JSON(&ids))
	if err != nil {
		return nil, err
	}
	summaries, err := inbox.Summaries(ctx, s.db, ids)
	var all []Request
	for len(jobs) > 0 {
		first := jobs[0]
		n := slices.IndexFunc(jobs, func(j job) bool { return j.request != first.request })
		if n < 0 {
			n = len(jobs)
		}
		if summary, kept := summaries[first.request]; kept {
			turn := decidingTurn(jobs[:n], summary.Status)
			all = append(all, Request{
				RequestSummary: summary, ID: first.request, Agent: first.agent, Thread: first.thread,
				Subject: first.subject + label(summary.Opening), From: s.sender(first.from), Turn: turn, Progress: s.lastProgress(turn.ID),
			})
		}
		jobs = jobs[n:]
	}
	return all, err
}

func decidingTurn(jobs []job, status inbox.Status) Turn {
	// Work in hand counts before a turn that only waits for it, and a failure before the turns that it cancelled.
	rank := func(t Turn) int {
		switch {
		case t.State == Running:
			return 4
		case t.State == Waiting:
			return 2
		case !t.State.Over():
			return 3
		case t.State == Failed || t.State == Expired:
			return 1
		}
		return 0
	}
	deciding := jobs[0].shown(status)
	used := deciding.Usage
	for _, j := range jobs[1:] {
		used.Add(j.Usage)
		if turn := j.shown(status); rank(turn) >= rank(deciding) {
			deciding = turn
		}
	}
	deciding.Usage = used
	return deciding
}

func (s *Scheduler) lastProgress(id int64) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if turn := s.running[id]; turn != nil && len(turn.progress) > 0 {
		return turn.progress[len(turn.progress)-1]
	}
	return ""
}

// Has reports whether an agent is configured.
func (s *Scheduler) Has(agent string) bool {
	_, ok := s.current().named(agent)
	return ok
}

// AgentOf returns the agent that a request is for.
func AgentOf(tx *store.Tx, request int64) (string, error) {
	j, err := loadJob(tx, request)
	return j.agent, err
}
