package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"correo/agents/base/remedy"
	"correo/agents/base/textutil"
	"correo/mail/account/discover"
	"correo/mail/address"
	"correo/mail/config"
	"correo/mail/config/absent"
	"correo/mail/config/settings"
	"correo/mail/control"
	"correo/mail/message"
)

// Senders decides who may write, and which addresses are ours.
type Senders struct {
	settings *settings.Live
	finder   discover.Finder
	absent   *absent.Keeper
}

// NewSenders joins those actions to their parts.
func NewSenders(live *settings.Live, finder discover.Finder, keeper *absent.Keeper) *Senders {
	return &Senders{live, finder, keeper}
}

// parseEntries reads what the operator typed, in its clean form and each entry once.
func parseEntries(text string) (entries config.Entries, err error) {
	list, err := address.ParseList(text)
	if err == nil && len(list) == 0 {
		err = errors.New("name an address, like ana@example.com, or a domain, like *@example.com")
	}
	for _, entry := range list {
		if !slices.Contains(entries, entry.String()) {
			entries = append(entries, entry.String())
		}
	}
	return entries, err
}

// describeEntries words entries for a sentence.
func describeEntries(entries []string) string {
	words := make([]string, len(entries))
	for i, entry := range entries {
		words[i] = strings.Replace(entry, "*@", "everyone at ", 1)
	}
	return textutil.Few(words)
}

// allowable is [parseEntries], but also refuses the domain of a provider that only the ISPDB knows.
func (o *Senders) allowable(ctx context.Context, text string) (config.Entries, error) {
	entries, err := parseEntries(text)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries.List() {
		if entry.IsDomain() && o.finder.Listed(ctx, entry.Domain) {
			return nil, entry.ErrPublic()
		}
	}
	return entries, nil
}

func (o *Senders) Allow(ctx context.Context, text string) (control.Outcome, error) {
	entries, err := o.allowable(ctx, text)
	if err != nil && strings.Count(text, "@") > 1 { // one bad entry keeps the good ones out too
		return control.Outcome{}, fmt.Errorf("nobody was added: %w", err)
	}
	if err != nil {
		return control.Outcome{}, err
	}
	var added []string
	if _, err := o.settings.Change(ctx, func(c *config.Config) error {
		added = entries.Without(c.Allow)
		c.Allow = append(c.Allow, added...)
		return nil
	}); err != nil {
		return control.Outcome{}, err
	}
	if len(added) == 0 {
		return said("Already on the list: %s.", describeEntries(entries)), nil
	}
	outcome := said("Mail from %s may now instruct every agent, and spend its turns. To undo that, deny %s.", describeEntries(added), entriesToType(added))
	if automatic := slices.DeleteFunc(added, func(entry string) bool { return !message.NoReply(entry) }); len(automatic) > 0 {
		outcome.Text += fmt.Sprintf(" But mail from %s counts as automatic, and automatic mail is never read. A script can use `correo agent ask --mail-to`.",
			describeEntries(automatic))
	}
	return outcome, nil
}

// entriesToType names entries a second time, to be typed, unless they are too many for a sentence.
func entriesToType(entries []string) string {
	if len(entries) > 5 {
		return "the same entries"
	}
	return strings.Join(entries, " ")
}

// covers reports whether any of the entries stands for a person.
func covers(entries config.Entries, person string) bool {
	a, _ := address.FromSpec(person) // the zero address is on no list
	_, covered := entries.List().Match(a)
	return covered
}

// checkDeniable refuses an entry that is not on the list, unless an edit has taken it off and left work held.
func checkDeniable(entries, list config.Entries, held []string) error {
	for _, entry := range entries.Without(list) {
		alone := config.Entries{entry}
		if slices.ContainsFunc(held, func(person string) bool { return covers(alone, person) }) {
			continue
		}
		if domain, ok := list.List().Match(address.Address(alone.List()[0])); ok {
			return remedy.Wrap(fmt.Errorf("%s gets in under %s, and the list has no exceptions", entry, domain),
				"deny that, and allow each person who should stay")
		}
		return remedy.Wrap(fmt.Errorf("%s is not on the list", entry), "`correo status` shows who is")
	}
	return nil
}

func (o *Senders) Owed(ctx context.Context, text string) (absent.Tally, error) {
	entries, err := parseEntries(text)
	if err != nil {
		return absent.Tally{}, err
	}
	remaining := o.settings.Fresh(ctx).Allow.Without(entries)
	return o.absent.IfUnlisted(ctx, func(person string) bool { return covers(entries, person) && !covers(remaining, person) })
}

func (o *Senders) Deny(ctx context.Context, text string) (control.Outcome, error) {
	entries, err := parseEntries(text)
	if err != nil {
		return control.Outcome{}, err
	}
	o.settings.Fresh(ctx)
	held, err := o.absent.People(ctx)
	if err != nil {
		return control.Outcome{}, err
	}
	s, err := o.settings.Change(ctx, func(c *config.Config) error {
		if err := checkDeniable(entries, c.Allow, held); err != nil {
			return err
		}
		c.Allow = c.Allow.Without(entries)
		return nil
	})
	if err != nil {
		return control.Outcome{}, err
	}
	ended, err := o.absent.EndPeople(ctx, func(person string) bool { return covers(entries, person) })
	if err != nil {
		return control.Outcome{}, remedy.Wrap(fmt.Errorf("took %s off the list, but their work is only held: %w",
			describeEntries(entries), err), "deny them again")
	}
	outcome := said("Took %s off the list. Nothing was waiting from there. To undo that, allow %s.", describeEntries(entries), entriesToType(entries))
	if ended != (absent.Tally{}) {
		outcome = said("Took %s off the list, and cancelled %s. To let them write again, allow %s.", describeEntries(entries), ended, entriesToType(entries))
	}
	var covered []string
	for _, entry := range entries.List() {
		if domain, ok := s.Gate.Allow.Match(address.Address(entry)); ok {
			covered = append(covered, fmt.Sprintf("%s can still write, under %s", entry, domain))
		}
	}
	if len(covered) > 0 {
		outcome.Text += " " + textutil.Few(covered) + "."
	}
	if s.Gate.Phrase != "" {
		outcome.Text += fmt.Sprintf(" The list is now empty, so pairing is open with the phrase %s.", s.Gate.Phrase)
	}
	return outcome, nil
}

func (o *Senders) AddAlias(ctx context.Context, text string) (control.Outcome, error) {
	entries, err := parseEntries(text)
	if err == nil {
		_, err = o.settings.Change(ctx, func(c *config.Config) error {
			c.Mailbox.Aliases = append(c.Mailbox.Aliases, entries.Without(c.Mailbox.Aliases)...)
			return nil
		})
	}
	if err != nil {
		return control.Outcome{}, err
	}
	names := strings.Join(entries, " ")
	outcome := said("Mail forwarded from %s now counts as addressed here. To undo that, remove the alias.", names)
	if strings.Contains(names, "*@") {
		outcome.Text += " At a domain, only the agents' names and the mailbox's own are ours."
	}
	return outcome, nil
}

func (o *Senders) RemoveAlias(ctx context.Context, text string) (control.Outcome, error) {
	entries, err := parseEntries(text)
	if err == nil {
		_, err = o.settings.Change(ctx, func(c *config.Config) error {
			if unknown := entries.Without(c.Mailbox.Aliases); len(unknown) > 0 {
				return remedy.Wrap(fmt.Errorf("%s is not an alias", unknown[0]), "`correo alias` lists them")
			}
			c.Mailbox.Aliases = c.Mailbox.Aliases.Without(entries)
			return nil
		})
	}
	if err != nil {
		return control.Outcome{}, err
	}
	return said("Mail to %s no longer counts as addressed here. To undo that, add the alias again.", strings.Join(entries, " ")), nil
}
