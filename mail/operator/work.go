package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/agents/refusal"
	"correo/agents/store"
	"correo/agents/work"
	"correo/mail/account"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/exchange"
	"correo/mail/feed"
	"correo/mail/outbox"
)

// failuresListed is how many failed replies are listed, however old they are.
const failuresListed = 200

// Work follows and steers the requests, and the replies that come of them.
type Work struct {
	settings *settings.Live
	db       *store.DB
	work     *work.Service
	outbox   *outbox.Outbox
	feed     *feed.Feed
	running  Running
}

// NewWork joins those actions to their parts.
func NewWork(live *settings.Live, db *store.DB, requests *work.Service, queue *outbox.Outbox, events *feed.Feed, running Running) *Work {
	return &Work{live, db, requests, queue, events, running}
}

func (o *Work) Ask(ctx context.Context, q control.Prompt) (control.Asked, error) {
	if _, err := agentIn(o.settings.Fresh(ctx).Config, q.Agent); err != nil {
		return control.Asked{}, err
	}
	if err := refusal.Blank("something to ask", q.Text); err != nil {
		return control.Asked{}, err
	}
	text := strings.TrimSpace(q.Text + "\n\n" + textutil.Fence("input", strings.TrimRight(q.Input, "\r\n"), q.Text))
	if len(q.MailTo) > 0 {
		return o.askByMail(ctx, q, text)
	}
	m, err := o.work.Ask(ctx, q.Agent, q.Thread, text)
	outcome, err := done(o.feed, err, "%s will answer%s. Nothing is mailed.", q.Agent, o.whenAgent(ctx, q.Agent))
	return control.Asked{Outcome: outcome, Thread: m.Thread, Turn: m.ID}, err
}

func (o *Work) CancelTurn(ctx context.Context, turn int64) (control.Outcome, error) {
	err := o.work.Cancel(ctx, turn)
	if errors.Is(err, work.ErrCancelNotStored) {
		return done(o.feed, nil, "Turn %d is stopped. The disk is full, so that is recorded, and whoever asked is told, once there is room.", turn)
	}
	return done(o.feed, err, "Turn %d is cancelled, and whoever asked is told. Retry it to undo that.", turn)
}

func (o *Work) RetryTurn(ctx context.Context, turn int64) (control.Outcome, error) {
	return done(o.feed, o.work.Retry(ctx, turn), "Turn %d will be tried again%s.", turn, o.whenTurn(ctx, turn))
}

func (o *Work) Release(ctx context.Context, which work.Selection) (control.Outcome, error) {
	if err := o.checkAgentOrAll(ctx, which.Agent); err != nil {
		return control.Outcome{}, err
	}
	n, err := o.work.Release(ctx, which)
	if n == 0 {
		return done(o.feed, err, "Nothing is held by a limit.")
	}
	return done(o.feed, err, "Released %s, to run%s whatever the limits say.", textutil.Count(n, "held request"), o.running.when())
}

func (o *Work) RetrySend(ctx context.Context, id int64) (control.Outcome, error) {
	err := o.db.Write(ctx, func(tx *store.Tx) error { return o.outbox.Retry(tx, id) })
	return done(o.feed, err, "Reply %d will be sent again%s.", id, o.running.when())
}

func (o *Work) RetryAllSends(ctx context.Context) (control.Outcome, error) {
	o.settings.Fresh(ctx)
	retried, err := o.outbox.RetryAll(ctx)
	text := "Nothing has failed or is waiting."
	if retried.Sent > 0 {
		text = fmt.Sprintf("%s will be sent again%s.", textutil.Count(retried.Sent, "mail"), o.running.when())
	} else if retried != (outbox.Retried{}) {
		text = "Nothing is sent again."
	}
	if retried.Unlisted > 0 {
		text += fmt.Sprintf(" Left out: %s to people who are not on the list.", textutil.Count(retried.Unlisted, "mail"))
	}
	if retried.Bounced > 0 {
		text += fmt.Sprintf(" Left out: %s that bounced, which `correo outbox retry ID` sends one at a time.", textutil.Count(retried.Bounced, "mail"))
	}
	if retried.Withdrawn > 0 {
		text += fmt.Sprintf(" Left out: %s that a restore or `correo deny` withdrew.", textutil.Count(retried.Withdrawn, "mail"))
	}
	return done(o.feed, err, "%s", text)
}

func (o *Work) Dismiss(ctx context.Context, id int64) (control.Outcome, error) {
	n, err := o.work.Dismiss(ctx, id)
	return done(o.feed, err, "Dismissed %s. A dismissed request can still be tried again.", textutil.Count(n, "failure"))
}

func (o *Work) Replies(ctx context.Context) ([]outbox.Entry, error) {
	return latestReplies(ctx, o.outbox, 50)
}

// latestReplies lists the latest replies, and after them any older ones that failed.
func latestReplies(ctx context.Context, queue *outbox.Outbox, limit int) ([]outbox.Entry, error) {
	recent, err := queue.Recent(ctx, limit)
	if err != nil || len(recent) < limit {
		return recent, err
	}
	failed, err := queue.Failed(ctx, max(limit, failuresListed))
	return append(recent, slices.DeleteFunc(failed, func(entry outbox.Entry) bool { return entry.ID >= recent[limit-1].ID })...), err
}

func (o *Work) askByMail(ctx context.Context, q control.Prompt, text string) (control.Asked, error) {
	s := o.settings.Get()
	to, err := recipients(s, q.MailTo...)
	if err == nil && s.Mailbox.Address == "" {
		err = account.ErrNoMailbox
	}
	if err != nil {
		return control.Asked{}, err
	}
	starter := exchange.Starter{Settings: o.settings, Work: o.work}
	script := inbox.Party{Kind: inbox.Script, ID: string(inbox.Script)}
	var m inbox.Message
	subject := textutil.Truncate(textutil.OneLine(cmp.Or(strings.TrimSpace(q.Subject), q.Text)), 120)
	err = o.db.Write(ctx, func(tx *store.Tx) (err error) {
		m, err = starter.Begin(tx, work.Incoming{From: script, Agent: q.Agent, Subject: subject, Text: text}, to)
		return err
	})
	outcome, err := done(o.feed, err, "Queued. %s will mail its answer to %s%s.", q.Agent, textutil.Few(to), o.whenAgent(ctx, q.Agent))
	return control.Asked{Outcome: outcome, Thread: m.Thread, Turn: m.ID}, err
}
