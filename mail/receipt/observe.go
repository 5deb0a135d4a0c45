package receipt

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"correo/agents/store"
	"correo/mail/address"
	"correo/mail/message"
)

// A flood at one address is bounded: a run records only so many rejected mails, and the ids of the latest.
const (
	maxObservations = 50
	maxSeen         = 200
)

// Mail is a message that was delivered under a run's tag.
type Mail struct {
	Tag, Folder string
	Junk        bool
	ReceivedAt  time.Time // INTERNALDATE: whole seconds, by the server's clock
	Header      message.Header
	Raw         []byte // nil if it was not wanted, or is too large
	From        string
	Proven      bool
}

// Wants reports whether mail under the tag is worth downloading. A finished
// run's is, since another may reuse the address before that mail is observed.
func (s *Service) Wants(ctx context.Context, tag string) bool {
	var known bool
	err := s.opt.DB.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM runs WHERE tag = ?)`, strings.ToLower(tag)).Scan(&known)
	return known || err != nil
}

// Observe judges one mail, in the transaction that moves the cursor past it.
// It fails only if the database does.
func (s *Service) Observe(tx *store.Tx, m Mail) error {
	r, err := latest(store.InTx, tx, strings.ToLower(m.Tag))
	if err != nil {
		return fmt.Errorf("find the run for a mail: %w", err)
	}
	if r == nil {
		s.announce(tx, Event{Text: "mail for no known run was ignored"})
		return nil
	}
	var body *message.Message
	if m.Raw != nil {
		body, _ = message.Read(m.Raw) // beyond the limits is as unreadable as too large
	}
	id, now := identify(m.Header, body), s.now()
	repeat := slices.Contains(r.seen, id)
	if !repeat {
		r.seen = append(r.seen[max(len(r.seen)+1-maxSeen, 0):], id)
	}
	// The server's clock counts only for mail that the engine could not see in time.
	if r.Decision != Pending || now.After(r.DeadlineAt) && m.ReceivedAt.After(r.DeadlineAt) {
		return s.noteLate(tx, r, repeat)
	}

	from, _ := address.FromSpec(m.From)
	found := extract(m.Header.Subject(), body, r.spec)
	o := Observation{
		ID: id, Subject: r.mask(m.Header.Subject(), found.codes), FromDomain: r.withoutAddress(from.Domain), Proven: m.Proven,
		Folder: r.withoutAddress(m.Folder), Junk: m.Junk, ReceivedAt: m.ReceivedAt.UTC(), ObservedAt: now,
	}
	why := cmp.Or(r.repeated(id, repeat), r.spec.unmet(m, from, body), found.rejection)
	if r.spec.Expect == None {
		why = rejection{Unexpected, "none was expected"}
	}
	if why == found.rejection && why.cause != "" {
		o.Candidates = r.maskCandidates(found.candidates)
	}
	o.Rejected, o.Reason = why.cause, r.withoutAddress(why.reason)
	if why.cause == "" {
		return s.accept(tx, r, o, found.value, m.Raw)
	}
	if why.cause == Unexpected || r.spec.FailFast && why.cause != Stale {
		r.Observations = append(r.Observations, o)
		return s.decide(tx, r, rejectedFor(o))
	}
	first := !slices.ContainsFunc(r.Observations, func(old Observation) bool { return old.Rejected == o.Rejected })
	if first || len(r.Observations) < maxObservations {
		r.Observations = append(r.Observations, o)
		s.announce(tx, Event{RunID: r.RunID, Text: "keeps waiting: mail came" + place(o) + ", but " + o.Reason})
	}
	return r.save(tx)
}

func (s *Service) accept(tx *store.Tx, r *run, o Observation, v value, raw []byte) error {
	r.Observations = append(r.Observations, o)
	r.mailFile = s.opt.Keep(r.tag, r.RunID, raw)
	seen := fmt.Sprintf("was seen after %.2f s%s", o.ObservedAt.Sub(r.TriggeredAt).Seconds(), place(o))
	if v == (value{}) {
		return s.decide(tx, r, outcome{Accepted, Found, "mail " + seen})
	}
	mac := hmac.New(sha256.New, []byte(r.tag))
	_, text := v.stored()
	mac.Write([]byte(text))
	r.Fingerprint = fmt.Sprintf("%x", mac.Sum(nil))
	r.value, r.eraseAt = v, s.now().Add(keepUncollected+max(r.DeadlineAt.Sub(s.now()), 0))
	return s.decide(tx, r, outcome{Accepted, Found, "mail with " + v.describe() + " " + seen})
}

// noteLate leaves the receipt as it is.
func (s *Service) noteLate(tx *store.Tx, r *run, repeat bool) error {
	e := Event{RunID: r.RunID, Text: "got late mail, which changes nothing", Warning: r.Decision != Accepted}
	if repeat {
		r.copies++
		e.Text, e.Warning = "got a second copy of a mail, which changes nothing", false
	}
	s.announce(tx, e)
	if r.Decision != Pending {
		tx.AfterCommit(func() { s.opt.Decided(r.tag, r.Receipt) })
	}
	return r.save(tx)
}

// identify gives copies of one mail the same id, whatever route each took.
func identify(h message.Header, body *message.Message) string {
	parts := []string{h.MessageID(), h.Get("Date"), h.Get("From"), h.KeySubject()}
	if h.MessageID() == "" && body != nil {
		parts = append(parts, body.Plain, body.HTML)
	}
	return "m-" + digest(strings.Join(parts, "\x00"))[:16]
}

// rejection is why a mail does not decide its run. The zero value rejects nothing.
type rejection struct {
	cause  Cause
	reason string // it follows "mail came, but"
}

func (r *run) repeated(id string, repeat bool) rejection {
	switch {
	case !repeat:
		return rejection{}
	case slices.ContainsFunc(r.Observations, func(o Observation) bool { return o.ID == id && (o.Rejected == Unproven || o.Rejected == Unreadable) }):
		return rejection{} // this copy may be intact
	case slices.ContainsFunc(r.Observations, func(o Observation) bool { return o.ID == id }):
		return rejection{Duplicate, "it is a second copy"}
	}
	return rejection{Stale, "it is a copy of mail from before this run"}
}

// unmet returns the first of the run's conditions that a mail fails.
func (s Spec) unmet(m Mail, from address.Address, body *message.Message) rejection {
	switch {
	case s.From != "" && from.String() != s.From && !within(from.Domain, s.From):
		return rejection{WrongSender, fmt.Sprintf("its sender, at %s, is not the expected one", cmp.Or(from.Domain, "no domain"))}
	case s.Proven && !m.Proven:
		return rejection{Unproven, "no DKIM signature proves its sender"}
	case !strings.Contains(folded(m.Header.Subject()), folded(s.Subject)):
		return rejection{WrongSubject, "its subject lacks the expected text"}
	case body != nil && s.Correlation != "" && !carries(body, s.Correlation):
		return rejection{WrongCorrelation, "it lacks the correlation token"}
	}
	return rejection{}
}

func folded(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// carries looks for a whole token, so that case-1 is not found in case-12.
func carries(m *message.Message, token string) bool {
	texts := []string{m.Subject, m.Plain, m.HTML, pages(m, false)[0].Text}
	for _, f := range m.Header.Fields() {
		texts = append(texts, f.Value)
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		for from := 0; ; from++ {
			i := strings.Index(text[from:], token)
			if i < 0 {
				return false
			}
			from += i
			if standsAlone(text, from, from+len(token)) {
				return true
			}
		}
	})
}

// standsAlone reports whether text[start:end] is not part of a longer ASCII word.
func standsAlone(text string, start, end int) bool {
	joined := func(i int) bool { return 0 < i && i < len(text) && alphanumeric(text[i-1]) && alphanumeric(text[i]) }
	return !joined(start) && !joined(end)
}

func alphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
