package control

import (
	"context"

	"correo/agents/directory"
	"correo/agents/turns"
	"correo/mail/config"
	"correo/mail/feed"
	"correo/mail/outbox"
	"correo/mail/receipt"
)

func (c Client) Status(ctx context.Context) (Status, error) {
	status, err := call[Status](ctx, c, "Status", none{})
	if err == nil && status.Health == nil {
		status.Health = status.olderHealth()
	}
	return status, err
}

func (c Client) Next(ctx context.Context, in feed.Cursor) (Update, error) {
	update, err := call[Update](ctx, c, "Next", in)
	if err == nil && update.Status.Health == nil {
		update.Status.Health = update.Status.olderHealth()
	}
	return update, err
}

func (c Client) Doctor(ctx context.Context) ([]Check, error) {
	return call[[]Check](ctx, c, "Doctor", none{})
}

func (c Client) Connect(ctx context.Context, in Connection) (Connected, error) {
	return call[Connected](ctx, c, "Connect", in)
}

func (c Client) BeginOAuth(ctx context.Context, in OAuthStart) (OAuthPrompt, error) {
	return call[OAuthPrompt](ctx, c, "BeginOAuth", in)
}

func (c Client) PasteOAuth(ctx context.Context, url string) (Outcome, error) {
	return call[Outcome](ctx, c, "PasteOAuth", url)
}

func (c Client) Disconnect(ctx context.Context) (Outcome, error) {
	return call[Outcome](ctx, c, "Disconnect", none{})
}

func (c Client) AddAlias(ctx context.Context, alias string) (Outcome, error) {
	return call[Outcome](ctx, c, "AddAlias", alias)
}

func (c Client) RemoveAlias(ctx context.Context, alias string) (Outcome, error) {
	return call[Outcome](ctx, c, "RemoveAlias", alias)
}

func (c Client) Allow(ctx context.Context, entries string) (Outcome, error) {
	return call[Outcome](ctx, c, "Allow", entries)
}

func (c Client) Deny(ctx context.Context, entries string) (Outcome, error) {
	return call[Outcome](ctx, c, "Deny", entries)
}

func (c Client) Dropped(ctx context.Context, in feed.DropKey) ([]feed.Dropped, error) {
	return call[[]feed.Dropped](ctx, c, "Dropped", in)
}

func (c Client) Rejudge(ctx context.Context, dropped int64) (Outcome, error) {
	return call[Outcome](ctx, c, "Rejudge", dropped)
}

func (c Client) Cure(ctx context.Context, dropped int64) (Outcome, error) {
	return call[Outcome](ctx, c, "Cure", dropped)
}

func (c Client) AddAgent(ctx context.Context, in config.Agent) (AgentAdded, error) {
	return call[AgentAdded](ctx, c, "AddAgent", in)
}

func (c Client) EditAgent(ctx context.Context, in config.Agent) (Outcome, error) {
	return call[Outcome](ctx, c, "EditAgent", in)
}

func (c Client) RemoveAgent(ctx context.Context, name string) (Outcome, error) {
	return call[Outcome](ctx, c, "RemoveAgent", name)
}

func (c Client) SetDefault(ctx context.Context, name string) (Outcome, error) {
	return call[Outcome](ctx, c, "SetDefault", name)
}

func (c Client) Presets(ctx context.Context) ([]Preset, error) {
	return call[[]Preset](ctx, c, "Presets", none{})
}

func (c Client) Trial(ctx context.Context, in config.Agent) (Outcome, error) {
	return call[Outcome](ctx, c, "Trial", in)
}

func (c Client) Ask(ctx context.Context, in Prompt) (Asked, error) {
	return call[Asked](ctx, c, "Ask", in)
}

func (c Client) SetCarrier(ctx context.Context, in CarrierChoice) (CarrierSet, error) {
	return call[CarrierSet](ctx, c, "SetCarrier", in)
}

func (c Client) SetSecret(ctx context.Context, in Secret) (Outcome, error) {
	return call[Outcome](ctx, c, "SetSecret", in)
}

func (c Client) Conversations(ctx context.Context, agent string) ([]turns.Summary, error) {
	return call[[]turns.Summary](ctx, c, "Conversations", agent)
}

func (c Client) Conversation(ctx context.Context, in Thread) ([]Line, error) {
	return call[[]Line](ctx, c, "Conversation", in)
}

func (c Client) CancelTurn(ctx context.Context, turn int64) (Outcome, error) {
	return call[Outcome](ctx, c, "CancelTurn", turn)
}

func (c Client) RetryTurn(ctx context.Context, turn int64) (Outcome, error) {
	return call[Outcome](ctx, c, "RetryTurn", turn)
}

func (c Client) Release(ctx context.Context, in turns.Selection) (Outcome, error) {
	return call[Outcome](ctx, c, "Release", in)
}

func (c Client) SendDraft(ctx context.Context, draft int64) (Outcome, error) {
	return call[Outcome](ctx, c, "SendDraft", draft)
}

func (c Client) DiscardDraft(ctx context.Context, draft int64) (Outcome, error) {
	return call[Outcome](ctx, c, "DiscardDraft", draft)
}

func (c Client) Replies(ctx context.Context) ([]outbox.Entry, error) {
	return call[[]outbox.Entry](ctx, c, "Replies", none{})
}

func (c Client) RetrySend(ctx context.Context, reply int64) (Outcome, error) {
	return call[Outcome](ctx, c, "RetrySend", reply)
}

func (c Client) RetryAllSends(ctx context.Context) (Outcome, error) {
	return call[Outcome](ctx, c, "RetryAllSends", none{})
}

func (c Client) Search(ctx context.Context, in directory.Query) ([]directory.Match, error) {
	return call[[]directory.Match](ctx, c, "Search", in)
}

func (c Client) Keys(ctx context.Context) ([]directory.Key, error) {
	return call[[]directory.Key](ctx, c, "Keys", none{})
}

func (c Client) MintKey(ctx context.Context, in directory.TokenKind) (Key, error) {
	return call[Key](ctx, c, "MintKey", in)
}

func (c Client) RenewToken(ctx context.Context, agent string) (AgentAdded, error) {
	return call[AgentAdded](ctx, c, "RenewToken", agent)
}

func (c Client) Enrol(ctx context.Context, in directory.Local) (Enrolled, error) {
	return call[Enrolled](ctx, c, "Enrol", in)
}

func (c Client) Revoke(ctx context.Context, id string) (Outcome, error) {
	return call[Outcome](ctx, c, "Revoke", id)
}

func (c Client) StartRun(ctx context.Context, in receipt.Spec) (receipt.Run, error) {
	return call[receipt.Run](ctx, c, "StartRun", in)
}

func (c Client) RunSent(ctx context.Context, run string) (receipt.Receipt, error) {
	return call[receipt.Receipt](ctx, c, "RunSent", run)
}

func (c Client) AwaitRun(ctx context.Context, run string) (receipt.Result, error) {
	return call[receipt.Result](ctx, c, "AwaitRun", run)
}

func (c Client) Receipt(ctx context.Context, run string) (receipt.Receipt, error) {
	return call[receipt.Receipt](ctx, c, "Receipt", run)
}

func (c Client) Receipts(ctx context.Context, limit int) ([]receipt.Receipt, error) {
	return call[[]receipt.Receipt](ctx, c, "Receipts", limit)
}

func (c Client) ReceiptStats(ctx context.Context) (receipt.Stats, error) {
	return call[receipt.Stats](ctx, c, "ReceiptStats", none{})
}

func (c Client) Backup(ctx context.Context, in Backup) (Outcome, error) {
	return call[Outcome](ctx, c, "Backup", in)
}

func (c Client) Variables(ctx context.Context) ([]Variable, error) {
	return call[[]Variable](ctx, c, "Variables", none{})
}
