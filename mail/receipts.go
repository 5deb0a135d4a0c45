package mail

import (
	"time"

	"correo/agents/refusal"
	"correo/mail/account"
	"correo/mail/feed"
	"correo/mail/receipt"
)

func (e *Engine) newReceipts() *receipt.Service {
	return receipt.New(receipt.Options{
		DB: e.db, Address: e.runAddress, Event: e.receiptEvent,
		Sweep: e.mailbox.sweep,
		Limits: func() receipt.Limits {
			limits := e.settings.Get().Limits
			return receipt.Limits{MaxTimeout: time.Duration(limits.VerifyTimeout), Keep: time.Duration(limits.KeepDays) * 24 * time.Hour}
		},
		Embedded: e.options.Embedded != nil,
		Keep: func(tag, run string, raw []byte) string {
			if e.options.Embedded == nil {
				return ""
			}
			path, err := e.options.Embedded.KeepAccepted(tag, run, raw)
			if err != nil {
				e.feed.Say(feed.Warning, "%v", err)
			}
			return path
		},
		Decided: func(tag string, r receipt.Receipt) {
			if mailbox := e.options.Embedded; mailbox != nil {
				if err := mailbox.Finish(tag, r); err != nil {
					e.feed.Say(feed.Warning, "%v", err)
				}
			}
		},
	})
}

func (e *Engine) runAddress(tag string) (string, error) {
	switch s := e.settings.Get(); {
	case s.Mailbox.Address == "":
		return "", refusal.Conflict.Errorf("%v, or run `correo serve --embedded`, which needs none", account.ErrNoMailbox)
	case s.Provider.NoPlus:
		return "", refusal.Conflict.Errorf("%s has no plus addresses, and each run needs one; use another mailbox, or `correo serve --embedded`",
			s.Provider.Name)
	default:
		return s.Gate.Mailbox.WithTag(tag).String(), nil
	}
}
