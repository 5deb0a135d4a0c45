package control

import (
	"context"

	"correo/agents/directory"
	"correo/agents/turns"
	"correo/mail/outbox"
	"correo/mail/receipt"
)

// Work follows and steers the agents' turns, and the replies that come of them.
type Work interface {
	// Conversations lists an agent's most recent ones, the latest first.
	Conversations(ctx context.Context, agent string) ([]turns.Summary, error)
	Conversation(context.Context, Thread) ([]Line, error)
	CancelTurn(ctx context.Context, turn int64) (Outcome, error)
	RetryTurn(ctx context.Context, turn int64) (Outcome, error)
	// Release lets held requests run, whatever the limits say.
	Release(context.Context, turns.Selection) (Outcome, error)
	Drafts(context.Context) ([]turns.Draft, error)
	SendDraft(ctx context.Context, draft int64) (Outcome, error)
	DiscardDraft(ctx context.Context, draft int64) (Outcome, error)
	// Replies lists the latest mail in the outbox, newest first.
	Replies(context.Context) ([]outbox.Entry, error)
	// RetrySend takes an outbox entry's ID.
	RetrySend(ctx context.Context, reply int64) (Outcome, error)
}

// Directory shows the agents' directory, and decides who may be in it.
type Directory interface {
	Search(context.Context, directory.Query) ([]directory.Match, error)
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
}

// Verification waits for test mail, and keeps the receipts. The operator sees every run.
type Verification interface {
	StartRun(context.Context, receipt.Spec) (receipt.Run, error)
	RunSent(ctx context.Context, run string) (receipt.Receipt, error)
	// AwaitRun blocks until the run is decided.
	AwaitRun(ctx context.Context, run string) (receipt.Result, error)
	Receipt(ctx context.Context, run string) (receipt.Receipt, error)
	// Receipts lists receipts, open runs among them, newest first. A limit of 0 is all.
	Receipts(ctx context.Context, limit int) ([]receipt.Receipt, error)
	ReceiptStats(context.Context) (receipt.Stats, error)
}

// Upkeep looks after the home itself.
type Upkeep interface {
	Backup(context.Context, Backup) (Outcome, error)
	// Variables lists the secrets that config.yaml names, and where each is stored.
	Variables(context.Context) ([]Variable, error)
}

// Backup asks for a copy of the home in a new folder.
type Backup struct {
	Dir     string `json:"dir"` // absolute
	Secrets bool   `json:"secrets"`
}

// Variable is a secret's name, and its place: "keyring", "file", or "" if it is not stored.
type Variable struct {
	Name  string `json:"name"`
	Place string `json:"place"`
}

// Thread names one conversation.
type Thread struct {
	Agent  string `json:"agent"`
	Thread string `json:"thread"`
}

// Line is one message of a conversation and, if it was mailed, what became of it.
type Line struct {
	turns.Line
	Delivery *outbox.Entry `json:"delivery,omitempty"`
}

// Key is a new key, shown this once.
type Key struct {
	Outcome
	ID    string `json:"id"`
	Value string `json:"key"`
	API   string `json:"api"`
}

// Enrolled is a process's place in the directory, and where to use its token.
type Enrolled struct {
	directory.Enrolled
	API string `json:"api"`
}
