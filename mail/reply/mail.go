// Package reply turns an agent's Markdown answer into a mail that threads under
// the original.
//
// Text stays text: no field can add a header, raw HTML is shown and not
// rendered, only http, https and mailto become links, and the only images
// shown are attached ones.
// The same [Mail] always gives the same bytes, so a retry is the same message.
package reply

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"correo/agents/attachment"
	"correo/agents/base/textutil"
)

// Mail is one outgoing reply. Message ids are written without angle brackets,
// and addresses are bare.
type Mail struct {
	MessageID string   `json:"message_id"`
	From      string   `json:"from"`
	FromName  string   `json:"from_name,omitempty"`
	ReplyTo   string   `json:"reply_to,omitempty"`
	To        []string `json:"to"`
	Cc        []string `json:"cc,omitempty"`
	// Only, if set, are those of To and Cc who get this copy.
	Only       []string  `json:"only,omitempty"`
	Subject    string    `json:"subject"` // the original's; see [Mail.ReplySubject]
	InReplyTo  string    `json:"in_reply_to,omitempty"`
	References []string  `json:"references,omitempty"` // oldest first; InReplyTo is added if missing
	Date       time.Time `json:"date"`
	Markdown   string    `json:"markdown"`
	// Report is Markdown of Correo's own, which stands apart below the rest.
	Report string            `json:"report,omitempty"`
	Files  []attachment.File `json:"files,omitempty"`
	// Generated marks a mail that is no reply: it keeps its subject, and is auto-generated (RFC 3834 §5).
	Generated bool `json:"generated,omitempty"`
}

// Recipients are those who get the mail. The first must be reached.
func (m Mail) Recipients() []string {
	if len(m.Only) > 0 {
		return m.Only
	}
	return slices.Concat(m.To, m.Cc)
}

// Without takes some people out of Cc, so that they do not get the mail. The first recipient stays.
func (m Mail) Without(match func(address string) bool) Mail {
	m.Cc = slices.DeleteFunc(slices.Clone(m.Cc), match)
	if len(m.Only) > 1 {
		m.Only = append([]string{m.Only[0]}, slices.DeleteFunc(slices.Clone(m.Only[1:]), match)...)
	}
	return m
}

// Field is one header field, on one line.
type Field struct{ Name, Value string }

const (
	// maxUnfolded keeps an id or a word, which cannot be folded, within the line limit of RFC 5322 §2.1.1.
	maxUnfolded = 900
	// maxReferences keeps References, in bytes, below what servers accept for one field.
	maxReferences = 8 << 10
)

// NewMessageID returns a fresh, unguessable id at the domain.
func NewMessageID(domain string) string {
	ascii, err := idna.Lookup.ToASCII(domain)
	if err != nil || ascii == "" {
		ascii = "correo.invalid"
	}
	return strings.ToLower(rand.Text()) + "@" + ascii
}

// ReplySubject is the original's subject on one line, beginning with one "Re:"
// unless the mail is Generated.
func (m Mail) ReplySubject() string {
	subject := textutil.OneLine(m.Subject)
	if m.Generated {
		return cmp.Or(subject, "(no subject)") // the HTTP carriers refuse an empty one
	} else if len(subject) >= 3 && strings.EqualFold(subject[:3], "re:") {
		return subject
	}
	return strings.TrimSpace("Re: " + subject)
}

// Headers returns the fields that thread the reply and mark it as automatic
// (RFC 3834), for carriers that take no raw MIME.
func (m Mail) Headers() []Field {
	var fields []Field
	if validID(m.MessageID) {
		fields = append(fields, Field{"Message-ID", "<" + m.MessageID + ">"})
	}
	if validID(m.InReplyTo) {
		fields = append(fields, Field{"In-Reply-To", "<" + m.InReplyTo + ">"})
	}
	if ids := m.references(); len(ids) > 0 {
		fields = append(fields, Field{"References", "<" + strings.Join(ids, "> <") + ">"})
	}
	kind := "auto-replied"
	if m.Generated {
		kind = "auto-generated"
	}
	return append(fields, Field{"Auto-Submitted", kind}, Field{"X-Auto-Response-Suppress", "All"})
}

// references is the thread up to the original. One too long keeps its root and
// its newest ids, as RFC 5537 §3.4.4 advises.
func (m Mail) references() []string {
	var ids []string
	seen, size := map[string]bool{m.InReplyTo: true}, 0
	for _, id := range m.References {
		if validID(id) && !seen[id] {
			ids, seen[id] = append(ids, id), true
			size += len(id) + len("<> ")
		}
	}
	if validID(m.InReplyTo) {
		ids = append(ids, m.InReplyTo)
		size += len(m.InReplyTo) + len("<> ")
	}
	keep := 1
	for ; size > maxReferences; keep++ {
		size -= len(ids[keep]) + len("<> ")
	}
	if keep > 1 {
		ids = slices.Delete(ids, 1, keep)
	}
	return ids
}

func validID(id string) bool {
	return id != "" && len(id) <= maxUnfolded &&
		!strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' || r == '<' || r == '>' })
}
