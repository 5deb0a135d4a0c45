// Package exchange is the way in, from the mailbox to the agents.
//
//	watch → judge → gate → admit → work
//
// [Exchange] judges each new message, and admits or drops it in the transaction that moves the
// folder's cursor. It also carries out a sender's words to Correo. The way out is package post.
package exchange

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"correo/agents/schedule"
	"correo/agents/store"
	"correo/agents/turns"
	"correo/agents/work"
	"correo/mail/address"
	"correo/mail/config/settings"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/outbox"
	"correo/mail/post"
	"correo/mail/post/patch"
	"correo/mail/receipt"
	"correo/mail/restore"
)

// Options are an exchange's parts.
type Options struct {
	DB        *store.DB
	Settings  *settings.Live
	Work      *work.Service
	Turns     *turns.Dispatcher
	Schedules *schedule.Service
	Post      *post.Mailer
	Patches   *patch.Service
	Outbox    *outbox.Outbox
	Receipts  *receipt.Service
	Feed      *feed.Feed
	Restore   *restore.Guard
}

// Exchange judges incoming mail. It is safe for concurrent use.
type Exchange struct {
	db        *store.DB
	settings  *settings.Live
	work      *work.Service
	turns     *turns.Dispatcher
	schedules *schedule.Service
	post      *post.Mailer
	patches   *patch.Service
	outbox    *outbox.Outbox
	receipts  *receipt.Service
	feed      *feed.Feed
	restore   *restore.Guard

	pairingFailure atomic.Pointer[PairingFailure]
}

// New joins an exchange to its parts.
func New(o Options) *Exchange {
	return &Exchange{
		db: o.DB, settings: o.Settings, work: o.Work, turns: o.Turns, schedules: o.Schedules,
		post: o.Post, patches: o.Patches, outbox: o.Outbox, receipts: o.Receipts, feed: o.Feed, restore: o.Restore,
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
