package mail

import (
	"correo/agents/directory"
	"correo/agents/inbox"
	"correo/agents/question"
	"correo/agents/schedule"
	"correo/agents/turns"
	"correo/agents/work"
	"correo/mail/config/absent"
	"correo/mail/exchange"
	"correo/mail/feed"
	"correo/mail/outbox"
	"correo/mail/post"
	"correo/mail/post/alert"
	"correo/mail/post/notice"
	"correo/mail/post/patch"
	"correo/mail/receipt"
	"correo/mail/restore"
	"correo/mail/thread"
	"correo/mail/watch"
)

// migrations only ever grows at its end: see [store.Open].
var migrations = []string{
	// Format 1.
	directory.Schema, inbox.Schema, turns.Schema, outbox.Schema, watch.Schema, thread.Schema, feed.Schema, exchange.PairingSchema, receipt.Schema,
	// Format 2.
	inbox.SearchSchema, turns.UsageSchema, work.DismissedSchema, turns.FailureSchema,
	receipt.AddressSchema, notice.Schema, feed.DaysSchema, turns.SteeringSchema, question.Schema,
	schedule.Schema, alert.Schema,
	// Format 3.
	watch.StuckSchema, restore.Schema, absent.Schema,
	work.Schema, post.DeliverySchema, schedule.LatestRunSchema, thread.OriginalsSchema,
	work.ReportSchema, question.DetailSchema, post.ShownSchema, patch.Schema,
	work.PauseSchema, work.StepsSchema, feed.SeenSchema, work.HostsSchema,
	work.PlanSchema, work.ExpectsSchema, schedule.RootSchema, work.LineSchema, receipt.MailFileSchema,
}
