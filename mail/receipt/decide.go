package receipt

import (
	"fmt"
	"slices"

	"correo/agents/store"
)

// outcome is a decision with its grounds.
type outcome struct {
	decision Decision
	cause    Cause
	reason   string
}

// The causes for which mail is rejected, from the mail that came nearest to
// being accepted. The nearest decides the run.
var (
	invalidLinkCauses  = []Cause{UnfilledLink, RelativeLink, EscapedLink, DeadLink, WrongHost, Ambiguous, Unreadable, Missing}
	wrongMessageCauses = []Cause{WrongCorrelation, WrongSubject, Unproven, WrongSender, Stale}
)

// rejectedFor is the outcome of a run that a rejected mail decides.
func rejectedFor(o Observation) outcome {
	decision := WrongMessage
	if slices.Contains(invalidLinkCauses, o.Rejected) {
		decision = InvalidLink
	}
	return outcome{decision, o.Rejected, "mail came" + place(o) + ", but " + o.Reason}
}

// atDeadline is the outcome of a run that is still open, given the fault of its
// last sweep. elsewhere describes the mail that went to other recipients meanwhile, if any did.
func (r *run) atDeadline(fault error, elsewhere string) outcome {
	if fault != nil {
		return outcome{ProviderError, MailboxUnreadable,
			"the mailbox could not be read at the deadline, so absence proves nothing: " + r.withoutAddress(fault.Error())}
	}
	for _, cause := range slices.Concat(invalidLinkCauses, wrongMessageCauses) {
		if i := slices.IndexFunc(r.Observations, func(seen Observation) bool { return seen.Rejected == cause }); i >= 0 {
			o := rejectedFor(r.Observations[i])
			if elsewhere != "" {
				o.reason += "; also, " + elsewhere
			}
			return o
		}
	}
	timeout := r.DeadlineAt.Sub(r.TriggeredAt)
	o := outcome{Timeout, NotVisible, fmt.Sprintf("the application reported sending, but no mail was visible within %s", timeout)}
	if r.spec.Expect == None {
		o = outcome{Accepted, NothingCame, fmt.Sprintf("no mail came within %s, as expected", timeout)}
	} else if r.SentAt.IsZero() {
		o = outcome{Timeout, NotSent, fmt.Sprintf("no mail came within %s, and the application never reported sending any", timeout)}
	}
	if elsewhere != "" {
		o.reason = fmt.Sprintf("nothing reached the run's address within %s, but %s", timeout, elsewhere)
	}
	return o
}

func place(o Observation) string {
	if o.Junk {
		return " (in Junk)"
	}
	return ""
}

// decide makes the receipt final.
func (s *Service) decide(tx *store.Tx, r *run, o outcome) error {
	r.Decision, r.Cause, r.Reason, r.DecidedAt, r.spec = o.decision, o.cause, o.reason, s.now(), Spec{}
	s.announce(tx, Event{RunID: r.RunID, Decision: o.decision, Text: string(o.decision) + ": " + o.reason, Warning: o.decision != Accepted})
	tx.AfterCommit(func() {
		s.opt.Decided(r.tag, r.Receipt)
		s.release(r.RunID)
		s.reschedule()
	})
	return r.save(tx)
}
