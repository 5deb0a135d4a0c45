package history

import (
	"context"
	"slices"
	"time"

	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/runner/tool"
	"correo/agents/sandbox/proxy"
	"correo/agents/work"
)

const maxConversations = 200

// Turn is an agent's work on one message: a request, or a colleague's answer.
type Turn struct {
	ID    int64      `json:"id"` // the message's
	State TurnState  `json:"state"`
	Since time.Time  `json:"since"`
	Cause string     `json:"cause,omitempty"` // why it is held or has no answer; for the operator alone
	Usage tool.Usage `json:"usage,omitzero"`
	// Denied lists the tools that the agent asked for and was refused.
	Denied []string `json:"denied,omitempty"`
	// Question is the one that it is asking.
	Question int64 `json:"question,omitempty"`
	// Work and RefusedHosts are left out of lists.
	Work         Work            `json:"work,omitzero"`
	RefusedHosts []proxy.Refusal `json:"blocked,omitempty"`
}

// showTurn gives a request's present turn that request's state. An earlier one has ended
// well, and a later one has yet to start, unless the request has been given up or merged.
func showTurn(r work.Request, t work.Turn) Turn {
	shown := Turn{ID: t.ID, Since: t.Since, Usage: t.Usage, Denied: t.Denied}
	switch {
	case t.ID == r.Turn:
		shown.State, shown.Since, shown.Cause, shown.Question = names[r.State].turn, r.Since, r.Cause, r.Question
	case r.State.GivenUp():
		shown.State, shown.Cause = TurnCancelled, r.Cause
	case r.State == work.Merged:
		shown.State = TurnMerged
	case !r.State.InHand():
		shown.State = TurnAnswered
	case t.ID > r.Turn:
		shown.State = TurnQueued
	case r.State == work.Waiting:
		shown.State = TurnAnswered
	default:
		shown.State = TurnWaiting
	}
	return shown
}

// turnsOf returns the turns of some requests, by id.
func (h *Reader) turnsOf(ctx context.Context, requests []work.Request) (map[int64]Turn, error) {
	byID := map[int64]work.Request{}
	for _, r := range requests {
		byID[r.ID] = r
	}
	stored, err := work.TurnsOf(ctx, h.db, requests)
	turns := map[int64]Turn{}
	for _, t := range stored {
		turns[t.ID] = showTurn(byID[t.Request], t)
	}
	return turns, err
}

// Summary is one line about a conversation. All but Turns is of its latest request.
type Summary struct {
	Agent   string      `json:"agent"`
	Thread  string      `json:"thread"`
	Subject string      `json:"subject"` // without one, its first words
	From    work.Sender `json:"from"`
	State   State       `json:"state"`
	Turns   int         `json:"turns"`
	Last    Turn        `json:"last"`
}

// Conversations lists an agent's most recent conversations, the latest first.
func (h *Reader) Conversations(ctx context.Context, agent string) ([]Summary, error) {
	latest, err := work.LatestOfEachThread(ctx, h.db, agent, maxConversations)
	if err != nil {
		return nil, err
	}
	openings, err := inbox.Excerpts(ctx, h.db, work.IDs(latest), work.OpeningChars)
	if err != nil {
		return nil, err
	}
	turns, err := h.turnsOf(ctx, latest)
	if err != nil {
		return nil, err
	}
	all := make([]Summary, len(latest))
	for i, r := range latest {
		count, err := work.CountTurns(ctx, h.db, agent, r.Thread)
		if err != nil {
			return nil, err
		}
		all[i] = Summary{
			Agent: agent, Thread: r.Thread, Subject: Title(r, openings[r.ID]), From: h.sender(r.From),
			State: Name(r.State), Turns: count, Last: turns[r.Turn],
		}
	}
	return all, nil
}

// Line is one message of a conversation.
type Line struct {
	inbox.Message
	FromName string `json:"from_name"`
	ToName   string `json:"to_name"`
	Own      bool   `json:"own"`            // the agent sent it
	Draft    bool   `json:"draft"`          // its ID is what SendDraft takes
	Turn     *Turn  `json:"turn,omitempty"` // the turn that it started
	// State is its request's, if that turn is the request's present one.
	State State `json:"state,omitempty"`
	// ByOperator marks an answer that the operator wrote in the agent's place.
	ByOperator bool   `json:"by_operator,omitempty"`
	Change     Change `json:"change,omitzero"` // that an answer showed
}

// Conversation returns an agent's part of a thread, oldest first, with what the
// agent asked of colleagues for it and what they answered.
func (h *Reader) Conversation(ctx context.Context, agent, thread string) ([]Line, error) {
	requests, err := work.InThread(ctx, h.db, agent, thread)
	if err != nil {
		return nil, err
	}
	id := directory.AgentID(agent)
	messages, err := inbox.Conversation(ctx, h.db, id, thread, work.IDs(requests))
	if err != nil {
		return nil, err
	}
	if len(messages) == 0 {
		return nil, refusal.NotFound.Errorf("%s has no conversation %q", agent, thread)
	}
	turns, err := h.turnsOf(ctx, requests)
	if err != nil {
		return nil, err
	}
	drafts, err := work.DraftIDs(ctx, h.db)
	if err != nil {
		return nil, err
	}
	states := map[int64]State{}
	for _, r := range requests {
		states[r.Turn] = Name(r.State)
	}
	lines := make([]Line, len(messages))
	for i, m := range messages {
		lines[i] = Line{
			Message: m, FromName: h.sender(m.From).Name, ToName: h.sender(m.To).Name,
			Own: m.From.ID == id, Draft: slices.Contains(drafts, m.ID), State: states[m.ID],
		}
		if turn, started := turns[m.ID]; started {
			lines[i].Turn = &turn
		}
		if err := h.addWork(ctx, &lines[i]); err != nil {
			return nil, err
		}
	}
	return lines, nil
}

// addWork adds what Correo has seen of the turn that a message started, or of the work behind an answer.
func (h *Reader) addWork(ctx context.Context, line *Line) error {
	if line.Turn != nil {
		done, err := work.DoneIn(ctx, h.db, line.ID)
		line.Turn.Work = workOf(done)
		line.Turn.RefusedHosts = done.Activity.RefusedHosts
		return err
	}
	report, err := work.ReportOn(ctx, h.db, line.ID)
	line.ByOperator = report.ByOperator
	if c := report.Change; c != nil {
		line.Change = Change{Files: c.FileCount, Added: c.Added, Removed: c.Removed}
	}
	return err
}
