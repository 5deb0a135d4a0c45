package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"correo/agents/base/remedy"
	"correo/agents/history"
	"correo/agents/store"
	"correo/mail/account"
	"correo/mail/address"
	"correo/mail/config"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/exchange"
	"correo/mail/feed"
	"correo/mail/gate"
	"correo/mail/watch"
)

// Drops shows dropped mail, and has it tried again.
type Drops struct {
	settings *settings.Live
	db       *store.DB
	feed     *feed.Feed
	senders  *Senders
	requests *history.Reader
	exchange *exchange.Exchange
	watcher  Watcher
	find     Finder
}

// Finder searches the mailbox, as [watch.Watcher.Find] does.
type Finder func(ctx context.Context, from []string, visit func(*watch.Message, watch.SeenState) error) error

// NewDrops joins those actions to their parts.
func NewDrops(
	live *settings.Live, db *store.DB, events *feed.Feed, senders *Senders, requests *history.Reader, judge *exchange.Exchange, watcher Watcher, find Finder,
) *Drops {
	return &Drops{live, db, events, senders, requests, judge, watcher, find}
}

func (o *Drops) Dropped(_ context.Context, key feed.DropKey) ([]feed.Dropped, error) {
	recent := []feed.Dropped{}
	for _, s := range o.feed.Samples(func(s feed.Sample) bool { return s.Key == key || key.Detail == "" && s.Key.Reason == key.Reason }) {
		recent = append(recent, s.Dropped)
	}
	return recent, nil
}

func (o *Drops) DropSenders(ctx context.Context, reason gate.Reason) ([]control.DropSender, error) {
	all := []control.DropSender{}
	companies := companiesIn(o.settings.Fresh(ctx).Allow)
	for _, sender := range o.feed.Senders(reason) {
		domain := sender.From[strings.LastIndexByte(sender.From, '@')+1:]
		row := control.DropSender{Sender: sender, Coworker: companies[domain] && !sender.Listed && !sender.Bulk}
		if sender.Request != 0 {
			became, err := o.requests.Get(ctx, sender.Request)
			if err != nil {
				return nil, err
			}
			row.State = control.MailRead
			if len(became) > 0 {
				row.State = became[0].State
			}
		}
		all = append(all, row)
	}
	rank := func(s control.DropSender) int {
		switch {
		case s.Listed:
			return 0
		case s.Coworker:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(all, func(a, b control.DropSender) int { return rank(a) - rank(b) })
	return all, nil
}

// companiesIn returns the entries' domains, less those at which anyone can have an address.
func companiesIn(entries config.Entries) map[string]bool {
	companies := map[string]bool{}
	for _, entry := range entries.List() {
		companies[entry.Domain] = !address.IsPublicProvider(entry.Domain)
	}
	return companies
}

func (o *Drops) sample(id int64) (feed.Sample, error) {
	found := o.feed.Samples(func(s feed.Sample) bool { return s.ID == id })
	if len(found) == 0 {
		return feed.Sample{}, remedy.Wrap(fmt.Errorf("dropped message %d is not among the recent ones", id),
			"`correo why ADDRESS` finds a sender's mail in the mailbox")
	}
	return found[0], nil
}

func (o *Drops) AllowDropped(ctx context.Context, id int64) (control.Allowed, error) {
	sample, err := o.sample(id)
	if err != nil {
		return control.Allowed{}, err
	}
	if sample.Key.Reason != gate.NotListed {
		return control.Allowed{}, remedy.Wrap(fmt.Errorf("the list is not what stopped message %d", id), "`correo drops` says what did")
	}
	if !isPlain(sample.From) {
		return control.Allowed{}, remedy.Wrap(fmt.Errorf("its sender, %q, is not one plain address, so nobody was allowed", sample.From),
			"type the address that you mean with `correo allow`")
	}
	outcome, err := o.senders.Allow(ctx, sample.From)
	return control.Allowed{Outcome: outcome, Entry: sample.From}, err
}

func (o *Drops) Rejudge(ctx context.Context, id int64) (control.Outcome, error) {
	sample, err := o.sample(id)
	mailbox := o.settings.Fresh(ctx).Mailbox.Address
	if err == nil && mailbox == "" {
		err = account.ErrNoMailbox
	} else if err == nil && mailbox != sample.Mailbox {
		err = fmt.Errorf("that message is in %s, which is no longer connected", sample.Mailbox)
	}
	if err == nil {
		err = o.tryAgain(ctx, sample.Place)
	}
	return done(o.feed, err, "The mail from %s goes through the gate again; the feed will show the result.", sample.From)
}

func (o *Drops) tryAgain(ctx context.Context, places ...watch.Place) error {
	err := o.db.Write(ctx, func(tx *store.Tx) error {
		for _, place := range places {
			if err := watch.Rejudge(tx, o.settings.Get().CursorName(), place); err != nil {
				return err
			}
		}
		return nil
	})
	if w, none := o.watcher(); none == nil {
		w.Wake()
	}
	return err
}

func (o *Drops) Cure(ctx context.Context, id int64) (outcome control.Outcome, err error) {
	sample, err := o.sample(id)
	if err != nil {
		return outcome, err
	}
	accept := func(key string, set func(*config.Mailbox)) (control.Outcome, error) {
		_, err := o.settings.Change(ctx, func(c *config.Config) error { set(&c.Mailbox); return nil })
		return said("mailbox.%s is now true; `correo set` undoes that.", key), err
	}
	switch fix := sample.Fix; {
	case fix.Alias != "" && !isPlain(fix.Alias):
		err = remedy.Wrap(fmt.Errorf("it was sent to %q, which is not one plain address", fix.Alias), "type the alias that you mean with `correo alias add`")
	case fix.Alias != "":
		outcome, err = o.senders.AddAlias(ctx, fix.Alias)
	case fix.Authserv != "":
		_, err = o.settings.Change(ctx, func(c *config.Config) error { return c.Set("mailbox.authserv", fix.Authserv) })
		outcome = said("mailbox.authserv is now %s; `correo set` undoes that.", fix.Authserv)
	case fix.AcceptSPF:
		outcome, err = accept("accept_spf", func(m *config.Mailbox) { m.AcceptSPF = true })
	case fix.InternalDomain != "":
		outcome, err = accept("accept_internal", func(m *config.Mailbox) {
			m.AcceptInternal, m.InternalDomains = true, append(m.InternalDomains, fix.InternalDomain)
		})
		outcome = said("%s is now in mailbox.internal_domains, and %s", fix.InternalDomain, outcome.Text)
	case fix.AcceptInternal:
		outcome, err = accept("accept_internal", func(m *config.Mailbox) { m.AcceptInternal = true })
	case fix.ConfirmSigner != "":
		to, _ := address.FromSpec(fix.ConfirmSigner) // the gate has read it
		return done(o.feed, o.exchange.AskSigner(ctx, to), "%s is mailed a code. Nothing changes until they reply, and their mail is then tried again.", to)
	case fix.AcceptUnsignedTo:
		outcome, err = accept("accept_unsigned_to", func(m *config.Mailbox) { m.AcceptUnsignedTo = true })
	case sample.Key.Reason == gate.NotListed:
		err = remedy.Wrap(errors.New("its sender is not on the list"), "run `correo drops allow %d --waiting`", id)
	default:
		err = remedy.New("no setting would let that message in", "its explanation says what would")
	}
	if err != nil {
		return control.Outcome{}, err
	}
	again, err := o.Rejudge(ctx, id)
	return said("%s %s", outcome.Text, again.Text), err
}

func isPlain(spec string) bool {
	a, err := address.FromSpec(spec)
	return err == nil && a.Plain()
}
