// Package receipt waits for a test's verification mail and says what became of it.
//
// Each run has an address to itself and a deadline that nothing extends. It
// ends in one receipt, which is final and holds no body, address, link or code.
// Absence is reported only after the mailbox was read past the deadline. No
// model reads the mail, and no link is ever fetched.
package receipt

import "time"

// Operator is the owner that sees every run.
const Operator = "operator"

// Decision is how a run ended.
type Decision string

// The decisions. Only Pending can change.
const (
	Pending       Decision = "pending"
	Accepted      Decision = "accepted"
	InvalidLink   Decision = "invalid_link"
	WrongMessage  Decision = "wrong_message"
	Timeout       Decision = "timeout"
	ProviderError Decision = "provider_error"
)

// Cause is the stable name of why a run ended as it did, or why a mail was rejected.
type Cause string

// The causes, by the decision that they belong to.
const (
	Found       Cause = "found" // Accepted
	NothingCame Cause = "nothing_came"

	Missing      Cause = "missing" // InvalidLink
	Ambiguous    Cause = "ambiguous"
	WrongHost    Cause = "wrong_host"
	Unreadable   Cause = "unreadable"
	UnfilledLink Cause = "unfilled_link"
	RelativeLink Cause = "relative_link"
	EscapedLink  Cause = "escaped_link"
	DeadLink     Cause = "dead_link"

	WrongSender      Cause = "wrong_sender" // WrongMessage
	Unproven         Cause = "unproven"
	WrongSubject     Cause = "wrong_subject"
	WrongCorrelation Cause = "wrong_correlation"
	Stale            Cause = "stale"
	Unexpected       Cause = "unexpected"

	NotSent    Cause = "not_sent" // Timeout
	NotVisible Cause = "not_visible"

	MailboxUnreadable Cause = "mailbox_unreadable" // ProviderError

	Duplicate Cause = "duplicate" // of a mail only: it decides nothing
)

// Run is a run that has just begun.
type Run struct {
	RunID       string    `json:"run_id"`
	Address     string    `json:"address"`
	TriggeredAt time.Time `json:"triggered_at"`
	DeadlineAt  time.Time `json:"deadline_at"`
}

// Receipt is the evidence of one run.
type Receipt struct {
	RunID string `json:"run_id"`
	Owner string `json:"owner"`
	After string `json:"after,omitempty"` // the run whose address it reused
	// InboxID names the mailbox, and RecipientHash is the SHA-256 of the run's address.
	InboxID       string `json:"inbox_id"`
	RecipientHash string `json:"recipient_hash"`

	TriggeredAt time.Time `json:"triggered_at"`
	SentAt      time.Time `json:"sent_at,omitzero"` // when the application reported sending
	DeadlineAt  time.Time `json:"deadline_at"`
	DecidedAt   time.Time `json:"decided_at,omitzero"`

	Observations []Observation `json:"observations"`
	Decision     Decision      `json:"decision"`
	Cause        Cause         `json:"cause,omitempty"`
	Reason       string        `json:"reason"`
	// Fingerprint is the HMAC-SHA-256 of the link or code, keyed with the
	// address's tag, so that a short code cannot be found by trying them all.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Observation is one mail that reached a run's address in time.
type Observation struct {
	ID         string    `json:"id"`      // the same for copies of one mail
	Subject    string    `json:"subject"` // with addresses, links and codes masked
	FromDomain string    `json:"from_domain"`
	Proven     bool      `json:"proven"`
	Folder     string    `json:"folder"`
	Junk       bool      `json:"junk,omitempty"`
	ReceivedAt time.Time `json:"received_at"` // by the mail server's clock
	ObservedAt time.Time `json:"observed_at"` // by the engine's
	Rejected   Cause     `json:"rejected,omitempty"`
	Reason     string    `json:"reason,omitempty"` // Rejected, in words
	// Candidates are masked, and listed only for a mail without a valid link or code.
	Candidates []Candidate `json:"candidates,omitempty"`
}

// Result is the end of a wait. An accepted run has its link or its code, until that is erased.
type Result struct {
	Receipt Receipt `json:"receipt"`
	Link    string  `json:"link,omitempty"`
	Code    string  `json:"code,omitempty"`
	Erased  bool    `json:"erased,omitempty"`
	// MailFile is where the accepted mail is saved, if the engine keeps all mail.
	MailFile string `json:"mail_file,omitempty"`
	// Copies counts the repeats that came after the receipt was final.
	Copies int `json:"copies,omitempty"`
}

// Stats sums up the receipts that are kept.
type Stats struct {
	Open          int     `json:"open"`
	Decided       int     `json:"decided"`
	Accepted      int     `json:"accepted"`
	AcceptedShare float64 `json:"accepted_share"` // of Decided, from 0 to 1
	// FirstMessage is the time from the trigger to the first mail seen.
	FirstMessage Latency   `json:"first_message"`
	Failures     []Failure `json:"failures"` // the commonest first
}

// Latency is a spread of times, over the runs that have one.
type Latency struct {
	Runs          int     `json:"runs"`
	MedianSeconds float64 `json:"median_seconds"`
	P95Seconds    float64 `json:"p95_seconds"`
}

// Failure counts the runs that failed for one cause.
type Failure struct {
	Decision Decision `json:"decision"`
	Cause    Cause    `json:"cause"`
	Count    int      `json:"count"`
}
