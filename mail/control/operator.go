// Package control is everything that an operator can do and see, as one
// interface, and the private socket that carries it between processes.
//
// Package operator implements [Operator]; so does [Client], by asking an engine.
// The panes, the slash commands and the subcommands all call it and nothing else,
// and neither HTTP nor MCP leads to it.
package control

import (
	"context"

	"correo/agents/attachment"
	"correo/agents/directory"
	"correo/agents/history"
	"correo/agents/question"
	"correo/agents/schedule"
	"correo/agents/work"
	"correo/agents/workspace"
	"correo/mail/config"
	"correo/mail/config/absent"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/outbox"
	"correo/mail/receipt"
)

//go:generate go run ./generate

// Operator is the operator's actions. This is the one place where they are written down:
// `go generate` makes the socket's two ends from it. Each takes at most one argument beside the
// context and returns one value, which is what lets the socket carry them all.
type Operator interface {
	// Status is the snapshot of this moment.
	Status(context.Context) (Status, error)
	// Next blocks until something has changed since the cursor. With the zero
	// cursor, or one from an earlier engine, it returns everything at once.
	Next(context.Context, feed.Cursor) (Update, error)
	// Doctor checks everything that can be checked.
	Doctor(context.Context) ([]Check, error)

	// Connect tests both sign-ins, then saves. It fails only if reading does.
	// While it runs, Status.SignIn shows its progress.
	Connect(context.Context, Connection) (Connected, error)
	// BeginOAuth starts a sign-in in the browser, which Connect then waits for.
	BeginOAuth(context.Context, OAuthStart) (OAuthPrompt, error)
	// PasteOAuth takes the address at which the browser ended up, for a browser
	// on another machine.
	PasteOAuth(ctx context.Context, url string) (Outcome, error)
	// Disconnect stops mail for every agent and forgets the password.
	Disconnect(context.Context) (Outcome, error)
	AddAlias(ctx context.Context, alias string) (Outcome, error)
	RemoveAlias(ctx context.Context, alias string) (Outcome, error)

	// Allow adds one entry or a pasted list. address.ParseList tells beforehand
	// whether there is a domain among them.
	Allow(ctx context.Context, entries string) (Outcome, error)
	// Deny removes entries, cancels what their senders have waiting, and says what that was.
	Deny(ctx context.Context, entries string) (Outcome, error)
	// Owed counts what Deny would cancel.
	Owed(ctx context.Context, entries string) (absent.Tally, error)
	// Dropped lists the most recent messages behind one counter, newest first.
	Dropped(context.Context, feed.DropKey) ([]feed.Dropped, error)
	// DropSenders groups the same by sender, with people above bulk mail.
	DropSenders(context.Context, gate.Reason) ([]DropSender, error)
	// AllowDropped lists the sender of a dropped message, if that is one plain address.
	AllowDropped(ctx context.Context, dropped int64) (Allowed, error)
	// Why lists an address's mail since the mailbox was connected, and what became of each.
	Why(ctx context.Context, address string) (Mails, error)
	// Waiting lists the entries' mail that was dropped only because they were not on the list.
	Waiting(ctx context.Context, entries string) (Mails, error)
	// AnswerWaiting puts that mail through the whole gate again.
	AnswerWaiting(ctx context.Context, entries string) (Outcome, error)
	// Rejudge puts a dropped message through the gate again.
	Rejudge(ctx context.Context, dropped int64) (Outcome, error)
	// Cure applies a dropped message's fix and judges it again. For a signer, it mails the confirmation instead.
	// It keeps the name by which released engines know it on the socket.
	Cure(ctx context.Context, dropped int64) (Outcome, error)

	AddAgent(context.Context, config.Agent) (AgentAdded, error)
	// EditAgent replaces the agent of the same name, card included.
	EditAgent(context.Context, config.Agent) (Outcome, error)
	// AllowHost adds one to an agent's hosts.
	AllowHost(context.Context, AgentHost) (Outcome, error)
	RemoveAgent(ctx context.Context, name string) (Outcome, error)
	// SetDefault takes an agent's name or config.NoAgent.
	SetDefault(ctx context.Context, name string) (Outcome, error)
	// Presets lists the coding tools that Correo knows, as the engine's PATH has them.
	Presets(context.Context) ([]Preset, error)
	// Trial runs one small turn of an agent, saved or not, and returns its answer.
	Trial(context.Context, config.Agent) (Outcome, error)
	// Ask starts a turn with the operator's own words. The answer comes as an
	// Answered event with that Thread.
	Ask(context.Context, Prompt) (Asked, error)

	// Schedules lists those of config.yaml, and then what agents have booked.
	Schedules(context.Context) ([]schedule.Schedule, error)
	AddSchedule(context.Context, config.Schedule) (Outcome, error)
	// EditSchedule replaces the one of the same name.
	EditSchedule(context.Context, config.Schedule) (Outcome, error)
	// RemoveSchedule also ends a booking.
	RemoveSchedule(ctx context.Context, name string) (Outcome, error)
	RunSchedule(ctx context.Context, name string) (Outcome, error)
	PauseSchedule(ctx context.Context, name string) (Outcome, error)
	ResumeSchedule(ctx context.Context, name string) (Outcome, error)
	// Settings lists the keys that Set takes, with their values.
	Settings(context.Context) ([]config.Setting, error)
	// Set changes one. If the value is refused, nothing has changed.
	Set(context.Context, Assignment) (Outcome, error)
	SetPreferences(context.Context, Preferences) (Outcome, error)

	// SetCarrier checks the key and the domain, and saves. Unless the choice is only IfWorking,
	// what fails the check is saved all the same, and turns sending to Failing.
	SetCarrier(context.Context, CarrierChoice) (CarrierSet, error)
	SetSecret(context.Context, Secret) (Outcome, error)

	// Conversations lists an agent's most recent ones, the latest first.
	Conversations(ctx context.Context, agent string) ([]history.Summary, error)
	Conversation(context.Context, Thread) ([]Line, error)
	// Turn returns one with its steps, and the files of its request and its answer.
	Turn(ctx context.Context, turn int64) (history.Details, error)
	File(context.Context, history.FileID) (attachment.File, error)
	// TellAgent gives the agent the operator's words in a turn's conversation. Nothing is mailed.
	TellAgent(context.Context, TurnText) (Outcome, error)
	// AnswerSender sends the operator's words to whoever asked, in the agent's place.
	AnswerSender(context.Context, TurnText) (Outcome, error)
	// Pause keeps an agent, or with "" all of them, from starting turns.
	Pause(ctx context.Context, agent string) (Outcome, error)
	Resume(ctx context.Context, agent string) (Outcome, error)
	CancelTurn(ctx context.Context, turn int64) (Outcome, error)
	RetryTurn(ctx context.Context, turn int64) (Outcome, error)
	// Release lets held requests run, whatever the limits say.
	Release(context.Context, work.Selection) (Outcome, error)
	// Requests lists the newest requests, and after them the older ones that need the operator.
	Requests(ctx context.Context, limit int) ([]history.Request, error)
	// Dismiss stops a failed request from needing the operator. 0 dismisses them all.
	Dismiss(ctx context.Context, request int64) (Outcome, error)
	// Workspaces lists the conversations' clones. The next three take one's thread, or its branch.
	Workspaces(context.Context) ([]workspace.Workspace, error)
	WorkspaceDiff(ctx context.Context, thread string) (Patch, error)
	PushWorkspace(ctx context.Context, thread string) (Outcome, error)
	RemoveWorkspace(ctx context.Context, thread string) (Outcome, error)
	// Workspace returns one conversation's, or the zero value.
	Workspace(context.Context, Thread) (workspace.Workspace, error)
	// InspectFolder says whether an agent could work in clones of a folder.
	InspectFolder(ctx context.Context, dir string) (workspace.Offer, error)
	// SearchConversations finds the latest that hold all the words. Any text is a valid query.
	SearchConversations(ctx context.Context, words string) ([]history.Found, error)
	// SearchMail finds the people and the recently dropped mail that hold all the words.
	SearchMail(ctx context.Context, words string) (FoundMail, error)
	// Absence sums up what has happened since the last MarkSeen, which a console calls while it is used.
	Absence(context.Context) (Absence, error)
	MarkSeen(context.Context) (Outcome, error)
	// Usage adds up the last days, by sender and by agent.
	Usage(ctx context.Context, days int) (history.Usage, error)
	// Questions lists the calls that wait for permission.
	Questions(context.Context) ([]question.Question, error)
	AnswerQuestion(context.Context, Decision) (Outcome, error)
	Drafts(context.Context) ([]Draft, error)
	EditDraft(context.Context, DraftText) (Outcome, error)
	// RedoDraft sends a draft back to its agent with a note.
	RedoDraft(context.Context, DraftText) (Outcome, error)
	SendDraft(ctx context.Context, draft int64) (Outcome, error)
	DiscardDraft(ctx context.Context, draft int64) (Outcome, error)
	// Replies lists the latest mail in the outbox, newest first.
	Replies(context.Context) ([]outbox.Entry, error)
	// RetrySend takes an outbox entry's ID.
	RetrySend(ctx context.Context, reply int64) (Outcome, error)
	// RetryAllSends sends every reply that has failed or is waiting.
	RetryAllSends(context.Context) (Outcome, error)

	// Search finds the instances whose cards have all the words.
	Search(context.Context, directory.Query) ([]directory.Match, error)
	// SearchPartial finds those that have some of them, for when Search finds none.
	SearchPartial(context.Context, directory.Query) ([]directory.Match, error)
	// Keys lists the join keys and verification tokens in force.
	Keys(context.Context) ([]directory.Key, error)
	// MintKey makes a directory.JoinKey or a directory.VerifyToken.
	MintKey(context.Context, directory.TokenKind) (Key, error)
	// RenewToken gives a pull agent a new token, and ends its old one.
	RenewToken(ctx context.Context, agent string) (AgentAdded, error)
	// Enrol gives a token to one of the operator's own processes.
	Enrol(context.Context, directory.Local) (Enrolled, error)
	// Revoke ends an instance, a profile or a key.
	Revoke(ctx context.Context, id string) (Outcome, error)

	StartRun(context.Context, receipt.Spec) (receipt.Run, error)
	RunSent(ctx context.Context, run string) (receipt.Receipt, error)
	// AwaitRun blocks until the run is decided.
	AwaitRun(ctx context.Context, run string) (receipt.Result, error)
	Receipt(ctx context.Context, run string) (receipt.Receipt, error)
	// Receipts lists receipts, open runs among them, newest first. A limit of 0 is all.
	Receipts(ctx context.Context, limit int) ([]receipt.Receipt, error)
	ReceiptStats(context.Context) (receipt.Stats, error)

	Backup(context.Context, Backup) (Outcome, error)
	// Variables lists the secrets that config.yaml names, and where each is stored.
	Variables(context.Context) ([]Variable, error)
}
