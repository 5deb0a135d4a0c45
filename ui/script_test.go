package ui

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"correo/agents/attachment"
	"correo/agents/directory"
	"correo/agents/history"
	"correo/agents/question"
	"correo/agents/schedule"
	"correo/agents/work"
	"correo/agents/workspace"
	"correo/mail/config"
	"correo/mail/config/absent"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/outbox"
	"correo/mail/receipt"
)

// world is everything that a scripted engine can show.
type world struct {
	Status    control.Status
	Events    []feed.Event
	Requests  []history.Request
	Dropped   []control.DropSender
	Schedules []schedule.Schedule
	Waiting   []control.Mail
	Threads   []history.Summary
	Lines     []control.Line
	Directory []directory.Match
	Receipts  []receipt.Receipt
	Stats     receipt.Stats
	Turn      history.Details
	Files     []attachment.File
	Workspace workspace.Workspace
	Absence   control.Absence
	Owed      absent.Tally
}

// script is an operator that shows a world and notes what it is asked to do.
// What needs a real engine is tried on one, through a terminal.
type script struct {
	control.Operator

	mu      sync.Mutex
	world   world
	version uint64
	changed chan struct{}
	down    bool
	calls   []string
	refuse  map[string]error // by action
	// connect, if set, stands in for the sign-ins.
	connect func(context.Context) (control.Connected, error)
}

func newScript(w world) *script {
	return &script{world: w, version: 1, changed: make(chan struct{}), refuse: map[string]error{}}
}

func (s *script) change(edit func(*world)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.world)
	s.version++
	close(s.changed)
	s.changed = make(chan struct{})
}

// snapshot is a deep copy, as the socket would give.
func (s *script) snapshot() (w world) {
	s.mu.Lock()
	defer s.mu.Unlock()
	raw, _ := json.Marshal(s.world)
	_ = json.Unmarshal(raw, &w)
	return w
}

func (s *script) Next(ctx context.Context, from feed.Cursor) (control.Update, error) {
	for {
		s.mu.Lock()
		version, changed, down := s.version, s.changed, s.down
		s.mu.Unlock()
		switch {
		case down:
			return control.Update{}, control.ErrNoEngine
		case version != from.Version:
			w := s.snapshot()
			return control.Update{Cursor: feed.Cursor{Version: version}, Status: w.Status, Events: w.Events, Reset: from.Version == 0}, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return control.Update{}, ctx.Err()
		}
	}
}

func (s *script) did(action string, args ...any) (control.Outcome, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, strings.TrimSuffix(fmt.Sprintln(append([]any{action}, args...)...), "\n"))
	return control.Outcome{Text: action + " is done."}, s.refuse[action]
}

func (s *script) called() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.calls, "; ")
}

type (
	ctx     = context.Context
	outcome = control.Outcome
)

func (s *script) Allow(_ ctx, e string) (outcome, error)        { return s.did("Allow", e) }
func (s *script) Deny(_ ctx, e string) (outcome, error)         { return s.did("Deny", e) }
func (s *script) AddAlias(_ ctx, e string) (outcome, error)     { return s.did("AddAlias", e) }
func (s *script) RemoveAlias(_ ctx, e string) (outcome, error)  { return s.did("RemoveAlias", e) }
func (s *script) Disconnect(ctx) (outcome, error)               { return s.did("Disconnect") }
func (s *script) Rejudge(_ ctx, id int64) (outcome, error)      { return s.did("Rejudge", id) }
func (s *script) Cure(_ ctx, id int64) (outcome, error)         { return s.did("Cure", id) }
func (s *script) RemoveAgent(_ ctx, a string) (outcome, error)  { return s.did("RemoveAgent", a) }
func (s *script) SetDefault(_ ctx, a string) (outcome, error)   { return s.did("SetDefault", a) }
func (s *script) CancelTurn(_ ctx, id int64) (outcome, error)   { return s.did("CancelTurn", id) }
func (s *script) RetryTurn(_ ctx, id int64) (outcome, error)    { return s.did("RetryTurn", id) }
func (s *script) SendDraft(_ ctx, id int64) (outcome, error)    { return s.did("SendDraft", id) }
func (s *script) DiscardDraft(_ ctx, id int64) (outcome, error) { return s.did("DiscardDraft", id) }
func (s *script) RetrySend(_ ctx, id int64) (outcome, error)    { return s.did("RetrySend", id) }
func (s *script) Revoke(_ ctx, id string) (outcome, error)      { return s.did("Revoke", id) }
func (s *script) PasteOAuth(_ ctx, url string) (outcome, error) { return s.did("PasteOAuth", url) }

func (s *script) Release(_ ctx, which work.Selection) (outcome, error) {
	return s.did("Release", which)
}
func (s *script) SetSecret(_ ctx, key control.Secret) (outcome, error) {
	return s.did("SetSecret", key)
}
func (s *script) Trial(_ ctx, a config.Agent) (outcome, error) { return s.did("Trial", compact(a)) }
func (s *script) EditAgent(_ ctx, a config.Agent) (outcome, error) {
	return s.did("EditAgent", compact(a))
}

func compact(v any) string {
	raw, _ := json.Marshal(v)
	return strings.ReplaceAll(string(raw), `"`, "")
}

func (s *script) AddAgent(_ ctx, a config.Agent) (control.AgentAdded, error) {
	o, err := s.did("AddAgent", compact(a))
	added := control.AgentAdded{Outcome: o, Name: a.Name, Address: "agents+" + a.Name + "@example.com"}
	if a.Pull {
		added.Token = "token-of-" + a.Name
	}
	s.change(func(w *world) {
		w.Status.Agents = append(w.Status.Agents, control.AgentStatus{Agent: a, Address: added.Address})
	})
	return added, err
}

func (s *script) RenewToken(_ ctx, agent string) (control.AgentAdded, error) {
	return control.AgentAdded{Name: agent, Token: "next-token"}, nil
}

func (s *script) SetCarrier(_ ctx, c control.CarrierChoice) (control.CarrierSet, error) {
	o, err := s.did("SetCarrier", compact(c.Carrier), c.Key)
	if !c.IfWorking {
		err = errors.New("the console saved a carrier unchecked")
	}
	return control.CarrierSet{Outcome: o, Working: true}, err
}

func (s *script) Connect(ctx ctx, c control.Connection) (control.Connected, error) {
	box := c.Mailbox
	o, err := s.did("Connect", box.Address, box.IMAP, box.SMTP, box.OAuth.ClientID+c.Password)
	if s.connect != nil {
		return s.connect(ctx)
	}
	return control.Connected{Outcome: o, Address: box.Address, Secrets: "keyring"}, err
}

func (s *script) BeginOAuth(_ ctx, o control.OAuthStart) (control.OAuthPrompt, error) {
	_, err := s.did("BeginOAuth", o.Client.Provider, o.Client.ClientID, o.Device)
	if o.Device {
		return control.OAuthPrompt{URL: "https://login.example.com/device", Code: "WDJB-MJHT"}, err
	}
	return control.OAuthPrompt{URL: "https://login.example.com/authorize"}, err
}

func (s *script) Ask(_ ctx, q control.Prompt) (control.Asked, error) {
	_, err := s.did("Ask", q.Agent, q.Text)
	return control.Asked{Thread: "typed"}, err
}

func (s *script) Presets(ctx) ([]control.Preset, error) {
	return []control.Preset{{Name: "claude", Title: "Claude Code", Installed: true}, {Name: "codex", Title: "Codex"}}, nil
}

func (s *script) InspectFolder(_ ctx, dir string) (workspace.Offer, error) {
	if dir != "~/shop" {
		return workspace.Offer{}, nil
	}
	return workspace.Offer{Repository: true, Remote: "origin"}, nil
}

func (s *script) Doctor(ctx) ([]control.Check, error) {
	return []control.Check{{Name: "sending", Result: control.Fail, Detail: "the key is refused", Remedy: "Paste a new one."}}, nil
}

func (s *script) DropSenders(ctx, gate.Reason) ([]control.DropSender, error) {
	return s.snapshot().Dropped, nil
}
func (s *script) Requests(ctx, int) ([]history.Request, error) { return s.snapshot().Requests, nil }
func (s *script) Replies(ctx) ([]outbox.Entry, error) {
	return s.snapshot().Status.Sending.Replies, nil
}
func (s *script) Waiting(ctx, string) (control.Mails, error) {
	return control.Mails{Mails: s.snapshot().Waiting}, nil
}
func (s *script) AnswerWaiting(_ ctx, e string) (outcome, error)        { return s.did("AnswerWaiting", e) }
func (s *script) Dismiss(_ ctx, id int64) (outcome, error)              { return s.did("Dismiss", id) }
func (s *script) RedoDraft(_ ctx, d control.DraftText) (outcome, error) { return s.did("RedoDraft", d) }

func (s *script) Schedules(ctx) ([]schedule.Schedule, error)      { return s.snapshot().Schedules, nil }
func (s *script) RunSchedule(_ ctx, name string) (outcome, error) { return s.did("RunSchedule", name) }
func (s *script) PauseSchedule(_ ctx, name string) (outcome, error) {
	return s.did("PauseSchedule", name)
}
func (s *script) ResumeSchedule(_ ctx, name string) (outcome, error) {
	return s.did("ResumeSchedule", name)
}
func (s *script) RemoveSchedule(_ ctx, name string) (outcome, error) {
	return s.did("RemoveSchedule", name)
}
func (s *script) AddSchedule(_ ctx, c config.Schedule) (outcome, error) {
	return s.did("AddSchedule", compact(c))
}
func (s *script) EditSchedule(_ ctx, c config.Schedule) (outcome, error) {
	return s.did("EditSchedule", compact(c))
}
func (s *script) AnswerQuestion(_ ctx, d control.Decision) (outcome, error) {
	return s.did("AnswerQuestion", d)
}

func (s *script) SetPreferences(ctx, control.Preferences) (outcome, error) { return outcome{}, nil }

func (s *script) Questions(ctx) ([]question.Question, error) {
	return []question.Question{{ID: 4, Agent: "scout", Addressee: "eli@squad.test", Topic: "Bash", Text: "git push --delete origin old-login\u202e"}}, nil
}

func (s *script) AllowDropped(_ ctx, id int64) (control.Allowed, error) {
	o, err := s.did("AllowDropped", id)
	return control.Allowed{Outcome: o, Entry: "bo@elsewhere.test"}, err
}

func (s *script) Usage(ctx, int) (history.Usage, error) {
	return history.Usage{Senders: []history.SenderUsage{
		{Sender: "eli@squad.test", Used: history.Used{Turns: 20, Cost: 0.1}, Last: ago(100)},
		{Sender: "ana@example.com", Used: history.Used{Turns: 14, Cost: 1.25}, Last: ago(12)},
		{Sender: "flo@squad.test", Used: history.Used{Turns: 2}, Last: ago(90000)},
	}}, nil
}

func (s *script) Why(ctx, string) (found control.Mails, err error) {
	for _, r := range s.snapshot().Requests[:min(1, len(s.snapshot().Requests))] {
		found.Mails = append(found.Mails, control.Mail{At: r.At, Subject: r.Subject, Admitted: true, State: r.State, Agent: r.Agent, Thread: r.Thread})
	}
	for _, d := range s.snapshot().Dropped {
		found.Mails = append(found.Mails, control.Mail{
			At: d.At, From: d.From, Subject: d.Subject, Reason: gate.NotListed, State: control.MailDropped, Why: d.Why, Drop: d.ID,
		})
	}
	return found, nil
}

func (s *script) SearchConversations(_ ctx, words string) (found []history.Found, err error) {
	for _, line := range s.snapshot().Lines {
		if words != "" && strings.Contains(line.Text, words) {
			found = append(found, history.Found{
				Agent: "scout", Thread: "budget", Sender: line.FromName, Subject: line.Subject, Snippet: line.Text, At: line.CreatedAt,
			})
		}
	}
	return found, nil
}

func (s *script) Conversations(ctx, string) ([]history.Summary, error) {
	return s.snapshot().Threads, nil
}
func (s *script) Conversation(ctx, control.Thread) ([]control.Line, error) {
	return s.snapshot().Lines, nil
}
func (s *script) Receipts(ctx, int) ([]receipt.Receipt, error) { return s.snapshot().Receipts, nil }
func (s *script) ReceiptStats(ctx) (receipt.Stats, error)      { return s.snapshot().Stats, nil }

func (s *script) Drafts(ctx) (drafts []control.Draft, err error) {
	for _, line := range s.snapshot().Lines {
		if line.Draft {
			drafts = append(drafts, control.Draft{
				DraftAnswer: work.DraftAnswer{Message: line.Message, Agent: line.FromName}, Recipients: []string{line.ToName, "bo@example.com"},
			})
		}
	}
	return drafts, nil
}

func (s *script) Search(_ ctx, q directory.Query) (found []directory.Match, err error) {
	for _, in := range s.snapshot().Directory {
		if strings.Contains(in.Description, q.Text) {
			found = append(found, in)
		}
	}
	return found, nil
}

// noon is the time on every scripted screen.
var noon = time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)

func ago(seconds int) time.Time { return noon.Add(-time.Duration(seconds) * time.Second) }
