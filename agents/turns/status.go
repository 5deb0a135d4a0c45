package turns

import (
	"cmp"
	"context"
	"slices"
	"time"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
)

const maxConversations = 200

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

// Status returns where each configured agent stands, by name. It reads only
// indexes of unfinished work, so its cost does not grow with history.
func (s *Scheduler) Status(ctx context.Context) (map[string]Status, error) {
	all := map[string]Status{}
	r := s.current()
	if r == nil {
		return all, nil
	}
	for _, a := range r.agents {
		st, err := s.statusOf(ctx, a)
		if err != nil {
			return nil, err
		}
		all[a.Name] = st
	}
	return all, nil
}

func (s *Scheduler) statusOf(ctx context.Context, a Agent) (Status, error) {
	st, running := s.activity(a)
	err := s.db.QueryRowContext(ctx, `SELECT
		(SELECT count(*) FROM turns WHERE state = 'queued' AND agent = ?1) +
		(SELECT count(*) FROM turns WHERE state = 'running' AND agent = ?1 AND id NOT IN (SELECT value FROM json_each(?2))),
		(SELECT count(*) FROM turns WHERE state = 'held' AND agent = ?1)`, a.Name, store.JSON(&running)).Scan(&st.Queue, &st.Held)
	offered, offeredErr := inbox.CountOpenRequests(ctx, s.db, inbox.Among(`SELECT request_id FROM turns WHERE state = 'offered' AND agent = ?`, a.Name))
	drafts, draftsErr := inbox.CountDrafts(ctx, s.db, directory.AgentID(a.Name))
	today, todayErr := spent(ctx, s.db, `day = ? AND agent = ?`, s.today(), a.Name)
	st.Queue, st.Drafts, st.Today = st.Queue+offered, drafts, today
	return st, cmp.Or(err, offeredErr, draftsErr, todayErr)
}

func (s *Scheduler) activity(a Agent) (st Status, running []int64) {
	running = []int64{}
	if a.Pull {
		if in, err := s.directory.Instance(directory.AgentID(a.Name)); err == nil && in.Online {
			return Status{State: Online}, running
		}
		return Status{State: Offline}, running
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	st.State = Idle
	if last := s.last[a.Name]; last != nil {
		st.Progress = last.progress
	}
	for _, turn := range slices.Backward(s.turnsOf(a.Name)) {
		running = append(running, turn.ID)
		st = Status{State: Working, Running: len(running), Turn: turn.ID, Thread: turn.thread, Since: turn.Since, Progress: turn.progress}
	}
	return st, running
}

// Totals returns what each agent has ever used, by name. Pruning leaves it alone.
func (s *Scheduler) Totals(ctx context.Context) (map[string]Spending, error) {
	names, err := store.All(ctx, s.db, store.Column[string], `SELECT DISTINCT agent FROM spending`)
	totals := map[string]Spending{}
	for i := 0; err == nil && i < len(names); i++ {
		totals[names[i]], err = spent(ctx, s.db, `agent = ?`, names[i])
	}
	return totals, err
}

// Summary is one line about a conversation.
type Summary struct {
	Agent   string `json:"agent"`
	Thread  string `json:"thread"`
	Subject string `json:"subject"` // of the latest request; without one, its first words
	From    Sender `json:"from"`
	Turns   int    `json:"turns"`
	Last    Turn   `json:"last"`
}

// Conversations lists an agent's most recent conversations, the latest first.
func (s *Scheduler) Conversations(ctx context.Context, agent string) ([]Summary, error) {
	latest, err := selectJobs(ctx, s.db, `id IN (SELECT max(id) FROM turns WHERE agent = ? GROUP BY thread) ORDER BY id DESC LIMIT ?`,
		agent, maxConversations)
	if err != nil {
		return nil, err
	}
	requests, err := inbox.Excerpts(ctx, s.db, requestsOf(latest), openingChars)
	all := make([]Summary, len(latest))
	for i := 0; err == nil && i < len(latest); i++ {
		j, request := latest[i], requests[latest[i].request]
		all[i] = Summary{Agent: agent, Thread: j.thread, Subject: cmp.Or(j.subject, label(request.Text)), From: s.sender(j.from), Last: j.shown(request.Status)}
		err = s.db.QueryRowContext(ctx, `SELECT count(*) FROM turns WHERE agent = ? AND thread = ?`, agent, j.thread).Scan(&all[i].Turns)
	}
	return all, err
}

func requestsOf(jobs []job) []int64 {
	ids := make([]int64, len(jobs))
	for i, j := range jobs {
		ids[i] = j.request
	}
	return ids
}

// shown is the turn as [settle] will leave it, given its request's status.
func (j job) shown(request inbox.Status) Turn {
	if j.State == Offered && request.Closed() {
		j.State = Answered
	}
	return j.Turn
}

// Line is one message of a conversation. The engine keeps a mailed reply's
// delivery under its ID.
type Line struct {
	inbox.Message
	FromName string `json:"from_name"`
	ToName   string `json:"to_name"`
	Own      bool   `json:"own"`            // the agent sent it
	Draft    bool   `json:"draft"`          // its ID is what SendDraft takes
	Turn     *Turn  `json:"turn,omitempty"` // the turn that it started
}

// Conversation returns an agent's part of a thread, oldest first, with what the
// agent asked of colleagues for it and what they answered.
func (s *Scheduler) Conversation(ctx context.Context, agent, thread string) ([]Line, error) {
	id := directory.AgentID(agent)
	jobs, err := selectJobs(ctx, s.db, `agent = ? AND thread = ?`, agent, thread)
	if err != nil {
		return nil, err
	}
	messages, err := inbox.Conversation(ctx, s.db, id, thread, requestsOf(jobs))
	if err != nil {
		return nil, err
	}
	if len(messages) == 0 {
		return nil, refusal.NotFound.Errorf("%s has no conversation %q", agent, thread)
	}
	started := map[int64]job{}
	for _, j := range jobs {
		started[j.ID] = j
	}
	lines := make([]Line, len(messages))
	for i, m := range messages {
		lines[i] = Line{
			Message: m, FromName: s.sender(m.From).Name, ToName: s.sender(m.To).Name,
			Own: m.From.ID == id, Draft: m.IsDraft(),
		}
		if j, ok := started[m.ID]; ok {
			lines[i].Turn = new(j.shown(m.Status))
		}
	}
	return lines, nil
}
