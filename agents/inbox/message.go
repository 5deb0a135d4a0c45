package inbox

import (
	"time"

	"correo/agents/store"
)

// PartyKind says what a party's ID is.
type PartyKind string

// The kinds of party.
const (
	Instance PartyKind = "instance" // an id in the directory
	Email    PartyKind = "email"    // a proven address on the list
	Operator PartyKind = "operator" // whoever types in the console
	Script   PartyKind = "script"   // the operator's command, whose answer is to be mailed
	Schedule PartyKind = "schedule" // a name in config.yaml
	Booking  PartyKind = "booking"  // the address of a person who asked for this at an earlier time
)

// Mailed reports whether the answers to such a party go out as mail.
func (k PartyKind) Mailed() bool { return k != Instance && k != Operator }

// Person reports whether the party's ID is the address of someone who must be on the list.
func (k PartyKind) Person() bool { return k == Email || k == Booking }

// Timed reports whether such a party asks when a time comes, and so may get no answer.
func (k PartyKind) Timed() bool { return k == Schedule || k == Booking }

// Party is one end of a message.
type Party struct {
	Kind PartyKind `json:"kind"`
	ID   string    `json:"id"`
}

// Type says what a message asks of its recipient.
type Type string

// Only a request is owed a reply.
const (
	Request Type = "request"
	Reply   Type = "reply"
	Note    Type = "note"
)

// Status is how far a request has come. A reply has the status that it gave its request.
type Status string

// The statuses of a request.
const (
	Queued     Status = "queued"
	InProgress Status = "in_progress"
	Blocked    Status = "blocked"
	Completed  Status = "completed"
	Cancelled  Status = "cancelled"
)

// Closed reports whether nothing more is owed.
func (s Status) Closed() bool { return s == Completed || s == Cancelled }

// Message is a request, a reply or a note.
type Message struct {
	ID      int64  `json:"id"`
	From    Party  `json:"from"`
	To      Party  `json:"to"`
	Subject string `json:"subject"`
	Text    string `json:"text"`
	Thread  string `json:"thread"`
	// Root is the id of the thread's first message.
	Root      int64 `json:"root"`
	InReplyTo int64 `json:"in_reply_to,omitempty"`
	Type      Type  `json:"type"`
	// Notice marks a reply in Correo's words, which says why there is no answer.
	Notice       bool   `json:"notice,omitempty"`
	Status       Status `json:"status"`
	StatusNote   string `json:"status_note,omitempty"`
	ShareSubject bool   `json:"share_subject,omitempty"`
	// Fingerprint must be quoted by a reply, so that none lands on the wrong request.
	// A message without one takes no reply.
	Fingerprint string `json:"fingerprint,omitempty"`
	// StemsFrom is the request for whose sake a colleague was asked. The
	// colleague's replies carry it too.
	StemsFrom int64 `json:"stems_from,omitempty"`
	// Hops counts the requests between agents that led here.
	Hops int `json:"hops,omitempty"`
	// Entry is the list entry that admitted the mail behind this message.
	Entry string `json:"entry,omitempty"`
	Files []File `json:"files,omitempty"`
	// Place orders an inbox. It is the ID, unless the message was withheld: then it
	// is 0, and on delivery later than every cursor given out meanwhile.
	Place          int64     `json:"place"`
	CreatedAt      time.Time `json:"created_at"`
	UpdatedAt      time.Time `json:"updated_at"`
	AcknowledgedAt time.Time `json:"acknowledged_at,omitzero"`
	// Replayed marks the original that a repeated idempotency key returned.
	Replayed bool `json:"-"`
}

// Withheld reports whether the recipient has yet to be given the message.
func (m Message) Withheld() bool { return m.Place == 0 }

// File describes an attachment.
type File struct {
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Size      int    `json:"size"`
}

// The long text is last, so that SQLite reads the other columns without it.
const columns = `from_kind, from_id, to_kind, to_id, thread, root, in_reply_to, type, notice, status, stems_from, hops, entry,
	place, created_at, updated_at, acknowledged_at, share_subject, fingerprint, status_note, files, subject, text`

func (m *Message) fields() []any {
	return []any{&m.From.Kind, &m.From.ID, &m.To.Kind, &m.To.ID, &m.Thread, &m.Root, &m.InReplyTo, &m.Type, &m.Notice, &m.Status,
		&m.StemsFrom, &m.Hops, &m.Entry, &m.Place, store.Time(&m.CreatedAt), store.Time(&m.UpdatedAt), store.Time(&m.AcknowledgedAt),
		&m.ShareSubject, &m.Fingerprint, &m.StatusNote, store.JSON(&m.Files), &m.Subject, &m.Text}
}

func scan(row store.Row) (m Message, err error) {
	err = row.Scan(append(m.fields(), &m.ID)...)
	return m, err
}
