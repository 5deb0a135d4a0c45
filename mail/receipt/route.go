package receipt

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"correo/agents/base/textutil"
	"correo/agents/refusal"
	"correo/mail/address"
)

const (
	maxStrays       = 1000
	maxStrayDomains = 3
)

// stray is a mail that the embedded provider took for no open run.
type stray struct {
	at time.Time
	to address.Address
}

// checkOwnAddress refuses an address that a run cannot have. tagged is the one that it would get otherwise.
func (s *Service) checkOwnAddress(own, tagged string) error {
	switch {
	case own == "":
		return nil
	case !s.opt.Embedded:
		return refusal.Conflict.Errorf("a real mailbox gets mail only at its own addresses; leave out address, or run `correo serve --embedded`")
	case untagged(own) == untagged(tagged):
		return refusal.Invalid.Errorf("that address is the embedded mailbox's own; choose another, or use after to reuse a run's")
	}
	return nil
}

func untagged(text string) address.Address {
	a, _ := address.FromSpec(text)
	base, _ := a.Untag()
	return base
}

// Route returns the addresses under which the embedded provider files one mail.
// An address that a run chose becomes that run's tagged one, and any other stays.
// Mail that is for no open run is noted, for the receipts of those that get none.
func (s *Service) Route(ctx context.Context, recipients []string) ([]string, error) {
	routed, awaited := slices.Clone(recipients), false
	for i, recipient := range recipients {
		to, _ := address.FromSpec(recipient)
		r, err := latestAt(ctx, s.opt.DB, to.String())
		if r != nil && err == nil {
			routed[i], err = s.opt.Address(r.tag)
		} else if _, tag := to.Untag(); err == nil {
			r, err = latest(ctx, s.opt.DB, tag)
		}
		if err != nil {
			return nil, fmt.Errorf("find the run for a mail: %w", err)
		}
		awaited = awaited || r != nil && r.Decision == Pending && s.reaches(routed[i], r)
	}
	if !awaited && len(recipients) > 0 {
		to, _ := address.FromSpec(recipients[0])
		s.mu.Lock()
		defer s.mu.Unlock()
		s.strays = append(s.strays[max(len(s.strays)+1-maxStrays, 0):], stray{s.now(), to})
	}
	return routed, nil
}

func (s *Service) reaches(recipient string, r *run) bool {
	tagged, _ := s.opt.Address(r.tag)
	return strings.EqualFold(recipient, tagged)
}

// straysDuring describes, without their addresses, the mails that went astray while a run was open.
func (s *Service) straysDuring(r *run) string {
	own := r.address
	if own == "" {
		own, _ = s.opt.Address(r.tag)
	}
	base := untagged(own)
	s.mu.Lock()
	defer s.mu.Unlock()
	var count int
	var domains []string
	var hint string
	for _, m := range s.strays {
		if m.at.Before(r.TriggeredAt) || m.at.After(r.DeadlineAt) {
			continue
		}
		count++
		if m.to.Domain != "" && len(domains) < maxStrayDomains && !slices.Contains(domains, m.to.Domain) {
			domains = append(domains, m.to.Domain)
		}
		if m.to == base && base.String() != own && len(r.Observations) == 0 { // or else its own mail has shown that it does not
			hint = "; the application seems to drop the +tag from addresses"
		}
	}
	if count == 0 {
		return ""
	}
	text := textutil.Count(count, "mail") + " went to another recipient"
	if len(domains) > 0 {
		text += ", at " + r.withoutAddress(strings.Join(domains, ", "))
	}
	return text + hint
}
