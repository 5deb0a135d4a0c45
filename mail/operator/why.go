package operator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"correo/agents/base/remedy"
	"correo/agents/base/textutil"
	"correo/agents/inbox"
	"correo/mail/address"
	"correo/mail/control"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/thread"
	"correo/mail/watch"
)

const (
	whyMost = 200
	// recallMost bounds the mails that one question may download and prove again.
	recallMost = 50
	// searchedEntries is how many entries the server is asked for by name. For more, all recent mail is looked through.
	searchedEntries = 16
)

func (o *Drops) Why(ctx context.Context, text string) (control.Mails, error) {
	from, err := address.Parse(text)
	if err != nil {
		return control.Mails{}, err
	}
	s := o.settings.Fresh(ctx)
	mails, ids, err := o.requestsFrom(ctx, from)
	if err != nil {
		return control.Mails{}, err
	}
	places := map[watch.Place]bool{}
	for _, d := range o.feed.Samples(func(d feed.Sample) bool { return d.From == from.String() && d.Request == 0 }) {
		places[d.Place] = d.Mailbox == s.Mailbox.Address
		mails = append(mails, droppedMail(d))
	}
	recalled := 0
	err = o.find(ctx, []string{from.String()}, func(m *watch.Message, seen watch.SeenState) error {
		if s.Gate.Screen(m.Header).From != from || places[m.Place] || ids[m.Header.MessageID()] {
			return nil
		}
		mail := control.Mail{At: m.Received, From: from.String(), Subject: s.Conceal(m.Header.Subject())}
		if seen == watch.Seen {
			if recalled++; recalled > recallMost {
				return nil
			}
		}
		err := o.recall(ctx, &mail, m, seen)
		mails = append(mails, mail)
		return err
	})
	result := newestFirst(mails, err)
	if recalled > recallMost || len(result.Mails) >= whyMost {
		result.Mails = result.Mails[:min(len(result.Mails), whyMost)]
		result.Incomplete = cmp.Or(result.Incomplete, "there is more mail from this address than is looked at, so some is missing")
	}
	return result, ctx.Err()
}

// requestsFrom returns the mail that became requests, and its Message-IDs.
func (o *Drops) requestsFrom(ctx context.Context, from address.Address) (mails []control.Mail, ids map[string]bool, err error) {
	requests, err := o.requests.From(ctx, from.String(), whyMost)
	ids = map[string]bool{}
	for _, r := range requests {
		if r.From.Kind != inbox.Email {
			continue
		}
		if original, err := thread.OriginalOf(ctx, o.db, r.ID); err == nil && original.MessageID != "" {
			ids[original.MessageID] = true
		}
		mails = append(mails, control.Mail{
			At: r.At, From: from.String(), Subject: r.Subject, Admitted: true, State: r.State, Why: r.Cause, Agent: r.Agent, Thread: r.Thread,
		})
	}
	return mails, ids, err
}

func droppedMail(d feed.Sample) control.Mail {
	return control.Mail{At: d.At, From: d.From, Subject: d.Subject, Reason: d.Key.Reason, State: control.MailDropped, Why: d.Why, Drop: d.ID}
}

func (o *Drops) recall(ctx context.Context, mail *control.Mail, m *watch.Message, seen watch.SeenState) error {
	v, admitted, err := o.exchange.Recall(ctx, m, seen)
	switch {
	case admitted:
		mail.Admitted, mail.State = true, control.MailRead
	case seen == watch.Unseen && m.Junk:
		mail.State, mail.Why = control.MailUnread, "It is in "+m.Folder+". If it is genuine, move it to the inbox."
	case seen == watch.Unseen:
		mail.State, mail.Why = control.MailUnread, "Correo has not reached it yet."
	case v.Reason == "":
		mail.State, mail.Why = control.MailDropped, "It was dropped under earlier settings, and the same mail would get in now."
	default:
		mail.State, mail.Reason, mail.Why = control.MailDropped, v.Reason, v.Why
	}
	return err
}

func newestFirst(mails []control.Mail, failed error) control.Mails {
	slices.SortStableFunc(mails, func(a, b control.Mail) int { return b.At.Compare(a.At) })
	result := control.Mails{Mails: append([]control.Mail{}, mails...)}
	if failed != nil {
		result.Incomplete = "the mailbox could not be searched, so older mail may be missing: " + failed.Error()
	}
	return result
}

// waiting returns the entries' mail that only the list has kept out, and its places, oldest first.
func (o *Drops) waiting(ctx context.Context, entries address.List) (mails []control.Mail, places []watch.Place, err error) {
	s := o.settings.Fresh(ctx)
	var texts []string
	for _, entry := range entries {
		texts = append(texts, entry.String())
		if entry.IsDomain() {
			texts[len(texts)-1] = "@" + entry.Domain
		}
	}
	if len(texts) > searchedEntries {
		texts = nil
	}
	err = o.find(ctx, texts, func(m *watch.Message, seen watch.SeenState) error {
		from := s.Gate.Screen(m.Header).From
		_, wanted := entries.Match(from)
		if _, automatic := m.Header.Automatic(); wanted && seen == watch.Barred && !m.Junk && !automatic {
			places = append(places, m.Place)
			mails = append(mails, control.Mail{
				At: m.Received, From: from.String(), Subject: m.Header.Subject(), Reason: gate.NotListed, State: control.MailDropped,
			})
		}
		return nil
	})
	return mails, places, err
}

func (o *Drops) Waiting(ctx context.Context, text string) (control.Mails, error) {
	entries, err := parseEntries(text)
	if err != nil {
		return control.Mails{}, err
	}
	mails, _, err := o.waiting(ctx, entries.List())
	return newestFirst(mails, err), ctx.Err()
}

func (o *Drops) AnswerWaiting(ctx context.Context, text string) (control.Outcome, error) {
	entries, err := parseEntries(text)
	if err != nil {
		return control.Outcome{}, err
	}
	_, places, searchErr := o.waiting(ctx, entries.List())
	retryErr := o.tryAgain(ctx, places...) // also what a search has found before it failed
	if err := cmp.Or(searchErr, retryErr); err != nil {
		return control.Outcome{}, remedy.Wrap(fmt.Errorf("look for waiting mail: %w", err), "the list is as you set it, so run the same again later")
	}
	if len(places) == 0 {
		return said("No mail from there is waiting."), nil
	}
	return said("%s will go through the gate again; the feed will show the result.", textutil.Count(len(places), "waiting mail")), nil
}
