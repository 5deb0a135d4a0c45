package exchange

import (
	"context"
	"slices"
	"time"

	"correo/agents/question"
	"correo/agents/refusal"
	"correo/agents/store"
	"correo/mail/address"
	"correo/mail/config"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/post/notice"
	"correo/mail/thread"
	"correo/mail/watch"
)

func openConfirmations(ctx context.Context, db store.Querier, addressee string) ([]question.Question, error) {
	open, err := question.Open(ctx, db, question.Signer)
	return slices.DeleteFunc(open, func(q question.Question) bool { return q.Addressee != addressee || q.OutcomeAt(time.Now()) != "" }), err
}

// AskSigner mails a listed address one code. Whoever really reads that mailbox can reply with it,
// and the key that signs their reply is then known to be their domain's.
func (e *Exchange) AskSigner(ctx context.Context, to address.Address) error {
	s := e.settings.Get()
	if !s.Lists(to.String()) {
		return refusal.Conflict.Errorf("%s is no longer on the list, and Correo writes to nobody else", to)
	}
	return e.db.Write(ctx, func(tx *store.Tx) error {
		open, err := openConfirmations(ctx, tx, to.String())
		if err != nil {
			return err
		}
		if len(open) > 0 {
			return refusal.Conflict.Errorf("%s has been asked already, and has a day to reply", to)
		}
		q, err := question.Ask(tx, question.Question{Kind: question.Signer, Addressee: to.String(), Topic: to.Domain}, time.Now())
		if err != nil {
			return err
		}
		return e.post.Ask(tx, q)
	})
}

// learnSigner takes the reply to a confirmation, and tries the sender's dropped mail again. After
// a crash between the setting and the commit, the reply is simply a proven sender's mail.
func (e *Exchange) learnSigner(ctx context.Context, v gate.Verdict) (watch.Outcome, error) {
	s, err := e.settings.Change(ctx, func(c *config.Config) error {
		c.Mailbox.Signers = c.Mailbox.Signers.With(v.From.Domain, v.Signer)
		return nil
	})
	if err != nil {
		return watch.Outcome{}, err
	}
	e.showSigner(v)
	dropped := e.feed.Samples(func(d feed.Sample) bool {
		return d.Fix.ConfirmSigner == v.From.String() && d.Request == 0 && d.Mailbox == s.Mailbox.Address
	})
	return watch.Outcome{Seen: watch.Seen, Urgent: true, Commit: func(tx *store.Tx) error {
		open, err := openConfirmations(ctx, tx, v.From.String())
		if err != nil {
			return err
		}
		for _, q := range open {
			if _, err := question.Answer(tx, q.ID, time.Now()); err != nil {
				return err
			}
		}
		for _, d := range slices.Backward(dropped) {
			if err := watch.Rejudge(tx, d.Mailbox, d.Place); err != nil {
				return err
			}
		}
		if err := thread.MarkJudged(tx, v.Keys, true); err != nil {
			return err
		}
		text := "Your address is confirmed, and your recent mail is being read again.\n\n" + agentList(s)
		return e.post.Notify(tx, notice.Notice{Original: originalOf(s, v, ""), Text: text, Class: notice.Routine})
	}}, nil
}

func (e *Exchange) showSigner(v gate.Verdict) {
	if v.Signer != "" {
		e.feed.Say(feed.Warning, "learned from %s: the key of %s now stands for %s (mailbox.signers)", v.From, v.Signer, v.From.Domain)
	}
}
