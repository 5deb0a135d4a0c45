// Package exchange is the way of a message between the mailbox and the agents.
//
//	watch → judge → gate → admit → inbox … answer → outbox
//
// [Exchange] judges each new message, and admits or drops it in the transaction
// that moves the folder's cursor. [Mailer] is the only way that mail leaves.
package exchange

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"correo/agents/inbox"
	"correo/agents/schedule"
	"correo/agents/store"
	"correo/agents/turns"
	"correo/mail/address"
	"correo/mail/config/settings"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/outbox"
	"correo/mail/receipt"
	"correo/mail/request"
	"correo/mail/restore"
)

// Exchange judges incoming mail. It is safe for concurrent use.
type Exchange struct {
	db        *store.DB
	settings  *settings.Live
	inbox     *inbox.Inbox
	turns     *turns.Scheduler
	requests  *request.Tracker
	schedules *schedule.Service
	mailer    *Mailer
	outbox    *outbox.Outbox
	receipts  *receipt.Service
	feed      *feed.Feed
	restore   *restore.Guard

	pairingFailure atomic.Pointer[PairingFailure]
}

// New joins an exchange to its parts.
func New(
	db *store.DB, live *settings.Live, in *inbox.Inbox, scheduler *turns.Scheduler, requests *request.Tracker, schedules *schedule.Service,
	mailer *Mailer, queue *outbox.Outbox, receipts *receipt.Service, events *feed.Feed, guard *restore.Guard,
) *Exchange {
	return &Exchange{
		db: db, settings: live, inbox: in, turns: scheduler, requests: requests, schedules: schedules,
		mailer: mailer, outbox: queue, receipts: receipts, feed: events, restore: guard,
	}
}

// BriefFields are the fewest header fields that can settle a stranger's mail just now.
func (e *Exchange) BriefFields(ctx context.Context) []string {
	if e.settings.Get().Gate.Phrase != "" {
		return nil // any stranger's signature may count
	}
	fields := gate.ScreenFields
	if open, err := e.receipts.Open(ctx, receipt.Operator); err != nil || len(open) > 0 {
		fields = slices.Concat(fields, gate.DeliveryFields)
	}
	if e.outbox.AwaitsBounce(ctx) {
		fields = slices.Concat(fields, []string{"Return-Path", "X-Failed-Recipients"})
	}
	return fields
}

// WantsFolder reports whether the folder that is named after a tag is read too.
func (e *Exchange) WantsFolder(tag string) bool {
	if strings.HasPrefix(tag, address.RunPrefix) {
		return e.receipts.Wants(context.Background(), tag)
	}
	return e.settings.Get().Agent(tag) != nil
}

// FolderTags lists how the names of the folders that [Exchange.WantsFolder] may want begin.
func (e *Exchange) FolderTags() []string {
	tags := []string{address.RunPrefix}
	for _, agent := range e.settings.Get().Agents {
		tags = append(tags, agent.Name)
	}
	return tags
}
