// Package carrier hands a reply to whoever delivers it: the mailbox's own SMTP
// server, Mailgun, Resend, Postmark or SendGrid.
//
// All of them send the same reply, and every failure is an [*Error] that says
// whether to retry, fix the account or give the message up. A key is read at
// the moment of use, travels only over TLS or loopback, and is in no error.
package carrier

import (
	"context"
	"errors"
	"time"

	"correo/agents/base/lazyregexp"
	"correo/agents/base/textutil"
	"correo/mail/reply"
)

// Carrier is a way out for mail. It is safe for concurrent use.
type Carrier interface {
	Name() string
	// Send hands the mail over. The first of its recipients must be
	// reached: others that are refused or deferred are only noted.
	Send(ctx context.Context, m reply.Mail) (Sent, error)
	// Check tries the credential and the domain without sending anything.
	Check(ctx context.Context) (Report, error)
}

// Tracker is a Carrier that can tell what became of a mail.
type Tracker interface {
	// Track may fail with [ErrUntracked].
	Track(ctx context.Context, sent Sent) (Delivery, error)
}

// ErrUntracked says that the carrier will not tell this key about deliveries.
var ErrUntracked = errors.New("this key can send but not look up deliveries")

// Sent is a carrier's acceptance of a mail.
type Sent struct {
	ID   string    `json:"id,omitempty"` // the carrier's own
	From string    `json:"from"`         // as it went out
	To   string    `json:"to"`           // whose delivery counts
	At   time.Time `json:"at,omitzero"`
	Note string    `json:"note,omitempty"` // such as a Cc that was refused
	// Deferred are the other recipients that the server wants to be offered it again later.
	Deferred []string `json:"-"`
}

// Fate is what became of an accepted mail.
type Fate int

// The fates.
const (
	Pending Fate = iota
	Delayed
	Delivered
	Bounced
)

// Delivery is a carrier's latest word on a mail.
type Delivery struct {
	Fate      Fate
	Reason    string
	MessageID string // as the recipient sees it, where the carrier may have replaced ours
}

// Report is the outcome of a Check that found the carrier usable.
type Report struct {
	SendOnly bool     `json:"send_only"`
	Warnings []string `json:"warnings,omitempty"` // these describe a send-only key too
}

// Kind says what to do about a failure.
type Kind int

// The kinds of failure.
const (
	Later       Kind = iota // try this message again; others may go meanwhile
	Unavailable             // the carrier is down or busy, so everything waits
	Broken                  // the key, account or domain needs the operator, or its quota is spent
	Rejected                // this message will never be taken
)

// Error is a carrier's failure, in its own words.
type Error struct {
	Kind Kind
	Wait time.Duration // as long as the carrier asked for, or zero
	Err  error
	// Recipient means that the address was refused, and not what the mail holds.
	Recipient bool
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

var filesBlamed = lazyregexp.New(`(?i)\b552[ -]5\.7\.0\b|\b5\.(?:3\.4|2\.3)\b|attachment|too (?:large|big)|size limit|message size`)

// BlamesFiles reports whether a bounce's reason is a mail's size or its attachments.
func BlamesFiles(reason string) bool { return filesBlamed().MatchString(reason) }

// tidy makes a server's words one line of bounded length.
func tidy(words string) string { return textutil.Clip(textutil.OneLine(words), 400) }
