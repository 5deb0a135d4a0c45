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

// rejections lists the causes for which mail is rejected, from the mail that
// came nearest to being accepted. The nearest decides the run.
var rejections = []outcome{
	{decision: InvalidLink, cause: WrongHost},
	{decision: InvalidLink, cause: Ambiguous},
	{decision: InvalidLink, cause: Unreadable},
	{decision: InvalidLink, cause: Missing},
	{decision: WrongMessage, cause: WrongCorrelation},
	{decision: WrongMessage, cause: WrongSubject},
	{decision: WrongMessage, cause: Unproven},
	{decision: WrongMessage, cause: WrongSender},
	{decision: WrongMessage, cause: Stale},
}

// atDeadline is the outcome of a run that accepted nothing, given the fault of its last sweep.
func (r *run) atDeadline(fault error) outcome {
	if fault != nil {
		return outcome{ProviderError, MailboxUnreadable,
			"the mailbox could not be read at the deadline, so absence proves nothing: " + r.withoutAddress(fault.Error())}
	}
	for _, o := range rejections {
		if i := slices.IndexFunc(r.Observations, func(seen Observation) bool { return seen.Rejected == o.cause }); i >= 0 {
			o.reason = "mail came" + place(r.Observations[i]) + ", but " + r.Observations[i].Reason
			return o
		}
	}
	timeout := r.DeadlineAt.Sub(r.TriggeredAt)
	if r.SentAt.IsZero() {
		return outcome{Timeout, NotSent, fmt.Sprintf("no mail came within %s, and the application never reported sending any", timeout)}
	}
	return outcome{Timeout, NotVisible, fmt.Sprintf("the application reported sending, but no mail was visible within %s", timeout)}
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
		s.opt.Decided(r.tag)
		s.release(r.RunID)
		s.reschedule()
	})
	return r.save(tx)
}
